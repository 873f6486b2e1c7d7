"""The tables of a study as text, which the page, the Markdown file and the terminal share."""

from __future__ import annotations

import math
import re
from typing import TYPE_CHECKING, Any, NamedTuple

from trilode.studies import leaderboard as standings
from trilode.studies.headlines import KINDS
from trilode.studies.record import FAILED, NOT_RUN

if TYPE_CHECKING:
    from trilode.studies.results import Results, Section

NOTHING = "\N{EN DASH}"


class Grid(NamedTuple):
    header: list[str]
    rows: list[list[str]]


def title(score: str) -> str:
    short = len(score) <= 4
    return score.upper() if short else score.replace("_", " ").capitalize()


def leaderboard(section: Section) -> Grid:
    first, *others = section.scores
    total = section.runs["data"].nunique()
    header = ["Method", title(first), "95% interval", *map(title, others)]
    rows = [
        [
            str(method),
            _score(row[first]),
            _interval(row[f"{first}_low"], row[f"{first}_high"]),
            *(_score(row[score]) for score in others),
            f"{row['data_sets']:.0f} of {total}",
            f"{row['failed']:.0f} of {row['runs']:.0f}",
            _number(row["seconds"], ",.2f"),
            _number(row["megabytes"], ",.0f"),
        ]
        for method, row in section.board.iterrows()
    ]
    return Grid([*header, "Data sets", "Failed runs", "Median s", "Peak MB"], rows)


def by_data(section: Section) -> Grid:
    methods = list(section.board.index)
    cells = standings.by_data(section.runs, section.scores[0], methods)
    rows = [[str(name), *map(_score, row)] for name, row in cells.iterrows()]
    return Grid(["Data", *methods], rows)


def troubles(results: Results, statuses: tuple[str, ...] = (*FAILED, NOT_RUN)) -> Grid:
    """The runs with these statuses, those with the same cause together."""
    runs = results.table[results.table["status"].isin(statuses)].drop_duplicates(["run", "method"])
    rows = []
    for cause, own in runs.groupby(["method", "status", "message"], sort=False):
        first, more = own["data"].iloc[0], own["data"].nunique() - 1
        where = first + f" and {more} more" * bool(more)
        rows.append([*map(str, cause), str(len(own)), where, own["run"].iloc[0]])
    return Grid(["Method", "Status", "Why", "Runs", "Data", "First run"], rows)


def conditions(results: Results) -> str:
    study = results.study
    seeds = ", ".join(map(str, study.seeds[:10])) + ", ..." * (len(study.seeds) > 10)
    threads = f"{study.threads} thread" + "s" * (study.threads > 1)
    return (
        f"Seed{'s' * (len(study.seeds) > 1)} {seeds}. Each run has {threads}, "
        f"{study.time_limit:g} s and {study.memory_limit / 1e6:,.0f} MB."
    )


def markdown(results: Results) -> str:
    parts = [conditions(results)]
    for section in results.sections:
        if len(results.sections) > 1:
            parts.append(f"**{KINDS[section.kind].title}**")
        parts += [_markdown(leaderboard(section)), f"{title(section.scores[0])} on each data set:"]
        parts.append(_markdown(by_data(section)))
    return "\n\n".join(parts) + "\n"


def _markdown(grid: Grid) -> str:
    lines = [map(_literal, grid.header), ["---"] * len(grid.header)]
    lines += [map(_literal, row) for row in grid.rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _literal(text: str) -> str:
    return re.sub(r"[\\|<>\[\]*`&]|(?<!\w)_", r"\\\g<0>", " ".join(text.split()))


def _score(value: Any) -> str:
    if isinstance(value, str):
        return NOTHING if value == "unsuitable" else value
    return _number(value, "z.3f")


def _number(value: float, form: str) -> str:
    return NOTHING if math.isnan(value) else format(value, form)


def _interval(low: float, high: float) -> str:
    return NOTHING if math.isnan(low) else f"{low:z.3f} to {high:z.3f}"
