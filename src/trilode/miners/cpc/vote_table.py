"""What places a row: the votes of the patterns that it matches."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from trilode.metrics.frequent import kernels
from trilode.metrics.frequent.items import MOST_LISTED_ROWS, NO_ITEM, Items, listed
from trilode.model.arrays import Floats, Indices
from trilode.runtime.threads import in_parallel

_BITS_PER_JOB = 2**26
_KEYS = ("patterns", "votes", "head_starts")
"""A solution file has the three parts under these keys."""


@dataclass(frozen=True)
class VoteTable:
    patterns: Indices
    """Each pattern has the items of its generator here, padded with `NO_ITEM`."""
    votes: Floats
    """These are patterns x clusters."""
    intercepts: Floats

    @classmethod
    def of_one_cluster(cls) -> VoteTable:
        return cls(np.zeros((1, 1), np.int64), np.zeros((1, 1)), np.zeros(1))

    def labels(self, items: Items) -> Indices:
        """Give the cluster with the most votes, or -1 for a row with no value at all."""
        step = min(MOST_LISTED_ROWS, _BITS_PER_JOB // max(1, len(self.patterns)) + 1)
        owners = np.zeros(len(self.patterns), np.int64)

        def of_rows(start: int) -> Indices:
            some = items.of_rows(slice(start, start + step))
            rows = listed(some.rows_of(self.patterns))
            scores = np.repeat(self.intercepts[:, None], len(some.cells), axis=1)
            for cluster, votes in enumerate(np.ascontiguousarray(self.votes.T)):
                kernels.spread(*rows, votes, owners + cluster, scores)
            return np.where((some.cells != NO_ITEM).any(axis=1), scores.argmax(axis=0), -1)

        return np.concatenate(
            list(in_parallel(of_rows, range(0, len(items.cells), step), "Placing"))
        )

    def only(self, clusters: Indices) -> VoteTable:
        return VoteTable(self.patterns, self.votes[:, clusters], self.intercepts[clusters])

    def to_json(self) -> dict[str, Any]:
        return {key: part.tolist() for key, part in zip(_KEYS, vars(self).values(), strict=True)}

    @classmethod
    def from_json(cls, parts: dict[str, Any]) -> VoteTable:
        return cls(*(np.array(parts[key]) for key in _KEYS))
