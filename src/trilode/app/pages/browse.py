"""Browse: planted and found clusters, slice by slice."""

from typing import Any

from nicegui import events, ui

from trilode.app.tab import Tab
from trilode.app.view import View
from trilode.app.viewer import Viewer
from trilode.app.widgets import (
    PAGE,
    button,
    copyable,
    div,
    explain_profile_groups,
    heading,
    naming,
    table,
)
from trilode.model import details
from trilode.model.cluster import Cluster
from trilode.model.data import shape_text
from trilode.model.names import listing
from trilode.model.solution import Solution
from trilode.views.clusters import CONTRASTS, JACCARD, SHAPE, contrasts_of
from trilode.views.table import Column, format_value

FOUND, PLANTED, EVERYTHING = "Found", "Planted", "All data"
_COLUMNS = [Column("cluster", "No."), Column("kind", "Kind"), SHAPE, JACCARD]


class BrowsePage:
    def __init__(self, tab: Tab) -> None:
        self._workspace = tab.workspace
        self._number = 0
        with tab.once(lambda: tab.workspace.source is not None), div("split left"):
            with div("card"):
                self._which = ui.toggle([EVERYTHING], on_change=self._list)
                self._which.props("no-caps unelevated spread")
                self._clusters = div("stack clusters")
            with div("stack"):
                with div("card"):
                    self._title = div("title")
                    self._viewer = Viewer()
                self._members = div("stack")
        tab.watch(self._offer, of=lambda workspace: workspace.found or workspace.source)

    @property
    def _solutions(self) -> dict[str, Solution]:
        source, found = self._workspace.source, self._workspace.found
        solutions = {FOUND: found.solution if found else None, PLANTED: source and source.truth}
        return {name: one for name, one in solutions.items() if isinstance(one, Solution)}

    def _offer(self) -> None:
        options = [*self._solutions, EVERYTHING]
        self._which.set_options(options, value=None)
        self._which.value = options[0]

    def _records(self) -> list[dict[str, Any]]:
        """List the clusters, each with its best match on the other side once there is one."""
        found = self._workspace.found
        if found and (matches := found.matches):
            return (
                matches.cluster_records if self._which.value == FOUND else matches.planted_records
            )
        return self._solutions[self._which.value].records()

    def _list(self) -> None:
        def pick(event: events.GenericEventArguments) -> None:
            self._show(event.args)

        self._clusters.clear()
        solution = self._solutions.get(self._which.value)
        self._rows = self._records() if solution else []
        with self._clusters:
            if solution:
                pairs = zip(self._rows, solution, strict=True)
                self._table = table(
                    _COLUMNS,
                    [r | {"kind": _kind(r, c), "shape": c.shape} for r, c in pairs],
                )
                self._table.on("rowClick", pick, js_handler="(_, row) => emit(row.position)")
                self._table.props("selection=single").on_select(self._select)
            elif solution is not None:
                ui.label("There are no clusters.").classes("hint")
        if self._which.value:
            self._show(0)

    def _select(self, event: events.TableSelectionEventArguments) -> None:
        self._show(event.selection[0]["position"] if event.selection else self._number)

    def _show(self, number: int) -> None:
        which, source, found = self._which.value, self._workspace.source, self._workspace.found
        if source is None:
            return
        solution, self._number = self._solutions.get(which), number
        cluster = solution[number] if solution else None
        view = View(found.data if found and which == FOUND else source.data, cluster)
        self._viewer.show(view)
        self._members.clear()
        with self._title.clear():
            if cluster is None:
                heading(EVERYTHING, shape_text(view.data.shape))
                return
            heading(f"{which} {details.noun(cluster)} {number}", _describe(cluster))
            self._match(self._rows[number])
            explain_profile_groups([cluster])
        self._table.selected = self._table.rows[number : number + 1]
        with self._members, div("card"):
            _members(view, cluster)

    def _match(self, record: dict[str, Any]) -> None:
        def go() -> None:
            self._which.value = other
            self._table.pagination["page"] = record["match"] // PAGE + 1
            self._show(record["match"])

        other = PLANTED if self._which.value == FOUND else FOUND
        if record.get("match") is not None:
            text = f"Matches {other.lower()} {record['match']} (Jaccard {record['jaccard']:.2f})"
            button(text, go, icon="swap_horiz")
        elif "match" in record:
            ui.label(f"No {other.lower()} cluster matches it.").classes("hint")


def _kind(record: dict[str, Any], cluster: Cluster) -> str | None:
    if text := naming(record):
        return text
    places = _places(cluster).items()
    named = (v if type(v) is str else f"{k} {v}" for k, v in places if k != "process")
    return ", ".join(named) or None


def _places(cluster: Cluster) -> dict[str, details.Name]:
    features = details.ClusterDetails.of(cluster).feature_group
    return details.places(cluster) | ({"feature_group": features} if features else {})


def _describe(cluster: Cluster) -> str:
    parts = [shape_text(cluster.shape)]
    if family := details.family(cluster):
        name = family.replace("_", "-")
        nearest = "nearest to " if details.is_profile_group(cluster) else ""
        parts.append(f"{nearest}{cluster.pattern} ({name})" if cluster.pattern else name)
    if text := details.description(cluster):
        parts.append(text)
    facts = {**_places(cluster), **details.scores(cluster)}
    parts += [f"{k.replace('_', ' ')} {format_value(v)}" for k, v in facts.items() if v is not None]
    return " \N{MIDDLE DOT} ".join(parts)


def _members(view: View, cluster: Cluster) -> None:
    if patterns := contrasts_of(cluster):
        heading("Contrast patterns", "The share of rows that show each, inside and outside.")
        table(CONTRASTS, patterns)
    heading("Members")
    for axis, indices in enumerate(cluster.indices):
        labels = view.labels(axis, indices)
        ui.label(f"{view.data.dims[axis]} ({len(labels):,})").classes("label")
        copyable("\n".join(labels), [listing(labels, 200)])
