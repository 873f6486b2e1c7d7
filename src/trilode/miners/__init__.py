"""Miners: from data to a solution. `registry` lists them; each is also an estimator here."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from trilode.miners.estimators import (
        BBCD,
        CPC,
        OAC,
        Lode,
        OPTricluster,
        RandomClusters,
        TriCluster,
        TriGen,
        Trimax,
        UnfoldedKMeans,
    )

__all__ = [
    "BBCD",
    "CPC",
    "OAC",
    "Lode",
    "OPTricluster",
    "RandomClusters",
    "TriCluster",
    "TriGen",
    "Trimax",
    "UnfoldedKMeans",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from trilode.miners import estimators  # loads scikit-learn, which takes a second

    return getattr(estimators, name)
