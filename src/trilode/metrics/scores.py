"""The result of scoring one solution, and of comparing several."""

from __future__ import annotations

import os
import statistics
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from trilode.io.files import expand_home
from trilode.io.outputs import staging
from trilode.metrics import classes, dynamics
from trilode.metrics.agreement import Matches, agreement, extent
from trilode.model.blocks import Blocks
from trilode.model.details import is_profile_group
from trilode.model.solution import Solution, records_frame, records_html

if TYPE_CHECKING:
    import pandas as pd

    from trilode.metrics.cluster_scorer import ClusterScorer
    from trilode.model.cell_source import CellSource

Records = list[dict[str, Any]]
Summary = dict[str, float | None]
_AVERAGED = ("triq", "bioq", "grq", "peq", "spq", "msr", "explained")


@dataclass(frozen=True)
class Scores:
    """A score that is undefined is None."""

    summary: Summary
    cluster_records: Records
    planted_records: Records
    settings: dict[str, Any]

    @cached_property
    def clusters(self) -> pd.DataFrame:
        """One row per found cluster, with its scores and its best match in the truth."""
        return records_frame(self.cluster_records)

    @cached_property
    def planted(self) -> pd.DataFrame:
        """One row per planted cluster, with its best match among the found ones."""
        return records_frame(self.planted_records)

    @cached_property
    def terms(self) -> pd.DataFrame:
        """One row for each of each cluster's top terms."""
        return records_frame(self._term_records())

    def with_own(self, summary: Summary, records: Records, settings: dict[str, Any]) -> Scores:
        """With more scores of the whole, and of each cluster."""
        records = [own | more for own, more in zip(self.cluster_records, records, strict=True)]
        return Scores(
            self.summary | summary, records, self.planted_records, self.settings | settings
        )

    def to_dict(self) -> dict[str, Any]:
        """What `trilode evaluate --json` prints."""
        return {
            "summary": self.summary,
            "clusters": self.cluster_records,
            "planted": self.planted_records,
            "settings": self.settings,
        }

    def tables(self) -> dict[str, Records]:
        return {
            "summary": [self.summary],
            "clusters": self.cluster_records,
            "planted": self.planted_records,
            "terms": self._term_records(),
        }

    def write(self, folder: str | os.PathLike[str], *, force: bool = False) -> list[Path]:
        """Save the tables as CSV, and all with its settings as `scores.json`."""
        return _write(folder, self.tables(), self.to_dict(), force)

    def _term_records(self) -> Records:
        return [
            {"cluster": record["cluster"], **term}
            for record in self.cluster_records
            for term in record.get("terms", ())
        ]

    def __repr__(self) -> str:
        parts = (f"{k}={v if v is None else round(v, 3)}" for k, v in self.summary.items())
        return f"Scores({', '.join(parts)})"

    def _repr_html_(self) -> str:
        defined = [{"score": k, "value": v} for k, v in self.summary.items() if v is not None]
        yardsticks = ("_chance", "_percentile")
        records = [
            {k: v for k, v in r.items() if k == "triq_chance" or not k.endswith(yardsticks)}
            for r in self.cluster_records
        ]
        summary = records_html("Summary", defined, "score", most=None)
        return summary + records_html(f"{len(records):,} clusters", records)


@dataclass(frozen=True)
class Comparison:
    """Several solutions, each the result of one experiment."""

    scores: dict[str, Scores]

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """All clusters of all solutions, the highest TRIQ first."""
        return records_frame(self.ranking_records(), "rank")

    @cached_property
    def experiments(self) -> pd.DataFrame:
        """One row per solution, with its best, mean and standard deviation of TRIQ."""
        return records_frame(self._table("summary"), "solution")

    def ranking_records(self) -> Records:
        records = sorted(
            self._table("clusters"), key=lambda r: (r.get("triq") is None, -(r.get("triq") or 0))
        )
        return [{"rank": rank, **record} for rank, record in enumerate(records, 1)]

    def to_dict(self) -> dict[str, Any]:
        """What `trilode evaluate --json` prints for several solutions."""
        keys = ("rank", "solution", "cluster", *_AVERAGED[:5])
        return {
            "experiments": self._table("summary"),
            "ranking": [{key: r.get(key) for key in keys} for r in self.ranking_records()],
            "solutions": {name: scores.to_dict() for name, scores in self.scores.items()},
        }

    def write(self, folder: str | os.PathLike[str], *, force: bool = False) -> list[Path]:
        """Save the tables as CSV, and all with its settings as `scores.json`."""
        tables = {name: self._table(name) for name in ("summary", "planted", "terms")}
        return _write(folder, tables | {"clusters": self.ranking_records()}, self.to_dict(), force)

    def _table(self, table: str) -> Records:
        return [
            {"solution": name, **record}
            for name, scores in self.scores.items()
            for record in scores.tables()[table]
        ]

    def __repr__(self) -> str:
        return f"<Comparison of {', '.join(self.scores)}>"

    def _repr_html_(self) -> str:
        return records_html("Comparison", self._table("summary"), "solution", most=None)


