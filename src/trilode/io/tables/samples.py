"""Arrange a matrix's columns by what is known of each sample: its condition and its time."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import xarray as xr

from trilode.io.reading import Reading, axis_groups, find, listing, position
from trilode.io.tables.cells import read_cells, survey
from trilode.io.tables.labels import EMPTY, Axis, joined, note_near_twins
from trilode.io.tables.table import Table, is_identifier
from trilode.io.tables.times import is_time_name
from trilode.io.tables.wide import has_row_names, row_coordinates
from trilode.model.arrays import group_means
from trilode.model.data import MISSING_CODE, Layout, check_shape
from trilode.model.errors import TrilodeError, note, tell

SAMPLE = "sample"
"""The factor that tells all samples apart."""

_NUMBERED = r"(?:(?:bio|tech)\w*[\W_]?)?({})s?(?:[\W_]?(?:id|no|number|num|#))?"
_REPLICATE = re.compile(_NUMBERED.format("rep|replicate|batch|lane|run"), re.IGNORECASE)
_SUBJECT = re.compile(_NUMBERED.format("individual|subject|patient|donor|animal"), re.IGNORECASE)


def with_sheet(table: Table, sheet: Table, reading: Reading) -> xr.DataArray:
    """A wide table, and a sheet with a row for each of its columns of values."""
    known = {name.casefold(): i for i, name in enumerate(table.header)}
    known |= {name: i for i, name in enumerate(table.header)}

    def columns_named_by(key: int) -> list[int]:
        axis = sheet.axis(key)
        found = [known.get(name, known.get(name.casefold(), EMPTY)) for name in axis.texts]
        return [[*found, EMPTY][code] for code in axis.codes.tolist()]

    key = max(range(len(sheet.header)), key=lambda i: len(set(columns_named_by(i)) - {EMPTY}))
    columns = np.array(columns_named_by(key))
    present, names = columns != EMPTY, sheet.axis(key).per_row()
    if not present.any():
        raise TrilodeError(f"the sample sheet names none of its columns: {listing(table.header)}")
    chosen = columns[present].tolist()
    for i in chosen:
        if chosen.count(i) > 1 or table.header.count(table.header[i]) > 1:
            raise TrilodeError(f"the sample {table.header[i]!r} stands twice in the table or sheet")
    if not present.all():
        note(f"the table lacks these samples of the sheet: {listing(names[~present].tolist(), 6)}")
    kinds = survey(table)
    named = 0 not in chosen and (kinds[0] == "text" or has_row_names(table, kinds))
    others = sorted(set(range(named, len(kinds))) - set(chosen))
    if unlisted := [table.header[i] for i in others if kinds[i] != "text"]:
        note(f"left out {len(unlisted)} columns that the sheet lacks: {listing(unlisted, 6)}")
    name, coords = row_coordinates(table, named, [i for i in others if kinds[i] == "text"])
    values, attrs = read_cells(table, chosen)
    coords[SAMPLE] = (SAMPLE,), np.array([table.header[i] for i in chosen], object)
    data = Layout(values.shape, (name, SAMPLE), coords, attrs).holding(values)
    ignored = {key, *(position(name, sheet.header, "factor") for name in reading.ignore)}
    factors = [sheet.axis(i).among(present) for i in range(len(sheet.header)) if i not in ignored]
    return by_factors(data, factors, reading.without("ignore"))


def with_two_headers(table: Table, reading: Reading) -> xr.DataArray | None:
    """If a row of times, say, stands under a header that repeats the conditions."""
    upper = table.header[1:]
    if len(table) < 2 or len(set(upper)) == len(upper) or not upper[0]:
        return None
    cells = ("" if column[0] is None else str(column[0]) for column in table.columns)
    corner, *lower = (cell.strip().removesuffix(".0") for cell in cells)
    for at in range(1, len(upper)):  # a merged cell leaves those after it empty
        upper[at] = upper[at] or upper[at - 1]
    if not (is_identifier(corner) or is_time_name(corner)) or len(
        set(zip(upper, lower, strict=True))
    ) < len(upper):
        return None
    # pandas puts the levels' names in the corner, and that of the rows on a line of its own.
    levels = [table.header[0] or "condition", corner if corner and table.header[0] else "time"]
    alone = all(column[1] is None for column in table.columns[1:])
    rows = str(table.columns[0][1]) if alone else "" if table.header[0] else corner
    names = [f"{a} {b}" for a, b in zip(upper, lower, strict=True)]
    body = replace(table.where(np.arange(len(table)) > alone), header=[rows, *names])
    name, coords = row_coordinates(body, True, [])
    values, attrs = read_cells(body, range(1, len(names) + 1))
    coords[SAMPLE] = (SAMPLE,), np.array(names, object)
    data = Layout(values.shape, (name, SAMPLE), coords, attrs).holding(values)
    return by_factors(data, list(map(Axis.of, levels, (upper, lower))), reading)


def by_factors(data: xr.DataArray, factors: Sequence[Axis], reading: Reading) -> xr.DataArray:
    """Rows x samples as rows x conditions x times. Samples with the same labels are averaged.

    It follows the `axes`, `select` and `ignore` of the reading.
    """
    rows, along = map(str, data.dims)
    if all(factor.name != SAMPLE for factor in factors):
        factors = [*factors, Axis(SAMPLE, np.arange(data.shape[1]), data[along].to_numpy())]
    names = [factor.name for factor in factors]
    kept = np.ones(data.shape[1], bool)
    for name, labels in reading.select.items():
        kept &= factors[position(name, names, "factor")].rows_with(labels)
    if not kept.any():
        raise TrilodeError("no sample has all the labels that --select asks for")
    factors = [factor.among(kept) for factor in factors]
    if reading.axes:
        wanted = [name for name in reading.axes if find(name, [rows]) is None]
        groups = [[factors[i] for i in group] for group in axis_groups(wanted, names, "factor")]
        if len(groups) not in (1, 2) or find(rows, reading.axes):
            raise TrilodeError(
                f"--axes must name {rows} first, and then one or two of: {listing(names)}"
            )
    else:
        ignored = {position(name, names, "factor") for name in reading.ignore}
        groups = _usual_groups([f for i, f in enumerate(factors) if i not in ignored])
    axes = [joined([_labelled(factor).in_order() for factor in group]) for group in groups]
    if not reading.axes:
        tell(
            f"the axes are {listing([rows, *(a.name for a in axes)])}; "
            f"--axes can use {listing(names)}"
        )
    slots = joined(axes)
    mixed = [f.name for f in factors if len(f) < len(f.codes) and f.values_along(slots) is None]
    return _arranged(data[:, kept] if not kept.all() else data, axes, mixed)


def _usual_groups(factors: list[Axis]) -> list[list[Axis]]:
    """The time goes last, and whatever else differs by design makes the condition."""
    varying: list[Axis] = []
    # "time" before "age", and either before a factor that only repeats it
    for factor in sorted(
        factors, key=lambda f: (not is_time_name(f.name), "time" not in f.name.lower())
    ):
        several = len(factor) + (factor.codes.min() == EMPTY) > 1
        if several and not any(factor.mirrors(other) for other in varying):
            varying.append(factor)
    if not varying:
        return [[factors[-1]]]
    times = [factor for factor in varying[:1] if is_time_name(factor.name)]
    designed = [
        factor
        for factor in varying[len(times) :]
        if len(factor) < len(factor.codes) and not _REPLICATE.fullmatch(factor.name)
    ]
    conditions = [factor for factor in designed if not _SUBJECT.fullmatch(factor.name)]
    if times:  # subjects are replicates of a condition, or else the conditions themselves
        return [conditions or designed, times] if designed else [times]
    if len(conditions) == 2:
        return [[factor] for factor in conditions]
    return [conditions or varying[-1:]]


def _labelled(factor: Axis) -> Axis:
    """With a label of their own for the samples that have none."""
    note_near_twins(factor.name, factor.labels)
    if factor.codes.min() != EMPTY:
        return factor
    note(f"{np.count_nonzero(factor.codes == EMPTY)} samples have no {factor.name}, shown as '-'")
    return Axis(
        factor.name, factor.codes % (len(factor) + 1), np.array([*factor.texts, "-"], object)
    )


def _arranged(data: xr.DataArray, axes: list[Axis], mixed: list[str]) -> xr.DataArray:
    """`mixed` names the factors that differ among samples that get averaged."""
    before, shape = Layout.of(data), tuple(map(len, axes))
    check_shape((data.shape[0], *shape))
    slots = np.ravel_multi_index([axis.codes for axis in axes], shape)
    counts = np.bincount(slots, minlength=math.prod(shape))
    if counts.max() == 1:
        missing = MISSING_CODE if before.symbolic else np.nan
        values = np.full((data.shape[0], len(counts)), missing, before.dtype)
        values[:, slots] = data.to_numpy()
    elif before.symbolic:
        raise TrilodeError(f"symbols cannot be averaged; add +{SAMPLE} to an axis in --axes")
    else:
        fewest = counts[counts > 0].min()
        each = f"{fewest} to " * int(fewest < counts.max()) + str(counts.max())
        note(
            f"averaged the replicates ({each} samples each)"
            f"{f', which differ in {listing(mixed)}' * bool(mixed)}; "
            f"--axes {before.dims[0]},{SAMPLE} keeps them"
        )
        values = np.ascontiguousarray(group_means(data.to_numpy().T, slots, len(counts)).T)
    if absent := int(np.count_nonzero(counts == 0)):
        tell(f"{absent} of the {len(counts)} pairs have no sample, so their cells are missing")
    dims = (before.dims[0], *(axis.name for axis in axes))
    if len(set(dims)) < len(dims):
        raise TrilodeError(f"two axes would have the same name ({listing(dims)}); rename a column")
    coords = {name: c for name, c in before.coords.items() if before.dims[1] not in c[0]}
    coords |= {axis.name: ((axis.name,), axis.labels) for axis in axes}
    layout = Layout((data.shape[0], *shape), dims, coords, before.attrs)
    return layout.holding(values.reshape(layout.shape))
