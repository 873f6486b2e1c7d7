"""Wide tables: a row per observation and a column per feature, of numbers, categories or both."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from trilode.io.reading import Features, listing
from trilode.io.tables.categories import identifiers, measurements, read_categories
from trilode.io.tables.cells import Kind, read_numbers
from trilode.io.tables.labels import EMPTY, Axis
from trilode.io.tables.table import Table, is_identifier
from trilode.model.arrays import Array
from trilode.model.data import DIMS, Layout, check_shape
from trilode.model.errors import TrilodeError, note, tell
from trilode.prepare.binning import BINS
from trilode.prepare.categories import MOST_CATEGORIES, Edges

Coords = dict[str, tuple[tuple[str, ...], Array]]

_DESCRIPTION = re.compile(
    r"(?i)description|chr(om(osome)?)?|start|end|stop|strand|length|entrez.*|gene.?id"
    r"|label|batch"
)


def has_row_names(table: Table, kinds: Sequence[Kind]) -> bool:
    """Whether the first column names the rows."""
    if len(kinds) < 2 or not table.header[0]:
        return len(kinds) > 1
    if kinds[0] == "real":
        return False
    first = table.axis(0)
    distinct = len(first) / max(1, int(np.count_nonzero(first.codes != EMPTY)))
    if is_identifier(table.header[0]):
        return distinct >= 0.5
    if kinds[0] == "text":
        return distinct == 1 or (distinct >= 0.5 and "text" not in kinds[1:])
    # Years or numeric ids, where they differ from the measurements beside them.
    ascending = bool((np.diff(first.in_order().codes) > 0).all()) and len(table) > 4
    return distinct == 1 and (
        ascending or "whole" not in kinds[1:] or first.typed().labels.dtype == object
    )


def row_coordinates(table: Table, named: bool, beside: Sequence[int]) -> tuple[str, Coords]:
    """The name of the first axis; its labels, if it is `named`; and the columns `beside` them."""
    name = (table.header[0] if named else "") or DIMS[0]
    name = DIMS[0] if name in (DIMS[1], "alphabet") else name
    coords: Coords = {}
    if named:
        axis = table.axis(0)
        coords[name] = (name,), axis.per_row()
        if repeats := int(np.count_nonzero(axis.codes != EMPTY)) - len(axis):
            note(f"{repeats:,} rows repeat an earlier name; `--prepare merge` averages them")
        if (empty := np.flatnonzero(axis.codes == EMPTY)).size:
            note(f"{len(empty):,} rows have no name, the first at {table.place(int(empty[0]))}")
    for i in beside:
        title = table.header[i] or f"column{i + 1}"
        while title in (*coords, name, *DIMS, "alphabet"):
            title += "_"
        coords[title] = (name,), table.axis(i).per_row()
    return name, coords


def matrix(
    table: Table, kinds: Sequence[Kind], named: bool, ignored: Collection[int] = ()
) -> xr.DataArray:
    columns = [i for i in range(named, len(kinds)) if i not in ignored]
    beside = _descriptions(table, kinds, columns)
    for i in [] if named else beside:
        if is_identifier(table.header[i]) and len(table.axis(i)) == len(table):
            order = [i, *(other for other in range(len(kinds)) if other != i)]
            moved = [order.index(other) for other in ignored]
            return matrix(table.only(order), [kinds[other] for other in order], True, moved)
    if beside:
        names = listing([table.header[i] for i in beside])
        tell(f"kept beside the data, as a description of the rows: {names}")
    columns = [i for i in columns if i not in beside]
    edges = None
    if any(kinds[i] == "text" for i in columns) and (edges := measurements(table, kinds, columns)):
        note(
            f"the table mixes categories with numbers, so these get {BINS} bins each: "
            f"{listing(list(edges))}; to keep the numbers, --ignore the columns of text"
        )
    return _assembled(table, named, columns, edges)


def features(
    table: Table, kinds: Sequence[Kind], ignored: Collection[int], known: Features | None
) -> xr.DataArray:
    """Every column is a feature, unless it identifies the rows. Or only those `known` are."""
    columns = [i for i in range(len(kinds)) if i not in ignored]
    if known:
        columns = [table.position(name) for name in known]
        spelt = dict(zip(columns, known, strict=True))  # they are found in any letter case
        table = replace(table, header=[spelt.get(i, own) for i, own in enumerate(table.header)])
    elif aside := identifiers(table, kinds, columns):
        tell(f"set aside, as they identify the rows: {listing([table.header[i] for i in aside])}")
        columns = [i for i in columns if i not in aside]
    if not columns:
        raise TrilodeError("no column is left as a feature: each is ignored or identifies the rows")
    if len({table.header[i] for i in columns}) < len(columns):
        raise TrilodeError("some columns have the same name; give each its own")
    named = 0 not in columns and 0 not in ignored and bool(identifiers(table, kinds, [0]))
    if all(table.columns[i].dtype.is_numeric() or kinds[i] == "real" for i in columns):
        return _assembled(table, named, columns, None)
    if known:
        return _assembled(table, named, columns, {k: v for k, v in known.items() if v is not None})
    if edges := measurements(table, kinds, columns):
        tell(f"these columns of numbers get {BINS} bins of equal frequency: {listing(list(edges))}")
    return _assembled(table, named, columns, edges)


def _assembled(table: Table, named: bool, columns: list[int], edges: Edges | None) -> xr.DataArray:
    """Numbers or, with `edges` for those that are measurements, categories."""
    check_shape((len(table), len(columns)))
    beside = sorted(set(range(named, len(table.header))) - set(columns))
    name, coords = row_coordinates(table, named, beside)
    header = Axis(
        DIMS[1], np.arange(len(columns)), np.array([table.header[i] for i in columns], object)
    )
    coords[DIMS[1]] = (DIMS[1],), header.typed(exactly=True).labels
    if len(set(header.labels)) < len(header):
        note("some columns have the same name; if a second header tells them apart, use --samples")
    attrs: dict[str, Any] = {}
    if edges is None:
        values = read_numbers(table, columns)
    else:
        values, attrs, alphabets = read_categories(table, columns, edges)
        coords |= {"alphabet": ((DIMS[1],), alphabets)} if alphabets is not None else {}
    layout = Layout(values.shape, (name, DIMS[1]), coords, attrs)
    return layout.holding(np.ascontiguousarray(values, layout.dtype))


def _descriptions(table: Table, kinds: Sequence[Kind], columns: list[int]) -> list[int]:
    """Text columns that are not features: those beside a matrix of numbers, and free text."""
    known = [i for i in columns if kinds[i] != "real" and _DESCRIPTION.fullmatch(table.header[i])]
    rest = [i for i in columns if i not in known]
    if known and len(rest) > 1 and is_identifier(table.header[0]) and 0 not in columns:
        return known + _descriptions(table, kinds, rest)
    texts = [i for i in columns if kinds[i] == "text"]
    numbers = [i for i in columns if kinds[i] in ("whole", "real")]
    if (
        numbers
        and len(numbers) >= 2 * len(texts)
        and not any(numbers[0] < i < numbers[-1] for i in texts)
    ):
        return texts
    return [i for i in texts if len(table.axis(i)) > max(MOST_CATEGORIES, 0.8 * len(table))]
