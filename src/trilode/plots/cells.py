"""The data as it was mined, and as much of a cluster as a figure can show."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from trilode.generators.dataset import Dataset
from trilode.io.reading import Reading
from trilode.io.sources import load_as_mined
from trilode.io.tables.labels import label_texts
from trilode.model.arrays import Array, Box, Floats, Indices
from trilode.model.blocks import Blocks
from trilode.model.cluster import Cluster
from trilode.model.data import Layout, codes_as_numbers
from trilode.model.errors import TrilodeError
from trilode.model.solution import Solution
from trilode.plots.style import evenly, some_of

_SAMPLE = 20_011
_LARGEST = 1e150  # differences and squares of such numbers are still finite


def unwrapped(data: Any) -> Any:
    return data.data if isinstance(data, Dataset) else data


def cluster_of(solution: Solution, number: int) -> Cluster:
    if not isinstance(solution, Solution):
        raise TrilodeError(f"give a Solution and a cluster's number, not {type(solution).__name__}")
    if not -len(solution) <= number < len(solution):
        raise TrilodeError(f"no cluster {number}: there are {len(solution)}, numbered from 0")
    return solution[number]


@dataclass(frozen=True)
class Mined:
    """Data that is loaded once for many figures. Its symbols share one alphabet."""

    layout: Layout
    values: Array

    @classmethod
    def of(cls, solution: Solution, data: Any, reading: Reading | None = None) -> "Mined":
        if isinstance(data, Mined):
            return data
        blocks = Blocks.of(load_as_mined(unwrapped(data), reading or Reading(), solution))
        solution.check_fits(blocks.layout, "the solution", "the data")
        blocks = blocks.with_shared_alphabet()
        return cls(blocks.layout, blocks.read(slice(None)))

    def labels(self, axis: int, indices: Indices) -> list[str]:
        labels = self.layout.labels(axis)
        return label_texts(indices if labels is None else labels[indices])

    def numbers(self, box: Box) -> Floats:
        """These cells, with NaN for the missing and the infinite."""
        cells = codes_as_numbers(self.values[np.ix_(*box)])
        return np.where(np.isfinite(cells), cells.clip(-_LARGEST, _LARGEST), np.nan)

    @cached_property
    def alphabet(self) -> list[str]:
        return self.layout.alphabets[0]

    @cached_property
    def usual_range(self) -> tuple[float, float]:
        """Where all but the outermost numbers lie."""
        picks = np.unravel_index(evenly(self.values.size, _SAMPLE), self.values.shape)
        return central_range(self.values[picks])


def central_range(values: Floats) -> tuple[float, float]:
    finite = values[np.isfinite(values)].clip(-_LARGEST, _LARGEST)
    if not len(finite):
        return np.nan, np.nan
    low, high = np.quantile(finite, [0.01, 0.99], method="nearest")
    return float(low), float(high)


@dataclass(frozen=True)
class Excerpt:
    """A cluster's cells, thinned evenly on each axis that is too long. It has three axes."""

    values: Floats
    labels: list[list[str]]
    names: list[str]
    """Of the axes, each saying how much of it is shown."""

    @classmethod
    def of(
        cls, cluster: Cluster, mined: Mined, roles: tuple[int, int, int], most: tuple[int, int, int]
    ) -> "Excerpt":
        """With the data's axes in the order of `roles`, and at `most` so many of each."""
        box = tuple(
            members[evenly(len(members), most[roles.index(axis)])]
            for axis, members in enumerate(cluster.indices)
        )
        values = mined.numbers(box)
        labels = [*(mined.labels(axis, indices) for axis, indices in enumerate(box)), [""]]
        names = [*map(some_of, mined.layout.dims, values.shape, cluster.shape), ""]
        values = np.atleast_3d(values).transpose(roles)
        return cls(values, [labels[axis] for axis in roles], [names[axis] for axis in roles])
