"""A limit on the work of growing clusters. It counts steps, so one seed gives one answer."""

from collections.abc import Iterator
from contextlib import contextmanager

from trilode.miners.lode import tuning


class Budget:
    """A step is one look at one cell."""

    def __init__(self, cells: int, effort: float) -> None:
        self.spent = 0.0
        floor = min(tuning.LEAST_WORK + tuning.SMALL_WORK_PER_CELL * cells, tuning.WORK_FLOOR)
        self._limit = effort * (floor + tuning.WORK_PER_CELL * cells)

    def spend(self, cells: int) -> None:
        """Count one call that looks at so many cells."""
        self.spent += cells + tuning.CALL_WORK

    @property
    def exhausted(self) -> bool:
        return self.spent >= self._limit

    @contextmanager
    def share(self, share: float) -> Iterator[None]:
        """Let a stage have only a share of what is left, so that later ones get their turn."""
        limit = self._limit
        self._limit = self.spent + share * (limit - self.spent)
        try:
            yield
        finally:
            self._limit = limit
