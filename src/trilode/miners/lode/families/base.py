"""What the search asks of a family of patterns, on its own three axes."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from trilode.metrics.description import naming_cost
from trilode.miners.lode import tuning
from trilode.miners.lode.search_data import LONGEST, SearchData
from trilode.miners.lode.seeds.seed import Seeder
from trilode.model.arrays import Array, Box, Floats, Indices, Mask


class Block:
    """The cells of a box. Those that another cluster has claimed are NaN, as missing ones are."""

    def __init__(self, data: SearchData, box: Box, claims: Array) -> None:
        self.data, self.box, self.claims = data, box, claims
        self.positions = data.positions(box)
        self.shape = self.positions.shape
        self.flat = self.positions.reshape(-1)
        self.cells = data.values.reshape(-1)[self.flat]
        self.cells[claims[self.flat] > 0] = np.nan
        self.costs = data.prices.costs.reshape(-1)[self.flat]
        self.ceilings = data.prices.ceilings.reshape(-1)[self.flat]
        self.naming = naming_cost(self.shape, data.shape)

    @property
    def own_box(self) -> Box:
        """The box on the data's own axes."""
        return tuple(self.box[axis] for axis in np.argsort(self.data.axes))

    @cached_property
    def bits(self) -> list[int]:
        """The indices on each axis as the bits of a number, which makes boxes quick to compare."""
        masks = [np.bincount(indices) > 0 for indices in self.box]
        return [
            int.from_bytes(np.packbits(m, bitorder="little").tobytes(), "little") for m in masks
        ]

    def common(self, other: "Block") -> list[int]:
        """Count on each axis the indices that both blocks have."""
        return [
            (own & theirs).bit_count() for own, theirs in zip(self.bits, other.bits, strict=True)
        ]

    def shared_cells(self, other: "Block") -> int:
        return math.prod(self.common(other))

    def overlaps(self, other: "Block") -> bool:
        own, theirs = self.bits, other.bits
        return bool(own[2] & theirs[2] and own[0] & theirs[0] and own[1] & theirs[1])

    def with_axis(self, axis: int, indices: Indices) -> "Block":
        return Block(self.data, (*self.box[:axis], indices, *self.box[axis + 1 :]), self.claims)

    def slices(self, order: list[int]) -> tuple[Indices, Indices]:
        """Give the start of each slice of the first axis in `order`, and its cells' offsets.

        The slices are those of the whole axis, with the block's indices on the other two.
        """
        axis = order[0]
        stride = math.prod(self.data.shape[axis + 1 :])
        offsets = self.positions.transpose(order)[0] - self.box[axis][0] * stride
        return np.arange(self.data.shape[axis]) * stride, np.ascontiguousarray(offsets)


@dataclass(frozen=True, eq=False)
class Fit:
    family: "Family"
    block: Block
    score: float
    """The nats saved over the background, after paying for the parameters and the indices."""
    model: Any
    """The family's own parameters."""
    holes: Mask | None = None
    """The flat cells, if any, that the pattern leaves to the background."""

    @cached_property
    def price(self) -> float:
        """The nats that the indices and the parameters cost."""
        return float(self.family.savings(self, self.block.cells).sum()) - self.score

    @cached_property
    def worth(self) -> float:
        """The nats that the pattern saves if it shares no cell, its own entry paid for."""
        return float(self.savings.sum()) - self.price - tuning.LEAST_SAVING

    @property
    def is_ties(self) -> bool:
        """Whether the pattern repeats values exactly, among values that vary freely."""
        exact = self.family.name == "constant" and self.family.noise(self) == 0
        return exact and not self.block.data.summary.few

    @cached_property
    def fitted(self) -> Floats | None:
        """The flat values that the pattern puts in its cells. An order has none."""
        return None if self.family.loose else self.family.parameters(self).ravel()

    @cached_property
    def observed(self) -> Floats:
        """The cells outside the holes, whether or not other clusters claim them."""
        cells = self.block.data.values.reshape(-1)[self.block.flat]
        return cells if self.holes is None else np.where(self.holes, np.nan, cells)

    @cached_property
    def savings(self) -> Floats:
        """The nats that the pattern alone saves on each cell."""
        return self.family.savings(self, self.observed)

    @cached_property
    def explained(self) -> Indices:
        """Where the cells lie that follow the pattern."""
        return self.block.flat[self.family.follows(self, self.observed)]


