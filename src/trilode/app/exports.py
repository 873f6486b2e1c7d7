"""The files to download. Each is written in an empty folder, under a name that is ours."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import trilode
from trilode.app.commands import REPORT_FILE
from trilode.app.workspace import ActiveData, ScoreRequest, Workspace
from trilode.generators.dataset import SPEC_FILE, TRUTH_FILE, VERSIONS, Dataset, to_toml
from trilode.io.formats import ENDINGS
from trilode.model.solution import Solution
from trilode.views.scores import Scores


def data_formats(source: ActiveData) -> Sequence[str]:
    return source.dataset.formats if source.dataset else list(ENDINGS)


def data(source: ActiveData, format: str, folder: Path) -> Path:
    """Write one file, or an archive if the format has several."""
    inner = folder / "data"
    if source.dataset:
        source.dataset.write(inner, format)
        for name in (TRUTH_FILE, SPEC_FILE):
            (inner / name).unlink()
    else:
        trilode.write(source.data, inner / f"data{ENDINGS[format]}")
    first, *others = inner.iterdir()
    return _zipped(inner) if others or first.is_dir() else first


def solution(clusters: Solution, name: str, folder: Path) -> Path:
    trilode.write(clusters, folder / name)
    return folder / name


def scores(scored: Scores, folder: Path) -> Path:
    scored.write(folder / "scores")
    return _zipped(folder / "scores")


def report(request: ScoreRequest, scored: Scores | None, folder: Path) -> Path:
    """Write the report, from the scores if they are there already."""
    source = request.source
    options = source.reading.given() if scored else request.options
    return trilode.report(
        scored or request.solution, source.origin, folder / REPORT_FILE, **options
    )


def spec(dataset: Dataset, workspace: Workspace, folder: Path) -> Path:
    """A background of the user's own is named as it was opened."""
    fields, opened = dataset.spec.to_fields(), workspace.opened
    if opened and "data" in fields.get("background", {}):
        table = fields["background"] | opened.reading.given()
        fields["background"] = {
            key: workspace.plain(value) if isinstance(value, str) else value
            for key, value in table.items()
        }
    path = folder / SPEC_FILE
    path.write_text(to_toml(fields | {"versions": VERSIONS}), encoding="utf-8", newline="\n")
    return path


def _zipped(folder: Path) -> Path:
    return Path(shutil.make_archive(str(folder), "zip", folder))
