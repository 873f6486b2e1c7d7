"""The steps around a method, each in a process of its own: make the data, and score the answer."""

from __future__ import annotations

import contextlib
import importlib
import pickle
import platform
import statistics
import warnings
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from trilode import api
from trilode.generators.dataset import VERSIONS
from trilode.metrics.agreement import extent
from trilode.model.errors import TrilodeError, TrilodeWarning
from trilode.model.solution import Solution
from trilode.studies.cases import Case
from trilode.studies.methods.base import RunInput
from trilode.studies.processes.messages import Failure

if TYPE_CHECKING:
    from trilode.studies.processes.meter import Meter

_DEFECTS = ("missing", "noise", "errors")


def warm_up(modules: Iterable[str]) -> None:
    """Pay once for what every run would: imports, schemas, and the start of Numba."""
    from numba.core.registry import cpu_target

    for name in modules:
        with contextlib.suppress(Exception):  # a run that needs it will say why it fails
            importlib.import_module(name)
    cpu_target.target_context.refresh()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        dataset = api.generate(shape=(20, 10, 5), n_clusters=1, seed=0)
        api.evaluate(api.mine(dataset.data, "random"), truth=dataset.truth)


def prepare(
    case: Case, seed: int, most_bytes: float, paths: tuple[Path, Path], meter: Meter
) -> dict[str, Any]:
    """Pickle the data and its truth to the two paths, and describe them."""
    import numba

    try:
        with warnings.catch_warnings(record=True) as said:
            warnings.simplefilter("always", TrilodeWarning)
            data, truth = case.make(seed, most_bytes)
    except MemoryError:  # it may be a TrilodeError too
        raise
    except TrilodeError as error:
        raise Failure("error", str(error)) from None
    for path, content in zip(paths, (data, truth), strict=True):
        with path.open("wb") as file:
            pickle.dump(content, file, pickle.HIGHEST_PROTOCOL)
    facts: dict[str, Any] = {"data_cells": data.size}
    if case.kind == "planted":
        shares = [truth.details[key] for key in _DEFECTS if key in truth.details]
        facts["data_noise"] = sum(shares) if shares else None
        facts["data_overlap"] = extent(truth)["overlap"]
    return {
        "facts": facts,
        "data_notes": [str(warning.message) for warning in said],
        "patterns": dict.fromkeys(_by_pattern(truth), 0.0),
        "versions": VERSIONS | {"numba": numba.__version__, "python": platform.python_version()},
    }


def score(given: RunInput, kind: str, truth_path: Path, meter: Meter) -> dict[str, Any]:
    truth = pickle.loads(truth_path.read_bytes())
    # The names that blocks get, and so their accuracy, come from the data's steps.
    more = {"data": given.load(), "draws": 0} if kind == "markov" else {}
    try:
        scores = api.evaluate(given.answer, truth=truth, **more)
    except TrilodeError as error:
        raise Failure("error", str(error).replace(str(given.answer), "its answer")) from None
    if kind == "categorical" and "nmi" not in scores.summary:
        raise Failure("error", "its clusters share rows, so they are not groups of rows")
    summary = {key: value for key, value in scores.summary.items() if value is not None}
    matched = [record.get("jaccard", 0) for record in scores.planted_records]
    by_code, by_family = _by_pattern(truth), _by_pattern(truth, "family")
    for family, numbers in by_family.items():
        summary[f"recovery_{family}"] = statistics.fmean(matched[n] for n in numbers)
    patterns = {code: statistics.fmean(matched[n] for n in own) for code, own in by_code.items()}
    return {"scores": summary, "patterns": patterns}


def _by_pattern(truth: Any, aspect: str = "code") -> dict[str, list[int]]:
    numbers = defaultdict(list)
    for number, cluster in enumerate(truth if isinstance(truth, Solution) else ()):
        if cluster.pattern:
            numbers[getattr(cluster.pattern, aspect)].append(number)
    return numbers
