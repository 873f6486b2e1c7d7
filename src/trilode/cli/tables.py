"""Results as tables, on standard output. Users' text is never read as markup."""

from __future__ import annotations

import sys
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from trilode.model.details import PROFILE_GROUP, kind_in_words
from trilode.model.names import listing

if TYPE_CHECKING:
    from trilode.metrics.scores import Comparison, Scores
    from trilode.metrics.selection_results import SelectionComparison
    from trilode.model.solution import Solution

_MOST_ROWS = 30
_MOST_COLUMNS = 6
_TERMS = 3
_TEXT_WIDTH = 80
_NAMING = ("kind", "pattern", "description")


def show(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    rows = list(rows)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for position, name in enumerate(header):
        numeric = any(type(row[position]) in (int, float) for row in rows)
        table.add_column(Text(name), justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(_cell(value)) for value in row))
    Console(width=None if sys.stdout.isatty() else 120).print(table)


def _cell(value: Any) -> str:
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        if 0 < abs(value) < 0.001:
            return f"{value:.1e}"
        return f"{value:.3f}" if abs(value) < 100 else f"{value:.6g}"
    return "".join(letter if letter.isprintable() else " " for letter in str(value))


def _shape(record: Mapping[str, Any]) -> str | None:
    lengths = [str(record[axis]) for axis in ("rows", "columns", "contexts") if axis in record]
    return " x ".join(lengths) or None


def _show_first(header: Sequence[str], rows: list[list[Any]]) -> None:
    """Without the columns in which no row has a value."""
    if rows:
        filled = [any(value is not None for value in column) for column in zip(*rows, strict=True)]
        show([*compress(header, filled)], ([*compress(row, filled)] for row in rows[:_MOST_ROWS]))
    if len(rows) > _MOST_ROWS:
        print(f"... and {len(rows) - _MOST_ROWS:,} more")


def show_clusters(records: Sequence[Mapping[str, Any]]) -> None:
    plain = (
        "cluster",
        *_NAMING,
        "rows",
        "columns",
        "contexts",
        "cells",
        "missing",
        "missing_cells",
    )
    scores = list(dict.fromkeys(key for record in records for key in record if key not in plain))
    rows = [[r["cluster"], *_naming(r), _shape(r), *map(r.get, scores)] for r in records]
    _show_first(["cluster", *_NAMING, "shape", *scores], rows)
    _explain_profile_groups(records)


def _naming(record: Mapping[str, Any]) -> list[str | None]:
    return [kind_in_words(record), record["pattern"], record.get("description")]


def _explain_profile_groups(records: Sequence[Mapping[str, Any]]) -> None:
    if any(record.get("kind") == "profile" for record in records):
        print(f"\n{textwrap.fill(PROFILE_GROUP, _TEXT_WIDTH)}")


def _show_namings(records: Sequence[Mapping[str, Any]]) -> None:
    """What the clusters are, if they say. The tables of scores have no room for that."""
    if any(record.get("kind") or record.get("description") for record in records):
        names = _names(records)
        _show_first([*names, *_NAMING], [[*map(r.get, names), *_naming(r)] for r in records])
        _explain_profile_groups(records)
        print()


def _names(records: Sequence[Mapping[str, Any]]) -> list[str]:
    return [key for key in ("solution", "cluster") if records and key in records[0]]


def show_found(found: Solution) -> None:
    reasons = [
        [
            rank,
            cluster.shape[0],
            f"{own['text']}: {_percent(own['inside'])} inside, {_percent(own['outside'])} outside",
        ]
        for rank, cluster in enumerate(found)
        for own in cluster.details.get("patterns", ())
    ]
    if reasons:
        show(["cluster", "rows", "contrast pattern"], reasons)
        if found.labels[0]:
            print()
            _show_groups(found)
    elif any("stage" in cluster.details for cluster in found):
        _show_groups(found)
        groups, stages = (len({c.details[key] for c in found}) for key in ("group", "stage"))
        print(f"\nEach cluster is one group in one stage of time: {groups} x {stages}.")
    else:
        show_clusters(found.records())


def _percent(share: float) -> str:
    return f"{100 * share:.{1 if 0 < share < 0.01 else 0}f}%"


def _show_groups(found: Solution) -> None:
    """The first members of each group of rows, for the methods that make such groups."""
    groups = {c.details["group"]: c for c in found}
    rows = [
        [
            group,
            cluster.shape[0],
            listing(found.labels_of(cluster)[0] or cluster.indices[0].tolist(), 8),
        ]
        for group, cluster in groups.items()
    ]
    _show_first(["group", "size", found.dims[0]], rows)


