"""Plant known patterns in data, mine them, and score the result.

>>> dataset = trilode.generate("base-real", seed=1)
>>> found = trilode.mine(dataset.data)
>>> trilode.evaluate(found, truth=dataset.truth).summary
"""

import importlib
from typing import TYPE_CHECKING, Any

from trilode._version import __version__

if TYPE_CHECKING:
    from trilode import miners, plots
    from trilode.api import evaluate, fetch, generate, mine, predict, read, read_solution, write
    from trilode.generators.dataset import Dataset
    from trilode.generators.planted.spec import PlantedSpec
    from trilode.metrics.scores import Comparison, Scores
    from trilode.miners.bbcd.sagd import sagd_series
    from trilode.model.cluster import Cluster
    from trilode.model.errors import TrilodeError, TrilodeWarning
    from trilode.model.pattern import Pattern
    from trilode.model.solution import Solution
    from trilode.plots.report import report
    from trilode.runtime.threads import running
    from trilode.studies import benchmark

__all__ = [
    "Cluster",
    "Comparison",
    "Dataset",
    "Pattern",
    "PlantedSpec",
    "Scores",
    "Solution",
    "TrilodeError",
    "TrilodeWarning",
    "__version__",
    "benchmark",
    "evaluate",
    "fetch",
    "generate",
    "mine",
    "miners",
    "plots",
    "predict",
    "read",
    "read_solution",
    "report",
    "running",
    "sagd_series",
    "write",
]

# Names load on first use, so that importing trilode, and `trilode --help`, load no large library.
_HOMES = {
    "Cluster": "model.cluster",
    "Comparison": "metrics.scores",
    "Dataset": "generators.dataset",
    "Pattern": "model.pattern",
    "PlantedSpec": "generators.planted.spec",
    "Scores": "metrics.scores",
    "Solution": "model.solution",
    "TrilodeError": "model.errors",
    "TrilodeWarning": "model.errors",
    "benchmark": "studies",
    "report": "plots.report",
    "running": "runtime.threads",
    "sagd_series": "miners.bbcd.sagd",
}


def __getattr__(name: str) -> Any:
    if name in ("miners", "plots"):
        return importlib.import_module(f"trilode.{name}")
    if name not in __all__:
        raise AttributeError(f"module 'trilode' has no attribute {name!r}")
    return getattr(importlib.import_module(f"trilode.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
