"""Put a method of your own on a leaderboard: python examples/add_a_method.py [FOLDER]"""

import sys

import numpy as np

import trilode


def commonest_values(data, count=5):
    """A first idea: the cells that hold one of the commonest values are a constant cluster."""
    values = data.to_numpy()
    distinct, counts = np.unique(values, return_counts=True)
    for value in distinct[np.argsort(-counts)[:count]]:
        hits = np.nonzero(values == value)  # one array of indices for each axis
        yield [np.bincount(axis) > np.bincount(axis).max() / 2 for axis in hits]


mine = {"function": commonest_values, "sweep": {"count": [2, 5]}}
folder = sys.argv[1] if len(sys.argv) > 1 else "my-study"
results = trilode.benchmark("quick", folder, methods=[mine, "lode", "random"], seeds=3)
print(results.leaderboard[["recovery", "relevance", "seconds"]].round(3))
