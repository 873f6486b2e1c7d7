"""Mine: choose a method and its settings, or bring a solution."""

from functools import partial

from nicegui import ui

from trilode.app.forms.form import Form
from trilode.app.forms.schema import Schema
from trilode.app.tab import Tab
from trilode.app.widgets import div, explain_profile_groups, heading, remarks, tiles
from trilode.app.workspace import ActiveSolution
from trilode.miners.method import Method
from trilode.miners.registry import METHODS, method_class
from trilode.model import details
from trilode.tasks import task_of
from trilode.views.clusters import tile


class MinePage:
    def __init__(self, tab: Tab) -> None:
        self._tab = tab
        with tab.once(lambda: tab.workspace.source is not None), div("split"):
            with div("stack"):
                with div("card"), div("fields"), div("field double"):
                    ui.label("Method").classes("label")
                    self._method = ui.select(list(METHODS), value="lode", on_change=self._choose)
                    self._method.props("outlined dense options-dense aria-label=Method")
                    self._about = ui.label().classes("hint")
                self._settings = div("card")
            with div("stack side"):
                with div("card"):
                    tab.starter("Mine", self._mine, main=True)
                    self._said = div("stack")
                    tab.live(self._result)
                with div("card"):
                    self._own = Form(
                        Schema.of(Method), tab.workspace.uploads, tab.later(self._open)
                    )
                    hint = "JSON, from trilode or another program."
                    self._file = self._own.add_file("solution", "Or open a solution", hint)
        self._choose()
        tab.watch(self._forget, of=lambda workspace: workspace.source)

    def _forget(self) -> None:
        self._said.clear()
        self._file.set(None)

    def _choose(self) -> None:
        method = method_class(self._method.value)
        self._about.text = (method.__doc__ or "").partition("\n")[0]
        with self._settings.clear():
            heading("Settings", "None is needed; an empty one takes its default.")
            self._form = Form(Schema.of(method), self._tab.workspace.uploads)
            self._form.add_all(without=Method.model_fields)
            self._form.add_all(without=self._form.controls)

    async def _mine(self) -> None:
        source, name, settings = self._tab.workspace.source, self._method.value, self._form.values()
        if source:
            self._file.set(None)
            mine = partial(ActiveSolution.mined, source, name, settings)
            self._keep(await self._tab.run("Mining", mine, self._said, self._form))

    async def _open(self) -> None:
        source, path = self._tab.workspace.source, self._file.path
        if source and path:
            read = partial(ActiveSolution.opened, source, path)
            self._keep(await self._tab.run("Reading", read, self._said))

    def _keep(self, found: ActiveSolution | None) -> None:
        if found and (source := self._tab.workspace.source):
            self._tab.workspace.use(source, found)
            self._tab.changed()

    def _result(self) -> None:
        if (found := self._tab.workspace.found) is None:
            return
        count, method = len(found.solution), found.solution.provenance.get("method")
        clusters = details.count_in_words(found.solution.clusters)
        remarks([f"Found {clusters}{f' with {method}' if method else ''}."], "done")
        explain_profile_groups(found.solution.clusters)
        if found.matches and count:
            tiles(tile(found.matches, key) for key in task_of(found.matches.kind).headline)
        with div("actions"):
            self._tab.link("Browse", "Browse them")
            self._tab.link("Score", "Score them")
        if found.command:
            self._tab.command(found.command)
