"""The frame of a tab, and its pages in the order of use."""

from importlib import resources
from pathlib import Path

from nicegui import ui

from trilode.app.pages import browse, download, generate, mine, open_file, score
from trilode.app.tab import Tab
from trilode.app.widgets import div
from trilode.app.workspace import Workspace
from trilode.model.data import shape_text
from trilode.model.details import count_in_words

_STYLE = (resources.files("trilode.app") / "style.css").read_text("utf-8")


def build(workspace: Workspace, data: Path | None) -> None:
    ui.add_css(_STYLE)
    ui.colors(primary="#0b6aa2", negative="#b3261e")
    pages = {
        "Generate": generate.GeneratePage,
        "Open": lambda tab: open_file.OpenPage(tab, data),
        "Mine": mine.MinePage,
        "Browse": browse.BrowsePage,
        "Score": score.ScorePage,
        "Download": download.DownloadPage,
    }
    with div("top"):
        ui.label("trilode").classes("brand").props("role=heading aria-level=1")
        with ui.tabs().props("no-caps indicator-color=amber-8") as tabs:
            for name in pages:
                ui.tab(name)
        held = ui.label().classes("held")
    tab = Tab(workspace, tabs)
    tab.watch(lambda: held.set_text(_summary(workspace)))
    with ui.tab_panels(tabs, value="Open" if data else "Generate", animated=False):
        for name, page in pages.items():
            with ui.tab_panel(name):
                page(tab)


def _summary(workspace: Workspace) -> str:
    source, found = workspace.source, workspace.found
    if source is None:
        return ""
    parts = [source.title, shape_text(source.data.shape)]
    parts += [] if source.truth is None else [f"{len(source.truth):,} planted"]
    parts += [f"{count_in_words(found.solution.clusters)} found"] if found else []
    return " \N{MIDDLE DOT} ".join(parts)
