"""Order patterns: one order of an axis sorts every line along it, or its reverse does.

A line's cells are drawn alike and then sorted, but for a few outliers. Where the background tells
the cells apart, as it does columns of different levels, drawing them alike has a price. An order
that the background already explains thus saves nothing.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from trilode.miners.lode import tuning
from trilode.miners.lode.families import order_kernels as kernels
from trilode.miners.lode.families.base import Block, Family, Fit
from trilode.miners.lode.search_data import SearchData
from trilode.miners.lode.seeds.chains import ORDERED_CHAINS
from trilode.miners.lode.seeds.ladders import LADDERS
from trilode.miners.lode.seeds.seed import Seeder
from trilode.model.arrays import Array, Floats, Indices, Mask

_RATES = np.array(tuning.ORDER_OUTLIER_RATES)


class _Model(NamedTuple):
    order: Indices
    signs: Floats
    """For each index of the outer axis, 1 if its lines follow the order and -1 if its reverse."""
    rate: float
    """The share of cells that are outliers."""
    log_shares: Floats
    """How often the cluster's lines draw each class of value."""


class _Lines(NamedTuple):
    """Outer axis x inner axis: how each line does in one order."""

    kept: Mask
    """With a last axis for the cells: which of them are in order."""
    n_kept: Indices
    n_seen: Indices
    saved: Floats
    """By the cells in order, before any price for outliers."""

    def savings(self, rates: Floats) -> Floats:
        """Give each line's nats at each rate. A whole line may be an outlier too."""
        rate = rates[:, None, None]
        outliers = (self.n_seen - self.n_kept) * np.log(rate)
        fitting = self.saved + (self.n_kept + 1) * np.log1p(-rate) + outliers
        return np.asarray(np.logaddexp(fitting, np.log(rate)) * (self.n_seen > 1))


