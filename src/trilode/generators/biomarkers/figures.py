"""Figures of a biomarker sample. They are plain Matplotlib figures, with no window."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

_COLUMNS = 4
_MOST_NAMES = 30


def heat_maps(correlations: Mapping[str, pd.DataFrame], method: str) -> Figure:
    """One matrix for each title."""
    figure, panels = _panels(len(correlations), 4.5, 4)
    for axes, (title, matrix) in zip(panels, correlations.items(), strict=True):
        image = axes.imshow(matrix, cmap="RdBu_r", vmin=-1, vmax=1)
        names = list(matrix.index) if len(matrix) <= _MOST_NAMES else []
        axes.set_xticks(range(len(names)), names, rotation=90, size="small")
        axes.set_yticks(range(len(names)), names, size="small")
        axes.set_title(title, parse_math=False)
    figure.colorbar(image, ax=panels, label=f"{method.title()} correlation", shrink=0.8)
    return figure


def histograms(table: pd.DataFrame, classes: Mapping[str, pd.Series]) -> Figure:
    """One panel for each column, with a histogram for each class's mask of rows."""
    figure, panels = _panels(table.shape[1], 3, 2.2)
    for axes, (feature, values) in zip(panels, table.items(), strict=True):
        edges = np.histogram_bin_edges(values.dropna(), "sturges")
        parts = [values[rows].dropna() for rows in classes.values()]
        shown = [axes.stairs(np.histogram(p, edges)[0], edges, fill=True, alpha=0.5) for p in parts]
        axes.set_title(str(feature))
    legend = figure.legend(shown, list(classes), loc="outside upper center", ncols=_COLUMNS)
    for text in legend.get_texts():
        text.set_parse_math(False)
    figure.supylabel("samples")
    return figure


def _panels(count: int, width: float, height: float) -> tuple[Figure, list[Axes]]:
    rows, columns = math.ceil(count / _COLUMNS), min(count, _COLUMNS)
    figure = Figure((width * columns + 0.5, height * rows + 0.4), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, n + 1) for n in range(count)]
