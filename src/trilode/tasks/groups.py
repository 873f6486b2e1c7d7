"""Groups divide the rows, as known classes do. CPC's come with contrast patterns."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from trilode.metrics.catalogue import Summary
from trilode.model.cell_source import CellSource
from trilode.model.details import Contrast, GroupDetails, places
from trilode.model.solution import Solution
from trilode.tasks.base import Drawings, Task
from trilode.views import terminal
from trilode.views.clusters import contrasts_of
from trilode.views.scores import Scores
from trilode.views.table import Display, ResultTable, format_share

if TYPE_CHECKING:
    from trilode.plots.cells import PlotData

_MOST_PATTERNS = 10


class GroupsTask(Task):
    title = "Groups of rows"
    data_kind = "categorical"
    headline = ("ari", "f1", "nmi")
    misfit = "its clusters share rows, so they are not groups of rows"

    def own_scores(
        self, found: Solution, truth: Solution, data: CellSource | None
    ) -> Summary | None:
        from trilode.metrics import classes

        labels = classes.row_labels(found) if truth.is_row_groups else None
        return None if labels is None else classes.agreement(labels, truth.row_labels())

    def show_found(self, found: Solution) -> Display:
        reasons = [
            [rank, cluster.shape[0], _in_words(contrast)]
            for rank, cluster in enumerate(found)
            for contrast in GroupDetails.of(cluster).patterns
        ]
        if not reasons:
            yield from super().show_found(found)
            return
        yield ResultTable.of_rows(["cluster", "rows", "contrast pattern"], reasons)
        if found.labels[0]:
            yield terminal.members_of_groups(found)

    def draw_overview(self, found: Solution, scores: Scores) -> Drawings:
        from trilode.plots import patterns

        if any(map(contrasts_of, found)):
            yield "What sets each cluster apart.", partial(patterns, found)
        else:
            yield from super().draw_overview(found, scores)

    def draw_cluster(self, found: Solution, number: int, data: PlotData) -> Drawings:
        from trilode.plots import patterns

        yield "Its contrast patterns.", partial(patterns, found, number, most=_MOST_PATTERNS)
        # A class makes no claim about its profiles, but the clusters of k-means do.
        if "group" not in places(found[number]):
            yield from super().draw_cluster(found, number, data)


def _in_words(contrast: Contrast) -> str:
    inside, outside = format_share(contrast.inside), format_share(contrast.outside)
    return f"{contrast.text}: {inside} inside, {outside} outside"
