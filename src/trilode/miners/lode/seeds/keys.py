"""Kernels on keys. A row's *key* in two fibres is its difference there, or its ratio."""

import math

import numpy as np

from trilode.model.arrays import Array, Floats, Indices
from trilode.runtime.kernels import kernel

DIFFERENCE, RATIO = 0, 1
SPIKE = np.dtype(
    [
        ("surprise", np.float64),
        ("one", np.int64),
        ("other", np.int64),
        ("relation", np.int64),
        ("low", np.float32),
        ("high", np.float32),
    ]
)

LEAST_ROWS = 4  # fewer agree by chance
_LEAST_SURPRISE = 10.0  # nats; less is met many times in any noise
_LEAST_EXCESS = 2.0  # a smooth bump in the keys' density is no spike, however many rows it has
_MARGIN = 3.0  # nats beyond the number of fibres and windows tried


@kernel
def _key(x: float, y: float, relation: int, unit: float) -> float:
    """Equal on rows that have the same difference, or the same ratio. NaN if either is missing."""
    if relation == DIFFERENCE:
        return np.float32((x - y) * unit)  # type: ignore[return-value]
    # Bounded, unlike x / y. A zero has every ratio, and so says nothing.
    share = math.copysign(1.0, y) * x / (abs(x) + abs(y))
    return np.float32(share if (x != 0) & (y != 0) else np.nan)  # type: ignore[return-value]


@kernel
def fill(fibres: Floats, pairs: Indices, relation: int, unit: float, keys: Array) -> None:
    for p in range(len(pairs)):
        one, other, out = fibres[pairs[p, 0]], fibres[pairs[p, 1]], keys[p]
        for row in range(len(out)):
            out[row] = _key(one[row], other[row], relation, unit)


@kernel
def _surprise(count: float, expected: float) -> float:
    """About -log P(a Poisson count is this high)."""
    return count * math.log(count / expected) - count + expected if count > expected else 0.0


