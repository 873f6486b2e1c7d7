"""Where to start looking for modules. A seed is a few rows with a first weight for each."""

import math
from typing import NamedTuple

import numpy as np

from trilode.miners.lode import tuning
from trilode.miners.lode.background.factors import Factors
from trilode.miners.lode.background.noise import Noise
from trilode.model.arrays import Array, Indices
from trilode.runtime.kernels import kernel
from trilode.runtime.threads import in_parallel


class Seed(NamedTuple):
    rows: Indices
    weights: Array


def all_seeds(noise: Noise, effort: float, rng: np.random.Generator) -> list[Seed]:
    white, factors = noise.white, noise.factors
    return [
        *sparse_directions(white, factors, rng),
        *near_neighbours(white, factors, effort, peaks=False),
        *near_neighbours(white, factors, effort, peaks=True),
    ]


def sparse_directions(white: Array, factors: Factors, rng: np.random.Generator) -> list[Seed]:
    """Give the independent components among the factors (FastICA), which suit large modules."""
    if not (count := len(factors.variances)):
        return []
    scores = white @ factors.directions
    scores /= scores.std(axis=0) + 1e-12
    some = scores[np.sort(rng.permutation(len(scores))[: 4 * tuning.ANCHORS])]
    rotation = np.eye(count, dtype=np.float32)
    for _ in range(tuning.ICA_ROUNDS):
        squashed = np.tanh(some @ rotation)
        slopes = 1 - np.einsum("ij,ij->j", squashed, squashed) / len(some)
        left, _, right = np.linalg.svd(some.T @ squashed / len(some) - rotation * slopes)
        before, rotation = rotation, left @ right
        if np.abs((before * rotation).sum(axis=0)).min() > 0.999:
            break
    seeds = []
    for component in (scores @ np.hstack([rotation, _towards_outliers(some)])).T:
        component = component - np.median(component)
        rows = np.flatnonzero(
            np.abs(component) > min(4 * np.median(np.abs(component)), np.abs(component).max() / 2)
        )
        seeds.append(Seed(rows, component[rows]))
    return seeds


def _towards_outliers(scores: Array) -> Array:
    """Give the directions in which groups of rows lie far out, which need not be orthogonal."""
    lengths = np.linalg.norm(scores, axis=1)
    directions = scores[np.argsort(-lengths, kind="stable")[: 16 * scores.shape[1]]].T
    directions = directions / (np.linalg.norm(directions, axis=0) + 1e-12)
    directions = directions[:, _distinct(directions, tuning.OUTLYING_COSINE)[: 3 * scores.shape[1]]]
    for _ in range(3):
        along = scores @ directions
        directions = scores.T @ (
            along * (np.abs(along) > tuning.OUTLYING_COSINE * lengths[:, None])
        )
        directions /= np.linalg.norm(directions, axis=0) + 1e-12
    return np.asarray(directions[:, _distinct(directions, tuning.SAME_TEMPLATE)])


def _distinct(directions: Array, cosine: float) -> Indices:
    return np.flatnonzero(~np.tril(np.abs(directions.T @ directions) > cosine, -1).any(axis=1))


def near_neighbours(white: Array, factors: Factors, effort: float, peaks: bool) -> list[Seed]:
    """Give rows with the few that are most like them, if they are more alike than chance allows.

    With `peaks`, a row is known by its outstanding cells alone, which suits a few columns of many.
    """
    n, p = white.shape
    effort *= tuning.PEAK_SHARE if peaks else 1
    if n <= tuning.NEIGHBOURS:
        return []
    rows = factors.raised(white.copy(), 0.25) if len(factors.variances) and not peaks else white
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows)) + np.float32(1e-12)
    anchors = np.argsort(-_unlike_noise(rows, lengths), kind="stable")
    anchors = anchors[: math.ceil(effort * tuning.ANCHORS)]
    step = max(16, 2**20 // n)

    def nearest(some: Indices) -> tuple[Indices, Array]:
        queries = rows[some] / lengths[some, None]
        if peaks:
            queries = np.sign(queries) * np.maximum(
                np.abs(queries) - tuning.PEAK_HEIGHT / math.sqrt(p), 0
            )
            queries /= np.linalg.norm(queries, axis=1, keepdims=True) + 1e-12
        return _nearest(queries @ rows.T, 1 / lengths, some, tuning.NEIGHBOURS)

    jobs = [anchors[start : start + step] for start in range(0, len(anchors), step)]
    neighbours, cosines = map(
        np.concatenate, zip(*in_parallel(nearest, jobs, "Seeding"), strict=True)
    )
    # About -log P of so many rows being this near, less the ways to choose them.
    surprises = (-(p - 1) / 2 * np.log1p(-np.minimum(cosines**2, 0.999)) - math.log(n)).sum(axis=1)
    seeds, taken = [], np.zeros(n, bool)
    for at in np.argsort(-surprises, kind="stable")[
        : np.count_nonzero(surprises > math.log(n) / 2)
    ]:
        members = np.append(neighbours[at], anchors[at])
        if taken[members].sum() < 2:
            seeds.append(Seed(members, np.append(cosines[at], 1).astype(np.float32)))
        taken[members] = True
        if len(seeds) >= effort * tuning.MOST_SEEDS:
            break
    return seeds


@kernel
def _unlike_noise(rows: Array, lengths: Array) -> Array:
    """Give each row's Jarque-Bera statistic, which is high if it is skewed or has two peaks."""
    statistics = np.empty(len(rows))
    for i in range(len(rows)):
        third = fourth = 0.0
        for value in rows[i]:
            square = value * value
            third += square * value
            fourth += square * square
        spread = lengths[i] / math.sqrt(rows.shape[1])
        skew, kurtosis = third / spread**3 / rows.shape[1], fourth / spread**4 / rows.shape[1]
        statistics[i] = skew**2 + (kurtosis - 3) ** 2 / 4 if fourth > 0 else -1
    return statistics


@kernel
def _nearest(products: Array, scales: Array, anchors: Indices, count: int) -> tuple[Indices, Array]:
    """Give each anchor's rows with the largest cosines of either sign, and those cosines."""
    neighbours = np.zeros((len(anchors), count), np.int64)
    cosines = np.zeros((len(anchors), count), np.float32)
    for a, anchor in enumerate(anchors):
        least = np.float32(-1)
        for row in range(products.shape[1]):
            cosine = products[a, row] * scales[row]
            if abs(cosine) > least and row != anchor:
                place = count - 1
                while place and abs(cosines[a, place - 1]) <= abs(cosine):
                    cosines[a, place], neighbours[a, place] = (
                        cosines[a, place - 1],
                        neighbours[a, place - 1],
                    )
                    place -= 1
                cosines[a, place], neighbours[a, place] = cosine, row
                least = abs(cosines[a, count - 1])
    return neighbours, cosines
