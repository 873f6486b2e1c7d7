"""Generate: start from a preset, a spec file or nothing, and change it in a form."""

import asyncio
from functools import partial
from pathlib import Path

from nicegui import ui

from trilode.app import exports
from trilode.app.forms.form import Form
from trilode.app.forms.planted import PlantedForm
from trilode.app.forms.schema import Schema
from trilode.app.jobs import Job
from trilode.app.tab import Tab
from trilode.app.widgets import div, heading, remarks
from trilode.app.workspace import ActiveData, check_size
from trilode.generators import specs
from trilode.generators.planted.fields import with_background_table
from trilode.generators.presets import presets
from trilode.generators.registry import GENERATORS, dataset_class
from trilode.generators.spec import Fields, Spec
from trilode.io.files import ending_of, read_toml
from trilode.model.errors import TrilodeError, about

_FIRST_PRESET = "base-real"
_TYPING_PAUSE = 0.3


class GeneratePage:
    def __init__(self, tab: Tab) -> None:
        self._tab = tab
        self._edits = 0
        with div("split"):
            with div("stack"):
                with div("card"):
                    with div("fields"):
                        self._choosers()
                    self._said_of_file = div("stack")
                self._form_card = div("card")
            with div("card side"):
                heading("What you will get")
                self._verdict = div("stack verdict")
                self._identity = Form(Schema.of(Spec), tab.workspace.uploads, self._edited)
                self._identity.add("name").explain("It goes into the spec and the truth.")
                self._identity.add("seed").explain("Empty draws a fresh one.")
                with div("actions"):
                    tab.starter("Generate", self._generate, main=True)
                    tab.starter("Save the spec", self._save, icon="download")
                self._said = div("stack outcome")
                tab.live(self._result, of=lambda workspace: workspace.source)
        tab.watch(self._offer_background, of=lambda workspace: workspace.opened)
        self._kind = ""
        self._choose_kind("planted")

    def _offer_background(self) -> None:
        self._form.adapt()
        self._edited()

    def _choosers(self) -> None:
        with div("field"):
            ui.label("Generator").classes("label")
            self._kinds = ui.select(
                list(GENERATORS), on_change=lambda e: self._choose_kind(e.value)
            )
            self._kinds.props("outlined dense options-dense aria-label=Generator")
        with div("field"):
            ui.label("Preset").classes("label")
            self._presets = ui.select([], with_input=True, on_change=lambda e: self._start(e.value))
            self._presets.props("outlined dense options-dense aria-label=Preset")
            self._about = ui.label().classes("hint")
        self._own = Form(Schema.of(Spec), self._tab.workspace.uploads, self._tab.later(self._load))
        self._file = self._own.add_file("spec", "Or your own spec", "TOML, or G-Tric's XML.")

    def _choose_kind(self, kind: str, *, with_preset: bool = True) -> None:
        if kind == self._kind:
            return
        self._kind = self._kinds.value = kind
        workspace, spec_class = self._tab.workspace, dataset_class(kind).spec_class
        with self._form_card.clear():
            if kind == "planted":
                self._form: Form = PlantedForm(workspace, self._edited)
            else:
                heading(kind.capitalize(), (spec_class.__doc__ or "").partition("\n")[0])
                self._form = Form(Schema.of(spec_class), workspace.uploads, self._edited)
                self._form.add_all(without=Spec.model_fields)
        names = [name for name, fields in presets().items() if fields["kind"] == kind]
        first = _FIRST_PRESET if _FIRST_PRESET in names else names[0]
        self._presets.set_options(names, value=first if with_preset else None)

    def _start(self, preset: str | None) -> None:
        self._about.text = presets()[preset]["description"] if preset else ""
        if preset:
            self._file.set(None)
            self._file.forgive()
            self._said_of_file.clear()
            self._fill(_as_written(preset, presets()[preset]))

    def _fill(self, fields: Fields) -> None:
        self._form.fill(fields)
        self._identity.fill(fields)

    async def _load(self) -> None:
        if path := self._file.path:
            fields = await self._tab.run(
                "Reading", lambda: _from_file(path), self._said_of_file, self._own
            )
            if fields:
                self._choose_kind(fields["kind"], with_preset=False)
                self._presets.value = None
                self._fill(fields)

    def _fields(self) -> Fields:
        return {"kind": self._kind, **self._identity.values(), **self._form.values()}

    def _edited(self) -> None:
        self._edits += 1
        self._said.clear()
        self._tab.later(partial(self._check, self._edits))()

    async def _check(self, edit: int) -> None:
        """Say what the form would make, or what is wrong with it, once typing pauses."""

        def checked() -> str:
            made = specs.resolve(fields, {})
            check_size(getattr(made.spec, "shape", ()))
            return made.preview()

        await asyncio.sleep(_TYPING_PAUSE)
        if edit != self._edits:
            return
        fields, job = self._fields(), Job()
        try:
            outcome: str | Exception = await job.run(checked)
        except Exception as error:
            outcome = error
        if edit != self._edits or self._verdict.is_deleted:
            return
        self._form.forgive()
        self._identity.forgive()
        with self._verdict.clear():
            if isinstance(outcome, str):
                ui.label(outcome)
                remarks(map(self._tab.workspace.plain, job.notes))
            else:
                remarks([self._tab.explain(outcome, [self._form, self._identity])], "error")

    async def _generate(self) -> None:
        fields, preset = self._fields(), self._presets.value
        source = await self._tab.run(
            "Generating",
            lambda: ActiveData.generated(fields, preset),
            self._said,
            self._form,
            self._identity,
        )
        if source:
            self._tab.workspace.use(source)
            self._tab.changed()

    async def _save(self) -> None:
        def write(folder: Path) -> Path:
            return exports.spec(specs.resolve(fields, {}), self._tab.workspace, folder)

        fields = self._fields()
        await self._tab.download(write, self._said, self._form, self._identity)

    def _result(self) -> None:
        source = self._tab.workspace.source
        if source and source.dataset:
            remarks([f"Made {source.dataset}, with seed {source.dataset.seed}."], "done")
            with div("actions"):
                self._tab.link("Mine", "Mine it")
                self._tab.link("Browse", "Browse it")
            self._tab.command(source.command)


def _as_written(source: str | Path, written: Fields) -> Fields:
    """Give a checked spec's fields, with no seed unless it has its own."""
    return {**specs.resolve(source, {}).spec.to_fields(), "seed": written.get("seed")}


def _from_file(path: Path) -> Fields:
    with about(path):
        if path.suffix.lower() not in (".toml", ".xml"):
            raise TrilodeError(
                "a spec is a .toml file, or G-Tric's .xml; data goes on the Open page"
            )
        written = with_background_table(read_toml(path)) if ending_of(path) == ".toml" else {}
        if "data" in written.get("background", {}) or "background.data" in written:
            raise TrilodeError(
                "its background is another file; open that on the Open page, and then choose "
                'the background distribution "data"'
            )
    return _as_written(path, written)