@dataclass(frozen=True)
class OrderFamily(Family):
    """The order is on the axis lettered O. Each index of one lettered R may reverse it."""

    loose: ClassVar[bool] = True

    @property
    def name(self) -> str:
        return "order_preserving" if self.has_code else "reversible_order"

    @property
    def seeders(self) -> tuple[Seeder, ...]:
        return ORDERED_CHAINS, LADDERS

    @property
    def has_code(self) -> bool:
        return "R" not in self.letters

    @cached_property
    def _axes(self) -> list[int]:
        """The outer axis, the inner one and the ordered one."""
        return sorted(range(3), key=lambda axis: "RNO".index(self.letters[axis]))

    def suits(self, shape: tuple[int, ...]) -> bool:
        outer, inner, length = (shape[axis] for axis in self._axes)
        return length > 1 and outer * inner > 1 and (self.has_code or outer > 1)

    def widens(self, fit: Fit) -> bool:
        plain = self.letters.replace("R", "N")
        return self.suits(fit.block.shape) and (self.has_code or fit.family.letters == plain)

    def bound(self, block: Block) -> float:
        length = block.shape[self._axes[2]]
        sorting = (block.cells.size / length - 1) * math.lgamma(length + 1)
        return float(sorting + tuning.MOST_ORDER_EXTRA * block.cells.size - block.naming)

    def fit(self, block: Block) -> Fit:
        data, cells = block.data, self._turned(block.cells, block)
        data.budget.spend(4 * cells.size)
        lines = cells.reshape(-1, cells.shape[2])
        ranks = kernels.centred_ranks(lines, np.sort(lines)).reshape(cells.shape).sum(axis=1)
        signs = np.ones(len(ranks)) if self.has_code else _signs(ranks)
        order = np.argsort(signs @ ranks, kind="stable")
        kernels.by_majority((cells * signs[:, None, None]).reshape(lines.shape), order)
        price = block.naming + math.lgamma(len(order) + 1)
        price += 0 if self.has_code else len(signs) * math.log(2)
        classes = data.prices.classes.reshape(-1)[block.flat[~np.isnan(block.cells)]]
        log_shares, own_price = _shares(classes, data.prices.log_shares)
        model = _Model(order, signs, 0.0, log_shares)
        followed = self._lines(block, block.cells, model)
        savings = followed.savings(_RATES).sum(axis=(1, 2))
        model = model._replace(rate=_RATES[savings.argmax()])
        if abs(data.prices.gain) > tuning.PLAIN:
            # No such background is exact, so a saving by the values alone shows no order.
            extras = _extras(data, self._turned(block.flat, block).take(order, 2), log_shares)
            own_price = max(own_price, float(extras[followed.kept].sum()) - block.naming / 2)
        price += own_price
        return Fit(self, block, float(savings.max()) - price, model)

    def slice_gains(self, fit: Fit, axis: int, strict: bool) -> Floats:
        block, data, model = fit.block, fit.block.data, fit.model
        rate = model.rate if strict else max(model.rate, tuning.LENIENT_ORDER_RATE)
        whole = (*block.box[:axis], np.arange(data.shape[axis]), *block.box[axis + 1 :])
        positions = data.positions(whole).transpose(self._axes)
        data.budget.spend(2 * positions.size)
        place = self._axes.index(axis)
        positions = (
            np.ascontiguousarray(positions) if place == 2 else positions.take(model.order, 2)
        )
        cells = data.values.reshape(-1)[positions]
        cells[block.claims[positions] > 0] = np.nan
        if place == 2:
            return self._insertion_gains(fit, cells, positions, rate)
        extras = _extras(data, positions, model.log_shares)

        def gains(signs: Floats | float) -> Floats:
            (savings,) = _follow(cells * signs, extras).savings(np.array([rate]))
            return np.asarray(savings.sum(axis=1 - place))

        if self.has_code or place == 1:
            return gains(1.0 if self.has_code else model.signs[:, None, None])
        return np.asarray(np.maximum(gains(1.0), gains(-1.0)) - math.log(2))

    def savings(self, fit: Fit, cells: Floats) -> Floats:
        """An outlier pays its own price, and the cells in order share the rest of their line's."""
        lines = self._lines(fit.block, cells, fit.model)
        (totals,) = lines.savings(np.array([fit.model.rate]))
        miss = np.where(totals > 0, math.log(fit.model.rate), totals / lines.n_seen.clip(1))
        hit = (totals - miss * (lines.n_seen - lines.n_kept)) / lines.n_kept.clip(1)
        saved = self._unturned(np.where(lines.kept, hit[..., None], miss[..., None]), fit)
        return np.where(np.isnan(cells), 0, saved.ravel())

    def parameters(self, fit: Fit) -> Array:
        outer, inner, length = (fit.block.shape[axis] for axis in self._axes)
        ranks = np.arange(length) - (length - 1) / 2
        ranks = np.broadcast_to(fit.model.signs[:, None, None] * ranks, (outer, inner, length))
        return np.asarray(self._unturned(ranks, fit) + (length - 1) / 2)

    def outlier_variants(self, fit: Fit) -> list[Fit]:
        if self.letters[-1] == "O":
            return []
        return [replace(fit, model=fit.model._replace(rate=rate)) for rate in _RATES]

    def _turned(self, flat: Array, block: Block) -> Array:
        return np.ascontiguousarray(flat.reshape(block.shape).transpose(self._axes))

    def _unturned(self, ordered: Array, fit: Fit) -> Array:
        return ordered.take(np.argsort(fit.model.order), 2).transpose(np.argsort(self._axes))

    def _lines(self, block: Block, cells: Floats, model: _Model) -> _Lines:
        ordered = self._turned(cells, block).take(model.order, 2)
        positions = self._turned(block.flat, block).take(model.order, 2)
        extras = _extras(block.data, positions, model.log_shares)
        return _follow(ordered * model.signs[:, None, None], extras)

    def _insertion_gains(self, fit: Fit, cells: Floats, positions: Indices, rate: float) -> Floats:
        block, (order, signs, _, log_shares) = fit.block, fit.model
        members = block.box[self._axes[2]][order]
        places = np.full(cells.shape[2], -1)
        places[members] = np.arange(len(members))
        extras = _extras(block.data, positions, log_shares).reshape(-1, len(places))
        lines = (cells * signs[:, None, None]).reshape(-1, cells.shape[2])
        chains = lines.take(members, 1)
        chains[~kernels.follow(chains, chains)[0]] = np.nan
        return kernels.insertion_gains(lines, extras, chains, places, rate)


def _signs(ranks: Floats) -> Floats:
    """Say which rows of ranks agree with the leading direction among them. Most of them do."""
    direction = ranks[np.abs(ranks).sum(axis=1).argmax()]
    for _ in range(3):
        direction = (ranks @ direction) @ ranks
        direction /= np.abs(direction).max() + 1e-12
    signs = np.where(ranks @ direction < 0, -1.0, 1.0)
    return signs if signs.sum() >= 0 else -signs


def _shares(classes: Array, usual: Floats) -> tuple[Floats, float]:
    """Give the log shares of the classes and their price: the cells' own, if they are worth it."""
    counts = np.bincount(classes, minlength=len(usual))
    own = np.log((counts + np.exp(usual) * len(usual)) / (len(classes) + len(usual)))
    price = (len(usual) - 1) / 2 * math.log1p(len(classes) / len(usual)) + math.log(2)
    return (own, price) if counts @ (own - usual) > price else (usual, 0.0)


def _extras(data: SearchData, positions: Indices, log_shares: Floats) -> Floats:
    """Give what each cell saves, or loses, by being drawn with these shares."""
    classes, costs = data.prices.classes.reshape(-1), data.prices.class_costs.reshape(-1)
    return np.asarray(log_shares[classes[positions]] + costs[positions])


def _follow(cells: Floats, extras: Floats) -> _Lines:
    grid, length = cells.shape[:2], cells.shape[2]
    kept, n_kept, n_seen, saved = kernels.follow(
        cells.reshape(-1, length), extras.reshape(-1, length)
    )
    return _Lines(
        kept.reshape(cells.shape), n_kept.reshape(grid), n_seen.reshape(grid), saved.reshape(grid)
    )
