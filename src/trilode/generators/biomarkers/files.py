"""The data as a table with a row for each sample, as selectors and spreadsheets expect it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from trilode.io.tables.formulas import escape
from trilode.io.tables.write import write_table
from trilode.model.arrays import Array
from trilode.model.blocks import Blocks


def write_columns(path: Path, columns: Mapping[str, list[Any]]) -> None:
    write_table(path, pl.DataFrame(columns, strict=False))


def write_wide(path: Path, blocks: Blocks) -> None:
    """The coordinates of the first axis, and then the features."""
    coords, dims = blocks.layout.coords, blocks.layout.dims
    keys = {name: labels.tolist() for name, (on, labels) in coords.items() if on == dims[:1]}
    features = coords[dims[1]][1].tolist()
    if path.suffix == ".parquet":
        cells = pl.DataFrame(blocks.load().to_numpy(), features, orient="row", nan_to_null=True)
        write_table(path, pl.DataFrame(keys).hstack(cells))
        return
    # Polars is slow over very many columns, so each row's cells are joined as one list.
    beside = pl.DataFrame({name: list(map(escape, labels)) for name, labels in keys.items()})
    starts = beside.write_csv(include_header=False).split("\n")

    def lines(rows: slice, values: Array) -> bytes:
        cells = pl.Series(values.ravel(), nan_to_null=True).cast(pl.String).fill_null("")
        ends = cells.reshape(values.shape).arr.join(",")
        return "".join(f"{a},{b}\n" for a, b in zip(starts[rows], ends, strict=True)).encode()

    with path.open("wb") as file:
        file.write(f"{','.join([*keys, *features])}\n".encode())
        file.writelines(blocks.map(lines, "Writing"))
