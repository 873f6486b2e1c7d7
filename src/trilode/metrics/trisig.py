"""TriSig (Alexandre, Costa and Henriques, 2024): how unlikely so many rows share one pattern.

The pattern is the commonest symbol of the cluster's rows in each of its columns and contexts.
"""

import functools
import itertools
import math
from typing import Literal

import numpy as np

from trilode.metrics.description import naming_cost
from trilode.metrics.tails import log_binomial_tail
from trilode.model.arrays import Array, Box, Floats, Indices
from trilode.model.data import MISSING_CODE
from trilode.prepare.binning import assign_bins, bin_edges

Null = Literal["independent", "pooled", "dependent", "markov"]


class TriSig:
    def __init__(self, values: Array, n_rows: int, bins: int, null: Null, all_rows: bool) -> None:
        """`values` have three axes, and all or some of the `n_rows`.

        Numbers get `bins` of equal frequency in each column.
        """
        self._values, self._n_rows, self._null, self._all_rows = values, n_rows, null, all_rows
        self._edges = functools.cache(lambda j: bin_edges(values[:, j], bins, "frequency"))
        self._column = functools.cache(lambda j: self._symbols(values[:, j], j))

    def log_p(self, box: Box, own: Array) -> float:
        """Give the log p-value of the cluster with these cells, or NaN if all are missing."""
        rows, columns, contexts = box
        whole = [self._column(j) for j in columns.tolist()]
        cells = np.stack(list(map(self._symbols, own.swapaxes(0, 1), columns.tolist())), axis=1)
        pattern = _commonest(cells)
        if not (known := pattern != MISSING_CODE).any():
            return math.nan
        matches = ((cells == pattern) & known).sum(axis=(1, 2))
        needed = size = int(known.sum())
        if self._null in ("independent", "pooled"):
            shares = self._cell_shares(whole, pattern, contexts)[known]
            if not self._all_rows:  # a row shows the pattern if it does so as well as half of them
                needed = int(np.quantile(matches, 0.5, method="higher"))
            # With unequal shares, a far tail is at most that of the binomial with their mean.
            log_row = (
                np.log(shares).sum()
                if needed == size
                else log_binomial_tail(needed, size, math.log(shares.mean()))
            )
        elif self._null == "dependent":
            log_row = _joint(whole, pattern)
        else:
            log_row = sum(map(_chain, whole, pattern))
        n_contexts = self._values.shape[2]
        if self._null == "markov":
            log_row += math.log(n_contexts - len(contexts) + 1)
        elif self._null != "independent":
            log_row += naming_cost([len(contexts)], [n_contexts])
        showing = len(rows) if self._all_rows else int(np.count_nonzero(matches >= needed))
        return log_binomial_tail(showing, self._n_rows, log_row)

    def _symbols(self, values: Array, column: int) -> Array:
        return assign_bins(values, self._edges(column)) if values.dtype.kind == "f" else values

    def _cell_shares(self, whole: list[Array], pattern: Indices, contexts: Indices) -> Floats:
        if self._null == "pooled":
            return np.array(
                [[_share(c, s) for s in row] for c, row in zip(whole, pattern, strict=True)]
            )
        cells = np.stack([column[:, contexts] for column in whole], axis=1)
        shares: Floats = (cells == pattern).sum(0) / (cells != MISSING_CODE).sum(0).clip(1)
        return shares


def _commonest(cells: Array) -> Indices:
    """Find the commonest symbol over the rows, or the missing code where all are missing."""
    flat = cells.reshape(len(cells), -1).astype(np.int64)
    width = int(flat.max()) + 2
    counts = np.bincount(
        (flat + 1 + width * np.arange(flat.shape[1])).ravel(), minlength=width * flat.shape[1]
    )
    counts = counts.reshape(-1, width)
    counts[:, 0] = 0
    commonest: Indices = counts.argmax(axis=1).reshape(cells.shape[1:]) - 1
    return commonest


def _share(column: Array, symbol: int) -> float:
    return int(np.count_nonzero(column == symbol)) / max(
        1, int(np.count_nonzero(column != MISSING_CODE))
    )


def _log_share(count: int, total: int) -> float:
    """Give what never occurs is priced as if it had once."""
    return math.log(max(1, count) / max(1, total))


def _joint(whole: list[Array], pattern: Indices) -> float:
    """The columns' symbols go together, and every context is alike."""
    total = 0.0
    for symbols in pattern.T:
        pairs = [(c, s) for c, s in zip(whole, symbols, strict=True) if s != MISSING_CODE]
        if pairs:
            equal = np.all([column == symbol for column, symbol in pairs], axis=0).sum()
            seen = np.all([column != MISSING_CODE for column, _ in pairs], axis=0).sum()
            total += _log_share(int(equal), int(seen))
    return total


def _chain(column: Array, symbols: Indices) -> float:
    """Model one column's symbols as a first-order chain over consecutive contexts."""
    symbols = symbols[symbols != MISSING_CODE]
    if not len(symbols):
        return 0.0
    before, after = column[:, :-1], column[:, 1:]
    pairs = int(np.count_nonzero((before != MISSING_CODE) & (after != MISSING_CODE)))
    total = math.log(_share(column, symbols[0]))
    for one, other in itertools.pairwise(symbols):
        together = int(np.count_nonzero((before == one) & (after == other)))
        total += _log_share(together, pairs) - math.log(_share(column, one))
    return total
