"""The pattern miner and CPCQ against brute force."""

import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

import trilode
from trilode.metrics.cpcq import Contrasts
from trilode.metrics.frequent.items import Items
from trilode.metrics.frequent.patterns import frequent_patterns

from support.tables import SYND, SYND_CLASSES, items_of, random_table, rows_in


def brute_force(items, least):
    """(rows, generator, closed length) of each class, in pattern order."""
    everyone = frozenset(range(len(items.cells)))
    rows = {i: frozenset(np.nonzero(items.cells == i)[0].tolist()) for i in range(len(items))}
    rows = {item: own for item, own in rows.items() if own != everyone}
    first = {}
    for length in range(1, items.cells.shape[1] + 1):
        for itemset in sorted(itertools.combinations(sorted(rows, reverse=True), length)):
            if len(shared := everyone.intersection(*map(rows.get, itemset))) >= least:
                first.setdefault(shared, list(itemset))
    found = [(own, g, sum(own <= r for r in rows.values())) for own, g in first.items()]
    return sorted(found, key=lambda p: (-len(p[0]), len(p[1]), p[1]))


def unpacked(patterns):
    parts = patterns.rows, patterns.generators, patterns.closed_lengths
    return [(rows_in(rows), g[g >= 0].tolist(), n) for rows, g, n in zip(*parts, strict=True)]


@pytest.mark.parametrize("seed", range(30))
def test_the_miner_agrees_with_brute_force(seed):
    items, least = items_of(random_table(seed)), 1 + seed % 5
    expected = brute_force(items, least)
    assert unpacked(frequent_patterns(items, least)) == expected
    for most in (1, len(expected) // 2, len(expected) - 1):
        levels = [[p for p in expected if len(p[1]) <= length] for length in range(1, 7)]
        fitting = [level for level in levels if len(level) <= most] or levels[:1]
        assert unpacked(frequent_patterns(items, least, max(most, 1))) == fitting[-1]


def slow_cpcq(patterns, labels, most):
    def mean(values):
        return np.mean(values) if (values := list(values)) else 0

    def shared_items(pairs):
        return mean(len(set(p[1]) & set(q[1])) for p, q in pairs)

    def quality(group, size):
        pairs = list(itertools.combinations(group, 2))
        total = sum(len(rows) / size * closed / len(generator) for rows, generator, closed in group)
        return total / (1 + mean(len(p[0] & q[0]) for p, q in pairs)) / (1 + shared_items(pairs))

    index = 0
    for label in set(labels):
        members = set(np.flatnonzero(labels == label).tolist())
        unused, groups = [p for p in patterns if p[0] <= members], []
        while unused and len(groups) < most:
            group, best = [], 0
            while True:
                covered = set().union(*(p[0] for p in group))
                values = [
                    quality([*group, p], len(members))
                    / (1 + mean(shared_items(itertools.product([*group, p], g)) for g in groups))
                    * (not p[0] <= covered)
                    for p in unused
                ]
                if not values or max(values) <= best + 1e-9:
                    break
                best = max(values)
                group.append(unused.pop(np.flatnonzero(np.array(values) > best - 1e-9)[0]))
            groups.append(group)
        between = mean(
            shared_items(itertools.product(*two)) for two in itertools.combinations(groups, 2)
        )
        index += len(members) * sum(quality(g, len(members)) for g in groups) / (1 + between)
    return index / len(labels)


@pytest.mark.parametrize("seed", range(8))
def test_the_strict_index_is_that_of_its_definition(seed):
    items = items_of(random_table(seed))
    labels = (items.cells[:, 0] + (items.cells[:, 1] % 2)) % 3
    expected = slow_cpcq(brute_force(items, 2), labels, 3)
    assert Contrasts(items, 2, 2).scores(labels, 3, True)[0] == pytest.approx(expected)


@pytest.mark.parametrize("strict", [False, True])
def test_cpcq_on_synd(strict):
    def cpcq(labels, **settings):
        scores = trilode.evaluate(labels, data=SYND, cpcq_strict=strict, **settings)
        return scores.summary["cpcq"]

    assert cpcq(SYND_CLASSES) == pytest.approx(8 / 3)
    assert cpcq(SYND_CLASSES, cpcq_groups=1) == pytest.approx(5 / 3)
    assert cpcq(np.arange(12) % 2) == 0


def test_synds_classes_are_its_one_best_split():
    contrasts = Contrasts(items_of(SYND), 2, None)
    splits = (np.arange(1, 2**11)[:, None] >> np.arange(12)) & 1
    values = sorted(contrasts.scores(labels, 5, True)[0] for labels in splits)
    assert values[-2:] == pytest.approx([2.4167, 8 / 3], abs=1e-4)


def test_the_default_index_falls_smoothly_as_labels_go_wrong():
    dataset = trilode.generate("categorical", rows=3000, strength=0.9, seed=1)
    contrasts, rng = Contrasts(Items.of(dataset.data), 3, None), np.random.default_rng(0)
    chances, others = rng.random(3000), rng.integers(3, size=3000)
    labellings = [
        np.where(chances < share, others, dataset.labels) for share in (0, 0.1, 0.3, 0.5, 1)
    ]
    smooth = [contrasts.scores(labels, 5, False)[0] for labels in labellings]
    assert smooth == sorted(smooth, reverse=True)
    assert smooth[1] > 0.7 * smooth[0]
    assert smooth[-1] < 0.01 * smooth[0]
    assert contrasts.scores(labellings[1], 5, True)[0] < 0.1 * smooth[0]


def test_scores_against_classes_are_those_of_their_definitions():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.choice(list("abc"), (200, 3)), columns=list("xyz"))
    classes = np.where(rng.random(200) < 0.7, table["x"], "d")
    labels = rng.integers(2, size=200) + 2 * (table["x"] == "a").to_numpy()
    best = [
        (own := classes == c).mean()
        * max(2 * (own & (labels == k)).sum() / (own.sum() + (labels == k).sum()) for k in range(4))
        for c in "abcd"
    ]
    expected = [
        sum(best),
        *(f(classes, labels) for f in (adjusted_rand_score, normalized_mutual_info_score)),
    ]
    for given in (
        {"data": table, "truth": classes},
        {"data": table.assign(c=classes), "truth_column": "C"},
    ):
        scores = trilode.evaluate(labels, **given).summary
        assert [scores["f1"], scores["ari"], scores["nmi"]] == pytest.approx(expected)
        assert scores["cpcq"] == trilode.evaluate(labels, data=table).summary["cpcq"]
