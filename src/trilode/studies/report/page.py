"""The report of a study: one HTML file that opens offline."""

from __future__ import annotations

from collections.abc import Iterator
from importlib import resources
from typing import TYPE_CHECKING, Any

from trilode.model.pattern import Pattern
from trilode.plots.embedding import Picture, picture
from trilode.plots.page import Column, Table, environment
from trilode.studies.headlines import KINDS
from trilode.studies.record import FAILED
from trilode.studies.report import figures, tables
from trilode.studies.report.curves import curves

if TYPE_CHECKING:
    import pandas as pd

    from trilode.studies.results import Results, Section

Figures = list[tuple[str, Picture]]
_COSTS = {"seconds": "median seconds", "megabytes": "median peak MB"}
_VERSIONED = ("trilode", "numpy", "numba", "python")


def html(results: Results) -> str:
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
            troubles=_table(tables.troubles(results), numbers=slice(3, 4)),
            unsuitable=_table(tables.troubles(results, ("unsuitable",)), numbers=slice(3, 4)),
        )
    )


def _section(results: Results, section: Section, marks: figures.Marks) -> dict[str, Any]:
    score, name = section.scores[0], tables.title(section.scores[0])
    drawn = picture(figures.ranking, section.board, score, name, marks)
    return {
        "title": KINDS[section.kind].title,
        "score": name,
        "leaderboard": _table(tables.leaderboard(section)),
        "ranking": [("The mean over all data sets, with its 95% interval over the seeds.", drawn)],
        "patterns": _patterns(results.patterns, section) if section.kind == "planted" else [],
        "curves": list(_curves(results, section, marks)),
        "by_data": _table(tables.by_data(section)),
    }


def _patterns(recovery: pd.DataFrame, section: Section) -> Figures:
    if recovery.empty:
        return []
    codes = [p.code for axes in (3, 2) for p in Pattern.legal(axes) if p.code in recovery]
    ordered = recovery.reindex(section.board.index).dropna(how="all")[codes]
    caption = (
        "The mean Jaccard index of each pattern's clusters with their best matches. One letter "
        "for each axis: Constant, None, Additive, Multiplicative, Order-preserving."
    )
    return [(caption, picture(figures.patterns, ordered))]


def _curves(
    results: Results, section: Section, marks: figures.Marks
) -> Iterator[tuple[str, Picture]]:
    score = section.scores[0]
    for curve in curves(section.runs, results.plan.cases):
        if curve.runs["status"].isin(["ok", *FAILED]).any():
            yield curve.family, picture(figures.scores, curve, score, tables.title(score), marks)
        if curve.is_size and (curve.runs["status"] == "ok").any():
            for cost, name in _COSTS.items():
                yield curve.family, picture(figures.costs, curve, cost, name, marks)


def _table(grid: tables.Grid, numbers: slice = slice(1, None)) -> Table:
    places = range(len(grid.header))
    columns = [Column(head, head) for head in grid.header]
    return Table(columns, [place in places[numbers] for place in places], grid.rows)
