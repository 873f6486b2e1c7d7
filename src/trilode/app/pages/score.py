"""Score: against the truth, the data and, if given, the Gene Ontology."""

from dataclasses import replace
from pathlib import Path

from nicegui import ui

from trilode.app.forms.form import Form
from trilode.app.forms.schema import Schema
from trilode.app.tab import Tab
from trilode.app.widgets import HEADLINE, div, explain_profile_groups, heading, naming, table, tiles
from trilode.app.workspace import TRUTH_COLUMN, ScoreRequest
from trilode.metrics.scores import Scores, counted_apart
from trilode.metrics.settings import ScoreSettings
from trilode.model.data import shape_text

_GO_FILES = {
    "annotations": "GO annotations: GAF, GMT, or a table of genes and terms.",
    "ontology": "An OBO file, such as go-basic.obo.",
}
_COUNTS = ("n_clusters", "n_profile_groups")
_FIRST = (*_COUNTS, *HEADLINE, "cpcq", "triq_best", "triq_mean", "triq_chance", "bioq_mean")
_CLUSTERS = {
    "cluster": "No.",
    "kind": "Kind",
    "shape": "Shape",
    "best_pattern": "Fits",
    "explained": "Explained",
    "triq": "TRIQ",
    "triq_chance": "By chance",
    "cpcq": "CPCQ",
    "bioq": "BIOQ",
    "grq": "GRQ",
    "peq": "PEQ",
    "spq": "SPQ",
    "trisig_p_fdr": "TriSig (FDR)",
    "match": "Matches",
    "jaccard": "Jaccard",
}
_TERMS = {
    "cluster": "Cluster",
    "id": "Term",
    "name": "Name",
    "study_count": "Genes",
    "p": "p",
    "p_bonferroni": "Bonferroni",
    "p_fdr": "FDR",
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
            asked = replace(judging, go_files=files, settings=changed | column)
            return asked, asked.scores()

        workspace, settings = self._tab.workspace, self._form.values()
        files = {key: Path(settings.pop(key)) for key in list(settings) if key in _GO_FILES}
        column = {TRUTH_COLUMN: settings.pop(TRUTH_COLUMN)} if TRUTH_COLUMN in settings else {}
        if workspace.judging is None:
            return
        judging = workspace.judging
        if outcome := await self._tab.run("Scoring", scored, self._said, self._form):
            workspace.judging, workspace.scores = outcome
            self._tab.changed()

    def _result(self) -> None:
        judging, scores = self._tab.workspace.judging, self._tab.workspace.scores
        if judging is None or scores is None:
            with div("empty"):
                ui.label("Score tells how coherent each cluster is, and what chance would give.")
            return
        with div("card scores"):
            heading(f"The {'found' if judging.found else 'planted'} clusters as a whole")
            defined = {k: value for k, value in counted_apart(scores).items() if value is not None}
            tiles({key: value for key, value in defined.items() if key in _FIRST})
            with ui.expansion("All scores"):
                tiles(defined)
            self._tab.command(judging.command)
        if scores.cluster_records:
            pairs = zip(scores.cluster_records, judging.solution, strict=True)
            with div("card judged"):
                heading("Each cluster")
                rows = [r | {"kind": naming(r), "shape": shape_text(c.shape)} for r, c in pairs]
                table(_CLUSTERS, rows)
                explain_profile_groups(judging.solution)
        if terms := scores.tables()["terms"]:
            with div("card"):
                heading("Enriched terms")
                table(_TERMS, terms)
