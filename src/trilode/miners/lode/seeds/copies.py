"""Seeds for rows that are copies: symbols of several fibres that go together too often."""

import numpy as np

from trilode.miners.lode import tuning
from trilode.miners.lode.search_data import SearchData
from trilode.miners.lode.seeds import bit_kernels as kernels
from trilode.miners.lode.seeds import seed as seeds
from trilode.miners.lode.seeds.bits import packed, unpacked
from trilode.miners.lode.seeds.seed import Boxes, Seed, Seeder, SeedSettings
from trilode.model.arrays import Box, Indices
from trilode.runtime.threads import in_parallel


def copy_seeds(data: SearchData, effort: float) -> list[Seed]:
    *grid, n_rows = data.shape
    holds = np.stack([packed(data.values == symbol) for symbol in data.summary.common], axis=2)
    counts = np.bitwise_count(holds).sum(axis=-1)
    # The fibre's own share would hide the first hint of a cluster, so that goes by all fibres.
    usual = counts.mean(axis=(0, 1))
    wanted = effort * max(tuning.BIT_STARTS, tuning.BIT_START_SHARE * counts.size)
    starts = seeds.best_starts((counts - usual) / np.sqrt(usual + 1), round(wanted))
    parts = round(tuning.COPY_FIRST_STEPS * effort * tuning.BIT_STARTS / max(len(starts), 1))
    parts = min(2 * tuning.COPY_FIRST_STEPS, max(1, parts))
    starts = np.column_stack([starts.repeat(parts, axis=0), np.tile(np.arange(parts), len(starts))])
    shares = (counts + 0.5) / (n_rows + 1)

    def follow(some: Indices) -> list[Seed]:
        rows = np.empty((len(some), holds.shape[-1]), np.uint64)
        used = np.zeros((len(some), *grid), bool)
        surprises = kernels.follow_symbols(holds, shares, some, parts, n_rows, rows, used)

        def box_of(i: int) -> Box:
            return *map(np.unique, np.nonzero(used[i])), unpacked(rows[i])

        return seeds.strongest(surprises, rows, box_of)

    return seeds.ranked(in_parallel(follow, seeds.as_jobs(starts), "Seeding"))


def _prepare(data: SearchData, settings: SeedSettings) -> Boxes:
    return seeds.listed(data, lambda _: copy_seeds(data, settings.effort))


COPIES = Seeder(1, _prepare, tuning.PATIENCE)
