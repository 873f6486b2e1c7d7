"""Each step is a function of the data and a few words, as in `discretise=3,width`."""

from __future__ import annotations

import math
import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from trilode.model.arrays import Array, Floats, group_means
from trilode.model.data import Layout, alphabet_attrs
from trilode.model.errors import TrilodeError, log_info, option, suggest, warn
from trilode.model.names import is_placeholder, names_no_gene
from trilode.prepare.alignment import align_series
from trilode.prepare.binning import BINS, assign_bins, bin_edges
from trilode.prepare.missing import without_symbols

if TYPE_CHECKING:
    import xarray as xr

MAX_BINS = 1000
_MOST_NEGATIVE = 0.25  # intensities less their background go below zero, but not this often
_GENES = re.compile(r"(?i)gene.?(name)?|orf|(gene.?|hugo.?)?symbol")
_SPELLINGS = {"standardize": "standardise", "discretize": "discretise", "log2": "log"}


def apply_steps(data: xr.DataArray, steps: Sequence[str]) -> xr.DataArray:
    if steps and (infinite := np.isinf(data.to_numpy())).any():
        warn(f"{infinite.sum():,} values are infinite, and count as missing")
        data = data.where(~infinite)
    for step in steps:
        function, words = _parse(step)
        try:
            if Layout.of(data).symbolic and function not in (_align, _missing):
                raise TrilodeError("it needs numbers, and the data holds symbols")
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", RuntimeWarning)  # rows with nothing but gaps
                data = function(data, words)
        except TrilodeError as error:
            raise TrilodeError(f"{option('prepare', step)}: {error}") from None
    return data


def check_steps(steps: Sequence[str]) -> None:
    for step in steps:
        _parse(step)


def _parse(step: str) -> tuple[Callable[[xr.DataArray, list[str]], xr.DataArray], list[str]]:
    name, *words = (word.strip() for word in re.split(r"[=:,]", step))
    name = _SPELLINGS.get(name.lower(), name.lower())
    if name not in STEPS:
        raise TrilodeError(f"{option('prepare', step)}: unknown step; {suggest(name, STEPS)}")
    return STEPS[name], words


def _understood(
    words: list[str], *choices: tuple[str, ...], number: float | None = None
) -> list[Any]:
    """Pick a word from each set of choices, the first by default, and then any number."""
    chosen: list[Any] = [options[0] for options in choices]
    if number is not None:
        chosen.append(number)
    for word in words:
        plain = word.lower().removesuffix("s").replace("column", "feature")
        slot = next((i for i, options in enumerate(choices) if plain in options), None)
        if slot is not None:
            chosen[slot] = plain
        elif number is not None and re.fullmatch(r"\d+\.?\d*(e-?\d)?", word):
            chosen[-1] = float(word)
        else:
            known = [option for options in choices for option in options]
            if number is not None:
                known.append("a number")
            raise TrilodeError(f"it takes {', '.join(known)}, not {word!r}")
    return chosen


def _log(data: xr.DataArray, words: list[str]) -> xr.DataArray:
    values = data.to_numpy()
    (offset,) = _understood(words, number=0)
    if not words and np.nanmin(values) == 0:
        offset = 1
        warn("the data has zeros, so the log is log2(x + 1); log=NUMBER adds another amount")
    lost, seen = np.count_nonzero(values + offset <= 0), np.count_nonzero(~np.isnan(values))
    if not words and lost > _MOST_NEGATIVE * seen:
        raise TrilodeError(
            f"{lost / seen:.0%} of the values are not positive; are they logs already?"
        )
    if lost:
        warn(f"{lost:,} values are not positive, so their log is missing")
    return Layout.of(data).holding(np.log2(np.where(values + offset > 0, values + offset, np.nan)))


def _standardise(data: xr.DataArray, words: list[str]) -> xr.DataArray:
    (each,) = _understood(words, ("row", "feature"))
    over = tuple(axis for axis in range(data.ndim) if axis != (each == "feature"))
    values, _ = _near_one(data.to_numpy(), over)
    centred = values - np.nanmean(values, over, keepdims=True)
    # Rounding can leave a constant row a spread of 1e-17, which must not be blown up.
    flat = np.nanmax(values, over, keepdims=True) == np.nanmin(values, over, keepdims=True)
    spread = np.where(flat, math.inf, np.sqrt(np.nanmean(centred**2, over, keepdims=True)))
    return Layout.of(data).holding(centred / spread)


def _near_one(values: Floats, over: tuple[int, ...]) -> tuple[Floats, Array]:
    """Scale values so that no square overflows or vanishes, and give the powers of two."""
    _, powers = np.frexp(np.fmax.reduce(np.abs(values), over, keepdims=True, initial=0))
    return np.ldexp(values, -powers), powers


