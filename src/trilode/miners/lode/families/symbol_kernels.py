"""Kernels for constant patterns among few symbols.

A *group* is the cells that should be equal. Each holds the group's symbol, or else is an outlier
from the background. Summing over that symbol, and not fixing it, prices small groups fairly.
"""

import math

import numpy as np

from trilode.model.arrays import Array, Floats, Indices
from trilode.runtime.kernels import kernel

_LARGE = 1e200  # products are folded into logarithms before they can overflow


@kernel
def group_savings(
    codes: Array,
    costs: Array,
    claims: Array,
    starts: Indices,
    offsets: Indices,
    rate: float,
    beliefs: Floats,
) -> Floats:
    """Give the nats that each slice's groups save at one rate of outliers.

    A slice's cells lie at its start plus `offsets`, which is groups x cells. `beliefs` is groups x
    symbols, and is left with the probability of each symbol in the last slice.
    """
    n_symbols, odds = beliefs.shape[1], (1 - rate) / rate
    saved, logs, products = np.zeros(len(starts)), np.empty(n_symbols), np.empty(n_symbols)
    for number, start in enumerate(starts):
        for group in range(len(offsets)):
            counted, folded = 0, False
            for symbol in range(n_symbols):
                logs[symbol], products[symbol] = 0.0, 1.0
            for i in range(offsets.shape[1]):
                at = start + offsets[group, i]
                if not (claims[at] or math.isnan(costs[at])):
                    counted += 1
                    symbol = codes[at]
                    products[symbol] *= 1 + odds * math.exp(costs[at])
                    if products[symbol] > _LARGE:
                        logs[symbol] += math.log(products[symbol])
                        products[symbol], folded = 1.0, True
            top = total = 0.0
            if folded:
                for symbol in range(n_symbols):
                    logs[symbol] += math.log(products[symbol])
                    top = max(top, logs[symbol])
            for symbol in range(n_symbols):
                beliefs[group, symbol] = (
                    math.exp(logs[symbol] - top) if folded else products[symbol]
                )
                total += beliefs[group, symbol]
            for symbol in range(n_symbols):
                beliefs[group, symbol] /= total
            saved[number] += counted * math.log(rate) + top + math.log(total / n_symbols)
    return saved


@kernel
def copy_savings(
    codes: Array,
    costs: Array,
    claims: Array,
    starts: Indices,
    offsets: Indices,
    rate: float,
    beliefs: Floats,
    members: Array,
) -> Floats:
    """Give the nats that each slice saves as one more copy of the groups' symbols.

    What a slice that is among the `members` has added to the beliefs is taken out again first.
    """
    saved, odds = np.zeros(len(starts)), (1 - rate) / rate
    for number, start in enumerate(starts):
        product = 1.0
        for group in range(len(offsets)):
            for i in range(offsets.shape[1]):
                at = start + offsets[group, i]
                if not (claims[at] or math.isnan(costs[at])):
                    belief, rarity = beliefs[group, codes[at]], math.exp(costs[at])
                    if members[number]:
                        without = belief / (1 + odds * rarity)
                        belief = without / (without + 1 - belief)
                    product *= rate + (1 - rate) * belief * rarity
                    if not 1 / _LARGE < product < _LARGE:
                        saved[number] += math.log(product)
                        product = 1.0
        saved[number] += math.log(product)
    return saved
