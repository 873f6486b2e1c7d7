"""A solution as a table, with one row for each member of each cluster."""

import itertools
from collections.abc import Iterator
from typing import Any

import polars as pl

from trilode.model import details
from trilode.model.solution import Solution

_SCHEMA = {
    "cluster": pl.Int64,
    "pattern": pl.String,
    "axis": pl.String,
    "index": pl.Int64,
    "label": pl.String,
    "weight": pl.Float64,
    "kind": pl.String,
}
_OPTIONAL = ("weight", "kind")


def members(solution: Solution) -> pl.DataFrame:
    """The weights of the rows and the kinds of the clusters are there if the solution has any."""
    frame = pl.DataFrame(list(_rows(solution)), schema=_SCHEMA, orient="row")
    return frame.drop(name for name in _OPTIONAL if frame[name].is_null().all())


def _rows(solution: Solution) -> Iterator[tuple[Any, ...]]:
    kinds = itertools.zip_longest(solution, details.kinds(solution.clusters))
    for rank, (cluster, kind) in enumerate(kinds):
        pattern, weights = details.pattern_name(cluster), details.weights(cluster)
        for axis, (dim, known) in enumerate(zip(solution.dims, solution.labels, strict=True)):
            for place, index in enumerate(cluster.indices[axis].tolist()):
                label = None if known.get(index) is None else str(known[index])
                weight = weights[place] if weights and axis == 0 else None
                yield rank, pattern, dim, index, label, weight, kind
