"""From what a user names to the data that is mined, and to the same again when it is scored."""

import contextlib
import os
from pathlib import Path
from typing import Any

import xarray as xr

from trilode.io.cell_source import stays_stored
from trilode.io.data_files import read_data
from trilode.io.files import about, expanded, is_store
from trilode.io.memory import from_memory
from trilode.io.reading import Reading, listing
from trilode.model.data import ORIGIN, Layout, fingerprint, same_values
from trilode.model.errors import TrilodeError, note, tell
from trilode.model.solution import Solution
from trilode.prepare.alignment import aligned
from trilode.prepare.categories import EDGES
from trilode.prepare.steps import check_steps, needs_log, prepared

_BESIDE = ("samples", "platform")


def load(source: Any, reading: Reading) -> xr.DataArray:
    """Read and prepare. The result remembers how, in its `encoding`."""
    check_steps(reading.prepare)
    origin = reading.given()
    if isinstance(source, str | os.PathLike):
        path = expanded(source)
        data = read_data(path, reading)
        # Relative to the data, so that the files can move together and no home folder is named.
        for key in origin.keys() & set(_BESIDE):
            origin[key] = os.path.relpath(expanded(origin[key]), path.parent)
        origin = {"file": path.name, **origin}
        raw = not (reading.prepare or reading.categories or Layout.of(data).symbolic)
        if raw and needs_log(data.to_numpy()):
            tell("the values look like raw intensities; `--prepare log` probably suits them")
    else:
        data = from_memory(source, reading)
        earlier = (
            getattr(source, "encoding", {}).get(ORIGIN, {})
            if isinstance(source, xr.DataArray)
            else {}
        )
        steps = [*earlier.get("prepare", ()), *reading.prepare]
        origin = earlier | origin | ({"prepare": steps} if steps else {})
    if reading.categories:
        edges = data.attrs.get(EDGES, {})
        origin["categories"] = {name: edges.get(name) for name in Layout.of(data).names(1)}
    data = prepared(data, reading.prepare)
    data.encoding = {ORIGIN: origin}
    return data


def load_as_mined(
    source: Any, reading: Reading, solution: Solution, *, lazy: bool = False
) -> xr.DataArray:
    """`load`, with the options that the solution records wherever `reading` gives none.

    With `lazy`, large data that needs no work stays in its store, for a `CellSource`.
    """
    record = solution.data_record
    as_it_is = not reading.given() and record.keys() <= {"file", "fingerprint"}
    if lazy and as_it_is and (stored := unloaded(source)) is not None and stays_stored(stored):
        return stored
    data, mined = _unprepared(source, reading, record), record.get("fingerprint")
    done = data.encoding[ORIGIN].get("prepare") or same_values(mined, fingerprint(data))
    steps = Reading.check({"prepare": () if done else record.get("prepare")}).prepare
    data = prepared(data, reading.prepare or steps)
    if mined and len(data) == solution.shape[0] and not same_values(mined, fingerprint(data)):
        note("the data's values differ from those that were mined")
    return aligned(data) if record.get("aligned") else data


def load_alike(source: Any, reading: Reading, record: dict[str, Any]) -> xr.DataArray:
    """Other rows, read as the recorded ones were."""
    data = _unprepared(source, reading, record)
    if (steps := record.get("prepare", [])) != data.encoding[ORIGIN].get("prepare", []):
        raise TrilodeError(
            f"these rows must be prepared like the mined ones ({listing(steps) or 'not at all'}); "
            "a step learns from its data, so prepare all rows together, and then divide them"
        )
    return aligned(data) if record.get("aligned") else data


def unloaded(source: Any) -> xr.DataArray | None:
    """A DataArray as it is, or a Zarr store with none of its values read."""
    if isinstance(source, str | os.PathLike) and is_store(path := expanded(source)):
        from trilode.io import stores

        with about(path), contextlib.suppress(TrilodeError):  # loading says what is wrong
            return stores.opened(path, Reading())
    return source if isinstance(source, xr.DataArray) else None


def _unprepared(source: Any, reading: Reading, record: dict[str, Any]) -> xr.DataArray:
    recorded = {
        key: record[key] for key in record.keys() & Reading.model_fields.keys() - {"prepare"}
    }
    if isinstance(source, str | os.PathLike):
        for key in recorded.keys() & set(_BESIDE):
            recorded[key] = expanded(source).parent / str(recorded[key])
    try:
        return load(source, Reading.check(recorded | reading.given() | {"prepare": ()}))
    except TrilodeError:
        if not recorded or (
            isinstance(source, str | os.PathLike) and Path(source).name == record.get("file")
        ):
            raise
        # It has been converted since, and only its features stay the same.
        features = {key: recorded[key] for key in recorded.keys() & {"categories"}}
        return load(source, Reading.check(reading.given() | features | {"prepare": ()}))
