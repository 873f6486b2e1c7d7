"""One slice of data as a Plotly heat map, with every cell's labels and value on hover."""

import html
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr

from trilode.model.arrays import Array, Indices
from trilode.model.blocks import Blocks
from trilode.model.cluster import Cluster
from trilode.model.data import Layout, codes_as_numbers, is_missing, range_of
from trilode.model.solution import plain_labels

MOST_SHOWN = (200, 100)
"""Rows and columns. Of more, evenly spaced ones are drawn."""
_MOST_TICKS = (42, 30)
_MOST_WRITTEN = (32, 14)
_MISSING = "#d5d9dd"
# Okabe and Ito's colours, and then Paul Tol's.
_DISTINCT = "0072b2 e69f00 009e73 cc79a7 56b4e9 d55e00 f0e442 332288 882255 999933 44aa99 000000"


@dataclass(frozen=True)
class View:
    """A cluster, or all the data, cut along `axis`. `around` adds other rows and columns."""

    data: xr.DataArray
    cluster: Cluster | None = None
    axis: int = 2
    around: bool = False

    @cached_property
    def _layout(self) -> Layout:
        return Layout.of(self.data)

    @property
    def _plane(self) -> list[int]:
        return [axis for axis in range(self.data.ndim) if axis != self.axis]

    def _members(self, axis: int) -> Indices:
        return self.cluster.indices[axis] if self.cluster else np.arange(self.data.shape[axis])

    @property
    def slices(self) -> Indices:
        """The indices to cut at; none for data with two axes."""
        return self._members(self.axis) if self.data.ndim == 3 else np.empty(0, np.int64)

    def labels(self, axis: int, indices: Indices) -> list[str]:
        names = self._layout.labels(axis)
        return [str(n) for n in (indices if names is None else plain_labels(names[indices]))]

    @cached_property
    def _shown(self) -> list[tuple[Indices, Indices]]:
        """For the two axes of the picture: the members that are drawn, and the others."""
        shown = []
        for axis, most in zip(self._plane, MOST_SHOWN, strict=True):
            members = self._members(axis)
            drawn = self._in_order(axis, _spaced(members, most))
            others = np.setdiff1d(np.arange(self.data.shape[axis] * self.around), members)
            shown.append((drawn, _spaced(others, min(max(len(drawn), 6), most // 2))))
        return shown

    def _in_order(self, axis: int, members: Indices) -> Indices:
        """An order-preserving pattern shows only when its axis is sorted."""
        if axis != self._ordered_axis:
            return members
        box = [_spaced(self._members(other), 200) for other in range(self.data.ndim)]
        box[axis] = members
        lines = np.moveaxis(codes_as_numbers(self.data.to_numpy()[np.ix_(*box)]), axis, 0)
        means = np.ma.masked_invalid(lines.reshape(len(members), -1)).mean(axis=1)
        ordered: Indices = members[means.argsort(kind="stable")]
        return ordered

    @property
    def _ordered_axis(self) -> int | None:
        pattern = self.cluster and self.cluster.pattern
        return pattern.ordered_axis if pattern and "O" in pattern.code else None

    @property
    def caption(self) -> str:
        """Whatever the picture leaves out or changes."""
        remarks = ["The cluster is outlined."] * self.around
        for axis, (drawn, _) in zip(self._plane, self._shown, strict=True):
            dim, count = self.data.dims[axis], len(self._members(axis))
            if len(drawn) < count:
                remarks.append(f"{len(drawn)} of {count:,} along {dim} are drawn, evenly spaced.")
            if axis == self._ordered_axis:
                remarks.append(f"Sorted along {dim}, to show the order.")
        if is_missing(self._sample).any():
            remarks.append("Grey cells are missing.")
        return " ".join(remarks)

    def _cells(self, slices: Indices) -> Blocks:
        box = {self.data.dims[self.axis]: slices} if self.data.ndim == 3 else {}
        for axis, shown in zip(self._plane, self._shown, strict=True):
            box[self.data.dims[axis]] = np.concatenate(shown)
        return Blocks.of(self.data.isel(box))

    @cached_property
    def _sample(self) -> Array:
        return self._cells(_spaced(self.slices, 100)).read(slice(None))

    @cached_property
    def _limits(self) -> tuple[float, float]:
        """One scale for all slices, so that a colour means the same in each."""
        low, high = range_of(self._sample)
        if not low < high:  # a constant cluster takes its colour from all the data
            low, high = np.nan_to_num(range_of(View(self.data)._sample)).tolist()
            low, high = range_of(np.append(self._sample, [low, high]))
        return (low, high) if low < high else (low - 1, high + 1)

    def figure(self, position: int = 0) -> dict[str, Any]:
        """The slice at this position among `slices`."""
        cut = self._cells(self.slices[position : position + 1])
        cells, shape = cut.with_shared_alphabet(), [cut.layout.shape[axis] for axis in self._plane]
        own, values = (codes_as_numbers(c.read(slice(None))).reshape(shape) for c in (cut, cells))
        symbols = cells.layout.alphabets[0] if cells.layout.symbolic else None
        words = [[_word(value, symbols) for value in row] for row in values.tolist()]
        dims = [_text(self.data.dims[axis]) for axis in self._plane]
        rows, columns = (
            self.labels(axis, np.concatenate(shown))
            for axis, shown in zip(self._plane, self._shown, strict=True)
        )
        sides = [[f"{d}: {_text(n)}" for n in names] for d, names in zip(dims, (rows, columns))]  # noqa: B905
        trace = {
            "type": "heatmap",
            "z": np.ma.masked_invalid(own).tolist(),
            "hovertext": [
                [f"<b>{word}</b><br>{row}<br>{column}" for word, column in zip(line, sides[1])]  # noqa: B905
                for line, row in zip(words, sides[0], strict=True)
            ],
            "hoverinfo": "text",
        }
        if all(map(int.__le__, values.shape, _MOST_WRITTEN)):
            short = [[_word(value, symbols, 4, "") for value in row] for row in values.tolist()]
            trace |= {"text": short, "texttemplate": "%{text}", "textfont": {"size": 11}}
        if max(values.shape) <= 60:
            trace |= {"xgap": 1, "ygap": 1}
        if symbols is None:
            trace |= {"colorscale": "Viridis", "zmin": self._limits[0], "zmax": self._limits[1]}
            trace["colorbar"] = {"thickness": 12, "outlinewidth": 0}
        elif cut is not cells:  # each column has its own symbols, so no legend fits them all
            longest = max(cut.layout.alphabets, key=len)
            trace |= _symbol_colours(longest, ordered=False) | {"showscale": False}
        else:
            trace |= _symbol_colours(symbols, ordered=cells.layout.attrs.get("ordered", False))
        layout = {
            "yaxis": _axis(dims[0], rows, _MOST_TICKS[0]) | {"autorange": "reversed"},
            "xaxis": _axis(dims[1], columns, _MOST_TICKS[1]),
            "height": int(np.clip(130 + 18 * len(rows), 280, 620)),
            "margin": {"l": 10, "r": 10, "t": 10, "b": 10},
            "font": {"family": "Roboto, sans-serif", "color": "#33414d"},
            "plot_bgcolor": _MISSING,
            "shapes": self._outline() if self.around else [],
        }
        return {"data": [trace], "layout": layout, "config": {"displayModeBar": False}}

    def _outline(self) -> list[dict[str, Any]]:
        (rows, _), (columns, _) = self._shown
        corners = {"x0": -0.5, "y0": -0.5, "x1": len(columns) - 0.5, "y1": len(rows) - 0.5}
        return [
            {"type": "rect", **corners, "line": {"color": colour, "width": width}}
            for colour, width in (("#fff", 6), ("#d55e00", 3))
        ]


def _spaced(indices: Indices, most: int) -> Indices:
    return indices.take(np.linspace(0, len(indices) - 1, min(most, len(indices)), dtype=np.int64))


def _text(label: object, most: int = 80) -> str:
    """Plotly reads tags and entities in its texts."""
    text = str(label)
    return html.escape(text if len(text) <= most else f"{text[: most - 1]}…", quote=False)


def _word(value: float, symbols: list[str] | None, digits: int = 10, gap: str = "missing") -> str:
    if value != value:
        return gap
    return f"{value:.{digits}g}" if symbols is None else _text(symbols[int(value)], 2 * digits)


def _ticks(labels: Sequence[str], most: int) -> dict[str, Any]:
    places = list(range(0, len(labels), -(-len(labels) // most)))
    return {"tickvals": places, "ticktext": [_text(labels[place], 24) for place in places]}


def _axis(title: str, labels: Sequence[str], most: int) -> dict[str, Any]:
    plain = {
        "automargin": True,
        "showgrid": False,
        "zeroline": False,
        "ticks": "",
        "ticklabelstandoff": 4,
    }
    return (
        _ticks(labels, most)
        | plain
        | {"title": {"text": title, "standoff": 12}, "tickfont": {"size": 11}}
    )


def _symbol_colours(symbols: list[str], *, ordered: bool) -> dict[str, Any]:
    """A band of one colour for each symbol, while there are few enough."""
    count, colours = len(symbols), [f"#{code}" for code in _DISTINCT.split()]
    if ordered:
        from matplotlib import colormaps, colors

        colours = [
            colors.to_hex(c) for c in colormaps["viridis"](np.linspace(0, 1, min(count, 99)))
        ]
    bands = [[(i + end) / count, colours[i % len(colours)]] for i in range(count) for end in (0, 1)]
    return {
        "colorscale": bands if count < 100 else "Viridis",
        "showscale": ordered or count <= len(colours),  # else colours repeat
        "zmin": -0.5,
        "zmax": count - 0.5,
        "colorbar": {"thickness": 12, "outlinewidth": 0, **_ticks(symbols, 30)},
    }