@kernel
def scan(
    keys: Array,
    ranked: Array,
    costs: Array,
    pairs: Indices,
    relation: int,
    grain: float,
    spikes: Array,
    count: int,
) -> int:
    """Append each pair's spikes to the first `count` of `spikes`, and return the new count."""
    for p in range(len(pairs)):
        n = np.searchsorted(ranked[p], np.float32(np.inf))
        line, first = ranked[p, :n], count
        size = LEAST_ROWS
        while size <= n:
            start = _next_crowd(line, 0, size, grain)
            while start + size <= n and count < len(spikes):
                low, high = line[start], line[start + size - 1]
                start, end = np.searchsorted(line, low), np.searchsorted(line, high, side="right")
                expected = _expected(line, start, end, grain)
                # Equal ratios of one are equal differences of zero, which the other scan finds.
                equal = relation == RATIO and low <= 0.5 <= high
                crowded = end - start > _LEAST_EXCESS * expected and not equal
                # The first row only marks where the spike is.
                if crowded and _surprise(end - start - 1, expected) >= _LEAST_SURPRISE:
                    one, other = pairs[p, 0], pairs[p, 1]
                    common = _commonest_pair(keys[p], costs[one], costs[other], low, high)
                    strength = _surprise(end - start - 1, max(expected, n * common))
                    if strength >= _LEAST_SURPRISE:
                        count = _keep(spikes, first, count, strength, low, high, pairs[p], relation)
                start = _next_crowd(line, max(start + 1, end - size // 2), size, grain)
            size *= 2
    return count


@kernel
def _next_crowd(line: Array, start: int, size: int, grain: float) -> int:
    """A quick first test: the next run of `size` keys that is much denser than its neighbours."""
    flank = max(16, 2 * size)
    excess = 1.5 + 160 / size**1.5  # about six nats of surprise
    limit = np.float32((size - 1) / excess / (2 * flank))
    last = len(line) - 1
    for at in range(start, len(line) - size + 1, max(1, size // 4)):
        width = line[at + size - 1] - line[at]
        around = line[min(last, at + size - 1 + flank)] - line[max(0, at - flank)]
        if width + np.float32(grain) < (around - width) * limit or around == 0:
            return at
    return len(line)


@kernel
def _expected(line: Array, start: int, end: int, grain: float) -> float:
    """How many keys the run's width would hold at the density of its denser side."""
    flank = min(max(32, end - start), max(8, len(line) // 8))
    density = 0.0
    if start > 0:
        edge = line[max(0, start - flank)]
        density = (start - np.searchsorted(line, edge)) / max(grain, line[start] - edge)
    if end < len(line):
        edge = line[min(len(line), end + flank) - 1]
        beyond = np.searchsorted(line, edge, side="right") - end
        density = max(density, beyond / max(grain, edge - line[end - 1]))
    return float((density or len(line)) * (line[end - 1] - line[start] + grain))


@kernel
def _commonest_pair(keys: Array, one: Array, other: Array, low: float, high: float) -> float:
    """The chance of the likeliest two values in a spike, such as two zeros in sparse counts."""
    cheapest = np.inf
    for row in range(len(keys)):
        if (low <= keys[row]) & (keys[row] <= high):
            cheapest = min(cheapest, one[row] + other[row])
    return math.exp(-cheapest)


@kernel
def _keep(
    spikes: Array,
    first: int,
    count: int,
    strength: float,
    low: float,
    high: float,
    pair: Indices,
    relation: int,
) -> int:
    """Add a spike to its pair's, which start at `first`. Of two that overlap, keep the stronger."""
    slot = first
    while slot < count and (high < spikes[slot].low or spikes[slot].high < low):
        slot += 1
    if slot == count or spikes[slot].surprise < strength:
        spike = spikes[slot]
        spike.surprise, spike.low, spike.high = strength, low, high
        spike.one, spike.other, spike.relation = pair[0], pair[1], relation
    return max(count, slot + 1)


@kernel
def rows_within(
    fibres: Floats,
    claims: Array,
    one: int,
    other: int,
    relation: int,
    unit: float,
    low: float,
    high: float,
) -> Indices:
    rows = np.empty(fibres.shape[1], np.int64)
    count = 0
    for row in range(len(rows)):
        inside = low <= _key(fibres[one, row], fibres[other, row], relation, unit) <= high
        rows[count] = row
        count += inside & ((claims[one, row] == 0) | (claims[other, row] == 0))
    return rows[:count]


@kernel
def best_agreement(
    fibres: Floats,
    ones: Indices,
    others: Indices,
    taken: Indices,
    rows: Indices,
    relation: int,
    unit: float,
    tolerance: float,
    grain: float,
) -> tuple[int, Indices]:
    """The pair of fibres whose keys agree on most of `rows`, and those rows; -1 if by chance."""
    best, best_count, best_key = -1, LEAST_ROWS - 1, np.float32(0)
    keys = np.empty(len(rows), np.float32)
    reach = np.float32(tolerance)
    for pair in range(len(ones)):
        if (taken == pair).any():
            continue
        for i, row in enumerate(rows):
            keys[i] = _key(fibres[ones[pair], row], fibres[others[pair], row], relation, unit)
        for start in keys:  # few rows, so comparing all with all is faster than sorting
            count = 0
            for i in range(len(keys)):
                count += (start <= keys[i]) & (keys[i] <= start + reach)
            if count > best_count:
                best, best_count, best_key = pair, count, start
    expected = len(rows) * (tolerance + grain)  # keys have a density near 1
    if best < 0 or _surprise(best_count - 1, expected) < math.log(len(ones) * len(rows)) + _MARGIN:
        return -1, rows
    for i, row in enumerate(rows):
        keys[i] = _key(fibres[ones[best], row], fibres[others[best], row], relation, unit)
    return best, rows[(best_key <= keys) & (keys <= best_key + reach)]
