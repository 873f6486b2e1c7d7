"""One HTML file about a solution, which opens offline and can be mailed."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from trilode.io import formats
from trilode.io.files import check_free, staged_file
from trilode.io.reading import PathLike, Reading, listing
from trilode.io.sources import record_of
from trilode.metrics.evaluation import Evaluation
from trilode.metrics.scores import Records, Scores
from trilode.model.data import is_missing
from trilode.model.errors import SettingError, TrilodeError
from trilode.model.solution import Solution
from trilode.plots import columns, dynamics, placement, score_plots
from trilode.plots.cells import Mined, unwrapped
from trilode.plots.page import Table, environment, shown
from trilode.plots.sections import Figures, Section, figure, times
from trilode.plots.style import printable
from trilode.runtime.threads import report_progress

_OUTCOMES = {"found": 0.8, "partly found": 0.2, "missed": 0}
"""The least Jaccard index of each."""


def report(
    solution: Solution | PathLike,
    data: Any,
    path: PathLike,
    *,
    truth: Solution | PathLike | None = None,
    ontology: PathLike | None = None,
    annotations: PathLike | None = None,
    top: int = 20,
    force: bool = False,
    **options: Any,
) -> Path:
    """Write the solution's scores, figures and members to one HTML file, and return its path.

    Every cluster is in the table, and the first `top` get their figures. The other arguments are
    those of `evaluate`. The file appears whole or not at all, and replaces another only with `force`.
    """
    path = Path(path).expanduser()
    formats.check_ending(path, (".html", ".htm"))
    check_free([path], force=force)
    if type(top) is not int or top < 0:
        raise SettingError("top", f"must be a whole number, 0 or more (got {top!r})")
    if data is None:
        raise TrilodeError("a report needs the data that was mined")
    scores = Evaluation(unwrapped(data), truth, ontology, annotations, options).score(solution)
    found = _read(solution)
    reading = Reading.check({k: v for k, v in options.items() if k in Reading.model_fields})
    mined = Mined.of(found, data, reading)

    sections = []
    for number in range(count := min(top, len(found))):
        sections.append(Section.of(found, number, mined, scores))
        report_progress("Drawing", number + 1, count)
    source = _name(data) or record_of(found).get("file")
    method = found.provenance.get("method")
    title = "Clusters" + f" by {method}" * bool(method) + f" in {source}" * bool(source)
    planted = [record | {"outcome": _outcome(record)} for record in scores.planted_records]
    own_scores = list(dict.fromkeys(name for cluster in found for name in cluster.scores))
    clusters = Table.of(columns.of_clusters(mined.layout.dims, own_scores), scores.cluster_records)
    page = (
        environment()
        .get_template("report.html")
        .render(
            title=printable(title),
            run=_run(found, mined, scores, source, _name(truth)),
            headline=_headline(scores),
            summary={name: value for name, value in scores.summary.items() if value is not None},
            clusters=clusters,
            has_chance=any(column.faint for column in clusters.columns),
            planted=Table.of(
                columns.of_planted(mined.layout.dims), sorted(planted, key=lambda r: r["jaccard"])
            ),
            verdict=_verdict(planted, scores.cluster_records) if planted else "",
            against_truth=_against_truth(scores, truth),
            overview=_overview(found, scores) if len(found) else [],
            sections=sections,
        )
    )
    with staged_file(path, force=force) as scratch:
        scratch.write_text(page, encoding="utf-8", errors="replace", newline="\n")
    return path


def _read(solution: Solution | PathLike) -> Solution:
    if isinstance(solution, Solution):
        return solution
    return formats.read_solution(Path(solution).expanduser())


def _name(source: Any) -> str | None:
    """Without its folder, which the reader of a mailed file need not know."""
    return Path(source).name if isinstance(source, str | os.PathLike) else None


def _run(
    found: Solution, mined: Mined, scores: Scores, source: str | None, truth: str | None
) -> dict[str, str]:
    """What was run on what."""
    layout, made = mined.layout, found.provenance
    kind = f"symbols ({listing(layout.alphabets[0], 8)})" if layout.symbolic else "numbers"
    missing = float(is_missing(mined.values).mean())
    axes = " \N{MULTIPLICATION SIGN} ".join(layout.dims)
    held = f"{times(layout.shape)} ({axes}) {kind}, {f'{100 * missing:.3g}%' if missing else 'none'} missing"
    read = {k: v for k, v in record_of(found).items() if k not in ("file", "fingerprint")}
    parameters = made.get("parameters")
    settings = (parameters if isinstance(parameters, dict) else {}) | {"seed": made.get("seed")}
    planted = scores.settings["truth"]
    enrichment = scores.settings.get("enrichment", {})
    facts = {
        "Data": f"{source}: {held}" if source else held,
        "Read with": _assignments(read),
        "Method": "; ".join(filter(None, (str(made.get("method", "")), _assignments(settings)))),
        "Truth": ""
        if planted is None
        else f"{truth + ': ' if truth else ''}{len(scores.planted_records):,} clusters",
        "Terms": _assignments({k: v for k, v in enrichment.items() if not isinstance(v, dict)}),
        "TRIQ weights": _assignments(scores.settings.get("weights", {}))
        * (scores.summary.get("triq_mean") is not None),
    }
    return {name: text for name, text in facts.items() if text}


def _assignments(settings: dict[str, Any]) -> str:
    return ", ".join(
        f"{key}={value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str):.200}"
        for key, value in settings.items()
        if value is not None and value != []
    )


def _headline(scores: Scores) -> list[tuple[str, float, str]]:
    tiles = []
    for key, (name, meaning) in columns.HEADLINE.items():
        if (value := scores.summary.get(key)) is not None:
            chance = scores.summary.get(key.replace("_mean", "") + "_chance")
            tiles.append(
                (name, value, meaning if chance is None else f"chance gives {shown(chance)}")
            )
    return tiles


def _outcome(record: dict[str, Any]) -> str:
    return next(name for name, least in _OUTCOMES.items() if record["jaccard"] >= least)


def _verdict(planted: Records, found: Records) -> str:
    whole, part, missed = ([r for r in planted if r["outcome"] == name] for name in _OUTCOMES)
    text = (
        f"Of {len(planted):,} planted, {len(whole):,} found (a Jaccard index of "
        f"{_OUTCOMES['found']} or more), {len(part):,} partly found and {len(missed):,} missed "
        f"(under {_OUTCOMES['partly found']})."
    )
    if missed:
        text += f" Missed: {listing([record['cluster'] for record in missed])}."
    if hidden := sum(record.get("findable") is False for record in missed):
        text += f" No method could tell {hidden:,} of those from chance."
    if stray := [record["cluster"] for record in found if _outcome(record) == "missed"]:
        text += f" Found, but like nothing planted: {listing(stray)}."
    return text


def _against_truth(scores: Scores, truth: Solution | PathLike | None) -> Figures:
    if truth is None or not scores.planted_records:
        return []
    figures = figure("Each planted cluster, with its best match.", placement.matches, scores)
    return figures + figure("The planted processes.", dynamics.checkerboard, _read(truth))


def _overview(found: Solution, scores: Scores) -> Figures:
    if dynamics.is_checkerboard(found):
        caption = "The blocks. Those with one number follow the same process."
        return [
            *figure(caption, dynamics.checkerboard, found),
            *figure("The score during the search.", dynamics.trace, found),
            *figure("The cost of each merge.", dynamics.trace, found, "mincombo"),
        ]
    caption = "Where the clusters lie. The first two axes are arranged to keep members together."
    figures = figure(caption, placement.locations, found)
    if np.nansum(placement.shared_cells(found)):
        figures += figure("Which clusters share cells.", placement.overlaps, found)
    figures += figure("Biological against graphical quality.", score_plots.scatter, scores)
    caption = "Pearson against Spearman correlation of the profiles."
    return figures + figure(caption, score_plots.scatter, scores, "spq", "peq")
