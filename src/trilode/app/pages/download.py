"""Download: every result as a file, and the commands that make the same."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from nicegui import ui

from trilode.app import commands, exports
from trilode.app.tab import Tab
from trilode.app.widgets import div, heading
from trilode.app.workspace import ActiveData, ScoreRequest
from trilode.generators.dataset import TRUTH_FILE


class DownloadPage:
    def __init__(self, tab: Tab) -> None:
        self._tab = tab
        with tab.once(lambda: tab.workspace.source is not None):
            self._said = div("stack")
            tab.live(self._draw)

    def _draw(self) -> None:
        if request := self._tab.workspace.request:
            with div("split even"):
                with div("card"):
                    heading("Files")
                    self._data(request.source)
                    self._results(request)
                with div("card"):
                    heading("The same from the command line")
                    self._commands(request)

    def _data(self, source: ActiveData) -> None:
        about = (
            "Several files come as a zip archive." if source.dataset else "As read and prepared."
        )
        with self._offer("Data", about, lambda to: exports.data(source, self._format.value, to)):
            self._format: ui.select = ui.select(list(exports.data_formats(source)), value="csv")
            self._format.props("outlined dense options-dense aria-label=Format")
        if source.dataset:
            about = "It holds the seed, and makes the same data again."
            self._offer("Spec", about, partial(exports.spec, source.dataset, self._tab.workspace))
        if source.truth is not None:
            write = partial(exports.solution, source.truth, TRUTH_FILE)
            self._offer("Truth", "The planted clusters, as JSON.", write)

    def _results(self, request: ScoreRequest) -> None:
        workspace = self._tab.workspace
        if request.found:
            write = partial(exports.solution, request.found.solution)
            about = "The found clusters, as JSON."
            self._offer("Solution", about, partial(write, commands.FOUND_FILE))
            about = "The same as a table, for a spreadsheet."
            self._offer("Members", about, partial(write, "members.csv"))
        if workspace.scores:
            about = "Every score, as CSV and JSON."
            self._offer("Scores", about, partial(exports.scores, workspace.scores))
        if workspace.has_clusters:
            about = "One HTML file with figures, which opens offline."
            self._offer("Report", about, partial(exports.report, request, workspace.scores))

    def _offer(self, name: str, about: str, write: Callable[[Path], Path]) -> ui.element:
        """Offer a download, and return the place for its options."""
        with div("offer"):
            heading(name, about)
            options = div("options")
            fetch = partial(self._tab.download, write, self._said)
            made = self._tab.starter("Download", fetch, icon="download")
            made.props["aria-label"] = f"Download {name.lower()}"
        return options

    def _commands(self, request: ScoreRequest) -> None:
        lines = [request.source.command, request.found.command if request.found else None]
        if self._tab.workspace.has_clusters:
            lines += [request.command, commands.report(request.command)]
        for words in filter(None, lines):
            self._tab.command(words)
        ui.label("Run them in the folder that holds the files that they name.").classes("hint")
