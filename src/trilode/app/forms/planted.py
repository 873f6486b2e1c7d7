"""The planted spec in five steps, each showing only what the earlier choices leave meaningful."""

from collections.abc import Callable
from functools import partial
from typing import Any

from nicegui import ui

from trilode.app.forms.controls import Choice, Control, Numbers, Text
from trilode.app.forms.form import Form
from trilode.app.forms.patterns import Patterns
from trilode.app.forms.schema import Schema
from trilode.app.forms.text import parse_text
from trilode.app.widgets import button, div, heading
from trilode.app.workspace import Workspace
from trilode.generators.planted.spec import (
    AXES,
    NORMAL_KEYS,
    Defects,
    Modules,
    Overlap,
    PlantedSpec,
)
from trilode.generators.spec import Fields
from trilode.model.data import Layout

_Range = partial(Numbers, parts=("low", "high"))
_LAWS = {"automatic": (), "uniform": ("low", "high"), "normal": ("mean", "std")}
_DEFECTS = {
    "clusters": "Caps from 0 to 1. Each cluster gets a share between zero and the cap.",
    "background": "Exact shares of its cells, from 0 to 1.",
}


def _has_part(part: str, law: str) -> bool:
    return part in _LAWS[law]


class _Size(Control):
    """This edits the law of the clusters' lengths on one axis."""

    def _build(self) -> None:
        self.box.classes("double")
        self._law = self._select(list(_LAWS), value="automatic")
        self._inputs = {part: self._input(part) for parts in _LAWS.values() for part in parts}
        for part, box in self._inputs.items():
            box.bind_visibility_from(self._law, "value", partial(_has_part, part))

    def get(self) -> Any:
        parts = _LAWS[self._law.value]
        return {
            part: parse_text(self._inputs[part].value or "", ["number"]) for part in parts
        } or None

    def set(self, value: Any) -> None:
        given = dict(zip(_LAWS["uniform"], value, strict=True)) if type(value) is list else value
        self._law.value = next(law for law, parts in _LAWS.items() if {*parts} == {*(given or ())})
        for part, box in self._inputs.items():
            box.value = f"{given[part]:.15g}" if given and part in given else ""


class _Alphabet(Text):
    def get(self) -> Any:
        return parse_text(self.input.value or "", ["integer", "array"], of_words=True)


class PlantedForm(Form):
    def __init__(self, workspace: Workspace, changed: Callable[[], Any]) -> None:
        super().__init__(Schema.of(PlantedSpec), workspace.uploads, changed)
        self._workspace = workspace
        self._steps: dict[str, ui.step] = {}
        steps = {
            "Data": self._data,
            "Structure": self._structure,
            "Patterns": self._pattern_step,
            "Overlap": self._overlap,
            "Quality": self._quality,
        }
        with ui.stepper().props("flat header-nav active-icon=none done-icon=none") as self._stepper:
            for number, (name, build) in enumerate(steps.items(), 1):
                with ui.step(name).props(f"prefix={number}") as step:
                    build()
                    self._steps |= dict.fromkeys(self.controls.keys() - self._steps.keys(), step)
                    with div("actions"):
                        button("Back", self._stepper.previous).visible = number > 1
                        button("Next", self._stepper.next).visible = number < len(steps)

    def _data(self) -> None:
        with div("fields"):
            self.add_as(partial(Numbers, parts=AXES), "shape").box.classes("double")
            self.add("values")
            self.add_as(_Range, "range")
            self.add("decimals")
            self.add_as(_Alphabet, "alphabet")
        heading("Background", "The cells outside the clusters.")
        with div("fields"):
            self._distribution = self.add_as(Choice, "background.distribution")
            self.add("background.mean")
            self.add("background.std", "Standard deviation")
            self.add("background.row_levels")
            self.add("background.row_scales")
            self.add("background.factors", "Dense factors")
            self.add("background.factor_std", "Strength of a factor")
            self.add("background.probabilities").box.classes("double")

    def _structure(self) -> None:
        with div("fields"):
            self.add("n_clusters")
            self._contiguous = self.add_as(Choice, "sizes.contiguous")
        heading("Cluster sizes", "An automatic size grows with about the root of its axis.")
        for axis in AXES:
            with div("fields"):
                self.add_as(_Size, f"sizes.{axis}")

    def _pattern_step(self) -> None:
        with div("fields"):
            self._patterns = self.add_as(Patterns, "patterns")
            self.add_as(_Range, "pattern_range")
            self.add_as(_Range, "modules.weights", "Module weights")
            self.add("modules.negative", "Negative rows")
            self.add_as(_Range, "modules.template", "Module template")

    def _overlap(self) -> None:
        with div("fields"):
            self.add("overlap.share", "Share of clusters")
            self.add("overlap.group_size")
            self.add("overlap.layout")
            self._plaid = self.add_as(Choice, "overlap.plaid")
            for key in ("cells", *AXES):
                self.add(f"overlap.max_{key}", f"Most shared {key}")

    def _quality(self) -> None:
        for place, about in _DEFECTS.items():
            heading(f"Defects in the {place}", about)
            with div("fields"):
                for defect in Defects.model_fields:
                    self.add(f"quality.{place}.{defect}")
        heading("Size of the noise")
        with div("fields"):
            self.add("quality.deviation")
            self.add("quality.gaussian", "Gaussian noise")

    def values(self) -> Fields:
        values, opened = super().values(), self._workspace.opened
        if opened and self._distribution.get() == "data":
            values["background"] |= {"data": str(opened.path), **opened.reading.given()}
        return values

    def blame(self, field: str, problem: str) -> Control | None:
        control = super().blame(field, problem)
        if control:
            self._steps[control.slot.path].props("error")
        return control

    def forgive(self) -> None:
        super().forgive()
        for step in self._stepper:
            step.props(remove="error")

    def reveal(self, control: Control) -> None:
        self._stepper.value = self._steps[control.slot.path].props["name"]
        super().reveal(control)

    def adapt(self) -> None:
        controls, opened = self.controls, self._workspace.opened
        kind, n_axes = controls["values"].get(), 3 if len(controls["shape"].get() or ()) > 2 else 2
        unsuited = {"discrete": kind == "real", "data": opened is None}
        self._distribution.withhold([name for name in unsuited if unsuited[name]])
        background = self._distribution.get()
        if opened and background == "data":
            kind = "symbolic" if Layout.of(opened.data).symbolic else "real"
            n_axes = opened.data.ndim
        drawn, symbolic = background != "data", kind == "symbolic"
        overlapping = bool(controls["overlap.share"].get())
        self._patterns.suit(n_axes, symbolic)
        with_modules = "module" in (self._patterns.get() or ())
        applies = {
            "shape": drawn,
            "values": drawn,
            "range": drawn and not symbolic,
            "decimals": drawn and kind == "real",
            "alphabet": drawn and symbolic,
            **{f"background.{key}": background == "normal" for key in NORMAL_KEYS},
            "background.probabilities": background == "discrete",
            **{f"modules.{key}": with_modules for key in Modules.model_fields},
            "sizes.contexts": n_axes == 3,
            **{f"overlap.{key}": overlapping for key in Overlap.model_fields if key != "share"},
            "overlap.max_contexts": overlapping and n_axes == 3,
            **{
                f"quality.background.{key}": background != "missing" for key in Defects.model_fields
            },
            "quality.gaussian": not symbolic,
        }
        for path, visible in applies.items():
            controls[path].box.visible = visible
        self._contiguous.withhold(AXES[n_axes:])
        self._plaid.withhold(["additive", "multiplicative", "interpolated"] if symbolic else [])