FILES = ("summary.csv", "clusters.csv", "planted.csv", "terms.csv", "scores.json")


def _write(
    folder: str | os.PathLike[str], tables: Mapping[str, Records], document: Any, force: bool
) -> list[Path]:
    """An empty table is written too, so that none is left over from another run."""
    import polars as pl

    from trilode.io.solution_json import dumps
    from trilode.io.tables.write import write_table

    folder = expand_home(folder)
    with staging(folder, FILES, force=force) as scratch:
        for name, records in tables.items():
            flat = [{k: v for k, v in r.items() if not isinstance(v, list | dict)} for r in records]
            frame = pl.DataFrame(flat or {"cluster": []}, infer_schema_length=None, strict=False)
            write_table(scratch / f"{name}.csv", frame)
        (scratch / FILES[-1]).write_text(dumps(document) + "\n", encoding="utf-8")
    return [folder / name for name in FILES]


def agreeing(
    found: Solution, truth: Solution | None, source: CellSource | None, settings: dict[str, Any]
) -> Scores:
    """The scores against the truth. Only Markov blocks need a look at the values for them."""
    summary: Summary = {"n_clusters": len(found)}
    if groups := sum(map(is_profile_group, found)):
        summary["n_profile_groups"] = groups
    if truth is None:
        return Scores(summary | extent(found), found.records(), [], settings)
    result = agreement(found, truth)
    summary |= {"n_planted": len(truth)} | result.summary
    if dynamics.is_markov(truth):
        data = Blocks.of(source.data) if source else None
        summary = _led_by(dynamics.agreement(found, truth, data), summary)
    elif classes.are_classes(truth) and (labels := classes.row_labels(found)) is not None:
        summary = _led_by(classes.agreement(labels, truth.row_labels()), summary)
    planted = [
        record | {"findable": cluster.details.get("findable")}
        for record, cluster in zip(truth.records(), truth, strict=True)
    ]
    records = _with_matches(found.records(), result.of_found)
    return Scores(summary, records, _with_matches(planted, result.of_planted), settings)


def counted_apart(scores: Scores) -> Summary:
    """The summary for a page, whose count of clusters leaves out the profile groups."""
    if groups := scores.summary.get("n_profile_groups"):
        return scores.summary | {"n_clusters": len(scores.cluster_records) - groups}
    return scores.summary


def judged(scores: Scores, found: Solution, judge: ClusterScorer) -> Scores:
    records = judge.records(found.clusters)
    return scores.with_own(_overall(records), records, judge.settings)


def _led_by(own: Summary, general: Summary) -> Summary:
    """Scores that suit the truth come first. Those that any partition would get in full go."""
    return own | {k: v for k, v in general.items() if k not in (*own, "precision", "recall")}


def _overall(records: Records) -> Summary:
    def defined(name: str) -> list[float]:
        return [record[name] for record in records if record.get(name) is not None]

    def mean(values: list[float]) -> float | None:
        return statistics.fmean(values) if values else None

    triq = defined("triq")
    summary = {"triq_best": max(triq, default=None), "triq_mean": mean(triq)}
    summary["triq_std"] = statistics.stdev(triq) if len(triq) > 1 else None
    summary["triq_chance"] = mean(defined("triq_chance"))
    summary |= {f"{name}_mean": mean(defined(name)) for name in _AVERAGED[1:]}
    # A cluster with no residue is infinitely far from the background, which no mean survives.
    pairs = [(r["msr"], r["msr_chance"]) for r in records if r.get("msr_chance") is not None]
    exact = any(own <= 1e-20 * chance for own, chance in pairs)
    return summary | {"sbd": None if exact else mean([chance / own - 1 for own, chance in pairs])}


def _with_matches(records: Records, matches: Matches) -> Records:
    pairs = zip(records, matches.partner.tolist(), matches.jaccard.tolist(), strict=True)
    return [
        record | {"match": partner if partner >= 0 else None, "jaccard": jaccard}
        for record, partner, jaccard in pairs
    ]