@dataclass(frozen=True)
class Family(ABC):
    letters: str
    """How values behave along each of the search's axes, as in a pattern's code."""

    loose: ClassVar[bool] = False
    """Whether its clusters hold no values, so that one can pass for several of other families."""

    @property
    @abstractmethod
    def name(self) -> str:
        """The name that the setting `patterns` and a cluster's details give it."""

    @property
    @abstractmethod
    def seeders(self) -> tuple[Seeder, ...]: ...

    @property
    def has_code(self) -> bool:
        """Whether the letters are those of one of the planted patterns."""
        return True

    @cached_property
    def varying_axes(self) -> list[int]:
        return [axis for axis, letter in enumerate(self.letters) if letter != "C"]

    def suits(self, shape: tuple[int, ...]) -> bool:
        """On an axis of one index nothing varies, so a simpler family says the same."""
        return all(shape[axis] > 1 for axis in self.varying_axes)

    def widens(self, fit: Fit) -> bool:
        """Say whether this is among the most general families that a fit could grow into."""
        n_axes = sum(length > 1 for length in fit.block.data.shape)
        # A table of free values must be constant along some axis to be a pattern at all.
        return len(self.varying_axes) == n_axes - ("N" in self.letters)

    def bound(self, block: Block) -> float:
        """Give a score that no fit to the block can pass, to spare hopeless ones."""
        return math.inf

    @abstractmethod
    def fit(self, block: Block) -> Fit: ...

    @abstractmethod
    def slice_gains(self, fit: Fit, axis: int, strict: bool) -> Floats:
        """Give what each index of an axis would add, with the box's other two axes as they are.

        `strict` asks for most of a slice's cells to fit, since a few may be another cluster's.
        """

    @abstractmethod
    def savings(self, fit: Fit, cells: Floats) -> Floats:
        """Give the nats that each of the box's flat cells would save with these values."""

    def follows(self, fit: Fit, cells: Floats) -> Mask:
        """Say which of these flat cells follow the pattern."""
        return self.savings(fit, cells) > 0

    @abstractmethod
    def parameters(self, fit: Fit) -> Array:
        """Give what the pattern expects in the box's shape: values, or ranks for an order."""

    def noise(self, fit: Fit) -> float:
        """Give the standard deviation about the pattern of the cells that follow it."""
        return 0.0

    def outlier_variants(self, fit: Fit) -> list[Fit]:
        """Give the fit with each rate of outliers, if that alone tells its rows apart."""
        return []

    def code(self, fit: Fit) -> str:
        """Give the letters that name the fit."""
        return self.letters

    def parts(self, fit: Fit) -> Iterator[Box]:
        """Give seeds for the tighter clusters that a fit may be a union of.

        Two constant clusters in the same columns also make one whose rows are free. Its rows then
        fall into a few sets of copies, or of shifted copies.
        """
        if self.letters[LONGEST] in "CA":
            return
        first, second, rows = fit.block.box
        cells = fit.observed.reshape(-1, len(rows))
        tolerance = 4 * self.noise(fit) + 1.5 * fit.block.data.summary.resolution
        least = max(tuning.LEAST_PART_ROWS, len(rows) / tuning.MOST_PARTS)
        for shifted in (False, True):
            left = np.ones(len(rows), bool)
            for pivot in range(0, len(rows), math.ceil(len(rows) / tuning.MOST_PARTS)):
                if not left[pivot]:
                    continue
                gaps = cells - cells[:, [pivot]]
                if shifted:  # by about the median, since missing cells sort last
                    gaps -= np.sort(gaps, axis=0)[len(gaps) // 2]
                alike = (np.abs(gaps) <= tolerance).mean(axis=0) > 2 / 3
                left &= ~alike
                if least <= alike.sum() <= len(rows) - tuning.LEAST_PART_ROWS:
                    yield first, second, rows[alike]
