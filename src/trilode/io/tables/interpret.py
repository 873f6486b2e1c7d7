"""Decide what kind of table this is, and read it so."""

import re

import xarray as xr

from trilode.io.reading import Reading, axis_groups, find, listing, positions
from trilode.io.tables import keys, long, wide
from trilode.io.tables.cells import Kind, survey
from trilode.io.tables.long import VARIABLE
from trilode.io.tables.table import Table
from trilode.io.tables.times import is_time_name
from trilode.model.data import DIMS
from trilode.model.errors import TrilodeError, tell

VALUE = "value"
_FEW_ROWS = 200  # enough to tell text from numbers
_GENES = re.compile(r"(gene|probe|probeset|orf)s?([\W_]|id|name|symbol|$)", re.IGNORECASE)


def interpret(table: Table, reading: Reading) -> tuple[xr.DataArray, Reading]:
    """The data, and the options that are still to be followed."""
    known = reading.categories if isinstance(reading.categories, dict) else None
    ignored = [] if known else positions(reading.ignore, table.header, "column", ",")
    left = {}
    for name, labels in reading.select.items():
        if (column := find(name, table.header)) is None:
            left[name] = labels
            continue
        if not (rows := table.axis(column).rows_with(labels)).any():
            raise TrilodeError("no row has all the labels that --select asks for")
        table = table.where(rows)
        ignored += [column] * (len(labels) == 1)
    reading = reading.model_copy(update={"select": left, "ignore": ()})
    is_long = (
        reading.axes or reading.value or (find(VALUE, table.header) == len(table.header) - 1 < 4)
    )
    if reading.categories and not is_long:
        return wide.features(table, survey(table, _FEW_ROWS), ignored, known), reading
    kinds = survey(table)
    # `--axes row,column` asks for the table as it stands.
    as_matrix = find(DIMS[1], reading.axes) is not None and find(DIMS[1], table.header) is None
    if not as_matrix:
        kept = [
            i
            for i in range(len(kinds))
            if i not in ignored and not _numbers_rows(table, i, reading)
        ]
        lean = table if len(kept) == len(kinds) else table.only(kept)
        if kept and (data := _as_long(lean, [kinds[i] for i in kept], reading)) is not None:
            return data, reading.without("axes", "value", "average")
    named = 0 not in ignored and wide.has_row_names(table, kinds)
    data = wide.matrix(table, kinds, named, ignored)
    named = data.dims[0] in data.coords
    tell(
        f"read as a matrix with {f'the names of each {data.dims[0]}' if named else 'no row names'}"
    )
    return (
        data.rename({data.dims[0]: DIMS[0]}) if find(DIMS[0], reading.axes) is not None else data
    ), reading


def _numbers_rows(table: Table, column: int, reading: Reading) -> bool:
    """Whether this is the column of row numbers that pandas, R and people add."""
    if column > 0 or len(table.header) < 4 or find(table.header[0], reading.axes) is not None:
        return False
    first = table.columns[0].head(3).cast(str).str.strip_chars().str.strip_suffix(".0").to_list()
    if first not in (["0", "1", "2"], ["1", "2", "3"]) and table.header[0]:
        return False
    axis = table.axis(0)
    return len(axis) == len(table) and axis.typed().labels.dtype.kind == "i"


def _as_long(table: Table, kinds: list[Kind], reading: Reading) -> xr.DataArray | None:
    values = positions(reading.value, table.header, "column", ",") or None
    if (
        values is None
        and find(VALUE, table.header) is not None
        and find(VALUE, reading.axes) is None
    ):
        values = [table.position(VALUE)]
    if reading.axes:
        own = find(VARIABLE, table.header) is not None
        wanted = [name for name in reading.axes if own or name.casefold() != VARIABLE]
        groups = axis_groups(wanted, table.header, "column")
        if {i for group in groups for i in group} & set(values or ()):
            raise TrilodeError("a column cannot be both an axis and the values")
        data = long.fold(table, kinds, groups, values, reading.average)
        if len(wanted) < len(reading.axes) == data.ndim:
            others = iter(dim for dim in data.dims if dim != VARIABLE)
            return data.transpose(
                *(next(others) if name in wanted else VARIABLE for name in reading.axes)
            )
        return data
    if values and len(kinds) > 2:
        found = keys.keys_beside(table, values, kinds)
    elif (
        values
        or (kinds[0] == "text" and len(table.axis(0)) == len(table))
        or (inferred := keys.find_keys(table, kinds)) is None
    ):
        return None
    else:
        found = inferred
    found.sort(key=lambda i: is_time_name(table.header[i]) - bool(_GENES.match(table.header[i])))
    data = long.fold(table, kinds, [[i] for i in found], values, reading.average)
    what = "a relation, with 1 for each triple," if len(found) == len(kinds) else "a long table"
    beside = [name for name in data.coords if name not in data.dims]
    described = f", described by {listing(beside)}" if beside else ""
    tell(f"read as {what} on the axes {listing(data.dims)}{described}")
    return data
