"""A study's folder: one record for each finished run, which is how a study continues."""

import dataclasses
from pathlib import Path

from trilode.io.files import check_free, read_json, staged_file, staging
from trilode.io.solution_json import dumps
from trilode.model.errors import TrilodeError
from trilode.studies.plan import Run
from trilode.studies.record import NOT_RUN, Files, Record

OUTPUTS = ("results.csv", "results.parquet", "leaderboard.md", "report.html")
_ENDINGS = (".json", ".log", ".found.json", ".found.csv")


class Store:
    def __init__(self, folder: Path, study: str, *, force: bool) -> None:
        """The outputs are replaced without `force` only if they are this study's own."""
        self._runs = folder / "runs"
        card = self._runs / "study.txt"
        if folder.exists() and not folder.is_dir():
            raise TrilodeError(f"{folder} is a file, not a folder")
        own = card.is_file() and card.read_text("utf-8", "replace") == study
        check_free([folder / name for name in OUTPUTS], force=force or own)
        with staged_file(card, force=True) as scratch:
            scratch.write_text(study, "utf-8", "replace")

    def load(self, run: Run) -> Record | None:
        try:
            record = Record(**read_json(self._runs / f"{run.key}.json"))
        except (OSError, TrilodeError, TypeError):  # absent, or cut short by a power failure
            return None
        return record if record.status != NOT_RUN and record.holds_under(run.limits) else None

    def save(self, run: Run, record: Record, files: Files) -> None:
        for ending in _ENDINGS:
            (self._runs / f"{run.key}{ending}").unlink(missing_ok=True)
        # The record comes last, so it marks a finished run.
        files = files | {".json": dumps(dataclasses.asdict(record), ensure_ascii=True).encode()}
        with staging(self._runs, [run.key + ending for ending in files], force=True) as scratch:
            for ending, content in files.items():
                (scratch / f"{run.key}{ending}").write_bytes(content)
