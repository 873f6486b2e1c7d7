"""The field's biclustering benchmarks, and their measures.

Eren's, Prelic's and UnPaSt's data are drawn afresh from their papers' models, so they are not the
papers' files. The others are read from the folder of public data.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.stats import hypergeom
from sklearn.metrics import adjusted_rand_score

import trilode
from trilode import Cluster, Solution

from harness import public_data

Measure = Callable[[Solution, Solution], float]


class Case(NamedTuple):
    row: str
    """The row of the table that it counts towards."""
    data: np.ndarray
    truth: Solution
    measures: tuple[Measure, ...]


def accuracy(found: Solution, truth: Solution) -> float:
    """One less the clustering error."""
    bare = Solution([Cluster(cluster.indices) for cluster in found], truth.shape)
    return 1 - trilode.evaluate(bare, truth=truth).summary["clustering_error"]


def consensus(found: Solution, truth: Solution) -> float:
    """The Jaccard indices of the best one-to-one matching, over the larger count."""
    jaccards = np.zeros((len(found), len(truth)))
    for i, j in np.ndindex(jaccards.shape):
        pairs = zip(found[i].indices, truth[j].indices, strict=True)
        both = np.prod([len(np.intersect1d(*pair)) for pair in pairs])
        jaccards[i, j] = both / (found[i].size + truth[j].size - both)
    return jaccards[linear_sum_assignment(jaccards, maximize=True)].sum() / max(jaccards.shape)


def subtype_ari(found: Solution, truth: Solution) -> float:
    """Each class's best adjusted Rand index with a significant cluster's columns, by class size."""
    n, total = truth.shape[1], 0.0
    for subtype in truth:
        inside, best = np.isin(np.arange(n), subtype.indices[1]), 0.0
        for cluster in found:
            among = np.isin(np.arange(n), cluster.indices[1])
            p = hypergeom.sf((inside & among).sum() - 1, n, inside.sum(), among.sum())
            if p * len(found) < 0.05:
                best = max(best, adjusted_rand_score(inside, among))
        total += best * inside.sum()
    return total / sum(subtype.shape[1] for subtype in truth)


def regulon_scores(gene_sets: list[set[str]]) -> tuple[int, float]:
    """Count the regulons that the first 100 sets match, and give the mean F1 of the large ones."""
    lines = (public_data() / "regulons/ecoli_regulons.gmt").read_text().splitlines()
    regulons = [set(line.split("\t")[2:]) for line in lines]
    best = [
        max(2 * len(regulon & own) / (len(regulon) + len(own)) for own in gene_sets[:100])
        for regulon in regulons
    ]
    large = [f1 for f1, regulon in zip(best, regulons, strict=True) if len(regulon) >= 20]
    return sum(f1 >= 0.5 for f1 in best), float(np.mean(large))


def _files(folder: str) -> Iterator[tuple[str, np.ndarray, Solution]]:
    for path in sorted((public_data() / "biclusters" / folder).glob("*.npz")):
        yield (
            path.stem,
            np.load(path)["X"].astype(float),
            trilode.read_solution(path.with_suffix(".json")),
        )


def unibic(_: int) -> Iterator[Case]:
    for name, data, truth in _files("unibic"):
        kind = f"type {name.partition('type')[2]}" if "type" in name else name.partition("_")[0]
        yield Case(f"UniBic, {kind}", data, truth, (accuracy,))


def fabia(_: int) -> Iterator[Case]:
    for _name, data, truth in _files("fabia"):
        yield Case("FABIA", data, truth, (consensus,))


def gbic(_: int) -> Iterator[Case]:
    for name, data, truth in _files("gbic"):
        yield Case(f"G-Bic, {name}", data, truth, (accuracy,))


def cancer(_: int) -> Iterator[Case]:
    for _name, data, truth in _files("cancer"):
        raw = data.max() > 100
        yield Case("Cancer", np.log2(data.clip(1)) if raw else data, truth, (subtype_ari,))


def _shuffled(row: str, data: np.ndarray, boxes: list, rng: np.random.Generator) -> Case:
    orders = [rng.permutation(length) for length in data.shape]
    places = [np.argsort(order) for order in orders]
    clusters = [Cluster(map(np.take, places, box)) for box in boxes]
    return Case(row, data[np.ix_(*orders)], Solution(clusters, data.shape), (accuracy,))


def eren(seed: int) -> Iterator[Case]:
    rng = np.random.default_rng(seed)
    for _ in range(3):
        profile, (factors, shifts) = rng.normal(size=50), rng.normal(size=(2, 50, 1))
        scaled = factors * profile
        for block in (0, 5, profile + shifts, scaled, scaled + shifts):
            data = rng.normal(size=(500, 200))
            data[:50, :50] = block
            data += rng.normal(0, 0.5, data.shape)
            yield _shuffled("Eren, noise 0.5", data, [(range(50), range(50))], rng)


def prelic(seed: int) -> Iterator[Case]:
    rng = np.random.default_rng(seed)
    designs = [("noise", 5, 0, noise) for noise in (0.1, 0.25)]
    designs += [("overlap", 10, overlap, 0) for overlap in (0, 4, 8)]
    for name, width, overlap, noise in designs * 3:
        data = np.zeros((100 + overlap, 10 * width + overlap))
        boxes = [[range(k * n, (k + 1) * n + overlap) for n in (10, width)] for k in range(10)]
        for box in boxes:
            data[np.ix_(*box)] = 1
        yield _shuffled(f"Prelic, {name}", data + rng.normal(0, noise, data.shape), boxes, rng)


def subtypes(scenario: str, markers: int, rng: np.random.Generator, n_rows: int = 10_000) -> Case:
    """UnPaSt's: four subtypes that are disjoint (A), or not (B), or beside other modules (C)."""
    data, boxes, samples = rng.normal(size=(n_rows, 200)), [], rng.permutation(200)
    for number, size in enumerate((10, 20, 50, 100)):
        columns, samples = (
            samples[:size],
            samples[size:] if scenario == "A" else rng.permutation(200),
        )
        boxes.append((range(number * markers, (number + 1) * markers), columns))
        data[np.ix_(*boxes[-1])] += rng.normal(4, 1, (markers, size))
    for start in range(2000, 4000, 500) if scenario == "C" else []:
        data[start : start + 500] *= np.sqrt(0.75)
        data[start : start + 500] += 0.5 * rng.normal(size=200)
    data = (data - data.mean(axis=1, keepdims=True)) / data.std(axis=1, keepdims=True)
    case = _shuffled(f"UnPaSt {scenario}, {markers} markers", data, boxes, rng)
    # The truth of C leaves out its other modules, so only its subtypes can be scored.
    return case._replace(measures=(subtype_ari,) if scenario == "C" else (subtype_ari, accuracy))


def unpast(seed: int) -> Iterator[Case]:
    rng = np.random.default_rng(seed)
    for markers in (5, 50, 500):
        yield from map(partial(subtypes, markers=markers, rng=rng), "ABC")


def three_way(seed: int) -> Iterator[Case]:
    rng = np.random.default_rng(seed)
    for _ in range(5):
        data, boxes = rng.normal(size=(2000, 8, 10)), []
        for _ in range(4):
            boxes.append(
                [rng.permutation(n)[:k] for n, k in zip(data.shape, (50, 3, 5), strict=True)]
            )
            weights = rng.uniform(2, 4, (50, 1, 1)) * rng.choice([-1, 1], (50, 1, 1))
            data[np.ix_(*boxes[-1])] += weights * rng.uniform(0.6, 1.4, (3, 5))
        data = data * rng.lognormal(0, 0.3, (2000, 1, 1)) + rng.normal(7, 2, (2000, 1, 1))
        yield _shuffled("Three-way modules", data, boxes, rng)


SUITES = {s.__name__: s for s in (unibic, fabia, gbic, cancer, eren, prelic, unpast, three_way)}
