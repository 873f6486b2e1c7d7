"""Scores of solutions that divide the rows: against known classes, and by CPCQ."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from trilode.metrics import partitions
from trilode.model.arrays import Array, Indices, members_of
from trilode.model.cluster import Cluster
from trilode.model.data import ORIGIN, Layout, codes_as_numbers, decimals_of
from trilode.model.errors import TrilodeError, log_info, warn
from trilode.model.names import position
from trilode.model.solution import Solution, plain_labels
from trilode.prepare.categories import edges_for

if TYPE_CHECKING:
    import xarray as xr

    from trilode.metrics.settings import ScoreSettings
    from trilode.model.cell_source import CellSource


def row_labels(solution: Solution) -> Indices | None:
    """Each row's group, unless the clusters overlap in their rows."""
    try:
        return solution.row_labels()
    except TrilodeError:
        return None


def is_row_groups(solution: Solution) -> bool:
    """Whether each cluster is some rows of its own, over all columns."""
    whole = all(cluster.shape[1:] == solution.shape[1:] for cluster in solution)
    labels = row_labels(solution) if whole and len(solution) else None
    return labels is not None and labels.max() + 1 == len(solution)


def are_classes(truth: Solution) -> bool:
    labelled = truth.provenance.get("method") == "labels"
    return is_row_groups(truth) and (labelled or (len(truth) > 1 and truth.row_labels().min() >= 0))


def suits_cpcq(found: Solution, source: CellSource) -> bool:
    """Groups of rows in a table of categories, which may be written as a few whole numbers."""
    if len(found.shape) != 2 or source.stored or not is_row_groups(found):
        return False
    few = (decimals_of(column, 0) == 0 and edges_for(column) is None for column in source.sample.T)
    return holds_categories(source) or all(few)


def holds_categories(source: CellSource) -> bool:
    return source.layout.symbolic or "categories" in source.data.encoding.get(ORIGIN, {})


def by_cpcq(
    found: Solution, truth: Solution | None, data: xr.DataArray, scoring: ScoreSettings
) -> tuple[dict[str, float | None], list[dict[str, Any]], dict[str, Any]]:
    """The summary, each cluster's record, and the settings."""
    from trilode.metrics.cpcq import Contrasts
    from trilode.metrics.frequent.items import Items

    contrasts = Contrasts(Items.of(data), len(found), scoring.cpcq_support)
    how = scoring.cpcq_groups, scoring.cpcq_strict
    total, each = contrasts.scores(found.row_labels(), *how)
    summary: dict[str, float | None] = {"cpcq": total}
    if truth is not None and are_classes(truth):
        summary["cpcq_truth"] = contrasts.scores(truth.row_labels(), *how)[0]
    settings = {"cpcq_support": contrasts.support, "cpcq_groups": how[0], "cpcq_strict": how[1]}
    return summary, [{"cpcq": own} for own in each], settings


def without_unassigned(labels: Array, *, are_classes: bool) -> Array:
    """Make the label -1 a missing one, unless it is one of the two classes -1 and 1."""
    unassigned = np.array([label in (-1, "-1") for label in plain_labels(labels)], bool)
    if not unassigned.any() or (are_classes and set(plain_labels(labels[~unassigned])) == {1}):
        return labels
    log_info(f"{unassigned.sum():,} rows have the label -1, and so are in no group")
    return np.where(unassigned, None, labels)  # type: ignore[call-overload,no-any-return]


def from_labels(labels: Array, layout: Layout) -> Solution:
    """One cluster for each label, of any type. A row with a missing label is in none."""
    import pandas as pd

    if labels.shape != layout.shape[:1]:
        raise TrilodeError(f"there are {labels.size} labels for {layout.shape[0]} rows")
    # Numbered groups keep their order, so that labels score as the solution that gave them does.
    codes, names = pd.factorize(labels, sort=pd.api.types.infer_dtype(labels) == "integer")
    others = [np.arange(length) for length in layout.shape[1:]]
    clusters = [
        Cluster([rows, *others], details={"group": group, "class": name})
        for group, (rows, name) in enumerate(
            zip(members_of(codes), plain_labels(names), strict=True)
        )
    ]
    return Solution.on(layout, clusters, {"method": "labels"})


def from_column(data: xr.DataArray, name: str) -> Solution:
    """The classes that a column of the table gives, whether or not it was kept out of the data."""
    from trilode.model.names import MISSING_SYMBOLS

    layout = Layout.of(data)
    beside = [key for key, (dims, _) in layout.coords.items() if dims == layout.dims[:1]]
    place = position(name, [*beside, *layout.names(1) * (data.ndim == 2)], "column")
    if place < len(beside):
        labels = layout.coords[beside[place]][1].astype(object)
        labels[[label in MISSING_SYMBOLS for label in labels]] = None
    else:
        warn(f"{name} is part of the data; to keep it from a method, mine with --ignore")
        column = place - len(beside)
        labels = codes_as_numbers(data.to_numpy()[:, column])
        if layout.symbolic:
            alphabet = layout.alphabets[column % len(layout.alphabets)]
            labels = np.array([*alphabet, None], object)[data.to_numpy()[:, column]]
    truth = from_labels(labels, layout)
    if not len(truth):
        raise TrilodeError(f"{name} is empty, so holds no classes")
    if len(truth) > max(2, len(data) / 2):
        raise TrilodeError(
            f"{name} has {len(truth):,} values in {len(data):,} rows, so holds no classes"
        )
    return truth


def agreement(found: Indices, classes: Indices) -> dict[str, float | None]:
    """Over the rows whose class is known."""
    known = classes >= 0
    table = partitions.crossed(classes[known], found[known])
    return {"f1": partitions.f1(table), "ari": partitions.ari(table), "nmi": partitions.nmi(table)}
