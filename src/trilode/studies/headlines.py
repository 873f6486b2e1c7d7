"""The scores that rank methods, for each kind of truth."""

from typing import NamedTuple


class Kind(NamedTuple):
    title: str
    scores: tuple[str, ...]
    """The first ranks, unless the study names another."""


KINDS = {
    "planted": Kind("Planted clusters", ("recovery", "relevance", "clustering_error")),
    "markov": Kind("Blocks by dynamics", ("ari", "accuracy", "f1")),
    "categorical": Kind("Groups of rows", ("ari", "f1", "nmi")),
    "biomarkers": Kind("Feature selection", ("f1", "precision", "recall", "average_precision")),
}
LOWER_IS_BETTER = ("clustering_error", "rnia", "false_discovery_share")
BOUNDED = (
    *dict.fromkeys(score for kind in KINDS.values() for score in kind.scores),
    *("recovery_findable", "rms3", "csi", "recoverability", "affirmation"),
    *("group_recall", "groups_hit", "jaccard", "matthews", "roc_auc"),
    *LOWER_IS_BETTER[1:],
)
"""Those with a best and a worst value, so that a run that failed can be given the worst."""
SIGNED = ("ari", "matthews")
"""Chance gets 0, and a result can be worse than that."""
