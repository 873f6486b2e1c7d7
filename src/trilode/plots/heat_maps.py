"""A cluster's cells as colours, with one panel for each context."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize

from trilode.model.arrays import Array, Floats, Indices
from trilode.model.solution import Solution
from trilode.plots import style
from trilode.plots.cells import Excerpt, Mined, central_range, cluster_of

_MOST_ROWS, _MOST_COLUMNS, _MOST_PANELS = 300, 600, 12
_MOST_KEYED, _MOST_WRITTEN = 12, 400


def heatmap(
    solution: Solution, data: Any, cluster: int = 0, *, sort: bool = True, ax: Axes | None = None
) -> Axes:
    """The cells of one cluster, context by context. `sort` puts similar rows together.

    The colours span the usual values of all the data, so that a flat cluster looks flat. A cluster
    that is too large to draw is thinned evenly, and the axes say by how much.
    """
    chosen, mined = cluster_of(solution, cluster), Mined.of(solution, data)
    panels = min(_MOST_PANELS, (*chosen.shape, 1)[2])
    shown = Excerpt.of(chosen, mined, (_MOST_ROWS, _MOST_COLUMNS // panels, panels))
    rows, columns, _ = shown.values.shape
    order = _by_likeness(shown.values, mined.layout.symbolic) if sort else np.arange(rows)
    values = shown.values[order]
    width = np.clip(panels * max(0.3 * columns, 0.8), 2.4, 8.8)
    ax = style.axes(ax, width, np.clip(0.2 * rows, 1.1, 3.3))
    style.frameless(ax)

    gap = 0.08 * columns * panels / style.inches(ax)[0]
    starts = (np.arange(panels) * (columns + gap)).tolist()
    span = starts[-1] + columns
    cell = np.divide(style.inches(ax), (span, rows))
    missing = [("missing", style.MISSING)] * bool(np.isnan(values).any())
    if mined.layout.symbolic:
        pixels = _paint_symbols(ax, values, mined, missing, starts, cell)
    else:
        pixels = _paint_numbers(ax, values, mined)
        if missing:
            style.key(ax, missing, low=True)
    for panel, start in enumerate(starts):
        extent = (start, start + columns, rows, 0)
        ax.imshow(pixels[:, :, panel], extent=extent, aspect="auto", interpolation="none")
    if missing and cell.min() > 0.06:  # grey alone could pass for a value
        row, column, panel = np.nonzero(np.isnan(values))
        size = min(4, 45 * cell.min())
        ax.plot(
            np.take(starts, panel) + column + 0.5, row + 0.5, "x", c=style.INK, ms=size, mew=0.5
        )
    ax.set(xlim=(0, span), ylim=(rows, 0))

    row_names, column_names, heads = shown.labels
    if cell[1] > style.LINE / 4:
        style.label_rows(ax, [row_names[row] for row in order])
    else:
        ax.set_yticks([])
    style.label_columns(ax, column_names, starts, span)
    style.head_panels(ax, heads, np.add(starts, columns / 2), cell[0] * columns)
    style.name_axes(ax, ", by ".join(filter(None, shown.names[1:])), shown.names[0])
    return ax


def _by_likeness(values: Floats, symbolic: bool) -> Indices:
    flat = values.reshape(len(values), -1)
    if symbolic:
        return np.lexsort(flat.T[::-1])
    seen = ~np.isnan(flat)
    flat = np.where(seen, flat, 0) / max(np.abs(flat[seen]).max(initial=0), 1e-300)
    centred = np.where(seen, flat - flat.sum(axis=0) / seen.sum(axis=0).clip(1), 0)
    direction = np.linalg.svd(centred, full_matrices=False).Vh[0]
    return np.argsort(-centred @ direction * (1 if direction.sum() >= 0 else -1), kind="stable")


def _paint_numbers(ax: Axes, values: Floats, mined: Mined) -> Array:
    ends = np.array([mined.usual_range, central_range(values)])
    low, high = np.nan_to_num([np.fmin(*ends[:, 0]), np.fmax(*ends[:, 1])]).clip(-1e300, 1e300)
    # Zero is a natural middle only if the values lie well to both sides of it.
    diverging = low < 0 < high and max(-low, high) < 4 * min(-low, high)
    if diverging:
        low, high = min(low, -high), max(high, -low)
    elif low == high:
        low, high = low - max(1, abs(low)), high + max(1, abs(high))
    colours = colormaps["RdBu_r" if diverging else "viridis"].with_extremes(bad=style.MISSING)
    scale = ScalarMappable(Normalize(low, high), colours)
    beyond = (values < low).any() + 2 * int((values > high).any())
    style.colour_bar(ax, scale, "value", extend=("neither", "min", "max", "both")[beyond])
    return np.asarray(colours((values.clip(low, high) - low) / (high - low), bytes=True))


def _paint_symbols(
    ax: Axes,
    codes: Floats,
    mined: Mined,
    missing: list[tuple[str, str]],
    starts: list[float],
    cell: Floats,
) -> Array:
    alphabet, seen = mined.layout.alphabets[0], ~np.isnan(codes)
    # In a small alphabet a symbol has one colour in every cluster.
    used = np.arange(len(alphabet)) if len(alphabet) <= _MOST_KEYED else np.unique(codes[seen])
    names = [alphabet[int(code)] for code in used]
    if len(used) <= len(style.PALETTE) and not mined.layout.attrs.get("ordered"):
        swatches = list[Any](style.PALETTE)
    else:
        swatches = list(colormaps["viridis"](np.linspace(0, 1, max(2, len(used)))))
    colours = ListedColormap(swatches).with_extremes(bad=style.MISSING)
    ranks = np.ma.masked_array(np.searchsorted(used, codes), ~seen)
    keyed = [(names[i], swatches[i]) for i in style.evenly(len(used), _MOST_KEYED)]
    style.key(ax, keyed + missing, style.some_of("symbol", len(keyed), len(used)))
    longest = max(map(len, names), default=0)
    if codes.size <= _MOST_WRITTEN and (cell > (style.LETTER * longest, 0.8 * style.LINE)).all():
        for row, column, panel in np.argwhere(seen):
            rank = ranks[row, column, panel]
            style.write_on(ax, starts[panel] + column + 0.5, row + 0.5, names[rank], swatches[rank])
    return np.asarray(colours(ranks, bytes=True))
