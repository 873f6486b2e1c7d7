"""Each kernel against the formula, written out."""

import itertools
import math

import numpy as np
import pytest
from scipy.special import gammaln, xlogy

import trilode
from trilode.miners.bbcd import kernels, score
from trilode.miners.bbcd.merging import NO_BASE, merges
from trilode.miners.bbcd.tallies import COLUMNS, ROWS, Steps, expected_steps
from trilode.model.chains import step_codes

S, SIG = 3, 0.3


def example(seed, order=1):
    rng = np.random.default_rng(seed)
    states = rng.integers(0, S, (2, 9, 14))
    states[rng.random(states.shape) < 0.1] = -1
    codes = np.array([step_codes(layer, S, order) for layer in states])
    codes[1][codes[0] < 0] = -1
    return states, codes, Steps.of(codes, np.array([1, SIG]), S**order, S)


def counted(cells, origins=S):
    return np.bincount(cells[cells >= 0], minlength=origins * S).reshape(origins, S)


def marginal(n, a):
    rows = gammaln(a.sum(axis=1) + n.sum(axis=1)) - gammaln(a.sum(axis=1))
    return (gammaln(a + n) - gammaln(a)).sum() - rows.sum()


def blocks(codes, groups, stages):
    for group, stage in itertools.product(np.unique(groups), np.unique(stages)):
        yield codes[:, groups == group][:, :, stages == stage]


def evidence(codes, groups, stages, origins=S):
    def weighed(cells):
        return counted(cells[0], origins) + SIG * counted(cells[1], origins)

    base = expected_steps(weighed(codes))
    return sum(marginal(weighed(cells), base) for cells in blocks(codes, groups, stages))


def test_log_gamma():
    values = np.geomspace(1e-9, 1e9, 500)
    assert kernels._log_gammas(values) == pytest.approx(gammaln(values), abs=1e-9, rel=1e-12)


@pytest.mark.parametrize("order", [1, 2])
def test_a_step_is_its_states_in_base_s(order):
    states, codes, _ = example(0, order)
    for (row, step), code in np.ndenumerate(codes[0]):
        involved = states[0, row, max(0, step + 1 - order) : step + 2]
        whole = len(involved) > order and involved.min() >= 0
        assert code == (int("".join(map(str, involved)), S) if whole else -1)


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("axis", [ROWS, COLUMNS])
def test_tallies_give_the_marginal_likelihood(axis, order):
    _, codes, steps = example(1, order)
    labels = [np.arange(9) % 3, np.arange(13) % 2]
    tallies = steps.tallies(axis, labels[1 - axis])
    fits = kernels.fits(tallies.sums(labels[axis]), 0 * tallies.base, tallies.base, tallies.signs)
    assert fits.sum() == pytest.approx(evidence(codes, *labels, S**order))


@pytest.mark.parametrize("seed", range(3))
def test_a_sweep_puts_each_item_where_the_score_is_highest(seed):
    _, codes, steps = example(seed)
    groups, stages = np.arange(9) % 3, np.arange(13) % 2
    tallies, expected = steps.tallies(ROWS, stages), groups.copy()
    for item in range(9):
        tried = [
            np.where(np.arange(9) == item, to, expected) for to in (expected[item], 0, 1, 2, 3)
        ]
        expected = max(
            tried, key=lambda g: round(evidence(codes, g, stages) + score.log_prior(g, False), 6)
        )
    sums = tallies.sums(groups, 4)
    kernels.sweep(*tallies.rows, groups, sums, tallies.base, tallies.signs, score.OPENING, True)
    assert groups.tolist() == expected.tolist()
    assert sums == pytest.approx(tallies.sums(groups, 4))


@pytest.mark.parametrize("neighbours", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_the_nearest_pair_always_merges(seed, neighbours):
    _, codes, steps = example(seed)
    nodes = {row: counted(codes[0, row]) + SIG * counted(codes[1, row]) for row in range(9)}

    def likelihood(w):
        return xlogy(w, w).sum() - xlogy(w.sum(axis=1), w.sum(axis=1)).sum()

    tallies = steps.tallies(ROWS, np.zeros(13, np.int64))
    for merge in merges(tallies.sums(np.arange(9)), NO_BASE, tallies.signs, neighbours=neighbours):
        loss, kept, gone = min(
            (likelihood(nodes[u]) + likelihood(nodes[v]) - likelihood(nodes[u] + nodes[v]), u, v)
            for u, v in (
                itertools.pairwise(nodes) if neighbours else itertools.combinations(nodes, 2)
            )
        )
        assert merge == (pytest.approx(loss, abs=1e-6), kept, gone)
        nodes[kept] += nodes.pop(gone)


@pytest.mark.parametrize("max_merges", [0, 6, 15])
def test_the_papers_score_is_followed_through_the_merges(max_merges):
    states, codes, _ = example(2)
    series, prior = np.where(states < 0, np.nan, states)
    settings = {"strategy": "paper", "cutoff": 99, "max_merges": max_merges, "align": False}
    found = trilode.mine(series, "bbcd", prior=prior, sig=SIG, **settings)
    total, entries = np.count_nonzero(codes[0] >= 0), S * S
    expected = math.lgamma(entries) - math.lgamma(entries + total)
    for block in found:
        n, m = (counted(block.select(layer)) for layer in codes)
        if share := n.sum() / total:
            expected += marginal(n, share + SIG * m)
            expected += math.lgamma(entries * share + n.sum()) - math.lgamma(entries * share)
    assert found.details["score"] == pytest.approx(expected)
