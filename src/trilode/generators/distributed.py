"""Generated values as a Dask array, or built by the workers of a cluster.

A worker gets the data set without anything drawn, and draws the same truth from its seed.
"""

from __future__ import annotations

import functools
import os
import pickle
import threading
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from trilode.model.arrays import Array
from trilode.model.blocks import Blocks, Result, row_blocks
from trilode.model.errors import TrilodeWarning
from trilode.runtime.threads import in_parallel, report_progress, running

if TYPE_CHECKING:
    import xarray as xr

_BLOCKS_PER_TASK = 16
_building = threading.Lock()


def as_dask(blocks: Blocks, recipe: bytes) -> xr.DataArray:
    """`recipe` is the pickled data set whose blocks these are."""
    import dask.array

    layout = blocks.layout
    runs = row_blocks(layout.shape, _BLOCKS_PER_TASK)
    chunks = tuple(rows.stop - rows.start for rows in runs), *((n,) for n in layout.shape[1:])
    meta = np.empty((0,) * len(layout.shape), layout.dtype)
    values = dask.array.map_blocks(_chunk, dask.delayed(recipe), chunks=chunks, meta=meta)
    return layout.holding(values)


@dataclass(frozen=True)
class RemoteBlocks(Blocks):
    """`read` stays local; whole passes over the data run on the cluster."""

    client: Any
    recipe: bytes

    def map(
        self, work: Callable[[slice, Array], Result], task: str, join: int = 1
    ) -> Iterator[Result]:
        recipe = self.client.submit(bytes, self.recipe)

        def on_run(rows: slice) -> Result:
            return work(rows, self.client.submit(_values, recipe, rows, pure=False).result())

        return in_parallel(on_run, row_blocks(self.layout.shape, join), task)

    def store(self, array: Any, folder: Path, join: int) -> None:
        """Workers that see the folder write there themselves."""
        from distributed import as_completed

        if not all(self.client.run(os.path.isdir, folder.absolute()).values() or [False]):
            super().store(array, folder, join)
            return
        recipe = self.client.submit(bytes, self.recipe)
        runs = row_blocks(self.layout.shape, join * 4)
        tasks = self.client.map(_store, runs, recipe=recipe, array=array, pure=False)
        try:
            for done, task in enumerate(as_completed(tasks, loop=self.client.loop), 1):
                task.result()
                report_progress("Writing", done, len(tasks))
        finally:
            self.client.cancel(tasks)


def _chunk(recipe: bytes, block_info: dict[Any, Any]) -> Array:
    return _values(recipe, slice(*block_info[None]["array-location"][0]))


def _store(rows: slice, recipe: bytes, array: Any) -> None:
    array[rows] = _values(recipe, rows)


def _values(recipe: bytes, rows: slice) -> Array:
    with _building:
        blocks = _blocks(recipe)
    return blocks.rows(rows)


@functools.lru_cache(1)
def _blocks(recipe: bytes) -> Blocks:
    with warnings.catch_warnings(), running(threads=1):
        warnings.simplefilter("ignore", TrilodeWarning)  # the caller has heard them
        blocks: Blocks = pickle.loads(recipe).blocks()
    return blocks
