"""What trilode raises and says."""

import difflib
import logging
import warnings
from collections.abc import Iterable


class TrilodeError(ValueError):
    """A mistake that the user can mend. The message names the place and the mend."""


class SettingError(TrilodeError):
    """A field of a spec, or a method's setting, is unknown or cannot be met."""

    def __init__(self, field: str, problem: str) -> None:
        super().__init__(field, problem)
        self.field = field
        self.problem = problem

    def __str__(self) -> str:
        return f"{self.field}: {self.problem}"


class TooLargeError(TrilodeError, MemoryError):
    """The work would not fit in memory. The message gives the size that it needs."""


class TrilodeWarning(UserWarning):
    """The result is right, but not quite what was asked for."""


def note(message: str) -> None:
    warnings.warn(message, TrilodeWarning, stacklevel=2)


def tell(message: str) -> None:
    """Say what was decided for the user. Commands show it; in Python it goes to the log."""
    logging.getLogger("trilode").info(message)


def suggest(name: str, known: Iterable[str], otherwise: str = "") -> str:
    """The end of a message about an unknown name: the nearest known one, or all of them."""
    names = list(known)
    if close := difflib.get_close_matches(name, names, n=1, cutoff=0.7):
        return f"did you mean {close[0]!r}?"
    return otherwise or f"choose from {', '.join(names)}"
