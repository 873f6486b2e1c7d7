"""From a spike to a small, pure box to grow.

A spike's rows mix chance rows with one cluster's, or with several clusters'. More fibres that
agree on many of them sort that out: a third on the same line, or the same pair on another line.
"""

import math
from collections.abc import Iterator

import numpy as np

from trilode.miners.lode import tuning
from trilode.miners.lode.search_data import SearchData
from trilode.miners.lode.seeds.keys import DIFFERENCE, LEAST_ROWS, best_agreement, rows_within
from trilode.model.arrays import Array, Box, Indices

_ROUNDS = 2


def key_scales(data: SearchData, relation: int) -> tuple[float, float]:
    """Give what differences are multiplied by, so that keys are near 1, and their resolution."""
    values = data.summary
    grain = values.resolution / (values.spread if relation == DIFFERENCE else 8 * values.magnitude)
    return 1 / values.spread, max(grain, 2e-7)


def spike_boxes(data: SearchData, claims: Array, spike: np.void) -> Iterator[Box]:
    """Give seeds among the spike's rows that no cluster has claimed, as it can hold several."""
    fibres = data.values.reshape(-1, data.shape[-1])
    _, one, other, relation, low, high = spike.item()
    unit, _ = key_scales(data, relation)
    tried, failures = np.zeros(data.shape[-1], bool), 0
    while failures < tuning.SPIKE_PATIENCE:
        data.budget.spend(data.shape[-1] // 8)
        rows = rows_within(
            fibres, claims.reshape(fibres.shape), one, other, relation, unit, low, high
        )
        if len(rows := rows[~tried[rows]]) < LEAST_ROWS:
            return
        box = _seed_box(data, spike, rows)
        tried[box[-1]], cells = True, data.positions(box)
        before = np.count_nonzero(claims[cells])
        yield box
        failures = failures + 1 if np.count_nonzero(claims[cells]) == before else 0


def _seed_box(data: SearchData, spike: np.void, rows: Indices) -> Box:
    _, n_second, n_rows = data.shape
    fibres = data.values.reshape(-1, n_rows)
    _, one, other, relation, low, high = spike.item()
    unit, grain = key_scales(data, relation)
    rows = rows[:: math.ceil(len(rows) / tuning.MOST_SEED_ROWS)].copy()
    tolerance = 2 * (high - low) + grain / 2

    grid = np.arange(len(fibres)).reshape(-1, n_second)
    same_first = one // n_second == other // n_second
    grid = grid if same_first else grid.T
    order = slice(None, None, 1 if same_first else -1)
    line, anchor = list(divmod(one, n_second))[order]
    _, partner = list(divmod(other, n_second))[order]
    lines, members = [line], [anchor, partner]
    moves = [
        (lines, grid[:, anchor].copy(), grid[:, partner].copy()),
        (members, np.full(grid.shape[1], one), grid[line].copy()),
    ]
    for _ in range(_ROUNDS):
        for chosen, ones, others in list(moves):
            best, agreeing = best_agreement(
                fibres, ones, others, np.array(chosen), rows, relation, unit, tolerance, grain
            )
            if best < 0:
                moves = [move for move in moves if move[0] is not chosen]
            else:
                chosen.append(best)
                rows = agreeing
    return (*(np.sort(lines), np.sort(members))[order], rows)
