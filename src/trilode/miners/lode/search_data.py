"""The data and its prices, laid out for the search for patterns."""

from dataclasses import dataclass, replace

import numpy as np

from trilode.miners.lode import tuning
from trilode.miners.lode.background.model import Prices
from trilode.miners.lode.background.values import ValueSummary
from trilode.miners.lode.budget import Budget
from trilode.model.arrays import Array, Box, Floats

LONGEST = 2
"""The search's last axis, whose indices it calls rows whichever of the user's axes that is."""


def search_order(shape: tuple[int, ...]) -> tuple[int, ...]:
    """Say which of the three axes each of the search's is."""
    longest = int(np.argmax(shape))
    return (*(axis for axis in range(3) if axis != longest), longest)


@dataclass(frozen=True)
class SearchData:
    """Three axes with the longest last, for speed. A *fibre* is one line along that axis.

    Every pattern has a twin on swapped axes, and the prices do not depend on this order.
    """

    values: Floats
    prices: Prices
    summary: ValueSummary
    has_modules: bool
    axes: tuple[int, ...]
    """Which of the data's axes each of ours is. Data of two axes has a third of length one."""
    present: float
    """The share of cells that are not missing."""
    budget: Budget

    @classmethod
    def of(
        cls,
        values: Floats,
        prices: Prices,
        has_modules: bool,
        summary: ValueSummary,
        budget: Budget,
    ) -> "SearchData":
        axes = search_order(values.shape)
        turned = _turned(prices, axes)
        own = np.array(values.transpose(axes), order="C")
        return cls(own, turned, summary, has_modules, axes, 1 - float(np.isnan(own).mean()), budget)

    def against(self, prices: Prices, has_modules: bool) -> "SearchData":
        return replace(self, prices=_turned(prices, self.axes), has_modules=has_modules)

    @property
    def has_dominant_value(self) -> bool:
        return bool(self.prices.log_shares.max() > np.log(tuning.DOMINANT))

    def at_first_sight(self) -> "SearchData":
        """Give the prices to start from, while the background still holds the patterns.

        Their own ties would pass for the background's, so ties are not priced in. And a value that
        fills most cells would form blocks around them, so it costs nothing.
        """
        costs = self.prices.costs
        if self.has_dominant_value:
            costs = costs * (self.prices.classes != self.prices.log_shares.argmax())
        return replace(self, prices=self.prices._replace(costs=costs, ceilings=costs))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    def positions(self, box: Box) -> Array:
        """Say where the box's cells lie in the flattened arrays, in the box's shape."""
        _, n_second, n_rows = self.values.shape
        first, second, rows = box
        positions: Array = ((first[:, None] * n_second + second) * n_rows)[:, :, None] + rows
        return positions

    def no_claims(self) -> Array:
        """Give a flat array that can mark the cells that other clusters describe."""
        return np.zeros(self.values.size, np.uint8)


def _turned(prices: Prices, axes: tuple[int, ...]) -> Prices:
    cells = {
        id(own): own for own in (prices.costs, prices.ceilings, prices.classes, prices.class_costs)
    }
    # Some of them can be one array, which is then copied once.
    turned = {key: np.ascontiguousarray(own.transpose(axes)) for key, own in cells.items()}
    costs, ceilings, classes, class_costs = (turned[id(own)] for own in prices[:4])
    return Prices(costs, ceilings, classes, class_costs, prices.log_shares, prices.gain)
