"""The published methods on clean data."""

import statistics
import time
import warnings

import numpy as np

import trilode
from trilode import Cluster, Solution

from harness import show_header, show_row

SHAPE = (1000, 100, 10)
BOUNDS = {"min_shape": [30, 5, 3], "max_shape": [50, 10, 5]}
RUNS = [
    (
        "trigen",
        {"n_clusters": 12, "generations": 100, "population": 50, "mutation": 0.5, **BOUNDS},
    ),
    ("trimax", {"n_clusters": 12, "delta": 300, "threshold": 1.05}),
    ("tricluster", {"patterns": ["scaling"], "epsilon": 1e-6, "min_shape": [25, 5, 3]}),
]


def like_data(seed: int) -> tuple[np.ndarray, Solution]:
    """Four constant, four additive and four multiplicative clusters, with no gene in common."""
    rng = np.random.default_rng(seed)
    values, genes, clusters = rng.uniform(-100, 100, SHAPE), rng.permutation(SHAPE[0]), []
    for number, code in enumerate(["CCC", "AAA", "MMM"] * 4):
        sizes = rng.integers(BOUNDS["min_shape"], np.add(BOUNDS["max_shape"], 1))
        others = [rng.permutation(n)[:k] for n, k in zip(SHAPE[1:], sizes[1:], strict=True)]
        clusters.append(Cluster([genes[50 * number :][: sizes[0]], *others], code))
        effects = np.ix_(*(rng.uniform(-100 / 3, 100 / 3, n) for n in sizes))
        factors = np.ix_(
            *(rng.uniform(1, 100 ** (1 / 3), n) * rng.choice([-1, 1], n) for n in sizes)
        )
        cells = {
            "CCC": rng.uniform(-100, 100),
            "AAA": sum(effects),
            "MMM": factors[0] * factors[1] * factors[2],
        }
        values[np.ix_(*clusters[-1].indices)] = cells[code]
    return values, Solution(clusters, SHAPE)


def timed(data: np.ndarray, method: str, settings: dict) -> tuple[float, Solution]:
    start = time.perf_counter()
    found = trilode.mine(data, method, **settings)
    return time.perf_counter() - start, found


def main() -> None:
    show_header("Method", "Seconds", "Recovery", "Relevance")
    for method, settings in RUNS:
        trilode.mine(like_data(0)[0][:100], method, **settings)  # loads the kernels
        results = []
        for seed in range(1, 6):
            data, truth = like_data(seed)
            seconds, found = timed(data, method, settings)
            summary = trilode.evaluate(found, truth=truth).summary
            results.append((seconds, summary["recovery"], summary["relevance"] or 0))
        seconds, *scores = map(statistics.fmean, zip(*results, strict=True))
        show_row([method, seconds, *scores])
    print()
    show_header("54,675 x 4 x 6, no settings", "s", "Clusters")
    sizes = {"rows": [100, 200], "columns": [3, 4], "contexts": [4, 6]}
    data = trilode.generate("base-real", shape=[54_675, 4, 6], sizes=sizes, seed=1).data.to_numpy()
    for method in trilode.miners.registry.METHODS:
        seconds, found = timed(data > 40 if method == "oac" else data, method, {})
        show_row([method, seconds, len(found)])


if __name__ == "__main__":
    warnings.simplefilter("ignore", trilode.TrilodeWarning)
    main()
