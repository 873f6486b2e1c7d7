"""Constant patterns among few symbols."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from trilode.miners.lode import tuning
from trilode.miners.lode.families import symbol_kernels as kernels
from trilode.miners.lode.families.base import Block, Family, Fit
from trilode.miners.lode.seeds.chains import EQUAL_CHAINS
from trilode.miners.lode.seeds.copies import COPIES
from trilode.miners.lode.seeds.seed import Seeder
from trilode.model.arrays import Array, Box, Floats, Mask


class _Model(NamedTuple):
    rate: float
    """The share of cells that are outliers."""
    beliefs: Floats
    """The probability of each symbol (last) in each group. The constant axes have length one."""


@dataclass(frozen=True)
class SymbolFamily(Family):
    @property
    def name(self) -> str:
        return "constant"

    @property
    def seeders(self) -> tuple[Seeder, ...]:
        return COPIES, EQUAL_CHAINS

    def fit(self, block: Block) -> Fit:
        shape = [n if axis in self.varying_axes else 1 for axis, n in enumerate(block.shape)]
        groups = block.positions.transpose(self._varying_first({0, 1, 2}))
        groups = np.ascontiguousarray(groups).reshape(math.prod(shape), -1)
        best: Fit | None = None
        # From the highest rate down, so that a family that does not suit the block is tried once.
        for rate in tuning.SYMBOL_OUTLIER_RATES[::-1]:
            block.data.budget.spend(groups.size)
            beliefs = np.empty((len(groups), len(block.data.summary.common)))
            (saved,) = kernels.group_savings(
                *_cells(block), np.zeros(1, np.int64), groups, rate, beliefs
            )
            if best and saved - block.naming <= best.score:
                break
            best = Fit(self, block, saved - block.naming, _Model(rate, beliefs.reshape(*shape, -1)))
        assert best
        return best

    def slice_gains(self, fit: Fit, axis: int, strict: bool) -> Floats:
        block, (rate, beliefs) = fit.block, fit.model
        rate = rate if strict else max(rate, tuning.LENIENT_SYMBOL_RATE)
        others = self._varying_first({0, 1, 2} - {axis})
        starts, offsets = block.slices([axis, *others])
        block.data.budget.spend(len(starts) * offsets.size)
        offsets = offsets.reshape(math.prod(beliefs.shape[other] for other in others), -1)
        if axis in self.varying_axes:
            scratch = np.empty((len(offsets), beliefs.shape[-1]))
            return kernels.group_savings(*_cells(block), starts, offsets, rate, scratch)
        members = np.bincount(block.box[axis], minlength=len(starts)) > 0
        beliefs = beliefs.reshape(len(offsets), -1)
        return kernels.copy_savings(*_cells(block), starts, offsets, rate, beliefs, members)

    def savings(self, fit: Fit, cells: Floats) -> Floats:
        rate, rarities = fit.model.rate, np.exp(fit.block.costs, dtype=np.float64)
        saved = np.log(rate + (1 - rate) * rarities * self.follows(fit, cells))
        return np.where(np.isnan(cells), 0, saved)

    def follows(self, fit: Fit, cells: Floats) -> Mask:
        return np.asarray(cells == fit.fitted)

    def parameters(self, fit: Fit) -> Array:
        symbols = fit.block.data.summary.common[fit.model.beliefs.argmax(axis=-1)]
        return np.broadcast_to(symbols, fit.block.shape)

    def outlier_variants(self, fit: Fit) -> list[Fit]:
        rates = tuning.SYMBOL_OUTLIER_RATES
        return [replace(fit, model=fit.model._replace(rate=rate)) for rate in rates]

    def parts(self, fit: Fit) -> Iterator[Box]:
        """Give the part of the box that goes on in one more slice, if half of the box does.

        Where two blocks of one symbol cross, what they share is a block too, and it is found first.
        """
        block, data = fit.block, fit.block.data
        for axis in {0, 1, 2} - {*self.varying_axes}:
            across = max({0, 1, 2} - {axis}, key=lambda other: block.shape[other])
            order = [axis, across, 3 - axis - across]
            starts, offsets = block.slices(order)
            positions = starts[:, None, None] + offsets
            follows = data.values.reshape(-1)[positions] == self.parameters(fit).transpose(order)[0]
            whole = follows.all(axis=2)
            whole[block.box[axis]] = False
            least = max(
                tuning.LEAST_PART_ROWS, block.shape[across] / 2, 2 * whole.sum() / len(whole)
            )
            for _ in range(2):
                if (kept := whole[whole.sum(axis=1).argmax()].copy()).sum() >= least:
                    more, box = whole[:, kept].all(axis=1), list(block.box)
                    box[axis] = np.union1d(box[axis], np.flatnonzero(more))
                    box[across], whole[more] = box[across][kept], False
                    yield tuple(box)

    def _varying_first(self, axes: set[int]) -> list[int]:
        return sorted(axes, key=lambda axis: (axis not in self.varying_axes, axis))


def _cells(block: Block) -> tuple[Array, Array, Array]:
    return block.data.prices.classes.reshape(-1), block.data.prices.costs.reshape(-1), block.claims
