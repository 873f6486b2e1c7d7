"""Serve the app to this machine alone."""

import contextlib
import os
import socket
import tempfile
import threading
import webbrowser
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from nicegui import ui

from trilode.app import jobs, pages
from trilode.app.guard import HOST, Guard
from trilode.app.workspace import Workspace
from trilode.model.errors import TrilodeError

USUAL_PORT = 8765
_PATIENCE = 60.0
"""A tab may be out of touch for so many seconds before its work is dropped."""
_ICON = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16">
<rect width="16" height="16" rx="3" fill="#14324a"/><path d="M3 3h7v4h3v6H6V9H3z" fill="#e69f00"/>
</svg>"""


def serve(data: Path | None, port: int | None, *, open_browser: bool) -> None:
    """Run until Ctrl-C. Each tab starts by opening `data`, if that is given."""
    with (
        _listening(port) as listener,
        tempfile.TemporaryDirectory(prefix="trilode-", ignore_cleanup_errors=True) as scratch,
        jobs.notes_kept(),
        contextlib.suppress(KeyboardInterrupt),
    ):

        @ui.page("/")
        def tab() -> None:
            pages.build(Workspace(Path(scratch) / ui.context.client.id), data)

        site = FastAPI(openapi_url=None)
        ui.run_with(
            site,
            title="trilode",
            favicon=_ICON,
            language="en-US",
            reconnect_timeout=_PATIENCE,
            gzip_middleware_factory=None,  # nothing crosses a network
            tailwind=False,
        )
        port = listener.getsockname()[1]
        address = f"http://{HOST}:{port}"
        print(f"trilode is at {address} (Ctrl-C ends it)", flush=True)
        if open_browser:  # a browser in the terminal would not return
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        config = uvicorn.Config(
            Guard(site, port), ws="wsproto", log_level="warning", timeout_graceful_shutdown=2
        )
        uvicorn.Server(config).run([listener])


def _listening(port: int | None) -> socket.socket:
    try:
        return socket.create_server((HOST, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listening(0)
        reason = os.strerror(error.errno or 0).lower()
        raise TrilodeError(f"port {port}: {reason}; choose another with --port") from None
