"""Find pairs of fibres that differ by one constant, or one factor, on surprisingly many rows.

Every value pattern shows so in two of its fibres that lie on one line. Sorting the rows' keys
finds such a spike at any scale, with no bin width to set.
"""

import math
from collections.abc import Iterator

import numpy as np

from trilode.miners.lode import tuning
from trilode.miners.lode.search_data import SearchData
from trilode.miners.lode.seeds.keys import DIFFERENCE, RATIO, SPIKE, fill, scan
from trilode.miners.lode.seeds.pairs import key_scales, spike_boxes
from trilode.miners.lode.seeds.seed import Boxes, Seeder, SeedSettings
from trilode.model.arrays import Array, Box, Indices
from trilode.runtime.streams import stream
from trilode.runtime.threads import in_parallel, report_progress

_KEYS_PER_STEP = 2**16
_STEPS_PER_JOB = 16


def find_spikes(data: SearchData, settings: SeedSettings) -> Array:
    """Find all spikes, the most surprising first."""
    n_first, n_second, n_rows = data.shape
    fibres, costs = data.values.reshape(-1, n_rows), data.prices.costs.reshape(-1, n_rows)
    numbers = np.arange(len(fibres)).reshape(n_first, n_second)
    rng = stream(settings.seed, "partners")
    pairs = np.concatenate([_pairs(lines, data, settings, rng) for lines in (numbers, numbers.T)])
    step = max(1, _KEYS_PER_STEP // n_rows)

    def scan_job(own: Indices) -> Array:
        spikes, count = np.empty(16 * len(own) + 1024, SPIKE), 0
        keys = np.empty((step, n_rows), np.float32)
        for relation in (DIFFERENCE, RATIO):
            unit, grain = key_scales(data, relation)
            for start in range(0, len(own), step):
                some = own[start : start + step]
                fill(fibres, some, relation, unit, keys)
                ranked = np.sort(keys[: len(some)])  # NumPy's vectorised sort beats Numba's by far
                count = scan(keys, ranked, costs, some, relation, grain, spikes, count)
        return spikes[:count].copy()

    size = step * _STEPS_PER_JOB
    jobs = [pairs[start : start + size] for start in range(0, len(pairs), size)]
    spikes = np.concatenate([np.empty(0, SPIKE), *in_parallel(scan_job, jobs, "Scanning")])
    return spikes[np.argsort(-spikes["surprise"], kind="stable")]


def _pairs(
    lines: Indices, data: SearchData, settings: SeedSettings, rng: np.random.Generator
) -> Indices:
    """Choose the pairs of fibres to compare on each line: all, or else a random share of them.

    A cluster that spans several lines has several chances, so fewer pairs will do on three axes.
    """
    n_lines, length = lines.shape
    least = tuning.LEAST_PARTNERS / min(n_lines, 3)
    partners = math.ceil(settings.effort * max(least, tuning.SPIKE_WORK / data.values.size))
    if length <= 2 * partners + 1:
        ends = np.transpose(np.triu_indices(length, 1))
    else:
        lines = rng.permuted(lines, axis=1)
        ahead = (np.arange(length)[:, None] + np.arange(1, partners + 1)) % length
        ends = np.column_stack([np.arange(length).repeat(partners), ahead.reshape(-1)])
    return lines[:, ends].reshape(-1, 2)


def _prepare(data: SearchData, settings: SeedSettings) -> Boxes:
    spikes = find_spikes(data, settings)

    def boxes(claims: Array) -> Iterator[Box]:
        for number, spike in enumerate(spikes):
            report_progress("Growing", number, len(spikes))
            yield from spike_boxes(data, claims, spike)

    return boxes


SPIKES = Seeder(0, _prepare, tuning.LONG_PATIENCE, shows_orders=False)
