"""The controls of a form: a label, something to fill in, and a line for a hint or an error."""

import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nicegui import events, ui

from trilode.app.forms.schema import Schema
from trilode.app.forms.text import parse_text, shown
from trilode.app.guard import MAX_UPLOAD, MAX_UPLOAD_MB
from trilode.app.widgets import div, sentence
from trilode.views.table import format_value

_LOOK = "outlined dense hide-bottom-space"


@dataclass(frozen=True)
class Slot:
    """This is a control's place in its form."""

    path: str
    label: str
    schema: Schema
    changed: Callable[[], None]
    uploads: Path


class Control(ABC):
    """`get` gives None for a field that is left to its default."""

    def __init__(self, slot: Slot) -> None:
        self.slot, self.hint = slot, slot.schema.description
        with div("field") as self.box:
            self.box.props["data-field"] = slot.path
            ui.label(slot.label).classes("label")
            with div("inputs"):
                self._build()
            self._message = ui.label(self.hint).classes("hint").props("aria-live=polite")

    @abstractmethod
    def _build(self) -> None: ...

    @abstractmethod
    def get(self) -> Any: ...

    @abstractmethod
    def set(self, value: Any) -> None: ...

    def explain(self, hint: str) -> None:
        self.hint = self._message.text = hint

    def complain(self, field: str, problem: str) -> None:
        """`field` is this control's own, or lies within it."""
        self._message.text = sentence(problem)
        self.box.classes("wrong")

    def forgive(self) -> None:
        self._message.text = self.hint
        self.box.classes(remove="wrong")

    def _input(self, part: str = "") -> ui.input:
        box = ui.input(part or None, on_change=self.slot.changed)
        box.props(f"{_LOOK} stack-label spellcheck=false autocomplete=off")
        box.props["aria-label"] = f"{self.slot.label} {part}".strip()
        return box

    def _select(self, options: Sequence[Any], **settings: Any) -> ui.select:
        select = ui.select(_worded(options), on_change=self.slot.changed, **settings)
        select.props(f"{_LOOK} options-dense").props["aria-label"] = self.slot.label
        return select


def _worded(options: Sequence[Any]) -> dict[Any, str]:
    return {option: format_value(option).replace("_", " ") for option in options}


class Text(Control):
    """This takes a number, a word, a list with commas, or any value as TOML writes it."""

    def _build(self) -> None:
        self.input = self._input()
        default = self.slot.schema.default
        self.input.props["placeholder"] = (default != {} and shown(default)) or self._example()

    def _example(self) -> str:
        schema = self.slot.schema
        if schema.types == {"object"}:
            return "{key = value, \N{HORIZONTAL ELLIPSIS}}"
        if schema.types == {"array"}:
            return "lists in [ ]" if "array" in schema.item.types else "a list, with commas"
        return ""

    def get(self) -> Any:
        schema = self.slot.schema
        return parse_text(
            self.input.value or "", schema.types, of_words=schema.item.types == {"string"}
        )

    def set(self, value: Any) -> None:
        self.input.value = shown(value)


class Numbers(Control):
    """A short list has a box for each number. Empty boxes at the end shorten it."""

    def __init__(self, slot: Slot, parts: Sequence[str]) -> None:
        self._parts = parts
        super().__init__(slot)

    def _build(self) -> None:
        self.inputs = [self._input(part) for part in self._parts]

    def get(self) -> Any:
        texts = [(box.value or "").strip() for box in self.inputs]
        while texts and not texts[-1]:
            texts.pop()
        return [parse_text(text, ["number"]) if text else text for text in texts] or None

    def set(self, value: Any) -> None:
        numbers = iter(value or ())
        for box in self.inputs:
            box.value = shown(next(numbers, None))


class Choice(Control):
    def _build(self) -> None:
        schema = self.slot.schema
        self._choice = self._select(schema.choices, value=schema.default)
        if schema.default is None:
            self._choice.props("clearable")

    def get(self) -> Any:
        return self._choice.value

    def set(self, value: Any) -> None:
        self._choice.set_options(_worded(self.slot.schema.choices))
        self._choice.value = self.slot.schema.default if value is None else value

    def withhold(self, unsuitable: Sequence[Any]) -> None:
        """Offer the other choices only."""
        schema = self.slot.schema
        options = _worded([choice for choice in schema.choices if choice not in unsuitable])
        if options != self._choice.options:
            kept = self.get() if self.get() in options else schema.default
            self._choice.set_options(options, value=kept)


class Choices(Control):
    def _build(self) -> None:
        schema = self.slot.schema
        self._choice = self._select(schema.item.choices, value=schema.default, multiple=True)

    def get(self) -> Any:
        return self._choice.value or (None if self.slot.schema.default is None else [])

    def set(self, value: Any) -> None:
        self._choice.value = list(self.slot.schema.default or () if value is None else value)


class Switch(Control):
    def _build(self) -> None:
        self._switch = ui.switch(value=bool(self.slot.schema.default), on_change=self.slot.changed)
        self._switch.props["aria-label"] = self.slot.label

    def get(self) -> Any:
        return self._switch.value

    def set(self, value: Any) -> None:
        self._switch.value = bool(self.slot.schema.default if value is None else value)


_DROP_ZONE = """
<div class="drop">
  <q-icon name="upload_file" size="xs" />
  {{ props.isUploading ? "Sending " + props.uploadProgressLabel : "Choose or drop a file" }}
  <q-uploader-add-trigger />
</div>"""


class File(Control):
    """This takes an upload.

    No form takes a typed path, so a page can name no other file on this machine.
    """

    def __init__(self, slot: Slot, *, several: bool = False) -> None:
        self._several = several
        self.path: Path | None = None
        super().__init__(slot)

    def _build(self) -> None:
        too_large = f"it is over the limit of {MAX_UPLOAD_MB} MB"
        self._upload = ui.upload(
            multiple=self._several,
            max_total_size=MAX_UPLOAD,
            auto_upload=True,
            on_multi_upload=self._store,
            on_rejected=lambda: self._refuse(too_large),
        ).props("flat")
        self._upload.on("failed", lambda: self._refuse("it could not be sent"), args=[])
        self._upload.add_slot("header", _DROP_ZONE)
        self._name = ui.chip(removable=True, color=None).classes("file")
        self._name.on("remove", self._remove)
        self.set(None)

    def get(self) -> Any:
        return self.path and str(self.path)

    def set(self, value: Any) -> None:
        self.path = Path(value) if value else None
        self._name.text = self.path.name if self.path else ""
        self._name.value = self.path is not None

    def _remove(self) -> None:
        self.forgive()
        self.set(None)
        self.slot.changed()

    def _refuse(self, problem: str) -> None:
        self._upload.reset()
        self.complain(self.slot.path, problem)

    async def _store(self, upload: events.MultiUploadEventArguments) -> None:
        """Store an upload, or several as a folder. NiceGUI has cut every name to its last part."""
        self._upload.reset()
        first, *others = upload.files
        target = self.slot.uploads / ("tables" if others else first.name or "upload")
        try:
            if target.is_dir():
                shutil.rmtree(target)
            for file in upload.files:
                await file.save(target / file.name if others else target)
        except (OSError, ValueError) as error:
            self._refuse(f"it could not be stored ({getattr(error, 'strerror', error)})")
            return
        self.forgive()
        self.set(target)
        self.slot.changed()
