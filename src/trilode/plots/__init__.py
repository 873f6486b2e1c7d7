"""Figures of clusters, scores and data. Each draws on `ax`, or on new axes, and returns them."""

from trilode.plots.contrasts import patterns
from trilode.plots.dynamics import checkerboard, trace, transitions
from trilode.plots.features import correlations, distributions, histogram
from trilode.plots.heat_maps import heatmap
from trilode.plots.placement import locations, matches, overlaps
from trilode.plots.profile_views import profiles
from trilode.plots.score_plots import experiments, scatter, terms

__all__ = [
    "checkerboard",
    "correlations",
    "distributions",
    "experiments",
    "heatmap",
    "histogram",
    "locations",
    "matches",
    "overlaps",
    "patterns",
    "profiles",
    "scatter",
    "terms",
    "trace",
    "transitions",
]
