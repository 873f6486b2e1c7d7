"""Small parts that every page uses. Text from users only ever goes into labels and table cells."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from nicegui import ui

from trilode.model.cluster import Cluster
from trilode.model.details import PROFILE_GROUP, is_profile_group, kind_in_words

MOST_TABLE_ROWS = 2000
PAGE = 12
HEADLINE = ("recovery", "relevance", "clustering_error", "f1", "ari")
"""The scores against a truth to show first."""
_ACRONYMS = {"ari", "bioq", "cpcq", "csi", "f1", "grq", "msr", "nmi", "peq", "rms3", "rnia"}
_ACRONYMS |= {"sbd", "sd", "spq", "triq"}
_P_VALUES = {"p", "p_bonferroni", "p_fdr", "trisig_p_fdr"}


def div(classes: str) -> ui.element:
    return ui.element("div").classes(classes)


def heading(title: str, about: str = "") -> None:
    with div("heading"):
        ui.label(title).props("role=heading aria-level=2")
        if about:
            ui.label(about).classes("hint")


def button(
    text: str, action: Callable[[], Any], *, icon: str | None = None, main: bool = False
) -> ui.button:
    made = ui.button(text, on_click=lambda: action(), icon=icon)
    return made.props(f"no-caps {'unelevated' if main else 'outline'}")


def sentence(message: str) -> str:
    """With a capital, unless it starts with the name of a file or a field."""
    plain = message.partition(" ")[0].isalpha()
    return message[:1].upper() + message[1:] if plain else message


def remarks(messages: Iterable[str], kind: str = "note") -> None:
    """`kind` is note or error."""
    for message in messages:
        label = ui.label(sentence(message)).classes(f"remark {kind}")
        label.props(f"role={'alert' if kind == 'error' else 'status'}")


def naming(record: Mapping[str, Any]) -> str | None:
    """A cluster's kind, pattern and description, as one cell of a table."""
    words = dict.fromkeys([kind_in_words(record), record["pattern"]])
    name = " ".join(filter(None, words)).replace("_", " ")
    return ": ".join(filter(None, [name, record.get("description")])) or None


def explain_profile_groups(clusters: Iterable[Cluster]) -> None:
    if any(map(is_profile_group, clusters)):
        ui.label(PROFILE_GROUP).classes("hint")


def copyable(text: str, shown: Iterable[str]) -> ui.element:
    """A button copies `text`. A line breaks between the parts of `shown` before it does in one."""

    def copy() -> None:
        ui.clipboard.write(text)
        ui.notify("Copied")

    with div("copyable") as box:
        with div("parts"):
            for part in shown:
                ui.label(part)
        ui.button(icon="content_copy", on_click=copy).props("flat dense size=sm aria-label=Copy")
    return box


def number(value: Any) -> str:
    if value is None:
        return "\N{EN DASH}"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        if value and not 0.001 <= abs(value) < 10**6:
            return f"{value:.1e}"
        return f"{value:.3f}" if abs(value) < 100 else f"{value:,.0f}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def _cell(key: str, value: Any) -> str:
    return "<1e-300" if key in _P_VALUES and value == 0 else number(value)


def in_words(key: str) -> str:
    words = key.removeprefix("n_").split("_")
    return " ".join(word.upper() if word in _ACRONYMS else word for word in words)


def tiles(facts: Mapping[str, Any]) -> None:
    with div("tiles"):
        for name, value in facts.items():
            with div("tile"):
                ui.label(number(value))
                ui.label(in_words(name)).classes("hint")


def table(columns: Mapping[str, str], records: Sequence[Mapping[str, Any]]) -> ui.table:
    """A sortable table of the `columns` (key: title) that have a value. Rows have a `position`."""
    shown, specs = records[:MOST_TABLE_ROWS], list[dict[str, Any]]()
    for key, title in columns.items():
        if values := [record[key] for record in shown if record.get(key) is not None]:
            align = "right" if type(values[0]) in (int, float) else "left"
            spec = {"name": key, "field": key, "label": title, "align": align, "sortable": True}
            specs.append(spec | {":format": f"(_, row) => row.texts[{len(specs)}]"})
    keys = [str(spec["name"]) for spec in specs]
    rows = [
        {key: record.get(key) for key in keys}
        | {"position": position, "texts": [_cell(key, record.get(key)) for key in keys]}
        for position, record in enumerate(shown)
    ]
    paged = len(rows) > PAGE
    made = ui.table(columns=specs, rows=rows, row_key="position", pagination=PAGE * paged)
    made.props("flat dense wrap-cells hide-selected-banner" + " hide-bottom" * (not paged))
    made.props["rows-per-page-options"] = [PAGE]
    if len(records) > len(shown):
        ui.label(f"The first {len(shown):,} of {len(records):,}; download them all.").classes(
            "hint"
        )
    return made
