"""Why a cluster is one: a few short patterns that its rows have and others lack."""

from typing import Any

import numpy as np

from trilode.metrics.frequent import kernels
from trilode.metrics.frequent.items import NO_ITEM, Items, pack_bits
from trilode.model.arrays import Array, Floats, Indices

_PATTERNS, _LONGEST, _BEAM = 5, 4, 4
_MOST_ITEMS = 100
_SAMPLE = 2000  # rows on each side, for the choice; the shares are of all
_PER_ITEM = 0.03
"""A longer pattern must be this much better for each item."""
_LEAST_GROWTH = 1.5


def reasons(items: Items, labels: Indices, cluster: int) -> list[dict[str, Any]]:
    """List a cluster's patterns, best first. No two share a column, so each tells something."""
    inside, outside = labels == cluster, (labels != cluster) & (labels >= 0)
    if not outside.any():
        return []
    sides = [np.flatnonzero(side) for side in (inside, outside)]
    sides = [rows[:: len(rows) // _SAMPLE + 1] for rows in sides]
    itemsets = _itemsets(*(items.of_rows(rows) for rows in sides))
    if not itemsets:
        return []
    padded = np.array([[*own, *[NO_ITEM] * (_LONGEST - len(own))] for own in itemsets])
    rows = items.rows_of(padded)
    shares = [kernels.overlaps(rows, pack_bits(side)) / side.sum() for side in (inside, outside)]
    return [
        {
            "text": " and ".join(_text(*items.names[item]) for item in own),
            "items": [list(items.names[item]) for item in own],
            "inside": within,
            "outside": without,
        }
        for own, within, without in zip(itemsets, *(s.tolist() for s in shares), strict=True)
    ]


def _text(column: str, value: str) -> str:
    return f"{column} {value}" if value.startswith(("< ", ">= ")) else f"{column}={value}"


def _itemsets(inside: Items, outside: Items) -> list[list[int]]:
    sizes = len(inside.cells), len(outside.cells)
    leads = inside.supports / sizes[0] - outside.supports / sizes[1]
    pool = np.argsort(-leads, kind="stable")[: min(_MOST_ITEMS, np.count_nonzero(leads > 0))]
    bits, found = (inside.bits(pool), outside.bits(pool)), list[list[int]]()
    while len(pool) and len(found) < _PATTERNS:
        if not (best := _best(bits, sizes)):
            break
        found.append(pool[best].tolist())
        free = ~np.isin(inside.columns[pool], inside.columns[found[-1]])
        pool, bits = pool[free], (bits[0][free], bits[1][free])
    return found


def _best(bits: tuple[Array, Array], sizes: tuple[int, int]) -> list[int]:
    """Find by a beam search the itemset that covers most, with the least outside."""
    beam, best, most = [list[int]()], list[int](), 0.0
    for length in range(1, _LONGEST + 1):
        shares = [
            np.array([kernels.overlaps(side, np.bitwise_and.reduce(side[own])) for own in beam])
            / size
            for side, size in zip(bits, sizes, strict=True)
        ]
        merits = _merit(*shares) - _PER_ITEM * (length - 1)
        for place, own in enumerate(beam):
            merits[place, own] = -np.inf
        order = np.argsort(-merits, axis=None, kind="stable")[: 2 * _BEAM]
        grown = [
            (place, item)
            for place, item in zip(*np.unravel_index(order, merits.shape), strict=True)
            if merits[place, item] > 0
        ]
        if not grown:
            break
        top = grown[0]
        if merits[top] > most and shares[0][top] >= _LEAST_GROWTH * shares[1][top]:
            best, most = [*beam[top[0]], int(top[1])], merits[top]
        longer = ([*beam[place], int(item)] for place, item in grown)
        beam = list({frozenset(own): own for own in longer}.values())[:_BEAM]
    return best


def _merit(inside: Floats, outside: Floats) -> Floats:
    merit: Floats = inside * (1 - outside / np.maximum(inside, 1e-9)).clip(0) ** 2
    return merit
