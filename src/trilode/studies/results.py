"""The results of a study, and the files that they are saved as."""

import os
from pathlib import Path

from trilode.io.files import expand_home
from trilode.io.outputs import staging
from trilode.studies.run_table import RunTable
from trilode.studies.store import OUTPUTS


class Results(RunTable):
    """These are the results of a study: a table of its runs, and their leaderboards."""

    def to_markdown(self) -> str:
        """Write out the leaderboard, and the scores on each data set."""
        from trilode.studies.report.tables import markdown

        return markdown(self)

    def write(self, folder: str | os.PathLike[str], *, force: bool = False) -> list[Path]:
        """Save the table as CSV and Parquet, the leaderboard as Markdown, and the report."""
        import polars as pl

        from trilode.io.tables.write import write_table
        from trilode.studies.report.page import html

        folder, frame = expand_home(folder), pl.DataFrame(self._columns(), strict=False)
        frame = frame.cast({pl.Null: pl.Float64})
        with staging(folder, OUTPUTS, force=force) as scratch:
            for name in OUTPUTS[:2]:
                write_table(scratch / name, frame)
            for name, text in zip(OUTPUTS[2:], (self.to_markdown(), html(self)), strict=True):
                (scratch / name).write_text(text, "utf-8", "replace", newline="\n")
        return [folder / name for name in OUTPUTS]
