"""Figures of clusters, scores and data. Each draws on `ax`, or on new axes, and returns them."""

from trilode.plots.dynamics import checkerboard, trace, transitions
from trilode.plots.heat_maps import heatmap
from trilode.plots.placement import locations, matches, overlaps
from trilode.plots.profile_views import profiles
from trilode.plots.score_plots import experiments, scatter, terms

__all__ = [
    "checkerboard",
    "experiments",
    "heatmap",
    "locations",
    "matches",
    "overlaps",
    "profiles",
    "scatter",
    "terms",
    "trace",
    "transitions",
]
