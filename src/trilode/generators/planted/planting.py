"""Fill the placed clusters with their patterns, overlap and defects, and record the truth."""

import functools
import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from trilode.generators.planted import defects, plaid, signed
from trilode.generators.planted.defects import DEFECT_CODES, Defect
from trilode.generators.planted.feasibility import pattern_grid
from trilode.generators.planted.grid import Grid
from trilode.generators.planted.ground import Ground
from trilode.generators.planted.patterns import Layer, draw_layer
from trilode.generators.planted.spec import PlantedSpec
from trilode.metrics import findable
from trilode.model.arrays import Array, Box, Floats, Indices
from trilode.model.cluster import Cluster
from trilode.model.data import Layout
from trilode.model.pattern import AnyPattern, Pattern
from trilode.runtime.streams import stream

SHARE_NAMES = ("missing", "noise", "errors")


@dataclass(frozen=True)
class PlantedGroup:
    """This holds a group's distinct cells, which of them each member covers, and their truth."""

    positions: Indices
    """These are positions in the flattened data."""
    clean: Floats
    final: Floats
    marks: Array
    cells: list[Indices]
    clusters: list[Cluster]


def flat_positions(box: Box, shape: tuple[int, ...]) -> Indices:
    """Give the box's cells in the flattened array of this shape, in order."""
    offsets = [indices * math.prod(shape[axis + 1 :]) for axis, indices in enumerate(box)]
    return functools.reduce(np.add.outer, offsets).reshape(-1)


def _distinct(lists: list[Indices]) -> tuple[Indices, list[Indices]]:
    """Give the distinct entries of some sorted lists, and which of them each list holds."""
    if len(lists) == 1:
        return lists[0], [np.arange(len(lists[0]))]
    entries, which = np.unique(np.concatenate(lists), return_inverse=True)
    return entries, np.split(which, np.cumsum([len(own) for own in lists])[:-1])


