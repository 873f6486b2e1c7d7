"""Score: against the truth, the data and, if given, the Gene Ontology."""

from dataclasses import replace
from pathlib import Path

from nicegui import ui

from trilode.app.forms.form import Form
from trilode.app.forms.schema import Schema
from trilode.app.tab import Tab
from trilode.app.widgets import div, explain_profile_groups, heading, naming, table, tiles
from trilode.app.workspace import TRUTH_COLUMN, ScoreRequest
from trilode.metrics.settings import ScoreSettings
from trilode.tasks import headline
from trilode.views.clusters import SHAPE, TERMS, match_columns, score_columns, tile
from trilode.views.scores import Scores
from trilode.views.table import Column

_GO_FILES = {
    "annotations": "GO annotations: GAF, GMT, or a table of genes and terms.",
    "ontology": "An OBO file, such as go-basic.obo.",
}


class ScorePage:
    def __init__(self, tab: Tab) -> None:
        self._tab = tab
        with tab.once(lambda: tab.workspace.has_clusters), div("split left"):
            with div("card"):
                heading("Score against", "The data and any truth count already. These add more.")
                self._form = form = Form(Schema.of(ScoreSettings), tab.workspace.uploads)
                for key, hint in _GO_FILES.items():
                    form.add_file(key, key.capitalize(), hint)
                form.add_word(TRUTH_COLUMN, "A column of your table that has each row's class.")
                with ui.expansion("Settings"):
                    form.add_all()
                tab.starter("Score", self._score, main=True)
            with div("stack"):
                self._said = div("stack")
                tab.live(self._result)
        tab.watch(self._said.clear, of=lambda workspace: workspace.found or workspace.source)

    async def _score(self) -> None:
        def scored() -> tuple[ScoreRequest, Scores]:
            changed = ScoreSettings.check(settings).model_dump(mode="json", exclude_defaults=True)
            asked = replace(request, go_files=files, settings=changed | column)
            return asked, asked.scores()

        workspace, settings = self._tab.workspace, self._form.values()
        files = {key: Path(settings.pop(key)) for key in list(settings) if key in _GO_FILES}
        column = {TRUTH_COLUMN: settings.pop(TRUTH_COLUMN)} if TRUTH_COLUMN in settings else {}
        if workspace.request is None:
            return
        request = workspace.request
        if outcome := await self._tab.run("Scoring", scored, self._said, self._form):
            workspace.request, workspace.scores = outcome
            self._tab.changed()

    def _result(self) -> None:
        request, scores = self._tab.workspace.request, self._tab.workspace.scores
        if request is None or scores is None:
            with div("empty"):
                ui.label("Score tells how coherent each cluster is, and what chance would give.")
            return
        with div("card scores"):
            heading(f"The {'found' if request.found else 'planted'} clusters as a whole")
            tiles(tile(scores, key) for key in headline(scores))
            with ui.expansion("All scores"):
                tiles(tile(scores, k) for k, value in scores.summary.items() if value is not None)
            self._tab.command(request.command)
        if scores.cluster_records:
            pairs = zip(scores.cluster_records, request.solution, strict=True)
            with div("card judged"):
                heading("Each cluster")
                rows = [r | {"kind": naming(r), "shape": c.shape} for r, c in pairs]
                first = [Column("cluster", "No."), Column("kind", "Kind"), SHAPE]
                table([*first, *score_columns(), *match_columns(scores)], rows)
                explain_profile_groups(request.solution)
        if terms := scores.tables()["terms"]:
            with div("card"):
                heading("Enriched terms")
                table([Column("cluster", "Cluster"), *TERMS], terms)
