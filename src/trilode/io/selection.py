"""Feature selections and the roles of features, from files and from Python."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from trilode.io.files import about, ending_of, expanded, read_text
from trilode.io.formats import read_solution
from trilode.io.reading import find
from trilode.io.tables.formulas import unescape
from trilode.model.arrays import Array, Floats, Indices
from trilode.model.errors import TrilodeError, note, suggest
from trilode.model.solution import Solution

if TYPE_CHECKING:
    from trilode.io.tables.table import Table

ROLES = ("marker", "pseudo", "random")
_TEXT = (".csv", ".tsv", ".txt", ".tab")
_TABLES = (*_TEXT, ".parquet", ".xlsx", ".xls", ".ods")
_ROW_NUMBER = re.compile(r'^"?\d+"?[\t,; ]+')  # as pandas and R write them
_COLUMNS = ("feature", "role", "group", "signal", "effect")


@dataclass(frozen=True)
class Features:
    """What is true of each feature, in the order of the data's columns. Text may be empty."""

    names: list[str]
    roles: Array
    groups: Array
    signals: Array
    effects: Floats

    @classmethod
    def of(cls, columns: Mapping[str, Any]) -> Features:
        if absent := [key for key in _COLUMNS[:2] if key not in columns]:
            raise TrilodeError(f"the truth needs the column {absent[0]!r}, as in features.csv")
        try:
            count = len(columns["feature"])
            names, roles, groups, signals = (
                _texts(columns.get(key, [None] * count)) for key in _COLUMNS[:4]
            )
            effects = np.array(columns.get("effect", [None] * count), float)
        except (TypeError, ValueError):
            raise TrilodeError("the features must be lists, with numbers for effects") from None
        if {len(roles), len(groups), len(signals), effects.size} != {count} or not count:
            raise TrilodeError("the truth needs features, and one entry for each in every column")
        roles, signals = [role.lower() for role in roles], [text.lower() for text in signals]
        if unknown := sorted(set(roles) - set(ROLES)):
            raise TrilodeError(
                f"{names[roles.index(unknown[0])]!r} has the role {unknown[0]!r}; "
                + suggest(unknown[0], ROLES)
            )
        if len(set(names)) < count:
            raise TrilodeError(f"the truth lists {_first_repeat(names)!r} twice")
        return cls(names, np.array(roles), np.array(groups), np.array(signals), effects)

    def positions(self, names: Sequence[str]) -> Indices:
        """Where the names stand, whatever their letter case."""
        found = [self._index.get(name, self._index.get(name.casefold())) for name in names]
        if None in found:
            name = names[found.index(None)]
            like = f"its names are like {self.names[0]!r}"
            raise TrilodeError(f"the truth has no feature {name!r:.60}; {like}")
        return np.array(found, np.int64)

    @cached_property
    def _index(self) -> dict[str, int]:
        folded = {name.casefold(): at for at, name in enumerate(self.names)}
        return folded | {name: at for at, name in enumerate(self.names)}


@dataclass(frozen=True)
class Selection:
    """The positions of the features that are listed and, for a ranking, their scores."""

    positions: Indices
    scores: Floats | None = None


def is_table_file(given: Any) -> bool:
    return isinstance(given, str | os.PathLike) and ending_of(Path(given)) in _TABLES


def read_features(truth: Any) -> Features | None:
    """From a biomarker truth, its file, or a table of features. None for any other truth."""
    if isinstance(truth, str | os.PathLike):
        path = expanded(truth)
        with about(path):
            if not is_table_file(path):
                return read_features(read_solution(path))
            return Features.of(_columns(path, _COLUMNS))
    if isinstance(truth, Solution):
        columns = truth.details.get("features")
        return Features.of(columns) if isinstance(columns, dict) else None
    return Features.of(_frame_columns(truth)) if hasattr(truth, "columns") else None


def read_selection(given: Any, features: Features) -> Selection:
    """From a file, names, indices, a mask, scores, or a fitted scikit-learn selector."""
    if isinstance(given, str | os.PathLike):
        path = expanded(given)
        with about(path):
            return _listed(_columns(path, ("feature", "score")), features)
    if hasattr(given, "get_support"):
        if hasattr(given, "feature_names_in_"):
            return read_selection(given.get_feature_names_out(), features)
        given = given.get_support()
    if hasattr(given, "columns"):
        return _listed(_frame_columns(given), features)
    if hasattr(given, "items"):  # a mapping or a Series
        names, values = list(given.keys()), np.array([value for _, value in given.items()])
        if all(isinstance(name, str) for name in names) and values.dtype.kind != "U":
            if values.dtype.kind == "b":
                return Selection(features.positions(names)[values])
            return _listed({"feature": names, "score": values}, features)
        if values.dtype.kind == "f" and sorted(names) == list(range(len(names))):
            values = values[np.argsort(names)]  # sorting a Series keeps positions in its index
        given = values
    return _from_array(np.array(list(given) if isinstance(given, set) else given), features)


