"""Ctrl-C and SIGTERM end a command quietly, after it has removed its half-written files."""

import _thread
import atexit
import io
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

INTERRUPTED = 130
_RETRY_SECONDS = 0.05


@contextmanager
def interruptible() -> Iterator[None]:
    """Compiled libraries turn a KeyboardInterrupt into another error, or print it and go on."""
    received: list[int] = []
    usual_hook = sys.unraisablehook

    def interrupt(number: int, _: object) -> None:
        received.append(number)
        # As Python exits, it would list each read that Zarr has abandoned.
        atexit.register(setattr, sys, "stderr", io.StringIO())
        raise KeyboardInterrupt

    def dropped(event: Any) -> None:
        if not received:
            usual_hook(event)
        elif event.exc_type is KeyboardInterrupt:  # as in a callback from Numba's compiler
            again = threading.Timer(_RETRY_SECONDS, _thread.interrupt_main, received[-1:])
            restore.callback(again.cancel)
            again.start()

    with ExitStack() as restore:
        for number in (signal.SIGINT, signal.SIGTERM):
            if signal.getsignal(number) != signal.SIG_IGN:  # as in a shell's background job
                restore.callback(signal.signal, number, signal.signal(number, interrupt))
        restore.callback(setattr, sys, "unraisablehook", usual_hook)
        sys.unraisablehook = dropped
        try:
            yield
        except (Exception, KeyboardInterrupt):
            if not received:
                raise
            sys.exit(INTERRUPTED)
