"""Small parts that every page uses. Text from users only ever goes into labels and table cells."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from nicegui import ui

from trilode.model.cluster import Cluster
from trilode.model.details import CLUSTER_KINDS, PROFILE_GROUP, is_profile_group
from trilode.views.clusters import Tile
from trilode.views.table import Column, ResultTable

MOST_TABLE_ROWS = 2000
PAGE = 12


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
    """Start a message with a capital, unless it starts with the name of a file or a field."""
    plain = message.partition(" ")[0].isalpha()
    return message[:1].upper() + message[1:] if plain else message


def remarks(messages: Iterable[str], kind: str = "note") -> None:
    """`kind` is note or error."""
    for message in messages:
        label = ui.label(sentence(message)).classes(f"remark {kind}")
        label.props(f"role={'alert' if kind == 'error' else 'status'}")


def explain_profile_groups(clusters: Iterable[Cluster]) -> None:
    if any(map(is_profile_group, clusters)):
        ui.label(PROFILE_GROUP).classes("hint")


def copyable(text: str, shown: Iterable[str]) -> ui.element:
    """Add a button that copies `text`, beside the parts of `shown`, which break as wholes."""

    def copy() -> None:
        ui.clipboard.write(text)
        ui.notify("Copied")

    with div("copyable") as box:
        with div("parts"):
            for part in shown:
                ui.label(part)
        ui.button(icon="content_copy", on_click=copy).props("flat dense size=sm aria-label=Copy")
    return box


def naming(record: Mapping[str, Any]) -> str | None:
    """Put a cluster's kind, pattern and description into one cell of a table."""
    words = dict.fromkeys([CLUSTER_KINDS.get(record.get("kind") or ""), record["pattern"]])
    name = " ".join(filter(None, words)).replace("_", " ")
    return ": ".join(filter(None, [name, record.get("description")])) or None


def tiles(facts: Iterable[Tile]) -> None:
    with div("tiles"):
        for title, value, hint in facts:
            with div("tile") as box:
                ui.label(value)
                ui.label(title).classes("hint")
            box.props["title"] = hint


def table(columns: Iterable[Column], records: Sequence[Mapping[str, Any]]) -> ui.table:
    """Show a sortable table of the columns that have a value. Its rows have a `position`."""
    shown = ResultTable.of(columns, records[:MOST_TABLE_ROWS])
    specs = [
        {"name": column.key, "field": column.key, "label": column.title, "sortable": True}
        | {"align": "right" if numeric else "left", ":format": f"(_, row) => row.texts[{at}]"}
        for at, (column, numeric) in enumerate(zip(shown.columns, shown.numeric, strict=True))
    ]
    rows = [
        {c.key: record.get("cells" if c.style == "shape" else c.key) for c in shown.columns}
        | {"position": position, "texts": texts}
        for position, (record, texts) in enumerate(zip(records, shown.rows(), strict=False))
    ]
    paged = len(rows) > PAGE
    made = ui.table(columns=specs, rows=rows, row_key="position", pagination=PAGE if paged else 0)
    made.props(f"flat dense wrap-cells hide-selected-banner {'' if paged else 'hide-bottom'}")
    made.props["rows-per-page-options"] = [PAGE]
    if len(records) > len(rows):
        hint = f"The first {len(rows):,} of {len(records):,}; download them all."
        ui.label(hint).classes("hint")
    return made