def is_one_selection(given: Any) -> bool:
    """And not a collection of them."""
    if isinstance(given, np.ndarray):
        return given.ndim < 2
    if not isinstance(given, Mapping | list | tuple):
        return True
    parts = given.values() if isinstance(given, Mapping) else given
    first = next(iter(parts), 0)
    return isinstance(first, Real | np.bool_ | str | None) and not is_table_file(first)


def _from_array(values: Array, features: Features) -> Selection:
    count, kind = len(features.names), values.dtype.kind
    if values.ndim != 1 or kind not in "biufUO":
        raise TrilodeError("a selection is a list of names or indices, a mask, or scores")
    if kind in "UO" or not len(values):
        return _listed({"feature": values.tolist()}, features)
    if kind in "iu":
        distinct = np.unique(values)
        if len(values) == count and distinct[0] >= 0 and distinct[-1] <= 1:
            return Selection(np.flatnonzero(values))
        if len(values) == count:
            raise TrilodeError(
                f"{count} whole numbers could be scores, ranks or indices; give scores as floats"
            )
        if distinct[0] < 0 or distinct[-1] >= count:
            raise TrilodeError(f"the indices of features are 0 to {count - 1}")
        return Selection(distinct.astype(np.int64))
    if len(values) != count:
        raise TrilodeError(f"{len(values)} values cannot be a mask or scores for {count} features")
    return Selection(np.flatnonzero(values)) if kind == "b" else Selection(np.arange(count), values)


def _listed(columns: Mapping[str, Any], features: Features) -> Selection:
    if "feature" not in columns:
        raise TrilodeError("a selection needs the column 'feature', and a ranking also 'score'")
    positions = features.positions(_texts(columns["feature"]))
    if "score" not in columns:
        if len(positions) == len(features.names):
            note("the selection lists every feature; a ranking needs a column named 'score'")
        return Selection(np.unique(positions))
    if len(np.unique(positions)) < len(positions):
        raise TrilodeError(f"{features.names[_first_repeat(positions.tolist())]!r} has two scores")
    try:
        return Selection(positions, np.array(columns["score"], float).reshape(len(positions)))
    except (TypeError, ValueError):
        raise TrilodeError("each score must be one number") from None


def _columns(path: Path, wanted: Sequence[str]) -> dict[str, Any]:
    """Those of the `wanted` columns that the file has."""
    from trilode.io.table_files import read_table

    if ending_of(path) in _TEXT and (names := _lone_column(read_text(path))) is not None:
        return {"feature": names}
    table = read_table(path)
    return {key: _column(table, key) for key in wanted if find(key, table.header) is not None}


def _lone_column(text: str) -> list[str] | None:
    """The names in what is too plain to be read as a table: one column, or only a header."""
    lines = [line for line in (raw.strip(" \t,;") for raw in text.splitlines()) if line]
    for at, line in enumerate(lines):
        header = re.split(r"\s*[\t,;|]\s*", line.replace('"', "").strip(",;").casefold())
        if "feature" not in header:
            continue
        if len(header) > 1:
            return None if lines[at + 1 :] else []
        names = (_ROW_NUMBER.sub("", row).strip('"') for row in lines[at + 1 :])
        return [unescape(name.replace('""', '"')) for name in names]
    raise TrilodeError("found no column 'feature'; write that header above the names")


def _column(table: Table, key: str) -> Any:
    from trilode.io.tables.cells import read_numbers

    at = table.position(key)
    if key in ("score", "effect"):
        return read_numbers(table, [at])[:, 0]
    texts = _texts(table.columns[at].to_list())
    if key in ("feature", "role") and "" in texts:
        raise TrilodeError(f"{table.place(texts.index(''))} has no {key}; fill it in or remove it")
    return list(map(unescape, texts)) if table.escaped else texts


def _frame_columns(frame: Any) -> dict[str, Any]:
    columns = {str(name).lower(): frame[name].to_list() for name in frame.columns}
    if hasattr(frame, "index"):
        columns.setdefault("feature", frame.index.to_list())
    return columns


def _texts(cells: Sequence[Any]) -> list[str]:
    return ["" if cell is None or cell != cell else str(cell).strip() for cell in cells]


def _first_repeat(items: Sequence[Any]) -> Any:
    return next(item for item, count in Counter(items).items() if count > 1)
