"""What a `Sandbox` and its supervisor say to each other."""

from pathlib import Path
from typing import Literal, NamedTuple

Status = Literal["ok", "unsuitable", "error", "crash", "timeout", "memory"]


class Unsuitable(Exception):  # noqa: N818 (it is an answer, not a fault)
    """Raise this in a method to say that it is not meant for the data, and why."""


class Failure(Exception):  # noqa: N818
    """Ends a call with this status and message, and no traceback."""

    def __init__(self, status: Status, message: str) -> None:
        super().__init__(message)
        self.status = status


class Limits(NamedTuple):
    seconds: float = float("inf")
    megabytes: float = float("inf")


class Call(NamedTuple):
    work: bytes
    """A pickled function of a `Meter`. Only the fork unpickles it, since that may run any code."""
    limits: Limits
    answer: Path
    """Where the fork pickles its status, message and value."""


class Outcome(NamedTuple):
    status: Status
    message: str = ""
    seconds: float = 0.0
    megabytes: float = 0.0
    output: str = ""
    """The end of what it printed."""
    compiled: bool = False
    """Whether Numba compiled, whose memory is then part of the peak."""
