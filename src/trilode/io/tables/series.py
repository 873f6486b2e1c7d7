"""Columns that make a series, as their headers show, and the padding at the ends of its rows."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from trilode.io.tables import durations
from trilode.io.tables.cells import as_text, sample_numbers, sample_texts, spread_over
from trilode.io.tables.table import Table
from trilode.io.tables.times import is_time_label
from trilode.model.arrays import Mask
from trilode.model.errors import note, tell

AT_EACH_END = 48
"""In a wider table, so many columns at each end may be something else than data."""
_LEAST_TIMES, _LEAST_NUMBERED = 4, 6
_TIME = "time"
_FILLER = re.compile(r"(?i)[^\w\s]+|\W?(pad|padding|void|eos)\W?")
_FILLER_NUMBER = re.compile(r"-1|-9+|99+")
_SAMPLE_ROWS = 500
_FEW_STATES = 32


class Series(NamedTuple):
    columns: list[int]
    timed: bool
    """Whether its headers are times, and not just numbered, like s1 and s2."""


def series_among(table: Table, columns: Sequence[int]) -> Series | None:
    """Find the columns from the first run of like headers to the last."""
    ends = sorted({*range(len(columns))[:AT_EACH_END], *range(len(columns))[-AT_EACH_END:]})
    runs = []
    for pattern, group in itertools.groupby(ends, lambda at: _pattern(table.header[columns[at]])):
        run = list(group)
        # A single letter, as in d1, may stand for anything.
        plain = pattern == _TIME and not re.fullmatch(
            r"[^\W\d]\d\d?", table.header[columns[run[1 % len(run)]]]
        )
        if pattern and len(run) >= (_LEAST_TIMES if plain else _LEAST_NUMBERED):
            runs.append((run[0], run[-1], pattern == _TIME))
    if not runs:
        return None
    first, last = runs[0][0], runs[-1][1]
    if len(ends) < len(columns):  # What lies between the two ends is data.
        first, last = min(first, AT_EACH_END), max(last, len(columns) - AT_EACH_END - 1)
    return Series(list(columns[first : last + 1]), all(timed for *_, timed in runs))


def _pattern(header: str) -> str:
    """Headers of one series share this. It is empty for those that have no number."""
    nameless = re.fullmatch(r"V\d+", header)  # R calls columns so.
    if not nameless and (is_time_label(header) or durations.is_start(header)):
        return _TIME
    return re.sub(r"\d+", "#", header) if re.search(r"\d", header) else ""


def without_padding(table: Table, columns: Sequence[int]) -> Table:
    """Empty the cells that only fill short series up to the table's width.

    A sign or a code such as -1 is padding if no series has it between two other values.
    """
    rows = spread_over(len(table), _SAMPLE_ROWS)
    at_ends = sample_texts(table, [columns[-1], columns[0]], rows).drop_nulls()
    symbols = at_ends.unique(maintain_order=True).to_list()
    for symbol in [s for s in symbols if _FILLER.fullmatch(s) or _FILLER_NUMBER.fullmatch(s)]:
        if _is_filler(table, columns, symbol) and (marks := _end_marks(table, columns, symbol)):
            note(f"{symbol!r} only pads the ends of the series, so those cells are missing")
            cleared = {i: table.columns[i].set(mark, None) for i, mark in marks.items()}
            table = replace(table, columns=[cleared.get(i, c) for i, c in enumerate(table.columns)])
    if "0" in symbols and len(symbols) <= _FEW_STATES and _end_marks(table, columns, "0", False):
        tell("0 only ever ends a series; if it is padding and no state, add `--prepare missing=0`")
    return table


def _is_filler(table: Table, columns: Sequence[int], symbol: str) -> bool:
    """A sign must stand among words or numbers, and a code outside the range of the values."""
    rows = spread_over(len(table), _SAMPLE_ROWS)
    some = [columns[i] for i in spread_over(len(columns), AT_EACH_END)]
    if _FILLER.fullmatch(symbol):
        return sample_texts(table, some, rows).str.contains(r"\w").any()
    numbers, code = sample_numbers(table, some, rows), float(symbol)
    others = numbers[np.isfinite(numbers) & (numbers != code)]
    if not len(others):
        return bool(sample_texts(table, some, rows).drop_nulls().n_unique() > 1)
    return bool(others.min() >= 0 if code == -1 else 2 * np.abs(others).max() < abs(code))


def _end_marks(
    table: Table, columns: Sequence[int], symbol: str, also_leading: bool = True
) -> dict[int, pl.Series]:
    """Mark the symbol's cells in each column, unless one of them lies within its series."""
    marks: dict[int, pl.Series] = {}
    started: Mask = np.full(len(table), not also_leading)
    ended: Mask = np.zeros(len(table), bool)
    for i in columns:
        column = table.columns[i]
        if column.dtype.is_numeric() and re.fullmatch(r"-?\d+", symbol):
            mark, seen = column == int(symbol), column.is_not_null()
        else:
            texts = as_text(column).str.strip_chars().str.strip_suffix(".0")
            mark, seen = texts == symbol, (texts != "").fill_null(False)
        marks[i] = mark.fill_null(False)
        own = marks[i].to_numpy()
        other = seen.to_numpy() & ~own
        if (ended & other).any():
            return {}
        started |= other
        ended |= started & own
    return marks
