"""A truth of features gives each column a role, and is matched by a selection of columns."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from trilode.model.solution import Solution
from trilode.tasks.base import Drawings, Task
from trilode.views import terminal
from trilode.views.scores import Comparison, SelectionComparison
from trilode.views.table import Column, Display, ResultTable

if TYPE_CHECKING:
    from trilode.plots.cells import PlotData

_MOST_COLUMNS = 6
_MOST_BOXED, _MOST_CORRELATED = 12, 200


class FeaturesTask(Task):
    title = "Feature selection"
    data_kind = "biomarkers"
    headline = ("f1", "precision", "recall", "average_precision")
    selects = True

    def show_scores(self, compared: Comparison) -> Display:
        first, *others = compared.scores.values()
        for records in (
            () if others else filter(None, (first.cluster_records, first.planted_records))
        ):
            yield ResultTable.of([Column(key, key) for key in records[0]], records)
        side_by_side = len(others) < _MOST_COLUMNS
        if side_by_side:
            yield terminal.summaries(compared)
        if others and isinstance(compared, SelectionComparison):
            together = list(compared.summary.items())[: 1 if side_by_side else None]
            defined = (row for row in together if row[1] is not None)
            yield ResultTable.of_rows(["score", f"of all {len(others) + 1}"], defined)

    def draw_truth(self, truth: Solution, data: PlotData) -> Drawings:
        from trilode.plots.features import correlations, distributions, markers_of

        if markers := markers_of(truth):
            yield "The first markers.", partial(distributions, data, markers[:_MOST_BOXED])
            yield "How they correlate.", partial(correlations, data, markers[:_MOST_CORRELATED])
