"""Small data with known clusters, for the tests of Lode."""

import numpy as np

import trilode
from trilode import Cluster, Solution

SIZES = {"rows": [25, 30], "columns": [7, 8], "contexts": [4, 5]}


def small(preset="base-real", n_axes=3, seed=11, **changes):
    sizes = dict(list(SIZES.items())[:n_axes])
    return trilode.generate(preset, shape=[300, 30, 8][:n_axes], sizes=sizes, seed=seed, **changes)


def crowded(patterns, seed, **changes):
    """Many small clusters in few columns, so that they often share them."""
    sizes = {"rows": [8, 12], "columns": [4, 6], "contexts": [2, 3]}
    return trilode.generate(
        "base-real",
        shape=[200, 10, 5],
        sizes=sizes,
        patterns=patterns,
        n_clusters=16,
        seed=seed,
        **changes,
    )


def overlapping(patterns, seed):
    overlap = {"share": 1, "plaid": "additive", "max_cells": 0.5, "group_size": 3}
    return small(patterns=patterns, n_clusters=3, overlap=overlap, seed=seed)


def accuracy(found, truth):
    """One less the clustering error. The truth may be a list of boxes."""
    if not isinstance(truth, Solution):
        truth = Solution([Cluster(box) for box in truth], found.shape)
    return 1 - trilode.evaluate(found, truth=truth).summary["clustering_error"]


def claims(found):
    return [cluster for cluster in found if cluster.scores["evidence_bits"] is not None]


def random_box(rng, shape, sizes):
    return [np.sort(rng.permutation(n)[:k]) for n, k in zip(shape, sizes, strict=True)]
