"""A solution as a table, with one row for each member of each cluster."""

import polars as pl

from trilode.model.names import free_name
from trilode.model.solution import Label, Solution

_SCHEMA = {
    "cluster": pl.Int64,
    "pattern": pl.String,
    "axis": pl.String,
    "index": pl.Int64,
    "label": pl.String,
}


def members(solution: Solution) -> pl.DataFrame:
    """Side columns, such as gene symbols, come last, and are empty for the other axes."""
    sides = list(dict.fromkeys(name for axis in solution.side_columns for name in axis))
    columns = [
        [labels, *(beside.get(name, {}) for name in sides)]
        for labels, beside in zip(solution.labels, solution.side_columns, strict=True)
    ]
    rows = [
        (
            rank,
            cluster.pattern.code if cluster.pattern else None,
            dim,
            index,
            *(_text(known.get(index)) for known in own),
        )
        for rank, cluster in enumerate(solution)
        for dim, own, indices in zip(solution.dims, columns, cluster.indices, strict=True)
        for index in indices.tolist()
    ]
    schema = dict(_SCHEMA)
    for name in sides:
        schema[free_name(name, schema)] = pl.String
    return pl.DataFrame(rows, schema=schema, orient="row")


def _text(label: Label) -> str | None:
    return None if label in (None, "") else str(label)
