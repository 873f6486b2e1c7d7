"""What one tab holds: its data, what was found in it, and their scores. No widgets here."""

import math
import os
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import xarray as xr

from trilode import api
from trilode.app import commands
from trilode.app.commands import Words
from trilode.generators import specs
from trilode.generators.dataset import Dataset
from trilode.generators.spec import Fields
from trilode.io.reading import ReadOptions
from trilode.miners.registry import configure
from trilode.model.data import Layout
from trilode.model.errors import SettingError, TrilodeError, warn
from trilode.model.solution import Solution
from trilode.model.summary import describe
from trilode.prepare.alignment import align_series
from trilode.views.scores import Scores
from trilode.workflow.loading import fit_truth, read, read_as_mined
from trilode.workflow.mining import mine

MAX_GENERATED_CELLS = 2 * 10**8
TRUTH_COLUMN = "truth_column"


@dataclass(frozen=True)
class ActiveData:
    """The data in use was generated, with its `dataset`, or else read from `path`."""

    title: str
    data: xr.DataArray
    path: Path
    command: Words
    reading: ReadOptions = field(default_factory=lambda: ReadOptions())
    truth: Solution | None = None
    truth_path: Path | None = None
    dataset: Dataset | None = None
    facts: Mapping[str, Any] = field(default_factory=dict)
    """This is how the file was read, as `trilode info` tells it."""

    @classmethod
    def generated(cls, fields: Fields, preset: str | None) -> Self:
        """The command names the `preset` if the fields are still that preset's."""
        made = specs.resolve(fields, {})
        check_size(getattr(made.spec, "shape", None) or made.truth.shape)
        if preset and not _same_spec(made, specs.resolve(preset, {"seed": made.seed})):
            preset = None
        return cls(
            f"{made.spec.name}, seed {made.seed}",
            made.data,
            commands.GENERATED_DATA,
            commands.generate(preset, made.seed),
            truth=made.truth,
            truth_path=commands.GENERATED_TRUTH,
            dataset=made,
        )

    @classmethod
    def opened(cls, path: Path, reading: ReadOptions, truth_path: Path | None) -> Self:
        data, truth = read(path, reading), None
        if truth_path:
            try:
                truth = api.read_solution(truth_path)
                truth = fit_truth(truth, Layout.of(data), truth_path.name, path.name)
            except TrilodeError as error:
                raise SettingError("truth", str(error)) from None
        command = commands.info(path, reading)
        return cls(path.name, data, path, command, reading, truth, truth_path, facts=describe(data))

    @property
    def origin(self) -> xr.DataArray | Path:
        """Give what a solution's record of reading and preparing applies to."""
        return self.data if self.dataset else self.path


def check_size(shape: tuple[int, ...]) -> None:
    if math.prod(shape) > MAX_GENERATED_CELLS:
        raise SettingError(
            "shape",
            f"the app holds at most {MAX_GENERATED_CELLS:,} cells; save the spec and "
            "give it to the command trilode generate, which needs little memory",
        )


def _same_spec(one: Dataset, other: Dataset) -> bool:
    blank = {"description": ""}
    return bool(one.spec.to_fields() | blank == other.spec.to_fields() | blank)


@dataclass(frozen=True)
class ActiveSolution:
    """This holds a solution, the data as it was mined, and its matches in the truth."""

    solution: Solution
    data: xr.DataArray
    matches: Scores | None
    path: Path
    command: Words | None = None

    @classmethod
    def mined(cls, source: ActiveData, name: str, settings: Mapping[str, Any]) -> Self:
        method = configure(name, settings)
        if method.reads_categories:  # It takes the table as it stands, and so reads it anew.
            solution, data = mine(source.origin, name, {**source.reading.given(), **settings})
        else:
            solution, data = mine(source.data, name, settings)
        changed = method.model_dump(mode="json", exclude_defaults=True)
        return cls(
            solution,
            align_series(data) if method.aligns else data,
            _matches(solution, source),
            Path(commands.FOUND_FILE),
            commands.mine(source.path, source.reading, name, changed),
        )

    @classmethod
    def opened(cls, source: ActiveData, path: Path) -> Self:
        solution = api.read_solution(path)
        data = read_as_mined(source.origin, source.reading, solution, path.name)
        return cls(solution, data, _matches(solution, source), path)

    def against(self, source: ActiveData) -> Self:
        """Match the same solution with the same data's new truth."""
        return replace(self, matches=_matches(self.solution, source))


def _matches(solution: Solution, source: ActiveData) -> Scores | None:
    try:
        return None if source.truth is None else api.evaluate(solution, truth=source.truth)
    except TrilodeError as error:  # the solution is still worth seeing
        warn(str(error))
        return None


@dataclass(frozen=True)
class ScoreRequest:
    """This holds what `evaluate` and `report` are given."""

    source: ActiveData
    found: ActiveSolution | None
    go_files: Mapping[str, Path] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)

    @property
    def solution(self) -> Solution:
        """Until something is found, the truth is what there is to judge."""
        solution = self.found.solution if self.found else self.source.truth
        if solution is None:
            raise TrilodeError("there are no clusters yet; mine the data first")
        return solution

    @property
    def options(self) -> dict[str, Any]:
        truth = self.source.truth if self._compares else None
        return {"truth": truth, **self.go_files, **self.source.reading.given(), **self.settings}

    @property
    def command(self) -> Words:
        source = self.source
        files = {"data": source.path, **self.go_files}
        if self._compares and source.truth_path:
            files["truth"] = source.truth_path
        path = self.found.path if self.found else source.truth_path
        return commands.evaluate(path or Path(), files, source.reading, self.settings)

    @property
    def _compares(self) -> bool:
        matched = self.found is not None and self.found.matches is not None
        return matched and TRUTH_COLUMN not in self.settings

    def scores(self) -> Scores:
        scores: Scores = api.evaluate(self.solution, data=self.source.origin, **self.options)
        return scores


class Workspace:
    """Each step clears what followed from the one it replaces. Files go under `folder`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.uploads = folder / "uploads"
        self.request: ScoreRequest | None = None
        self.scores: Scores | None = None
        self.opened: ActiveData | None = None
        """This is the last file that was read, which a generator can take as its background."""

    @property
    def source(self) -> ActiveData | None:
        return self.request.source if self.request else None

    @property
    def found(self) -> ActiveSolution | None:
        return self.request.found if self.request else None

    @property
    def has_clusters(self) -> bool:
        return bool(self.source and (self.found or self.source.truth is not None))

    def use(self, source: ActiveData, found: ActiveSolution | None = None) -> None:
        self.request, self.scores = ScoreRequest(source, found), None
        if source.dataset is None:
            self.opened = source

    def fresh_folder(self) -> Path:
        self._folder.mkdir(exist_ok=True)
        return Path(tempfile.mkdtemp(dir=self._folder))

    def plain(self, text: str) -> str:
        """With uploaded files called by their own names."""
        return text.replace(f"{self.uploads}{os.sep}", "")

    def command_line(self, words: Words) -> str:
        return commands.line([type(word)(self.plain(str(word))) for word in words])

    def close(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
