"""Evaluate feature selections, alone or together, and hold the results."""

from __future__ import annotations

import os
import statistics
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field

from trilode._version import __version__
from trilode.io.feature_files import is_one_selection, is_table_file, read_features, read_selection
from trilode.io.formats import is_solution_file
from trilode.io.reading import ReadOptions
from trilode.metrics import selection as measures
from trilode.metrics.scores import Comparison, Scores, Summary
from trilode.model.arrays import Floats, Indices
from trilode.model.errors import TrilodeError, log_info
from trilode.model.features import Features, Selection
from trilode.model.settings import Count, Settings
from trilode.model.solution import Solution, records_frame

if TYPE_CHECKING:
    import pandas as pd


_READING = ReadOptions.model_fields.keys()


class SelectionSettings(Settings):
    top: Count | None = Field(None, description="How many of a ranking's best count as selected.")
    ascending: bool = Field(False, description="Lower scores are better, as for p-values.")


class SelectionScores(Scores):
    """What was found is `picks`, and what was planted is `groups`."""

    @cached_property
    def picks(self) -> pd.DataFrame:
        """One row per selected feature, best first, with its role and a false pick's cause."""
        return records_frame(self.cluster_records, "feature")

    @cached_property
    def groups(self) -> pd.DataFrame:
        """One row per group of markers, with its size and how many of it were selected."""
        return records_frame(self.planted_records, "group")

    @cached_property
    def clusters(self) -> pd.DataFrame:
        return self.picks

    @cached_property
    def planted(self) -> pd.DataFrame:
        return self.groups


@dataclass(frozen=True, repr=False)
class SelectionComparison(Comparison):
    """Several selections: of different methods, or of one method on resamples."""

    summary: Summary
    """Their `stability`, and the mean of each score."""

    def to_dict(self) -> dict[str, Any]:
        document = super().to_dict()
        del document["ranking"]
        return {"summary": self.summary, **document}


def evaluate_selections(
    given: Any, truth: Any, settings: Mapping[str, Any]
) -> SelectionScores | SelectionComparison | None:
    """The scores, or None if what is `given` is not meant as a selection of features."""
    one = is_one_selection(given)
    parts = [given] if one else list(given.values() if isinstance(given, Mapping) else given)
    if _holds_solutions(given):
        return None
    features = read_features(truth)
    if features is None:
        if files := [part for part in parts if is_table_file(part)]:
            raise TrilodeError(
                f"{files[0]} is a table, not a solution's JSON; to score it as a feature "
                "selection, give --truth the truth.json or features.csv of biomarker data"
            )
        return None
    # The data plays no part, and so neither do the options for reading it.
    asked = SelectionSettings.check({k: settings[k] for k in settings if k not in _READING})
    scored = [_scored(read_selection(part, features), features, asked) for part in parts]
    if one:
        return scored[0][0]
    names = [str(part if is_table_file(part) else n) for n, part in enumerate(parts)]
    if isinstance(given, Mapping):
        names = list(map(str, given))
    names = [
        name if names.index(name) == n else f"{name} ({n + 1})" for n, name in enumerate(names)
    ]
    summary = {"stability": measures.stability([p for _, p in scored], len(features.names))}
    for key in dict.fromkeys(key for scores, _ in scored for key in scores.summary):
        values = [value for s, _ in scored if (value := s.summary.get(key)) is not None]
        summary[key] = statistics.fmean(values) if values else None
    return SelectionComparison({n: s for n, (s, _) in zip(names, scored, strict=True)}, summary)


def _holds_solutions(given: Any) -> bool:
    if isinstance(given, Mapping | list | tuple):
        given = next(iter(given.values() if isinstance(given, Mapping) else given), None)
    if isinstance(given, str):  # a feature's name, unless it looks like a solution's file
        return is_solution_file(Path(given))
    if isinstance(given, os.PathLike):
        return not is_table_file(given)
    return isinstance(given, Solution)


def _scored(
    selection: Selection, features: Features, asked: SelectionSettings
) -> tuple[SelectionScores, Indices]:
    positions, ranking, total = selection.positions, {}, len(features.names)
    given = np.full(total, np.nan)
    top = asked.top
    if selection.scores is not None:
        given[positions] = selection.scores
        merit = np.nan_to_num(-given if asked.ascending else given, nan=-np.inf)
        if top is None and len(positions) == total:
            top = max(1, int(np.count_nonzero(features.roles == "marker")))
            log_info(
                f"all features are ranked, so the best {top} count as selected; set top to change"
            )
        positions = _best(merit, positions, top)
        ranking = measures.ranking_scores(merit, features)
    picked = np.zeros(total, bool)
    picked[positions] = True
    groups, causes = measures.group_records(picked, features), measures.causes(features)
    summary = measures.set_scores(picked, features) | dict.fromkeys(measures.RANKING) | ranking
    summary |= measures.group_scores(groups, picked, features)
    picks = [
        {
            "feature": features.names[at],
            "score": float(given[at]) if np.isfinite(given[at]) else None,
            "role": str(features.roles[at]),
            "group": str(features.groups[at]) or None,
            "cause": None if causes[at] == "marker" else str(causes[at]),
        }
        for at in positions.tolist()
    ]
    settings = {"top": top if ranking else None, "ascending": asked.ascending}
    summary |= measures.breakdown(picked, features)
    return SelectionScores(summary, picks, groups, settings | {"trilode": __version__}), positions


def _best(merit: Floats, listed: Indices, top: int | None) -> Indices:
    """The first `top` with all that tie with them, unless that tie is for the last place."""
    listed = listed[np.argsort(-merit[listed], kind="stable")]
    if top is None or top >= len(listed):
        return listed
    own = merit[listed]
    return listed[: np.count_nonzero((own >= own[top - 1]) & (own > merit.min()))]
