"""Small tables of categories."""

import numpy as np
import pandas as pd

import trilode
from trilode.metrics.frequent.items import Items

SYND = pd.DataFrame(
    {"A1": [f"a{1 + i // 2}" for i in range(12)], "A2": [f"b{1 + i // 3}" for i in range(12)]}
)
SYND_CLASSES = np.arange(12) // 6


def random_table(seed):
    """With gaps, a constant column, and columns that follow one another."""
    rng = np.random.default_rng(seed)
    codes = rng.integers(0, rng.integers(2, 4, 5), (rng.integers(8, 150), 5)).astype(float)
    codes[:, 3] = np.where(rng.random(len(codes)) < seed % 3 / 10, 0, codes[:, 0] % 2)
    codes[rng.random(codes.shape) < seed % 2 / 10] = np.nan
    return np.column_stack([codes, np.ones(len(codes))])


def items_of(table):
    return Items.of(trilode.read(table, categories=True))


def rows_in(words):
    return frozenset(
        np.flatnonzero(np.unpackbits(words.view(np.uint8), bitorder="little")).tolist()
    )
