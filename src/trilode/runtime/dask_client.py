"""The connection to a `dask.distributed` cluster that someone else has started."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

CONNECT_SECONDS = 5.0


class ClusterError(ConnectionError):
    """The cluster cannot be used. The message names the mend.

    It is an `OSError` because this package lies below `TrilodeError`; `io.files.about` turns it
    into one.
    """


@contextmanager
def connect(scheduler: Any) -> Iterator[Any]:
    """Yield the given `Client`, or one for an address or a cluster, which is closed afterwards."""
    try:
        import distributed
    except ImportError:
        raise ClusterError(
            "a cluster needs dask.distributed; install trilode with its extra: 'trilode[cluster]'"
        ) from None
    if isinstance(scheduler, distributed.Client):
        if scheduler.status != "running":
            raise ClusterError(f"this Client is {scheduler.status}; connect a new one")
        yield scheduler
        return
    if not (isinstance(scheduler, str) or hasattr(scheduler, "scheduler_address")):
        raise ClusterError(f"expected a scheduler's address or a Client, not {scheduler!r:.60}")
    # In two steps, so that one that fails to connect can be closed; it would delay the exit.
    client = distributed.Client.__new__(distributed.Client)
    try:
        try:
            client.__init__(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
        except OSError:
            raise ClusterError(
                f"no Dask scheduler answers at {scheduler}; "
                "start one with `dask scheduler`, and give the address that it prints"
            ) from None
        except ValueError:
            raise ClusterError(
                f"{scheduler!r} is not a scheduler's address, which looks like tcp://HOST:8786"
            ) from None
        yield client
    finally:
        _close_quietly(client)


def _close_quietly(client: Any) -> None:
    """A client whose scheduler has gone logs a long traceback as it stops trying to reconnect."""
    log = logging.getLogger("distributed.client")
    was_disabled, log.disabled = log.disabled, True
    try:
        client.close()
    finally:
        log.disabled = was_disabled
