"""One browser tab: its workspace, its pages, and the one job that it may be running."""

import logging
import re
import time
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from pathlib import Path
from typing import Any, TypeVar

from nicegui import background_tasks, ui

from trilode.app.commands import Words
from trilode.app.forms.form import Form
from trilode.app.jobs import CancelledError, Job
from trilode.app.widgets import button, copyable, div, remarks
from trilode.app.workspace import Workspace
from trilode.model.errors import SettingError, TrilodeError

Result = TypeVar("Result")
Part = Callable[[Workspace], object]


class Tab:
    def __init__(self, workspace: Workspace, pages: ui.tabs) -> None:
        self.workspace, self.pages = workspace, pages
        self._listeners: list[Callable[[], Any]] = []
        self._client = ui.context.client
        self._job: Job | None = None
        self._starters: list[ui.button] = []
        with div("job").props("role=status") as self._bar:
            self._doing = ui.label()
            self._progress = ui.linear_progress(show_value=False).props("instant-feedback rounded")
            button("Cancel", self.cancel)
        self._bar.visible = False
        self._clock = ui.timer(0.2, self._show_progress, active=False)
        self._client.on_delete(self.cancel)
        self._client.on_delete(workspace.close)

    def changed(self) -> None:
        """Say that the workspace holds something new."""
        for listener in self._listeners:
            listener()
        if self.workspace.found:  # a reload would lose it
            self._client.run_javascript("window.onbeforeunload = (event) => event.preventDefault()")

    def watch(self, listener: Callable[[], Any], of: Part | None = None) -> None:
        """Hear of each change to the workspace, or to one part of it."""
        seen: object = of and of(self.workspace)

        def if_replaced() -> None:
            nonlocal seen
            if of is None or seen is not of(self.workspace):
                seen = of and of(self.workspace)
                listener()

        self._listeners.append(if_replaced)

    def live(self, draw: Callable[[], None], of: Part | None = None) -> None:
        """Add a part of a page that is drawn anew at each change."""

        def redraw() -> None:
            with area.clear():
                draw()

        area = div("stack")
        self.watch(redraw, of)
        redraw()

    def once(self, ready: Callable[[], bool]) -> ui.element:
        """Add the place for a page that needs an earlier step. Until then, it points there."""

        def draw() -> None:
            page.visible = ready()
            if not page.visible:
                with div("empty"):
                    has_data = self.workspace.source is not None
                    ui.label(f"There {'are no clusters' if has_data else 'is no data'} yet.")
                    with div("actions"):
                        if has_data:
                            self.link("Mine", "Mine the data", main=True)
                        else:
                            self.link("Generate", "Generate some", main=True)
                            self.link("Open", "Open your own")

        page = div("stack")
        self.live(draw)
        return page

    def starter(self, text: str, action: Callable[[], Awaitable[Any]], **look: Any) -> ui.button:
        """Add a button that starts a job, and so waits while another runs."""
        made = button(text, action, **look)
        made.enabled = self._job is None
        self._starters = [*(other for other in self._starters if not other.is_deleted), made]
        return made

    def later(self, action: Callable[[], Coroutine[Any, Any, None]]) -> Callable[[], Any]:
        """Wrap a coroutine for a caller that cannot wait."""
        return lambda: background_tasks.create(action(), context=self._client)

    def link(self, page: str, text: str, *, main: bool = False) -> None:
        button(text, lambda: self.pages.set_value(page), main=main)

    def command(self, words: Words) -> None:
        line = self.workspace.command_line(words)
        copyable(line, re.split("(?<= )(?=-)", line)).classes("command")

    def cancel(self) -> None:
        if self._job:
            self._job.cancel()

    async def run(
        self, title: str, work: Callable[[], Result], said: ui.element, *forms: Form
    ) -> Result | None:
        """Give the result of `work`, or None if it fails or is cancelled.

        It replaces a running job.

        Notes and errors go into `said`, and a setting's error also beside its field in `forms`.
        """
        self.cancel()
        self._job = job = Job()
        self._title, self._start = title, time.monotonic()
        self._set_busy(True)
        said.clear()
        for form in forms:
            form.forgive()
        result, errors = None, []
        try:
            result = await job.run(work)
        except CancelledError:
            job.notes = [f"{title} was cancelled."]
        except Exception as error:
            errors.append(self.explain(error, forms, reveal=True))
        if self._client.is_deleted:
            return None
        if self._job is job:
            self._job = None
            self._set_busy(False)
        with said:
            remarks(errors, "error")
            remarks(map(self.workspace.plain, job.notes))
        return result

    async def download(self, write: Callable[[Path], Path], said: ui.element, *forms: Form) -> None:
        """`write` makes a file in the folder that it is given."""
        folder = self.workspace.fresh_folder()
        if path := await self.run("Writing", lambda: write(folder), said, *forms):
            with self._client:
                ui.download.file(path, path.name)

    def explain(self, error: Exception, forms: Sequence[Form], *, reveal: bool = False) -> str:
        """Put an error in words, and mark its field if the form has it."""
        plain = self.workspace.plain
        if isinstance(error, SettingError):
            for form in forms:
                if control := form.blame(error.field, plain(error.problem)):
                    if reveal:
                        form.reveal(control)
                    return f"{control.slot.label}: {plain(error.problem)}"
        if isinstance(error, TrilodeError | OSError):
            return plain(str(error))
        if isinstance(error, MemoryError):
            return "This needs more memory than the machine has free."
        logging.getLogger(__name__).error("a job failed", exc_info=error)
        return f"This is a fault in trilode, and the terminal has the details: {error!r}"

    def _set_busy(self, busy: bool) -> None:
        self._bar.visible = self._clock.active = busy
        self._show_progress()
        for starter in self._starters:
            if not starter.is_deleted:
                starter.enabled = not busy

    def _show_progress(self) -> None:
        if self._job:
            task, done, total = self._job.progress
            counted, seconds = done < total, time.monotonic() - self._start
            step = f": {task.lower()} {done / total:.0%}" if counted else ""
            self._doing.text = f"{self._title}{step} ({seconds:.0f} s)"
            self._progress.value = done / total if counted else 0
            self._progress.props["indeterminate"] = not counted
