"""The runs of a study as one tidy table, and the leaderboards that follow from it."""

from __future__ import annotations

import json
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from trilode.io.solution_json import json_value
from trilode.metrics.catalogue import summary_keys
from trilode.studies.plan import Plan, Run
from trilode.studies.record import FAILED, Record
from trilode.studies.spec import spell_value
from trilode.tasks import task_of
from trilode.tasks.base import Task

if TYPE_CHECKING:
    import pandas as pd


class Section(NamedTuple):
    """This is the part of a study that has one kind of truth."""

    task: Task
    scores: list[str]
    """The first of these ranks the methods."""
    runs: pd.DataFrame
    board: pd.DataFrame


class RunTable:
    def __init__(self, plan: Plan, records: Mapping[str, Record]) -> None:
        self.plan, self.study = plan, plan.study
        self._records = [(run, records[run.key]) for run in plan.runs]

    def __repr__(self) -> str:
        counts = ", ".join(f"{n} {name}" for name, n in self.table["status"].value_counts().items())
        return f"<Results of {self.study.name!r}: {counts}>"

    @cached_property
    def table(self) -> pd.DataFrame:
        """Give one row per run. A run that did not end well has no scores."""
        import pandas as pd

        return pd.DataFrame(self._columns()).astype({"seconds": float, "megabytes": float})

    @cached_property
    def leaderboard(self) -> pd.DataFrame:
        """Rank the methods for each kind of truth, with 95% intervals over the seeds."""
        import pandas as pd

        boards = [section.board.assign(kind=section.task.data_kind) for section in self.sections]
        return pd.concat(boards) if boards else pd.DataFrame()

    @cached_property
    def patterns(self) -> pd.DataFrame:
        """Give the mean recovery, as methods x planted patterns."""
        import pandas as pd

        distinct = {(run.key, run.method.name): record for run, record in self._records}
        rows = [
            {"method": method, **record.patterns}
            for (_, method), record in distinct.items()
            if record.patterns and record.status in ("ok", *FAILED)
        ]
        return pd.DataFrame(rows or {"method": []}).groupby("method", sort=False).mean()

    @cached_property
    def sections(self) -> list[Section]:
        from trilode.studies.leaderboard import leaderboard

        sections = []
        further = summary_keys(lambda score: score.headline and score.bounds)
        for task in dict.fromkeys(task_of(case.kind) for case in self.plan.cases):
            runs = self.table[self.table["kind"] == task.data_kind]
            known = {*runs.dropna(axis=1, how="all"), *task.headline}
            wanted = dict.fromkeys([self.study.score, *task.headline, *further])
            scores = [key for key in wanted if key and key in known]
            if runs["status"].isin(["ok", *FAILED]).any():
                sections.append(Section(task, scores, runs, leaderboard(runs, scores)))
        return sections

    def _columns(self) -> dict[str, list[Any]]:
        rows = [_row(run, record) for run, record in self._records]
        return {
            key: [part.get(key) for part in parts]
            for parts in zip(*rows, strict=True)
            for key in dict.fromkeys(key for part in parts for key in part)
        }


def _row(run: Run, record: Record) -> list[Mapping[str, Any]]:
    """Give a run's row in parts, whose columns stay together."""
    case, method = run.case, run.method
    names = {"data": case.name, "method": method.name, "seed": run.seed, "status": record.status}
    costs = {"seconds": record.seconds, "megabytes": record.megabytes, "message": record.message}
    how = {
        "settings": json.dumps(method.settings, default=json_value),
        "time_limit": run.limits.seconds,
        "memory_limit": run.limits.megabytes,
        "threads": run.threads,
        "method_version": method.version,
    }
    return [
        names,
        record.scores,
        costs,
        {"kind": task_of(case.kind).data_kind, "family": case.family, **record.facts},
        {f"data.{key}": _cell(value) for key, value in case.swept.items()},
        {f"method.{key}": _cell(value) for key, value in method.swept.items()},
        how | record.versions,
        {"run": run.key},
    ]


def _cell(value: Any) -> Any:
    return value if isinstance(value, int | float) else spell_value(value)
