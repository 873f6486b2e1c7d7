"""The report of a study: one HTML file that opens offline."""

from __future__ import annotations

from collections.abc import Iterator
from importlib import resources
from typing import TYPE_CHECKING, Any

from trilode.metrics.catalogue import score_of
from trilode.model.pattern import SIGNED_FAMILIES, Pattern
from trilode.plots.embedding import Figures, Picture, picture
from trilode.reports.page import environment
from trilode.studies.record import FAILED
from trilode.studies.report import figures, tables
from trilode.studies.report.curves import curves

if TYPE_CHECKING:
    import pandas as pd

    from trilode.studies.run_table import RunTable, Section

_COSTS = {"seconds": "median seconds", "megabytes": "median peak MB"}
_VERSIONED = ("trilode", "numpy", "numba", "python")


def html(results: RunTable) -> str:
    runs = results.table
    marks = figures.marks([method.name for method in results.plan.methods])
    counts = runs.drop_duplicates("run")["status"].value_counts()
    versions = {name: runs[name].dropna().unique() for name in _VERSIONED if name in runs}
    template = (resources.files(__package__) / "study.html").read_text("utf-8")
    return (
        environment()
        .from_string(template)
        .render(
            study=results.study,
            about={
                "Runs": ", ".join(f"{count:,} {status}" for status, count in counts.items()),
                "Conditions": tables.conditions(results),
                "Versions": ", ".join(f"{k} {' and '.join(v)}" for k, v in versions.items()),
            },
            sections=[_section(results, section, marks) for section in results.sections],
            troubles=tables.troubles(results),
            unsuitable=tables.troubles(results, ("unsuitable",)),
        )
    )


def _section(results: RunTable, section: Section, marks: figures.Marks) -> dict[str, Any]:
    score, name = section.scores[0], score_of(section.scores[0]).title
    drawn = picture(figures.ranking, section.board, score, name, marks)
    return {
        "title": section.task.title,
        "score": name,
        "leaderboard": tables.leaderboard(section),
        "ranking": [("The mean over all data sets, with its 95% interval over the seeds.", drawn)],
        "patterns": _patterns(results.patterns, section),
        "curves": list(_curves(results, section, marks)),
        "by_data": tables.by_data(section),
    }


def _patterns(recovery: pd.DataFrame, section: Section) -> Figures:
    if recovery.empty or "recovery" not in section.task.headline:
        return []
    names = [*(p.code for axes in (3, 2) for p in Pattern.legal(axes)), *SIGNED_FAMILIES]
    ordered = recovery.reindex(section.board.index).dropna(how="all").filter(names)
    caption = (
        "The mean Jaccard index of each pattern's clusters with their best matches. One letter "
        "for each axis: Constant, None, Additive, Multiplicative, Order-preserving. "
        "The families that have no such code go by name."
    )
    return [(caption, picture(figures.patterns, ordered))]


def _curves(
    results: RunTable, section: Section, marks: figures.Marks
) -> Iterator[tuple[str, Picture]]:
    score = section.scores[0]
    for curve in curves(section.runs, results.plan.cases):
        if curve.runs["status"].isin(["ok", *FAILED]).any():
            yield curve.family, picture(figures.scores, curve, score, score_of(score).title, marks)
        if curve.is_size and (curve.runs["status"] == "ok").any():
            for cost, name in _COSTS.items():
                yield curve.family, picture(figures.costs, curve, cost, name, marks)
