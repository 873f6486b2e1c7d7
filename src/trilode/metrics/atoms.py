"""Group the covered cells by the exact set of clusters that hold them, without listing cells.

Start from one set that holds every cluster. Each index of an axis keeps a subset of it; equal
subsets merge, adding up their counts. After the last axis, the counts are numbers of cells.
"""

import numpy as np
from scipy.sparse import csr_array, vstack

from trilode.metrics.incidence import chunks
from trilode.model.arrays import Array, Floats, Indices, concatenated_ranges
from trilode.runtime.streams import stream


def atoms(axes: list[csr_array]) -> tuple[csr_array, Floats]:
    """Give atoms x clusters, with 1 where the cluster holds the atom, and each atom's size."""
    n_clusters = axes[0].shape[0]
    # A set is known by the sum of its members' random keys. Among a million sets, two share
    # a sum with a probability of 3 in 10^8.
    keys = stream(0, "atoms").integers(2**64, size=n_clusters, dtype=np.uint64)
    sets, counts = csr_array(np.ones((1, n_clusters))), np.ones(1)
    # The axis with most members goes first, while there is only one set to split.
    for axis in sorted(axes, key=lambda axis: -axis.nnz):
        work = sets @ np.diff(axis.indptr)
        parts = [_split(sets[chunk], counts[chunk], axis, keys) for chunk in chunks(work)]
        sets = vstack([part[0] for part in parts], format="csr")
        counts = np.concatenate([part[1] for part in parts])
        if len(parts) > 1:
            sets, counts = _merge(sets.indices, sets.indptr[:-1], counts, keys)
    return sets, counts


def _split(
    sets: csr_array, counts: Floats, axis: csr_array, keys: Array
) -> tuple[csr_array, Floats]:
    """Give the distinct subsets that the indices of `axis` keep of each set."""
    n_clusters, length = axis.shape
    sizes = np.diff(axis.indptr)[sets.indices].astype(np.int64)
    owner = np.repeat(np.arange(sets.shape[0]), np.diff(sets.indptr))
    index = axis.indices[concatenated_ranges(axis.indptr[sets.indices].astype(np.int64), sizes)]
    # Sorting (set, index, cluster) as one number brings each subset's clusters together.
    entries = (np.repeat(owner * length, sizes) + index) * n_clusters
    entries += np.repeat(sets.indices, sizes)
    entries.sort()
    subset, clusters = np.divmod(entries, n_clusters)
    starts = np.flatnonzero(np.diff(subset, prepend=-1))
    return _merge(clusters, starts, counts[subset[starts] // length], keys)


def _merge(clusters: Array, starts: Array, counts: Floats, keys: Array) -> tuple[csr_array, Floats]:
    """Keep one of each set, where set i is the run of `clusters` from `starts[i]`."""
    distinct, which = np.unique(np.add.reduceat(keys[clusters], starts), return_inverse=True)
    example = np.empty(len(distinct), np.int64)
    example[which] = np.arange(len(which))
    sizes: Indices = np.diff(starts, append=len(clusters))[example].astype(np.int64)
    members = clusters[concatenated_ranges(starts[example].astype(np.int64), sizes)]
    bounds = np.concatenate([[0], np.cumsum(sizes)])
    sets = csr_array((np.ones(len(members)), members, bounds), shape=(len(distinct), len(keys)))
    return sets, np.bincount(which, counts).astype(np.float64)
