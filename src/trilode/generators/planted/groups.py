"""Place one group of overlapping clusters within the caps. A lone cluster is a group of one."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from trilode.generators.planted.grid import exact, share_of
from trilode.generators.planted.sizes import SizeLaw
from trilode.generators.planted.space import AxisRequest, Space
from trilode.generators.planted.spec import PlantedSpec
from trilode.model.arrays import Box

Shape = tuple[int, ...]

_GROUP_TRIES = 8
_SHAPE_TRIES = 4
_MEMBER_TRIES = 8


def shared_cell_budget(cap: float, shape: Sequence[int]) -> int:
    """Give how many of a cluster's cells others may share. At least one stays its own."""
    return min(share_of(cap, math.prod(shape)), math.prod(shape) - 1)


class GroupPlacer:
    def __init__(self, spec: PlantedSpec, rng: np.random.Generator) -> None:
        self._spec, self._rng = spec, rng
        self._sizes = SizeLaw(spec)
        self._caps = spec.overlap.axis_caps[: len(spec.shape)]

    def place(self, space: Space, members: int, first_number: int) -> list[Box]:
        """Add the group to `space`. It comes back shorter, or empty, when there is no room."""
        start = len(space.boxes)
        numbers = range(first_number, first_number + members)
        longest: list[Box] = []
        # A long chain steps back from its dead ends, which is cheaper than starting again.
        long_chain = members > _GROUP_TRIES and self._spec.overlap.layout == "chain"
        for attempt in range(2 if long_chain else _GROUP_TRIES):
            if members == 1:
                self._add_lone(space, self._sizes.draw(self._rng, first_number, overlapping=False))
            elif self._spec.overlap.layout == "chain":
                self._add_chain(space, numbers)
            else:
                self._add_common(space, numbers, attempt)
            if len(space.boxes) - start == members:
                return space.boxes[start:]
            if len(space.boxes) - start > max(1, len(longest)):
                longest = space.boxes[start:]
            space.truncate(start)
        for box in longest:
            space.add(box)
        return longest

    def _add_lone(self, space: Space, shape: Shape) -> bool:
        requests = self._requests(shape)
        for _ in range(_MEMBER_TRIES):
            if box := space.find(self._rng, requests):
                space.add(box)
                return True
        return False

    def _add_chain(self, space: Space, numbers: range) -> None:
        """Each member shares cells with its neighbours in the chain, and with no other."""
        if not self._add_lone(space, self._shape(numbers[0])):
            return
        length, dead_ends = 1, 0
        while length < len(numbers):
            # A member in the middle pays for two links.
            links = (1 + (length > 1), 1 + (length < len(numbers) - 1))
            shape = self._shape(numbers[length])
            boxes = (self._link(space, shape, links) for _ in range(_MEMBER_TRIES))
            if box := next(filter(None, boxes), None):
                space.add(box)
                length += 1
                continue
            dead_ends += 1
            if dead_ends > _SHAPE_TRIES + length // 4:
                return
            if dead_ends % 2 == 0 and length > 1:  # the last member may have left no way on
                space.truncate(len(space.boxes) - 1)
                length -= 1

    def _link(self, space: Space, shape: Shape, links: tuple[int, int]) -> Box | None:
        previous = space.boxes[-1]
        shapes = [tuple(map(len, previous)), shape]
        budget = min(self._budget(own) // n for own, n in zip(shapes, links, strict=True))
        counts = self._shared_counts(shapes, budget)
        if counts is None:
            return None
        requests = [
            replace(request, anchor=anchor, n_shared=count)
            for request, anchor, count in zip(self._requests(shape), previous, counts, strict=True)
        ]
        box = space.find(self._rng, requests, partners=1)
        if box and (shared := self._shared_within_caps(previous, box)):
            return box if math.prod(shared) <= budget else None
        return None

    def _add_common(self, space: Space, numbers: range, attempt: int) -> None:
        """All members share one core, and as little else as the axes allow."""
        shapes = [self._shape(number) for number in numbers]
        # On a short axis members meet outside the core too, so later attempts shrink it.
        counts = self._shared_counts(shapes, max(1, min(map(self._budget, shapes)) >> attempt))
        counts = counts or self._shared_counts(shapes, min(map(self._budget, shapes)))
        if counts is None or not self._add_lone(space, shapes[0]):
            return
        group = [space.boxes[-1]]
        core = [
            indices[replace(request, length=len(indices)).draw(self._rng)]
            for indices, request in zip(group[0], self._requests(counts), strict=True)
        ]
        for shape in shapes[1:]:
            requests = [
                replace(request, anchor=held, n_shared=len(held), shunned=np.concatenate(used))
                for request, held, *used in zip(self._requests(shape), core, *group, strict=True)
            ]
            boxes = (space.find(self._rng, requests, len(group)) for _ in range(_MEMBER_TRIES))
            box = next((box for box in boxes if box and self._can_join(group, box)), None)
            if box is None:
                return
            space.add(box)
            group.append(box)

    def _can_join(self, group: list[Box], box: Box) -> bool:
        members = [*group, box]
        reused = []
        for axis in range(len(box)):
            sizes = np.array([len(member[axis]) for member in members])
            indices = np.concatenate([member[axis] for member in members])
            starts = np.cumsum(sizes) - sizes
            with_box = np.add.reduceat(np.isin(indices, box[axis]), starts, dtype=np.int64)[:-1]
            cap = exact(self._caps[axis])
            if (with_box > np.minimum(sizes[:-1], sizes[-1]).astype(object) * cap).any():
                return False
            reused.append(
                np.add.reduceat(np.bincount(indices)[indices] > 1, starts, dtype=np.int64)
            )
        # A member's shared cells lie where all of its indices are also another's.
        budgets = [self._budget(tuple(map(len, member))) for member in members]
        return bool((np.prod(reused, axis=0) <= budgets).all())

    def _shared_within_caps(self, one: Box, other: Box) -> list[int] | None:
        """Count two clusters' shared indices on each axis, if all are from one up to the cap."""
        counts = [
            len(np.intersect1d(a, b, assume_unique=True)) for a, b in zip(one, other, strict=True)
        ]
        most = self._most_shared([tuple(map(len, one)), tuple(map(len, other))])
        return counts if all(0 < n <= cap for n, cap in zip(counts, most, strict=True)) else None

    def _most_shared(self, shapes: Sequence[Shape]) -> list[int]:
        return [share_of(cap, min(sizes)) for cap, *sizes in zip(self._caps, *shapes, strict=True)]

    def _shared_counts(self, shapes: Sequence[Shape], budget: int) -> Shape | None:
        """Choose how many indices to share per axis, for any number of cells up to `budget`."""
        counts = self._most_shared(shapes)
        # Two clusters that are together longer than their axis cannot avoid sharing the excess.
        least = [
            max(1, sum(sorted(sizes)[:2]) - length)
            for length, *sizes in zip(self._spec.shape, *shapes, strict=True)
        ]
        if math.prod(least) > budget or any(a > b for a, b in zip(least, counts, strict=True)):
            return None
        target = self._rng.integers(math.prod(least), budget, endpoint=True)
        while math.prod(counts) > target:
            slack = np.subtract(counts, least)
            # Longer axes give way more often, since their steps are the finer ones.
            axis = int(np.searchsorted(np.cumsum(slack), self._rng.integers(slack.sum()), "right"))
            counts[axis] = max(least[axis], counts[axis] * 9 // 10)
        return tuple(counts)

    def _shape(self, number: int) -> Shape:
        return self._sizes.draw(self._rng, number, overlapping=True)

    def _budget(self, shape: Shape) -> int:
        return shared_cell_budget(self._spec.overlap.max_cells, shape)

    def _requests(self, shape: Shape) -> list[AxisRequest]:
        return [
            AxisRequest(length, size, contiguous=self._spec.sizes.contiguous == name)
            for name, length, size in zip(self._spec.axes, self._spec.shape, shape, strict=True)
        ]
