"""The pattern that describes a block best, and the share of its variance that this explains."""

import itertools
from collections.abc import Sequence

import numpy as np

from trilode.metrics.coherence.residues import PER_AXIS, left_over
from trilode.model.arrays import Array, Floats, Mask
from trilode.model.pattern import Pattern

CELLS = (1, 2, 3)

EXACT = 1e-6  # of the variance; among fits this close, the simplest wins
_SWEEPS = 6
_ORDER_ADVANTAGE = 20


def best_patterns(blocks: Floats) -> tuple[list[Pattern | None], Floats]:
    """Name each block's pattern by the Bayesian information criterion."""
    seen = ~np.isnan(blocks)
    weights, counts = seen.astype(np.float64), seen.sum(CELLS)
    values = np.where(seen, blocks, 0)
    values = quotient(values, np.abs(values).max(CELLS, keepdims=True), 0)
    codes, left = zip(*_value_fits(values, weights, counts == seen[0].size), strict=True)
    patterns = [Pattern(code) for code in codes]
    total = np.where(left[0] > 1e-26 * counts, left[0], 0)
    shares = quotient(np.array(left), total, 0).clip(0, 1)
    free = np.array([pattern.free_values(blocks.shape[1:]) for pattern in patterns])[:, None]
    criterion = counts * np.log(shares.clip(EXACT)) + free * np.log(counts.clip(2))
    criterion[1:][2 * free[1:] > counts + 2] = np.inf  # too few cells are left to test the fit
    best = criterion.argmin(axis=0)
    chosen: list[Pattern | None] = [patterns[i] for i in best]
    unexplained = shares[best, np.arange(len(blocks))]
    for axis in (axis for axis in CELLS if 2 < blocks.shape[axis] < blocks[0].size):
        share = quotient(disorder(np.where(seen, values, np.nan), axis) * counts, total)
        for i in np.flatnonzero(order_fits_better(share, unexplained, blocks.shape[axis])):
            chosen[i] = Pattern("".join("O" if other == axis else "N" for other in CELLS))
            unexplained[i] = share[i]
    known = [pattern if count > 1 else None for pattern, count in zip(chosen, counts, strict=True)]
    return known, np.where(counts > 1, 1 - unexplained, np.nan)


def order_fits_better(share: Floats, unexplained: Floats, length: int) -> Mask:
    """Tell whether to name an order over `length` that leaves this `share` of the variance.

    An order has as many parameters as cells, so it must fit far better than a value pattern.
    """
    # Slight noise leaves a short sum in order too, but not a long one.
    least = np.where(share == 0, min(0.05, max(1e-4, 30 / length**4)), 0.05)
    return (unexplained > least) & (_ORDER_ADVANTAGE * share < unexplained)


def _value_fits(values: Floats, weights: Floats, complete: Mask) -> list[tuple[str, Floats]]:
    """Yield each value pattern with its residual sum of squares, the constant first."""
    level = quotient(_margin(values, CELLS), _margin(weights, CELLS), 0)
    spread = (values - level) * weights
    total = _squares(spread)
    fits = [("CCC", total)]
    axes = [axis for axis in CELLS if values.shape[axis] > 1]
    for varying in (c for n in (1, 2, 3) for c in itertools.combinations(axes, n)):
        code = "".join("N" if axis in varying else "C" for axis in CELLS)
        # Along its constant axes, only a pattern's means matter.
        constant = [axis for axis in CELLS if axis not in varying]
        counts = _margin(weights, constant)
        means = quotient(_margin(spread, constant), counts, 0)
        within = total - _squares(means, counts)
        if len(varying) < len(axes):
            fits.append((code, within))
        if len(varying) > 1:
            effects = PER_AXIS[np.array(varying) - 1]
            left = [
                left_over(m.copy(), np.ascontiguousarray(w), effects, even)
                for m, w, even in zip(means, counts, complete, strict=True)
            ]
            fits.append((code.replace("N", "A"), within + left))
            product = _less_a_product(means + level, counts)
            fits.append((code.replace("N", "M"), within + _squares(product, counts)))
    return fits


def _less_a_product(values: Floats, weights: Floats) -> Floats:
    """Give the residuals of one factor per axis, by alternating least squares."""
    count, rows, columns, contexts = values.shape
    weighted = (values * weights).reshape(count, rows, -1)
    weights = weights.reshape(weighted.shape)
    # The strongest row is a start whose signs cannot cancel, whatever the order of the rows.
    strongest = np.einsum("bij,bij->bi", weighted, weighted).argmax(axis=1)
    table = values[np.arange(count), strongest]
    context = table[np.arange(count), np.abs(table).sum(axis=2).argmax(axis=1)][:, None] + 0.0
    context[context == 0] = 1e-3
    for _ in range(_SWEEPS):
        flat = table.reshape(count, -1, 1)
        row = quotient(weighted @ flat, weights @ flat**2, 0).swapaxes(1, 2)
        sums, norms = (
            (r @ t).reshape(count, columns, contexts)
            for r, t in ((row, weighted), (row**2, weights))
        )
        column = quotient((sums * context).sum(2), (norms * context**2).sum(2), 0)[..., None]
        context = quotient((sums * column).sum(1), (norms * column**2).sum(1), 0)[:, None]
        table = column * context
    residuals: Floats = values - row.reshape(count, rows, 1, 1) * table[:, None]
    return residuals


def disorder(values: Floats, axis: int) -> Floats:
    """Give the mean squared difference between the cells and their lines in the common order."""
    lines = np.moveaxis(values, axis, -1).reshape(len(values), -1, values.shape[axis])
    whole = ~np.isnan(lines).any(axis=2, keepdims=True)
    lines = np.where(whole, lines, 0)
    order = np.argsort(lines.sum(axis=1))
    moved = np.take_along_axis(lines, order[:, None], axis=2) - np.sort(lines)
    counts = whole.sum(axis=(1, 2))
    # A few lines can be in one order by chance.
    return quotient((moved**2).sum(axis=(1, 2)), counts * lines.shape[2] * (counts > 3))


def quotient(part: Array, whole: Array, otherwise: float = np.nan) -> Floats:
    result = np.full(np.broadcast_shapes(part.shape, whole.shape), otherwise, np.float64)
    np.divide(part, whole, out=result, where=whole != 0)
    return result


def _squares(values: Floats, weights: Array | None = None) -> Floats:
    weighted = values if weights is None else values * weights
    return np.asarray(np.einsum("bijk,bijk->b", values, weighted))


def _margin(values: Array, axes: Sequence[int]) -> Floats:
    """Sum over some axes, which stay with length one. `einsum` is quick on short axes too."""
    kept = "".join(letter for axis, letter in enumerate("bijk") if axis not in axes)
    shape = [1 if axis in axes else length for axis, length in enumerate(values.shape)]
    return np.asarray(np.einsum(f"bijk->{kept}", values).reshape(shape))