def _discretise(data: xr.DataArray, words: list[str]) -> xr.DataArray:
    rule, each, bins = _understood(
        words, ("frequency", "width"), ("feature", "row", "all"), number=BINS
    )
    if bins % 1 or not 2 <= bins <= MAX_BINS:
        raise TrilodeError(f"the number of bins must be from 2 to {MAX_BINS}")
    layout, values = Layout.of(data), data.to_numpy()
    levels = [str(level) for level in range(1, int(bins) + 1)]
    layout = replace(layout, attrs={**layout.attrs, **alphabet_attrs(levels, ordered=True)})
    codes = np.empty(values.shape, layout.dtype)
    parts: list[Any] = [...]
    if each != "all":
        axis = int(each == "feature")
        parts = [(slice(None),) * axis + (i,) for i in range(values.shape[axis])]
    for part in parts:
        codes[part] = assign_bins(values[part], bin_edges(values[part], int(bins), rule))
    return layout.holding(codes)


def _merge(data: xr.DataArray, words: list[str]) -> xr.DataArray:
    import pandas as pd

    rows = str(data.dims[0])
    known = [str(name) for name, coord in data.coords.items() if coord.dims == (rows,)]
    if words:
        by = next((name for name in known if name.casefold() == words[0].casefold()), None)
        if by is None:
            raise TrilodeError(f"the rows have no {words[0]!r}; {suggest(words[0], known)}")
    elif not known:
        raise TrilodeError("the rows have no names")
    else:  # probes are distinct, and it is their genes that repeat
        genes = [name for name in known if _GENES.fullmatch(name)]
        by = (
            genes[0]
            if genes and not (rows in known and data.indexes[rows].has_duplicates)
            else rows
        )
        by = by if by in known else known[0]
    names = pd.Series(data[by].to_numpy())
    nameless = names.map(names_no_gene if _GENES.fullmatch(by) else is_placeholder)
    groups, distinct = pd.factorize(names.mask(nameless))
    unnamed = groups < 0  # these have nothing in common, so each stays a row
    groups[unnamed] = len(distinct) + np.arange(np.count_nonzero(unnamed))
    groups, _ = pd.factorize(groups)
    first = np.unique(groups, return_index=True)[1]
    if len(first) < len(groups):
        log_info(f"averaged {len(groups):,} rows by {by} into {len(first):,}")
    merged = data[first]
    if by != rows:
        labels = np.where(unnamed, data[rows].to_numpy().astype(str), names.astype(str)).astype(
            object
        )
        merged = merged.drop_vars([rows, by], errors="ignore").rename({rows: by})
        merged = merged.assign_coords({by: labels[first]})
    return Layout.of(merged).holding(group_means(data.to_numpy(), groups, len(first)))


def _top(data: xr.DataArray, words: list[str]) -> xr.DataArray:
    (count,) = _understood(words, number=0)
    if count <= 0 or (count > 1 and count % 1):
        raise TrilodeError(
            "say how many rows to keep, as in top=2000, or what share, as in top=0.1"
        )
    values, powers = _near_one(data.to_numpy().reshape(len(data), -1), (1,))
    spreads = np.nan_to_num(np.ldexp(np.nanstd(values, axis=1), powers[:, 0]), nan=-1)
    kept = max(1, round(count * len(data) if count < 1 else count))
    return data[np.sort(np.argsort(-spreads, kind="stable")[:kept])]


def _align(data: xr.DataArray, words: list[str]) -> xr.DataArray:
    _understood(words, ("age",))
    return align_series(data)


def _missing(data: xr.DataArray, words: list[str]) -> xr.DataArray:
    if not words:
        raise TrilodeError("say which value stands for a missing cell, as in missing=0")
    if Layout.of(data).symbolic:
        return without_symbols(data, words)
    try:
        numbers = list(map(float, words))
    except ValueError:
        raise TrilodeError(f"the data holds numbers, and not {', '.join(words)}") from None
    return data.where(~data.isin(numbers))


STEPS = {
    "log": _log,
    "standardise": _standardise,
    "discretise": _discretise,
    "merge": _merge,
    "top": _top,
    "align": _align,
    "missing": _missing,
}


def needs_log(values: Floats) -> bool:
    """Tell whether most columns look like raw intensities or counts: large, with a long tail."""
    counts = zip(values.shape, (500, 12, 8), strict=False)
    some = values[tuple(slice(None, None, math.ceil(n / most)) for n, most in counts)]
    columns = [column[np.isfinite(column)] for column in np.moveaxis(some, 1, 0)]
    marks = [np.quantile(column, [0.25, 0.5, 0.99]) for column in columns if len(column) >= 20]
    raw = sum(low >= 0 and high > max(100, 8 * middle) for low, middle, high in marks)
    return bool(raw > 0.75 * len(marks))
