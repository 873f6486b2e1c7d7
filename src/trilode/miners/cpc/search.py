"""The search for a given count of clusters, and the choice of a count."""

import math
from dataclasses import dataclass, replace

import numpy as np

from trilode.metrics.frequent.items import NO_ITEM, Items
from trilode.metrics.frequent.patterns import frequent_patterns
from trilode.miners.cpc import starts
from trilode.miners.cpc.classes import Classes, scores, shares_and_fits
from trilode.miners.cpc.steps import Steps
from trilode.miners.cpc.vote_table import VoteTable
from trilode.model.arrays import renumbered
from trilode.model.errors import SettingError
from trilode.runtime.streams import stream
from trilode.runtime.threads import in_parallel

_SAMPLE, _SAMPLE_PER_CLUSTER = 4096, 200
_FIRST_ROUNDS, _LAST_ROUNDS = 10, 2
_DOUBT = 2.0  # standard errors
_MOST_CHOSEN = 20
_MOST_VALUES = 100
_NATS_PER_PARAMETER = 1.5
_LEAST_SHARE = 0.02  # of the rows; smaller clusters are often near-duplicates
_LEAST_GAIN = 0.1
"""This is a share of the second cluster's gain. In real columns, small gains never end."""


@dataclass(frozen=True)
class Search:
    items: Items
    min_support: float | None
    """This is a share of the rows."""
    max_patterns: int
    seed: int

    def plain(self, count: int, n_starts: int, normalise: bool) -> VoteTable | None:
        """Run the four steps alone from the least connected seeds, if there are any."""
        if not (started := self._started(self._sample(count), count, n_starts, thin=False)):
            return None
        steps, seed_sets = started
        owners, votes = starts.votes_from(steps, min(seed_sets, key=steps.connection), normalise)
        intercepts = np.zeros(count)  # a row with no vote goes where most rows go
        intercepts[np.bincount(steps.assign_rows(owners, votes, count)).argmax()] = 1e-12
        voting = votes > 0 if votes.any() else votes == 0
        table = np.eye(count)[owners] * votes[:, None]
        return VoteTable(steps.patterns.generators[voting], table[voting], intercepts)

    def refined(self, count: int, n_starts: int, normalise: bool | None) -> VoteTable | None:
        sample = self._sample(count)
        if not (best := self._best_classes(sample, count, n_starts, normalise)):
            return None
        classes = best[0].refit(self.items, _LAST_ROUNDS)
        votes, intercepts = classes.votes(self.items)
        return VoteTable(np.arange(len(self.items))[:, None], votes[:, 0], intercepts[0])

    def best_count(self, n_starts: int) -> int:
        """Each further cluster must make the rows likelier by more than it costs."""
        sample = _without_rare_columns(self._sample(_MOST_CHOSEN))
        columns = sample.columns[sample.supports > 0]
        parameters = len(columns) - len(np.unique(columns)) + 1
        cost, gains, best = _NATS_PER_PARAMETER * float(parameters), [0.0], 0
        while len(gains) < min(_MOST_CHOSEN, best + 3):
            if not (found := self._best_classes(sample, len(gains) + 1, n_starts, None)):
                break
            small = found[0].sizes.min() < _LEAST_SHARE * len(sample.cells)
            gains.append(gains[-1] if small else found[1])
            cost = max(cost, _LEAST_GAIN * gains[1])
            best = int(np.argmax(gains - cost * np.arange(len(gains))))
        return best + 1

    def _sample(self, count: int) -> Items:
        """Sample a few thousand rows, in which frequent patterns show."""
        rows, size = len(self.items.cells), max(_SAMPLE, _SAMPLE_PER_CLUSTER * count)
        if rows <= size:
            return self.items
        return self.items.of_rows(np.sort(stream(self.seed, "sample").choice(rows, size, False)))

    def _started(
        self, sample: Items, count: int, n_starts: int, *, thin: bool
    ) -> tuple[Steps, list[list[int]]] | None:
        """Give the steps and their seeds, lowering an automatic support until there are any."""
        rows = len(sample.cells)
        support = starts.first_support(rows, count)
        while True:
            if self.min_support is None:
                patterns, support = starts.covering_patterns(sample, support, self.max_patterns)
            else:
                least = max(1, math.ceil(self.min_support * rows - 1e-9))
                patterns = frequent_patterns(sample, least, self.max_patterns)
            steps = Steps(starts.most_surprising(patterns, sample) if thin else patterns)
            if seed_sets := starts.seed_sets(steps, count, n_starts, self.seed):
                return steps, seed_sets
            if self.min_support is not None and not len(patterns):
                raise SettingError("min_support", "no value is that frequent; lower it")
            if self.min_support is not None or support <= 2:
                return None
            support = math.ceil(support / 2)

    def _best_classes(
        self, sample: Items, count: int, n_starts: int, normalise: bool | None
    ) -> tuple[Classes, float] | None:
        """Of all starts, with the nats by which it makes the rows likelier."""
        if not (started := self._started(sample, count, n_starts, thin=True)):
            return None
        steps, seed_sets = started
        each = in_parallel(
            lambda own: starts.refined_labellings(steps, own, normalise), seed_sets, "Growing"
        )
        distinct = {renumbered(labels).tobytes(): labels for pair in each for labels in pair}
        classes = Classes.of(sample, np.array(list(distinct.values())), count)
        classes = classes.refit(sample, _FIRST_ROUNDS)
        labellings = scores(sample.cells, *classes.votes(sample)).argmax(axis=2).T
        fits = shares_and_fits(scores(sample.cells, *classes.votes(sample, 0)))[1].T.astype(float)
        filled = np.array([np.count_nonzero(np.bincount(labels)) for labels in labellings])
        full = np.flatnonzero(filled == filled.max())
        # A few near-duplicate rows can win the likelihood. Where its lead is in doubt, as
        # Vuong's test tells, the patterns decide.
        leads = fits[full[fits[full].sum(axis=1).argmax()]] - fits[full]
        close = full[leads.sum(axis=1) <= _DOUBT * leads.std(axis=1) * math.sqrt(leads.shape[1])]
        best = max(
            close, key=lambda i: steps.association(steps.patterns.within(labellings[i], count))
        )
        return classes.one(best), float(fits[full].sum(axis=1).max())


def _without_rare_columns(items: Items) -> Items:
    """Drop columns of very many values, such as postcodes, which make any cluster cost too much."""
    values = np.bincount(items.columns[items.supports > 0], minlength=items.cells.shape[1])
    rare = values > _MOST_VALUES
    if not (values[~rare] > 1).any():
        return items
    return replace(items, cells=np.where(rare, NO_ITEM, items.cells))
