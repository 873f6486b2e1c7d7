"""What the drawn sample shows, measured block by block and without any matrix of all pairs."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from trilode.generators.biomarkers.correlation import Placed
from trilode.generators.biomarkers.panel import pooled_sds
from trilode.model.arrays import Floats, Indices
from trilode.model.blocks import Blocks

Sums = tuple[Floats | float, ...]


class Achieved:
    """Statistics of the data by class. Gaps are left out."""

    def __init__(self, blocks: Blocks, labels: Indices, n_classes: int, centres: Floats) -> None:
        """`centres` lie near the columns' values, which keeps sums of squares accurate."""
        self._blocks, self._labels, self._n_classes = blocks, labels, n_classes
        shifted = bool(centres.any())

        def moments(_: int, values: Floats) -> Sums:
            if shifted:
                values -= centres
            sums, counts = values.sum(axis=0), float(len(values))
            if np.isnan(sums).any():
                seen = _without_gaps(values)
                return seen.sum(axis=0), values.sum(axis=0), _squares(values)
            return counts, sums, _squares(values)

        self._counts, sums, squares = self._summed(moments, [len(centres)] * 3)
        with np.errstate(all="ignore"):
            self.means = centres + sums / self._counts
            self._squares = np.maximum(squares - sums**2 / self._counts, 0)

    @cached_property
    def effects(self) -> Floats:
        """Classes x columns: Cohen's d against the first class."""
        with np.errstate(all="ignore"):
            variances = self._squares / np.maximum(self._counts - 1, 1)
            effects: Floats = (self.means - self.means[0]) / pooled_sds(variances, self._counts)
        return effects

    @cached_property
    def fold_changes(self) -> Floats:
        with np.errstate(all="ignore"):
            changes: Floats = np.log2(self.means / self.means[0])
        return changes

    def correlations(
        self, groups: Sequence[Sequence[Placed]], columns: Indices
    ) -> tuple[Floats, Floats]:
        """The mean correlations in each class, of its `groups`, whose features are at `columns`.

        The first result has each feature's with the rest of its group, or in a Toeplitz group with
        its neighbours. The second has that between members of different groups.
        """
        means = self.means[:, columns]
        with np.errstate(all="ignore"):
            scales = np.sqrt(self._counts[:, columns] / self._squares[:, columns])
        scales[np.isinf(scales)] = np.nan

        def products(label: int, values: Floats) -> Sums:
            values -= means[label]
            values *= scales[label]
            if not np.isnan(values.sum()):  # every row has the same pairs
                pairs = _products(np.ones((1, len(columns))), groups[label])
                return *_products(values, groups[label]), *(len(values) * n for n in pairs)
            seen = _without_gaps(values)
            return *_products(values, groups[label]), *_products(seen, groups[label])

        sums = self._summed(products, [len(columns), 1] * 2, columns)
        with np.errstate(all="ignore"):
            return np.clip(sums[0] / sums[2], -1, 1), np.clip(sums[1] / sums[3], -1, 1)[:, 0]

    def _summed(
        self,
        work: Callable[[int, Floats], Sums],
        widths: Sequence[int],
        columns: Indices | None = None,
    ) -> list[Floats]:
        """By class, the totals of what `work` gives for a copy of each block's rows of it."""

        def on_block(rows: slice, values: Floats) -> dict[int, Sums]:
            labels = self._labels[rows]
            values = values if columns is None else values.take(columns, axis=1, mode="clip")
            return {k: work(k, values[labels == k]) for k in np.unique(labels).tolist()}

        totals = [np.zeros((self._n_classes, width)) for width in widths]
        for result in self._blocks.map(on_block, "Measuring"):
            for label, sums in result.items():
                for total, part in zip(totals, sums, strict=True):
                    total[label] += part
        return totals


def _squares(values: Floats) -> Floats:
    squares: Floats = np.einsum("ij,ij->j", values, values)
    return squares


def _without_gaps(values: Floats) -> Floats:
    """Set the gaps to 0, and give 1 for each other cell."""
    gaps = np.isnan(values)
    values[gaps] = 0
    return 1.0 - gaps


def _products(values: Floats, groups: Sequence[Placed]) -> tuple[Floats, float]:
    """The sums of products of each column with its partners, and of those across groups."""
    within, before, across = np.zeros(values.shape[1]), np.zeros(len(values)), 0.0
    for placed in groups:
        members, own = values[:, placed.columns], within[placed.columns]
        totals = members.sum(axis=1)
        if placed.group.structure == "equal":
            own += np.einsum("i,ij->j", totals, members) - _squares(members)
        else:
            neighbours = np.einsum("ij,ij->j", members[:, 1:], members[:, :-1])
            own[1:] += neighbours
            own[:-1] += neighbours
        across += float((before * totals).sum())
        before += totals
    return within, across
