"""Kernels that correlate pairs of profiles."""

import math

import numpy as np

from trilode.model.arrays import Floats, Indices
from trilode.runtime.kernels import kernel, summing_kernel

_TILE = 512  # so many profiles stay in the cache while others pass by


@summing_kernel
def products(by_time: Floats, start: int, stop: int) -> float:
    """Sum |u . v| for each profile u from `start` to `stop`, and each v after it."""
    times, count = by_time.shape
    total, dots = 0.0, np.empty(_TILE)
    for tile in range(start, count, _TILE):
        end = min(count, tile + _TILE)
        for one in range(start, min(stop, end - 1)):
            first = max(tile, one + 1)
            dots[: end - first] = 0
            for time in range(0, times - 1, 2):
                a, b = by_time[time, one], by_time[time + 1, one]
                firsts, seconds = by_time[time, first:end], by_time[time + 1, first:end]
                for other in range(end - first):
                    dots[other] += a * firsts[other] + b * seconds[other]
            a, lasts = by_time[times - 1, one] * (times % 2), by_time[times - 1, first:end]
            for other in range(end - first):
                total += abs(dots[other] + a * lasts[other])
    return total


@kernel
def _rank(profile: Floats, order: Indices, partner: Floats, ranks: Floats) -> None:
    """Rank the times that both have. Ties share their mean rank, and other times get NaN."""
    below = start = 0
    while start < len(order):
        end, tied = start + 1, 0
        while end < len(order) and profile[order[end]] == profile[order[start]]:
            end += 1
        for at in range(start, end):
            tied += not math.isnan(profile[order[at]] + partner[order[at]])
        for at in range(start, end):
            absent = math.isnan(profile[order[at]] + partner[order[at]])
            ranks[order[at]] = np.nan if absent else below + (tied + 1) / 2
        below, start = below + tied, end


@kernel
def ranked(profiles: Floats, orders: Indices) -> Floats:
    ranks = np.empty_like(profiles)
    for i in range(len(profiles)):
        _rank(profiles[i], orders[i], profiles[i], ranks[i])
    return ranks


@kernel
def _correlation(one: Floats, other: Floats) -> tuple[float, int]:
    """Give the correlation's size (zero if either is constant), and the count of shared times."""
    count, x0, y0 = 0, 0.0, 0.0
    sx = sy = sxx = syy = sxy = 0.0
    for time in range(len(one)):
        if not math.isnan(one[time] + other[time]):
            if not count:  # measured from the first point, a constant profile is exactly zero
                x0, y0 = one[time], other[time]
            x, y = one[time] - x0, other[time] - y0
            count, sx, sy = count + 1, sx + x, sy + y
            sxx, syy, sxy = sxx + x * x, syy + y * y, sxy + x * y
    spread = math.sqrt(max(0.0, count * sxx - sx * sx)) * math.sqrt(max(0.0, count * syy - sy * sy))
    return (abs(count * sxy - sx * sy) / spread if spread > 0 else 0.0), count


@kernel
def listed_pairs(profiles: Floats, orders: Indices, pairs: Indices, least: int) -> Floats:
    """Sum |Pearson| and |Spearman| over the pairs that share `least` times, and count those."""
    sums, ranks = np.zeros(3), np.empty((2, profiles.shape[1]))
    for p in range(pairs.shape[1]):
        i, j = pairs[0, p], pairs[1, p]
        pearson, count = _correlation(profiles[i], profiles[j])
        if count >= least:
            _rank(profiles[i], orders[i], profiles[j], ranks[0])
            _rank(profiles[j], orders[j], profiles[i], ranks[1])
            sums[0] += pearson
            sums[1] += _correlation(ranks[0], ranks[1])[0]
            sums[2] += 1
    return sums
