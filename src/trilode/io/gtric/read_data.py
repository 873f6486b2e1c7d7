"""Read `N_data.tsv`, or the parts `N_data_0.txt`, `N_data_1.txt`, ... that it was split into."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import xarray as xr

from trilode.io.files import read_bytes
from trilode.io.gtric import file_names, rows_written
from trilode.io.gtric.read_truth import declarations
from trilode.io.tables import delimited
from trilode.io.tables.cells import read_cells, read_symbols
from trilode.io.tables.table import Table
from trilode.model.arrays import Array
from trilode.model.data import Layout, check_shape, positional_labels
from trilode.model.errors import TrilodeError, about, warn
from trilode.model.names import listing

_COLUMN = re.compile(r"y(\d{1,9})(?:z(\d{1,9}))?", re.IGNORECASE)
_NAME = re.compile(r"(?P<name>.*)_data(?:_(?P<part>\d+))?\.\w+(\.gz)?", re.DOTALL)
_MISSING_NUMBER = -(2**31)  # what the original writes for a missing numeric background


def is_gtric(header: list[str]) -> bool:
    """On three axes the names are telling enough to allow other columns among them."""
    cells = [name.lower() for name in header if _COLUMN.fullmatch(name)]
    if "y0z0" in cells:
        return 2 * len(cells) >= len(header)
    return "y0" in cells and cells == [name.lower() for name in header[1:]]


def from_untouched(path: Path, content: bytes) -> xr.DataArray | None:
    """Read the numbers of a file that is just as it was written, or give None for any other.

    Such files have thousands of columns, and parse twice as fast as one long column.
    """
    named = _NAME.fullmatch(path.name)
    if not content.startswith(b"X\ty0") or not content.isascii() or (named and named["part"]):
        return None
    first, *lines = content.removesuffix(b"\n").split(b"\n")
    header = first.decode().split("\t")
    if (
        not lines
        or not all(map(_COLUMN.fullmatch, header[1:]))
        or _declared(path, header, len(lines))
    ):
        return None
    names, cells = [], []
    for number, line in enumerate(lines):
        names.append(f"x{number}")
        if not line.startswith(b"x%d\t" % number) or line.count(b"\t") != len(header) - 1:
            return None
        cells.append(memoryview(line)[len(names[-1]) :])
    try:
        column = pl.read_csv(
            b"".join([b"cell", *cells, b"\t"]),
            separator="\n",
            eol_char="\t",
            schema={"cell": pl.Float64},
        ).to_series()
    except pl.exceptions.PolarsError:
        return None
    columns, shape = _column_order(header, len(lines))
    values = column.to_numpy().reshape(len(lines), -1).take(np.array(columns) - 1, axis=1)
    return _labelled(values.reshape(shape), np.array(names, object), {})


def from_table(path: Path, table: Table) -> xr.DataArray:
    named = _NAME.fullmatch(path.name)
    if named and named["part"]:
        table = _join_parts(path, named["name"])
    cells = [i for i, name in enumerate(table.header) if _COLUMN.fullmatch(name)]
    others = sorted(
        set(range(len(table.header))) - set(cells), key=lambda i: table.header[i] != "X"
    )
    if not others:
        raise TrilodeError("the column X, with the names of the rows, is missing")
    if len(others) > 1:
        warn(f"left out the columns {listing([table.header[i] for i in others[1:]])}")
    table = table.only([others[0], *cells])
    columns, shape = _column_order(table.header, len(table))
    alphabet = _declared(path, table.header, len(table))
    values, attrs = (
        read_symbols(table, columns, alphabet) if alphabet else read_cells(table, columns)
    )
    return _labelled(values.reshape(shape), table.axis(0).per_row(), attrs)


def _declared(path: Path, header: list[str], rows: int) -> list[str] | None:
    """Read the alphabet of any truth beside the data. Lost rows get a note."""
    if not (named := _NAME.fullmatch(path.name)):
        return None
    truth = path.with_name(file_names(named["name"], 2 + ("z" in header[1].lower()))[1])
    expected, alphabet = declarations(truth)
    if expected and expected != rows:
        cause = (
            "G-Tric drops the last ones" if rows_written(expected) == rows else "is it cut short?"
        )
        warn(f"{path.name} has {rows} of the {expected} rows in {truth.name}; {cause}")
    return alphabet


def _labelled(values: Array, rows: Array, attrs: dict[str, Any]) -> xr.DataArray:
    check_shape(values.shape)
    layout = Layout.labelled(positional_labels(values.shape) | {"row": rows}, attrs)
    values = np.ascontiguousarray(values, layout.dtype)
    if not attrs and np.fmin.reduce(values, axis=None) <= _MISSING_NUMBER:
        values[values == _MISSING_NUMBER] = np.nan
    return layout.holding(values)


def _column_order(header: list[str], rows: int) -> tuple[list[int], tuple[int, ...]]:
    """Order the table's columns so that the context varies fastest, and give the shape."""
    matches = [_COLUMN.fullmatch(name) for name in header[1:]]
    cells = [tuple(int(part) for part in match.groups() if part) for match in matches if match]
    lengths = tuple(max(axis) + 1 for axis in zip(*cells, strict=False))
    complete = len(cells) == len(set(cells)) == np.prod(lengths)
    if not complete or any(len(cell) != len(lengths) for cell in cells):
        raise TrilodeError("the header must name each column y<j>z<k> once, counting from y0z0")
    return [1 + i for i in sorted(range(len(cells)), key=cells.__getitem__)], (rows, *lengths)


def _join_parts(path: Path, name: str) -> Table:
    parts: list[Table] = []
    numbers = [
        int(match["part"])
        for other in path.parent.iterdir()
        if (match := _NAME.fullmatch(other.name)) and match["name"] == name and match["part"]
        if other.suffix == path.suffix
    ]
    for number in range(max(numbers) + 1):
        part = path.with_name(f"{name}_data_{number}{path.name[path.name.index('.', len(name)) :]}")
        with about(part.name):
            if b"\n" not in (content := read_bytes(part)).strip():  # the last can be a bare header
                continue
            parts.append(delimited.parse(content))
            if parts[-1].header != parts[0].header:
                raise TrilodeError("its header differs from the first part's")
    columns = [
        pl.concat(
            pieces if len({p.dtype for p in pieces}) == 1 else [p.cast(pl.String) for p in pieces]
        )
        for pieces in zip(*(part.columns for part in parts), strict=True)
    ]
    return Table(parts[0].header, columns, np.concatenate([part.lines for part in parts]), True)
