"""One HTML file about a solution, which opens offline and can be mailed."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from trilode.generators.dataset import Dataset, data_of
from trilode.io import formats
from trilode.io.files import expand_home
from trilode.io.outputs import check_free, staged_file
from trilode.io.reading import SIDE_FILES, PathLike
from trilode.metrics.evaluation import Evaluation
from trilode.metrics.scores import Scores
from trilode.model.errors import SettingError, TrilodeError
from trilode.model.solution import Solution
from trilode.plots import contrasts, dynamics, features, placement, score_plots, summaries
from trilode.plots.cells import PlotData
from trilode.plots.columns import truth_origin
from trilode.plots.page import environment
from trilode.plots.sections import Figures, Section, figure
from trilode.runtime.threads import report_progress


def report(
    solution: Solution | PathLike,
    data: Any,
    path: PathLike,
    *,
    truth: Dataset | Solution | PathLike | None = None,
    ontology: PathLike | None = None,
    annotations: PathLike | None = None,
    top: int = 20,
    force: bool = False,
    **options: Any,
) -> Path:
    """Write the solution's scores, figures and members to one HTML file, and return its path.

    Every cluster is in the table, and the first `top` get their figures. The other arguments are
    those of `evaluate`. The file appears whole or not at all, and replaces another only
    with `force`.
    """
    path = expand_home(path)
    formats.check_ending(path, (".html", ".htm"))
    inputs = [solution, data, truth, ontology, annotations, *map(options.get, SIDE_FILES)]
    check_free([path], force=force, inputs=inputs)
    if type(top) is not int or top < 0:
        raise SettingError("top", f"must be a whole number, 0 or more (got {top!r})")
    if data is None:
        raise TrilodeError("a report needs the data that was mined")
    truth = truth.truth if isinstance(truth, Dataset) else truth
    evaluation = Evaluation(data_of(data), truth, ontology, annotations, options)
    found, source = evaluation.opened(solution)
    scores, mined = evaluation.score(found), PlotData(source)

    sections, drawn = [], found.clusters[:top]
    for number in mined.visiting(drawn):
        sections.append(Section.of(found, number, mined, scores))
        report_progress("Drawing", number + 1, len(drawn))
    page = (
        environment()
        .get_template("report.html")
        .render(
            **summaries.heading(found, mined, scores, _name(data), _name(truth)),
            **summaries.tables(found, scores),
            against_truth=_against_truth(scores, evaluation.truth, mined),
            overview=_overview(found, scores) if len(found) else [],
            sections=sections,
        )
    )
    with staged_file(path, force=force) as scratch:
        scratch.write_text(page, encoding="utf-8", errors="replace", newline="\n")
    return path


def _name(source: Any) -> str | None:
    """Without its folder, which the reader of a mailed file need not know."""
    return Path(source).name if isinstance(source, str | os.PathLike) else None


def _against_truth(scores: Scores, planted: Solution | None, mined: PlotData) -> Figures:
    caption = f"Each {truth_origin(scores)} cluster, with its best match."
    figures = figure(caption, placement.matches, scores)
    if not planted:
        return figures
    figures += figure("The planted processes.", dynamics.checkerboard, planted)
    if markers := features.markers_of(planted):
        figures += figure("The first markers.", features.distributions, mined, markers[:12])
        figures += figure("How they correlate.", features.correlations, mined, markers[:200])
    return figures


def _overview(found: Solution, scores: Scores) -> Figures:
    if dynamics.is_checkerboard(found):
        caption = "The blocks. Those with one number follow the same process."
        return [
            *figure(caption, dynamics.checkerboard, found),
            *figure("The score during the search.", dynamics.trace, found),
            *figure("The cost of each merge.", dynamics.trace, found, "mincombo"),
        ]
    if by_pattern := figure("What sets each cluster apart.", contrasts.patterns, found):
        return by_pattern
    caption = "Where the clusters lie. On the first two axes, members are put together."
    figures = figure(caption, placement.locations, found)
    if np.nansum(placement.shared_cells(found)):
        figures += figure("Which clusters share cells.", placement.overlaps, found)
    figures += figure("Biological against graphical quality.", score_plots.scatter, scores)
    caption = "Pearson against Spearman correlation of the profiles."
    return figures + figure(caption, score_plots.scatter, scores, "spq", "peq")
