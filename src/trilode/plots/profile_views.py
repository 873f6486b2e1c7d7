"""The TRIQ paper's three views of a cluster as lines."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from trilode.model.arrays import Floats
from trilode.model.errors import SettingError, suggest
from trilode.model.solution import Solution
from trilode.plots import style
from trilode.plots.cells import Excerpt, Mined, cluster_of

_MOST_POINTS, _MOST_LINES, _MOST_PANELS = 240, 50, 6
_LINE_COLOURS = [colour for colour in style.PALETTE if colour != style.YELLOW]


def views_of(n_axes: int) -> dict[str, tuple[int, int, int]]:
    """The axis that runs along x, the one that gives the lines, and the one that gives panels."""
    if n_axes == 2:
        return {"tgc": (1, 0, 2), "gct": (0, 1, 2), "gtc": (0, 1, 2)}
    return {"tgc": (2, 0, 1), "gct": (0, 1, 2), "gtc": (0, 2, 1)}


def profiles(
    solution: Solution, data: Any, cluster: int = 0, *, view: str = "tgc", ax: Axes | None = None
) -> Axes:
    """One cluster as lines. The letters of `view` name the x axis, the lines and the panels.

    They stand for genes, conditions and times: the first, second and third axis. Two axes are genes
    and times. A few lines get a colour each; many are drawn alike, under their median.
    """
    chosen, mined = cluster_of(solution, cluster), Mined.of(solution, data)
    if view not in (views := views_of(len(chosen.shape))):
        raise SettingError("view", f"unknown view {view!r}; {suggest(view, views)}")
    if mined.layout.symbolic:
        raise style.NothingToDrawError("profiles need numbers; a heatmap shows symbols")
    roles = views[view]
    panels = min(_MOST_PANELS, (*chosen.shape, 1)[roles[2]])
    most = np.array([_MOST_POINTS // panels, _MOST_LINES, panels])[np.argsort(roles)]
    shown = Excerpt.of(chosen, mined, tuple(most))
    values = shown.values.transpose(roles).clip(-1e300, 1e300)
    ticks, names, heads = (shown.labels[axis] for axis in roles)
    along, lines, by = (shown.names[axis] for axis in roles)
    points = len(ticks)

    ax = style.axes(ax, np.clip(panels * max(0.3 * points, 1.5), 3.2, 8.4), 1.8)
    gap = 0.1 * points * panels / style.inches(ax)[0]
    starts = np.arange(panels) * (points + gap)
    span = starts[-1] + points
    for start in starts:
        ax.axvspan(start, start + points, color=style.PALE, linewidth=0, zorder=0)
    x = np.arange(points)[:, None] + starts + 0.5
    if len(names) <= len(_LINE_COLOURS):
        drawn = [
            (name, _draw(ax, x, values[:, line], color=_LINE_COLOURS[line], linewidth=1.1))
            for line, name in enumerate(names)
        ]
        style.key(ax, drawn, lines)
    else:
        for line in range(len(names)):  # apart, so that where many run together it is darker
            each = _draw(ax, x, values[:, line], color=style.BLUE, linewidth=0.7, alpha=0.4)
        middle = np.ma.median(np.ma.masked_invalid(values), axis=1).filled(np.nan)
        median = _draw(ax, x, middle, color=style.INK, linewidth=1.5)
        style.key(ax, [(lines, each), ("median", median)])
    ax.set_xlim(0, span)
    # Rounding errors in a flat cluster must not fill the axes.
    low, high = ax.get_ylim()
    least = np.nan_to_num(np.subtract(*np.clip(mined.usual_range[::-1], -1e300, 1e300))) / 4
    margin = max(0, least - (high - low)) / 2
    ax.set_ylim(low - margin, high + margin)
    ax.yaxis.set_major_locator(MaxNLocator(5))
    ax.spines["bottom"].set_visible(False)
    if roles[0] == 0 and style.inches(ax)[0] / span < style.LINE:  # a few of the rows say nothing
        ax.set_xticks([])
    else:
        style.label_columns(ax, ticks, starts.tolist(), span)
    style.head_panels(ax, heads, starts + points / 2, style.inches(ax)[0] / panels)
    style.name_axes(ax, ", by ".join(filter(None, (along, by))), "value")
    return ax


def _draw(ax: Axes, x: Floats, values: Floats, **look: Any) -> Line2D:
    """One line through all panels, broken between them. A point with no neighbour is a dot."""
    x, y = (np.pad(a, ((0, 1), (0, 0)), constant_values=np.nan).T.ravel() for a in (x, values))
    seen = ~np.isnan(y)
    alone = seen & ~np.roll(seen, 1) & ~np.roll(seen, -1)
    dots = {"marker": "o", "markersize": 2.5, "markevery": alone.tolist()} if alone.any() else {}
    return ax.plot(x, y, **dots, **look)[0]
