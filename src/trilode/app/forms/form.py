"""A form for any settings model: a control for each field, and each error beside its field."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from nicegui import ui

from trilode.app.forms.controls import Choice, Choices, Control, File, Slot, Switch, Text
from trilode.app.forms.schema import Schema
from trilode.app.widgets import button, div, heading
from trilode.generators.spec import Fields

Made = TypeVar("Made", bound=Control)


def title_of(key: str) -> str:
    words = key.removeprefix("n_").replace("_", " ")
    return f"Number of {words}" if key.startswith("n_") else words.capitalize()


class Form:
    """Controls by the dotted paths of their fields. A hidden control gives no value."""

    def __init__(
        self, schema: Schema, uploads: Path, changed: Callable[[], Any] = lambda: None
    ) -> None:
        self._schema, self._uploads, self._listener = schema, uploads, changed
        self.controls: dict[str, Control] = {}
        self._filling = False

    def add(self, path: str, label: str = "") -> Control:
        """The control that suits the field's type."""
        return self.add_as(_control_for(self._schema.at(path)), path, label)

    def add_as(self, kind: Callable[[Slot], Made], path: str, label: str = "") -> Made:
        label = label or title_of(path.rpartition(".")[2])
        return self._place(kind, path, label, self._schema.at(path))

    def add_file(self, key: str, label: str, hint: str, *, several: bool = False) -> File:
        """An upload, which need not be a field of the model."""
        return self._place(partial(File, several=several), key, label, Schema.described(hint))

    def _place(self, kind: Callable[[Slot], Made], path: str, label: str, schema: Schema) -> Made:
        self.controls[path] = made = kind(Slot(path, label, schema, self._changed, self._uploads))
        return made

    def add_all(self, without: Collection[str] = (), table: str = "") -> None:
        """Every field: the plain ones, and then each inner table under its own heading."""
        fields = (self._schema.at(table) if table else self._schema).fields
        paths = {f"{table}.{key}".lstrip("."): schema for key, schema in fields.items()}
        paths = {path: schema for path, schema in paths.items() if path not in without}
        with div("fields"):
            for path in sorted(paths, key=lambda path: bool(paths[path].item.fields)):
                if not paths[path].fields:
                    self.add(path)
        for path, schema in paths.items():
            if schema.fields:
                heading(title_of(path.rpartition(".")[2]), schema.description)
                self.add_all(without, path)

    def values(self) -> Fields:
        values: Fields = {}
        for path, control in self.controls.items():
            if control.box.visible and (value := control.get()) is not None:
                *tables, key = path.split(".")
                table = values
                for name in tables:
                    table = table.setdefault(name, {})
                table[key] = value
        return values

    def fill(self, values: Mapping[str, Any]) -> None:
        self._filling = True
        for path, control in self.controls.items():
            value: Any = values
            for key in path.split("."):
                value = value.get(key) if isinstance(value, Mapping) else None
            control.set(value)
        self._filling = False
        self._changed()

    def blame(self, field: str, problem: str) -> Control | None:
        """Show a problem at its field or, if it is about a whole table, at that one's first."""
        for path, control in self.controls.items():
            related = f"{field}.".startswith(f"{path}.") or path.startswith(f"{field}.")
            if related and control.box.visible:
                control.complain(field, problem)
                return control
        return None

    def forgive(self) -> None:
        for control in self.controls.values():
            control.forgive()

    def reveal(self, control: Control) -> None:
        """Bring a control into view."""
        box = f"getHtmlElement({control.box.id})"
        control.box.client.run_javascript(f"{box}?.scrollIntoView({{block: 'center'}})")

    def adapt(self) -> None:
        """Hide what the other values make meaningless."""

    def _changed(self) -> None:
        if not self._filling:
            self.adapt()
            self._listener()


class Tables(Control):
    """A list of tables: a small form for each, to add and remove."""

    def _build(self) -> None:
        self._forms: list[Form] = []
        self.box.classes("wide")
        self._noun = self.slot.label.lower().removesuffix(
            "es" if "sses" in self.slot.label else "s"
        )
        self._cards = div("tables")
        button(f"Add a {self._noun}", self._add_another, icon="add")

    def get(self) -> Any:
        return [form.values() for form in self._forms] or None

    def set(self, value: Any) -> None:
        self._cards.clear()
        self._forms.clear()
        for table in value or ():
            self._add(table)

    def complain(self, field: str, problem: str) -> None:
        number, _, inner = field.removeprefix(f"{self.slot.path}.").partition(".")
        if number.isdigit() and int(number) < len(self._forms):
            if self._forms[int(number)].blame(inner, problem):
                return
            problem = f"{self._noun} {int(number) + 1}: {problem}"
        super().complain(field, problem)

    def forgive(self) -> None:
        super().forgive()
        for form in self._forms:
            form.forgive()

    def _add_another(self) -> None:
        self._add(self._forms[-1].values() | {"name": None} if self._forms else {})

    def _add(self, table: Mapping[str, Any]) -> None:
        def remove() -> None:
            self._forms.remove(form)
            card.delete()
            self.slot.changed()

        form = Form(self.slot.schema.item, self.slot.uploads, self.slot.changed)
        with self._cards, div("table") as card:
            with div("table-title"):
                ui.label(self._noun.capitalize())
                button("Remove", remove).props("flat size=sm")
            form.add_all()
        self._forms.append(form)
        form.fill(table)


def _control_for(schema: Schema) -> Callable[[Slot], Control]:
    if schema.choices:
        return Choice
    if schema.types == {"array"} and (schema.item.fields or schema.item.choices):
        return Tables if schema.item.fields else Choices
    if schema.types == {"boolean"}:
        return Switch
    return Text if schema.types else File
