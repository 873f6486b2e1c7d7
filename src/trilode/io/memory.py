"""Data that is already in memory: arrays, DataArrays, and pandas or Polars DataFrames."""

import re
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from trilode.io.arrange import arranged
from trilode.io.reading import Reading, find, listing, position
from trilode.model.coerce import as_array, as_data
from trilode.model.data import DIMS
from trilode.model.errors import TrilodeError

_NUMERIC_ID = re.compile(r"(?i)(.*[\W_])?id|gene|probe|entrez|patient|subject")


def from_memory(data: Any, reading: Reading | None = None) -> xr.DataArray:
    """Conforming data. It may share memory with `data`, which is never changed."""
    reading = reading or Reading()
    if reading.samples or reading.platform:
        raise TrilodeError(
            "samples and platform go with a file; give a DataFrame MultiIndex columns"
        )
    if reading.categories:
        data = _as_table(data, reading)
    if isinstance(data, pd.Series):
        data = data.to_frame("value")
    if isinstance(data, xr.Dataset):
        data = data[chosen_array({str(k): v.ndim for k, v in data.data_vars.items()}, reading)]
    if isinstance(data, pd.DataFrame):
        data, reading = _from_pandas(data, reading)
    elif type(data).__module__.startswith("polars"):
        from trilode.io.tables.interpret import interpret
        from trilode.io.tables.table import Table

        data, reading = interpret(Table.tidy(data.columns, data, 0), reading)
    return arranged(as_array(data), reading)


def _as_table(data: Any, reading: Reading) -> Any:
    """A bare matrix has no names to match, so its columns are the known features in their order."""
    values = data.toarray() if hasattr(data, "toarray") else data
    if isinstance(values, list):
        values = np.array(values, object)
    if type(values) is not np.ndarray or values.ndim != 2:
        return data
    frame = pd.DataFrame(values).add_prefix(DIMS[1]).infer_objects()
    if isinstance(known := reading.categories, dict) and not set(known) <= set(frame.columns):
        if len(known) != frame.shape[1]:
            raise TrilodeError(f"it has {frame.shape[1]} columns, but {len(known)} were mined")
        frame.columns = pd.Index(list(known))
    return frame


def chosen_array(dimensions: dict[str, int], reading: Reading) -> str:
    """Which of several named arrays is the data, given the number of axes of each."""
    names = list(dimensions)
    if len(reading.value) == 1:
        return names[position(reading.value[0], names, "array")]
    if len(arrays := [name for name in names if dimensions[name] >= 2]) != 1:
        raise TrilodeError(f"name one array with --value; it holds: {listing(names) or 'none'}")
    return arrays[0]


def _from_pandas(frame: pd.DataFrame, reading: Reading) -> tuple[xr.DataArray, Reading]:
    if frame.empty:
        raise TrilodeError("the DataFrame is empty")
    if frame.columns.nlevels > 1:
        return _from_levels(frame, reading), Reading()
    if frame.index.nlevels > 1:
        names = [str(name or f"level_{i}") for i, name in enumerate(frame.index.names)]
        frame = frame.rename_axis(names).reset_index()
        reading = reading.model_copy(update={"axes": reading.axes or tuple(names)})
    header = [str(name) for name in frame.columns]
    numeric = all(dtype.kind in "biuf" for dtype in frame.dtypes)
    keyed = (
        reading.value
        or reading.ignore
        or reading.categories
        or any(find(n, header) is not None for n in ("value", *reading.axes))
    )
    if numeric and not keyed:
        first = frame.iloc[:, 0]
        numbered = first.dtype.kind in "iu" and first.is_unique and frame.index.name is None
        if numbered and _NUMERIC_ID.fullmatch(header[0]) and isinstance(frame.index, pd.RangeIndex):
            frame = frame.set_index(frame.columns[0])
        return _matrix(frame), reading

    from trilode.io.tables import interpret, wide
    from trilode.io.tables.cells import survey
    from trilode.io.tables.table import Table

    if frame.index.name is None and frame.index.dtype.kind in "iu":  # mere row numbers
        return interpret.interpret(Table(header, _columns(frame), range(len(frame))), reading)
    names = [str(frame.index.name or DIMS[0]), *header]
    table = Table(names, _columns(frame.index.to_frame()) + _columns(frame), range(len(frame)))
    if frame.index.is_unique and not (reading.axes or reading.value or reading.categories):
        ignored = [table.position(name) for name in reading.ignore]
        return wide.matrix(table, survey(table), True, ignored), reading
    return interpret.interpret(table, reading)


def _matrix(frame: pd.DataFrame) -> xr.DataArray:
    """The index labels the rows, and the header the columns."""
    names = (frame.index.name, frame.columns.name)
    dims = [str(name or default) for name, default in zip(names, DIMS, strict=False)]
    coords = {dims[0]: frame.index.to_numpy(), dims[1]: frame.columns.to_numpy()}
    values = frame.to_numpy(
        na_value=np.nan, dtype=float if frame.dtypes.iloc[0].kind in "biuf" else object
    )
    return xr.DataArray(values, dims=dims, coords=coords)


def _from_levels(frame: pd.DataFrame, reading: Reading) -> xr.DataArray:
    """Each level of the header is a factor of the columns."""
    from trilode.io.tables.labels import factorise
    from trilode.io.tables.samples import SAMPLE, by_factors

    if frame.index.nlevels > 1:
        raise TrilodeError("a DataFrame can have levels in its index or its columns, not in both")
    defaults = [*DIMS[1:], *(f"level_{i}" for i in range(2, frame.columns.nlevels))]
    names = [
        str(name or default) for name, default in zip(frame.columns.names, defaults, strict=True)
    ]
    factors = list(map(factorise, names, _columns(frame.columns.to_frame(name=range(len(names))))))
    flat = frame.set_axis(pd.RangeIndex(frame.shape[1], name=SAMPLE), axis=1)
    if len(names) == 2 and not (reading.axes or reading.select or reading.ignore):
        reading = Reading(axes=tuple(names))
    return by_factors(as_data(_matrix(flat)), factors, reading)


def _columns(frame: pd.DataFrame) -> list[Any]:
    """As Polars series, without the PyArrow that Polars' own conversion needs."""
    import polars as pl

    columns = []
    for _, cells in frame.items():  # noqa: PERF102 (a DataFrame is no dictionary)
        if cells.dtype.kind in "iuf":
            plain = cells.to_numpy(float, na_value=np.nan) if cells.hasnans else cells.to_numpy()
            columns.append(pl.Series(plain, nan_to_null=True))
        elif cells.dtype.kind in "mM":
            columns.append(pl.Series(cells.to_numpy(f"{cells.dtype.kind}8[us]")))
        else:
            codes, labels = pd.factorize(cells)
            texts = pl.Series([None, *map(str, labels)], dtype=pl.String).gather(codes + 1)
            if isinstance(cells.dtype, pd.CategoricalDtype) and cells.dtype.ordered:
                texts = texts.cast(pl.Enum([str(label) for label in cells.dtype.categories]))
            elif isinstance(cells.dtype, pd.CategoricalDtype):
                texts = texts.cast(pl.Categorical)
            columns.append(texts)
    return columns
