"""The last refinement: latent classes, in which each item votes by the log of its growth."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from trilode.metrics.frequent.items import Items
from trilode.model.arrays import Array, Floats, Indices
from trilode.runtime.kernels import kernel
from trilode.runtime.threads import in_parallel

_PSEUDO_COUNT = 0.5
_FOCUS = 0.25
"""A column that tells the classes apart less than is usual counts for less, by this power."""
_SETTLED = 1e-4  # nats for each row
_SUMS_PER_JOB, _MOST_ROWS_PER_JOB = 2**21, 2**15


@dataclass(frozen=True)
class Classes:
    """This fits several sets of classes at once, so that one pass over the cells serves all."""

    counts: Floats
    """These are items x sets x classes."""
    sizes: Floats
    """These are sets x classes."""

    @classmethod
    def of(cls, items: Items, labellings: Indices, count: int) -> Classes:
        shares = np.eye(count, dtype=np.float32)[labellings.T]
        return cls(_counts(items.cells, shares, len(items)), shares.sum(axis=0, dtype=float))

    def one(self, index: int) -> Classes:
        return Classes(self.counts[:, index, None], self.sizes[index, None])

    def votes(self, items: Items, focus: float = _FOCUS) -> tuple[Floats, Floats]:
        """Give each item's vote for each class, and each class's intercept."""
        counts = self.counts + _PSEUDO_COUNT
        starts, columns = np.unique(items.columns, return_index=True, return_inverse=True)[1:]
        totals = np.add.reduceat(counts, starts)[columns]
        overall = counts.sum(axis=2, keepdims=True) / totals.sum(axis=2, keepdims=True)
        growths = np.log(counts / totals / overall)
        telling = np.add.reduceat((counts * growths).sum(axis=2), starts).clip(1e-9)
        usual = (telling**2).sum(axis=0) / telling.sum(axis=0)
        weights = np.minimum(1, telling / usual) ** focus
        sizes = self.sizes + 1
        return growths * weights[columns, :, None], np.log(sizes / sizes.sum(axis=1, keepdims=True))

    def refit(self, items: Items, rounds: int) -> Classes:
        """Run expectation-maximisation from here, until no set changes much."""
        classes, before = self, np.full(len(self.sizes), np.inf)
        for _ in range(rounds):
            classes, fit = classes._round(items)
            if (np.abs(fit - before) < _SETTLED * len(items.cells)).all():
                break
            before = fit
        return classes

    def _round(self, items: Items) -> tuple[Classes, Floats]:
        votes = self.votes(items)
        sums_per_row = self.sizes.size * items.cells.shape[1]
        step = min(_MOST_ROWS_PER_JOB, 256 + _SUMS_PER_JOB // sums_per_row)

        def on_rows(start: int) -> tuple[Floats, Floats, Floats]:
            cells = items.cells[start : start + step]
            shares, fits = shares_and_fits(scores(cells, *votes))
            return _counts(cells, shares, len(items)), shares.sum(0, float), fits.sum(0, float)

        counts, sizes = np.zeros(self.counts.shape), np.zeros(self.sizes.shape)
        fit = np.zeros(len(sizes))
        for part in in_parallel(on_rows, range(0, len(items.cells), step), "Refining"):
            counts += part[0]
            sizes += part[1]
            fit += part[2]
        return Classes(counts, sizes), fit


def scores(cells: Array, votes: Floats, intercepts: Floats) -> Array:
    """Add up the votes, as rows x sets x classes."""
    out = np.tile(intercepts.astype(np.float32).ravel(), (len(cells), 1))
    _add_by_row(cells, votes.reshape(len(votes), -1).astype(np.float32), out)
    return out.reshape(len(cells), *intercepts.shape)


def shares_and_fits(scores: Array) -> tuple[Array, Array]:
    """Give each row's chance of each class, and the log of how much likelier classes make it."""
    shares, fits = np.empty_like(scores), np.empty(scores.shape[:2], np.float32)
    _softmax(scores.reshape(fits.size, -1), shares.reshape(fits.size, -1), fits.reshape(-1))
    return shares, fits


def _counts(cells: Array, shares: Array, n_items: int) -> Floats:
    out = np.zeros((n_items, shares[0].size), np.float32)
    _add_by_item(cells, shares.reshape(len(cells), -1), out)
    return out.astype(np.float64).reshape(n_items, *shares.shape[1:])


@kernel
def _add_by_row(cells: Array, per_item: Array, out: Array) -> None:
    for row in range(len(cells)):
        for item in cells[row]:
            for lane in range(out.shape[1] if item >= 0 else 0):
                out[row, lane] += per_item[np.uint32(item), lane]


@kernel
def _add_by_item(cells: Array, per_row: Array, out: Array) -> None:
    for row in range(len(cells)):
        for item in cells[row]:
            for lane in range(out.shape[1] if item >= 0 else 0):
                out[np.uint32(item), lane] += per_row[row, lane]


@kernel
def _softmax(scores: Array, shares: Array, fits: Array) -> None:
    for row in range(len(scores)):
        top, total = scores[row, 0], np.float32(0)
        for lane in range(1, scores.shape[1]):
            top = max(top, scores[row, lane])
        for lane in range(scores.shape[1]):
            # Far smaller shares would be subnormal numbers, which are slow.
            shares[row, lane] = np.exp(max(scores[row, lane] - top, np.float32(-30)))
            total += shares[row, lane]
        for lane in range(scores.shape[1]):
            shares[row, lane] /= total
        fits[row] = top + np.log(total)
