"""Kernels for order patterns. A *line* is the cells that one order should sort; NaN is skipped."""

import math

import numpy as np

from trilode.model.arrays import Floats, Indices, Mask
from trilode.runtime.kernels import kernel


@kernel
def _below(ranked: Floats, count: int, value: float, or_equal: bool) -> int:
    """How many of the first `count` sorted values lie below this one."""
    low, high = 0, count
    while low < high:
        middle = (low + high) // 2
        if ranked[middle] < value or (or_equal and ranked[middle] == value):
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def centred_ranks(lines: Floats, ranked: Floats) -> Floats:
    """Give each cell's rank in its line, from -1/2 to 1/2. `ranked` is the lines sorted."""
    ranks, own = np.zeros(lines.shape), np.empty(lines.shape[1])
    for line in range(len(lines)):
        for at in range(len(own)):
            own[at] = ranked[line, at]
        seen = _below(own, len(own), np.inf, True)
        for at in range(len(own)):
            value = lines[line, at]
            if not math.isnan(value):
                twice = _below(own, seen, value, True) + _below(own, seen, value, False)
                ranks[line, at] = twice / (2 * seen) - 0.5
    return ranks


@kernel
def by_majority(lines: Floats, order: Indices) -> None:
    """Move each position down past its neighbours while most lines put it below them."""
    for start in range(1, len(order)):
        for at in range(start, 0, -1):
            lead = 0
            for line in lines:
                lead += int(line[order[at]] < line[order[at - 1]]) - int(
                    line[order[at]] > line[order[at - 1]]
                )
            if lead <= 0:
                break
            order[at], order[at - 1] = order[at - 1], order[at]


@kernel
def follow(lines: Floats, extras: Floats) -> tuple[Mask, Indices, Indices, Floats]:
    """Find each line's longest part that never falls.

    Returns which cells are in it, and for each line: their number, the number that are not NaN,
    and what the part saves. That is its `extras`, and the log of the number of ways in which its
    values can be arranged, since sorting makes them so many times more likely.
    """
    kept, saved = np.zeros(lines.shape, np.bool_), np.zeros(len(lines))
    n_kept, n_seen = np.zeros(len(lines), np.int64), np.zeros(len(lines), np.int64)
    ends, lengths = np.empty(lines.shape[1]), np.empty(lines.shape[1], np.int64)
    logs = np.log(np.arange(lines.shape[1] + 1))
    for line in range(len(lines)):
        longest = 0
        for at in range(lines.shape[1]):
            lengths[at], value = 0, lines[line, at]
            if not math.isnan(value):
                n_seen[line] += 1
                length = 0
                if longest > 16:
                    length = _below(ends, longest, value, True)
                else:  # counting has no branches to mispredict
                    for end in range(longest):
                        length += ends[end] <= value
                ends[length], lengths[at] = value, length + 1
                longest = max(longest, length + 1)
        n_kept[line], ties, last = longest, 0, np.nan
        for at in range(lines.shape[1] - 1, -1, -1):
            if longest and lengths[at] == longest:
                kept[line, at] = True
                ties, last = ties + 1 if lines[line, at] == last else 1, lines[line, at]
                saved[line] += logs[longest] - logs[ties] + extras[line, at]
                longest -= 1
    return kept, n_kept, n_seen, saved


@kernel
def insertion_gains(
    cells: Floats, extras: Floats, chains: Floats, places: Indices, rate: float
) -> Floats:
    """Give what each candidate gains in its best gap of the order, or a member in its own place.

    `cells` is lines x candidates, and `extras` what each of them saves besides if it fits.
    `chains` is lines x members, in order, with NaN for the cells that break it. A member has its
    place in `places`, and any other candidate -1.
    """
    (n_lines, length), n_candidates = chains.shape, cells.shape[1]
    lower, upper = np.empty((2, n_lines, length + 1))
    ranked, counts = np.empty((n_lines, length)), np.zeros(n_lines, np.int64)
    for line in range(n_lines):
        lower[line, 0], upper[line, length] = -np.inf, np.inf
        for at in range(length):
            back = length - 1 - at
            lower[line, at + 1] = np.fmax(lower[line, at], chains[line, at])
            upper[line, back] = np.fmin(upper[line, back + 1], chains[line, back])
            ranked[line, counts[line]] = chains[line, at]
            counts[line] += not math.isnan(chains[line, at])
    changes = np.zeros((n_candidates, length + 2), np.int32)
    for line in range(n_lines):
        lows, highs = lower[line], upper[line]
        for candidate in range(n_candidates):
            value = cells[line, candidate]
            if not math.isnan(value):
                changes[candidate, _below(highs, length + 1, value, False)] += 1
                changes[candidate, _below(lows, length + 1, value, True)] -= 1
    gaps = places.copy()
    for candidate in range(n_candidates):
        if places[candidate] >= 0:
            continue
        most, fitting = -1, 0
        for at in range(length + 1):
            fitting += changes[candidate, at]
            if fitting > most:
                most, gaps[candidate] = fitting, at
    gains, hit, miss = (
        np.full(n_candidates, -math.log(length + 1)),
        math.log1p(-rate),
        math.log(rate),
    )
    for line in range(n_lines):
        own, count = ranked[line], counts[line]
        for candidate in range(n_candidates):
            value, gap, member = cells[line, candidate], gaps[candidate], places[candidate] >= 0
            if (lower[line, gap] <= value) & (value <= upper[line, gap + int(member)]):
                ties = _below(own, count, value, True) - _below(own, count, value, False)
                new = not member or math.isnan(chains[line, gap])
                saved = math.log((count + new) / (ties + new)) + extras[line, candidate]
                gains[candidate] += max(hit + saved, miss)
            elif not math.isnan(value):
                gains[candidate] += miss
    return gains