def show_matches(scores: Scores) -> None:
    """Each planted cluster, or each class, beside the found cluster that matches it best."""
    from trilode.metrics.findable import FINDABLE

    classes = {record.get("class") for record in scores.planted_records} - {None}
    key, head = "cluster", "planted"
    if len(classes) == len(scores.planted_records):
        key = head = "class"
    rows = []
    for planted in scores.planted_records:
        found = {} if planted["match"] is None else scores.cluster_records[planted["match"]]
        ours = [planted[key], planted["pattern"], _shape(planted), planted["findable"]]
        pattern = kind_in_words(found) if found.get("kind") == "profile" else found.get("pattern")
        rows.append([*ours, planted["match"], pattern, _shape(found), planted["jaccard"]])
    header = [head, "pattern", "shape", "findable", "found", "pattern", "shape", "jaccard"]
    _show_first(header, rows)
    if any(planted["findable"] is False for planted in scores.planted_records):
        print(f"\n{textwrap.fill(f'Findable: {FINDABLE}', _TEXT_WIDTH)}")


def show_comparison(compared: Comparison) -> None:
    """All that `evaluate` has to say, about one solution or several."""
    from trilode.metrics.selection_results import SelectionComparison

    first, several = next(iter(compared.scores.values())), len(compared.scores) > 1
    if isinstance(compared, SelectionComparison):
        _show_selections(compared)
        return
    judged = "weights" in first.settings
    if first.planted_records and not several:
        show_matches(first)
        print()
    if judged:
        records = compared.ranking_records() if several else first.cluster_records
        _show_namings(records)
        _show_judged(records)
        _show_undefined(records)
        weights = ", ".join(f"{k} {v:g}" for k, v in first.settings["weights"].items())
        print(f"\nTRIQ has the {first.settings['weights_used']} weights: {weights}\n")
    elif first.planted_records and not several:
        _show_namings(first.cluster_records)
    elif not several:
        show_clusters(first.cluster_records)
        print()
    _show_gaps(compared)
    _show_summaries(compared)


def _show_gaps(compared: Comparison) -> None:
    """List the clusters that have missing cells."""
    several = len(compared.scores) > 1
    rows = [
        [
            name if several else None,
            record["cluster"],
            f"{record['missing_cells']:,} of {record['cells']:,} ({_percent(record['missing'])})",
        ]
        for name, scores in compared.scores.items()
        for record in scores.cluster_records
        if record.get("missing")
    ]
    if rows:
        _show_first(["solution", "cluster", "missing cells"], rows)
        print()


def _show_selections(compared: SelectionComparison) -> None:
    first, *others = compared.scores.values()
    for records in [] if others else filter(None, (first.cluster_records, first.planted_records)):
        _show_first(list(records[0]), [list(record.values()) for record in records])
        print()
    if len(others) < _MOST_COLUMNS:
        _show_summaries(compared)
    if others:
        print()
        together = list(compared.summary.items())[: 1 if len(others) < _MOST_COLUMNS else None]
        show(["score", f"of all {len(others) + 1}"], (r for r in together if r[1] is not None))


def _show_summaries(compared: Comparison) -> None:
    names = dict.fromkeys(name for one in compared.scores.values() for name in one.summary)
    rows = [[name, *(one.summary.get(name) for one in compared.scores.values())] for name in names]
    show(["score", *compared.scores], (row for row in rows if set(row[1:]) != {None}))


def _show_judged(records: Sequence[Mapping[str, Any]]) -> None:
    names = _names(records)
    columns = {"fits": "best_pattern", "explained": "explained", "triq": "triq"}
    columns |= {"chance": "triq_chance", "percentile": "triq_percentile", "bioq": "bioq"}
    columns |= {"grq": "grq", "peq": "peq", "spq": "spq", "trisig_fdr": "trisig_p_fdr"}
    rows = [
        [*map(r.get, names), _shape(r), *(_judged(r, key) for key in columns.values())]
        for r in records
    ]
    _show_first([*names, "shape", *columns], rows)
    terms = [
        [
            *map(r.get, names),
            t["id"],
            t["name"],
            f"{t['study_count']} of {r['genes']}",
            _p_value(t["p"]),
            _p_value(t["p_bonferroni"]),
        ]
        for r in records[:_MOST_ROWS]
        for t in r.get("terms", ())[:_TERMS]
    ]
    if terms:
        print()
        show([*names, "term", "name", "genes", "p", "bonferroni"], terms)


def _show_undefined(records: Sequence[Mapping[str, Any]]) -> None:
    """Why clusters have no TRIQ, by the first one that has none."""
    lacking = [record for record in records if record.get("triq") is None]
    reasons = lacking[0].get("undefined", {}) if lacking else {}
    if part := next((name for name in ("grq", "peq", "spq") if name in reasons), None):
        print(f"\n{len(lacking):,} of {len(records):,} have no TRIQ ({part}: {reasons[part]}).")


def _judged(record: Mapping[str, Any], key: str) -> Any:
    value = record.get(key)
    if value is not None and key == "triq_percentile":
        return round(value)
    return _p_value(value) if key == "trisig_p_fdr" else value


def _p_value(p: float | None) -> float | str | None:
    return "<1e-300" if p == 0 else p