class Planter:
    def __init__(
        self,
        spec: PlantedSpec,
        seed: int,
        layout: Layout,
        grid: Grid,
        ground: Ground,
        chance: findable.Chance,
    ) -> None:
        self._spec, self._seed, self._layout = spec, seed, layout
        self._grid, self._ground, self._chance = grid, ground, chance
        self._cycle = spec.cycle
        self._layer_grid = functools.cache(
            functools.partial(plaid.layer_grid, pattern_grid(spec, grid), grid, spec.overlap.plaid)
        )

    def layer(self, number: int, box: Box, members: int) -> Layer:
        """Give the own values of the cluster with this number, in a group of `members`."""
        pattern, profile = self._cycle[number % len(self._cycle)]
        grid = self._layer_grid(plaid.depth(self._spec.overlap, members))
        rng, shape = stream(self._seed, "pattern", number), tuple(map(len, box))
        if isinstance(pattern, Pattern):
            return draw_layer(rng, pattern, profile, shape, grid)
        if pattern.family == "module":
            noise = self._ground.noise(box[0])
            steps, details = signed.module(rng, self._spec.modules, noise, shape, grid)
        elif pattern.family == "shift_scale":
            steps, details = signed.shift_scale(rng, shape, grid)
        else:
            steps, details = signed.reversible_order(rng, pattern.ordered_axis, shape, grid)
        return steps, signed.naming(pattern, steps, box, self._layout) | details

    def plant(self, boxes: list[Box], first_number: int, group_number: int) -> PlantedGroup:
        grid, numbers = self._grid, range(first_number, first_number + len(boxes))
        layers = [self.layer(n, box, len(boxes)) for n, box in zip(numbers, boxes, strict=True)]
        adding = [self._pattern(number).family == "module" for number in numbers]
        positions, cells = _distinct([flat_positions(box, self._spec.shape) for box in boxes])
        own = [steps.reshape(-1) for steps, _ in layers]
        if any(adding):
            under = self._ground.at(stream(self._seed, "under modules", first_number), positions)
            clean = self._added(grid.to_steps(under), own, cells, adding)
            grid = grid.widen(clean)  # a module is never clipped, so it may leave the range
        else:
            clean = self._combined(own, cells)
        final, marks, jitter = self._spoil(clean, cells, first_number, grid)
        shared = np.bincount(np.concatenate(cells)) > 1 if any(adding) else np.empty(0, bool)
        clusters = []
        for member, (box, covered) in enumerate(zip(boxes, cells, strict=True)):
            steps, details = layers[member]
            if len(boxes) > 1:
                details["group"] = group_number
            altered = shared[covered] if adding[member] else clean[covered] != own[member]
            spoilt = altered | (marks[covered] != Defect.NONE) | np.isnan(clean[covered])
            details |= _shares(marks[covered], altered)
            moved = None if jitter is None else jitter[covered].reshape(steps.shape)
            clusters.append(self._truth(numbers[member], box, layers[member], spoilt, moved))
        values = grid.to_values(clean), grid.to_values(final)
        return PlantedGroup(positions, *values, marks, cells, clusters)

    def _pattern(self, number: int) -> AnyPattern:
        return self._cycle[number % len(self._cycle)][0]

    def _combined(self, layers: list[Floats], cells: list[Indices]) -> Floats:
        if len(layers) == 1:
            return layers[0]
        return plaid.combine(layers, cells, self._spec.overlap.plaid, self._grid)

    def _added(
        self, steps: Floats, layers: list[Floats], cells: list[Indices], adding: list[bool]
    ) -> Floats:
        """Let patterns replace the background's `steps`, and then the modules add to them."""
        if replacing := [member for member, adds in enumerate(adding) if not adds]:
            held, covers = _distinct([cells[member] for member in replacing])
            steps[held] = self._combined([layers[member] for member in replacing], covers)
        for layer, covered in itertools.compress(zip(layers, cells, strict=True), adding):
            steps[covered] += layer
        return steps

    def _spoil(
        self, clean: Floats, cells: list[Indices], first_number: int, grid: Grid
    ) -> tuple[Floats, Array, Floats | None]:
        """Give the final steps, each cell's defect, and how far Gaussian noise moved it."""
        quality = self._spec.quality
        final, marks, jitter = clean, np.zeros(len(clean), np.int8), None
        if any(quality.clusters.shares):
            rng = stream(self._seed, "cluster defects", first_number)
            marks = defects.mark_clusters(rng, cells, len(clean), quality.clusters)
            marks[np.isnan(clean)] = Defect.NONE  # a gap in the user's data, under a module
            final = defects.spoil_clusters(rng, clean.copy(), marks, quality, grid)
        if quality.gaussian:
            rng = stream(self._seed, "gaussian noise", first_number)
            shaken = grid.to_steps(rng.normal(grid.to_values(clean), quality.gaussian))
            jitter = np.where(marks == Defect.NONE, shaken - clean, 0.0)
            final = final + jitter
        return final, marks, jitter

    def _truth(
        self, number: int, box: Box, layer: Layer, spoilt: Array, jitter: Floats | None
    ) -> Cluster:
        pattern, (steps, details) = self._pattern(number), layer
        share = int(np.count_nonzero(spoilt)) / len(spoilt)
        if pattern.family == "module":
            noise = np.hypot(self._ground.noise(box[0]), self._spec.quality.gaussian)
            signal = (self._grid.to_values(steps).T / noise).T
            evidence = findable.module_evidence(pattern, signal, share)
        else:
            broken = 0
            if jitter is not None and "permutation" in details:
                broken = _broken_lines(steps + jitter, pattern.ordered_axis, details)
            evidence = findable.evidence(pattern, steps.shape, self._chance, share, broken)
        cost = findable.cost(pattern, steps.shape, self._spec.shape)
        details |= {
            "evidence_bits": evidence / math.log(2),
            "cost_bits": cost / math.log(2),
            "findable": findable.is_findable(evidence, cost),
        }
        return Cluster(box, pattern if isinstance(pattern, Pattern) else None, details=details)


def _shares(marks: Array, altered: Array) -> dict[str, float]:
    """Give the shares of a cluster's cells that have each defect, and that another alters."""
    counts = np.bincount(marks, minlength=len(Defect)).tolist()
    pairs = zip(SHARE_NAMES, DEFECT_CODES, strict=True)
    shares = {name: counts[kind] / len(marks) for name, kind in pairs}
    return shares | {"altered": float(altered.mean())}


def _broken_lines(steps: Floats, axis: int, details: dict[str, Any]) -> int:
    """Count the lines that do not follow the planted order in their row's direction."""
    forwards = (steps.T * details.get("weights", 1)).T
    lines = forwards.take(details["permutation"], axis=axis)
    return int((np.diff(lines, axis=axis) < 0).any(axis).sum())
