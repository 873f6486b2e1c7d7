"""Score solutions against what is given. What several of them need is loaded once."""

from __future__ import annotations

import contextlib
import functools
import json
import os
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from trilode._version import __version__
from trilode.io import solution_files
from trilode.io.files import expand_home
from trilode.io.gtric.read_truth import without_lost_rows
from trilode.io.reading import PathLike, ReadOptions
from trilode.metrics import classes
from trilode.metrics.gaps import gaps
from trilode.metrics.scores import Scores, agreeing, judged
from trilode.metrics.settings import ScoreSettings
from trilode.model.data import Layout
from trilode.model.errors import TrilodeError
from trilode.model.names import position
from trilode.model.solution import Solution

if TYPE_CHECKING:
    import xarray as xr

    from trilode.metrics.cluster_scorer import ClusterScorer
    from trilode.metrics.enrichment.enricher import Enricher
    from trilode.model.cell_source import CellSource
    from trilode.model.ontology import Annotations, Ontology

_TRUTH = "the truth"


class Evaluation:
    def __init__(
        self,
        data: Any,
        truth: Solution | PathLike | None,
        ontology: PathLike | None,
        annotations: PathLike | None,
        settings: dict[str, Any],
    ) -> None:
        settings = dict(settings)
        self._column = settings.pop("truth_column", None)
        self._reading = ReadOptions.check(
            {k: v for k, v in settings.items() if k in ReadOptions.model_fields}
        )
        self._scoring = ScoreSettings.check(
            {k: v for k, v in settings.items() if k not in ReadOptions.model_fields}
        )
        if ontology is not None and annotations is None:
            raise TrilodeError(
                "--ontology needs --annotations, which say what genes have its terms"
            )
        if self._column is not None and truth is not None:
            raise TrilodeError("give --truth or --truth-column, not both")
        needy = [*self._reading.given(), *["annotations"] * (annotations is not None)]
        needy += ["truth-column"] * (self._column is not None)
        if data is None and needy:
            raise TrilodeError(f"--{needy[0]} needs --data: the data that was mined")
        self._data, self._ontology, self._annotations = data, ontology, annotations
        self._truth = None if truth is None else self._solution(truth, _TRUTH)
        self._sources: dict[str, CellSource] = {}
        self._judge = functools.cache(self._new_judge)

    @property
    def truth(self) -> Solution | None:
        return self._truth[0] if self._truth else None

    def opened(self, solution: Any) -> tuple[Solution, CellSource]:
        """With the data as it was mined, which `score` then shares."""
        found, name = self._solution(solution, "the solution")
        self._planted(found, name)  # refuses a truth that does not fit, under the file's name
        return found, self._source(found, name)

    def score(self, solution: Any) -> Scores:
        found, name = self._solution(solution, "the solution")
        planted = self._planted(found, name)
        settings: dict[str, Any] = {"solution": found.provenance, "trilode": __version__}
        source = None if self._data is None else self._source(found, name)
        if source and self._truth and planted is not None:
            planted.check_fits(source.layout, self._truth[1], "the data")
        elif source and self._column is not None:
            planted = classes.from_column(source.data, str(self._column))
        settings["truth"] = None if planted is None else planted.provenance
        scores = agreeing(found, planted, source, settings)
        if source is None:
            return scores
        if classes.suits_cpcq(found, source):
            scores = scores.with_own(*classes.by_cpcq(found, planted, source.data, self._scoring))
            if len(found) > 1 and classes.holds_categories(source) and self._annotations is None:
                cells = source.cells([cluster.indices for cluster in found])
                return scores.with_own({}, list(map(gaps, cells)), {})  # coherence is for numbers
        return judged(scores, found, self._judge(source))

    def _solution(self, solution: Any, role: str) -> tuple[Solution, str]:
        """The solution, and what a message calls it."""
        if isinstance(solution, Solution):
            return solution, role
        if isinstance(solution, str | os.PathLike):
            return solution_files.read_solution(expand_home(solution)), str(solution)
        if getattr(solution, "ndim", None) != 1 or self._data is None:
            raise TrilodeError(
                f"{role} must be a Solution, a path or, with the data, an array of each row's "
                f"label, not {type(solution).__name__}; a selection needs a biomarker truth"
            )
        labels = classes.without_unassigned(np.asarray(solution), are_classes=role == _TRUTH)
        return classes.from_labels(labels, self._as_table), role

    @cached_property
    def _as_table(self) -> Layout:
        """Labels say nothing of how the data was read, so it is taken as it stands."""
        from trilode.io.sources import load

        self._reading = self._reading.model_copy(update={"categories": True})
        return Layout.of(load(self._data, self._without_column()))

    def _without_column(self) -> ReadOptions:
        ignore = (*self._reading.ignore, *[str(self._column)] * (self._column is not None))
        return self._reading.model_copy(update={"ignore": ignore})

    def _planted(self, found: Solution, name: str) -> Solution | None:
        if not self._truth:
            return None
        planted = without_lost_rows(self._truth[0], found.shape)
        if found.shape[0] != planted.shape[0] and found.data_record.get("prepare"):
            raise TrilodeError(
                f"{name} was mined from {found.shape[0]} prepared rows, but {self._truth[1]} "
                f"has {planted.shape[0]}; mine without the steps top and merge to compare them"
            )
        found.check_fits(planted, name, self._truth[1])
        return planted

    def _source(self, found: Solution, name: str) -> CellSource:
        """Solutions that were mined from the data in the same way share one."""
        from trilode.model.cell_source import CellSource

        key = json.dumps([found.data_record, found.shape], sort_keys=True, default=str)
        if key not in self._sources:
            self._sources[key] = CellSource(self._loaded(found))
        found.check_fits(self._sources[key].layout, name, "the data")
        return self._sources[key]

    def _loaded(self, found: Solution) -> xr.DataArray:
        from trilode.io.sources import load_as_mined

        if self._column is not None and not found.data_record:
            # Another program's solution does not say whether the classes were among its columns.
            for reading in (self._without_column(), self._reading):
                for categories in (reading.categories, True):
                    with contextlib.suppress(TrilodeError):
                        chosen = reading.model_copy(update={"categories": categories})
                        if (data := load_as_mined(self._data, chosen, found)).shape == found.shape:
                            return data
        return load_as_mined(self._data, self._reading, found, lazy=True)

    def _new_judge(self, source: CellSource) -> ClusterScorer:
        from trilode.metrics.cluster_scorer import ClusterScorer

        enricher = None if self._annotations is None else self._enricher(source.layout)
        return ClusterScorer(source, self._scoring, enricher)

    def _enricher(self, layout: Layout) -> Enricher:
        from trilode.io.tables.labels import label_texts
        from trilode.metrics.enrichment.enricher import Enricher

        names = {
            name: ["" if text == "None" else text for text in label_texts(labels)]
            for name, (dims, labels) in layout.coords.items()
            if dims == layout.dims[:1]
        }
        if self._scoring.genes:
            chosen = list(names)[position(self._scoring.genes, list(names), "column of names")]
            names = {chosen: names[chosen]}
        return Enricher(names, *self._knowledge, self._scoring)

    @cached_property
    def _knowledge(self) -> tuple[Annotations, Ontology | None]:
        from trilode.io.go.annotations import read_annotations
        from trilode.io.go.obo import read_obo

        annotations = read_annotations(expand_home(self._annotations or ""))
        return annotations, read_obo(expand_home(self._ontology)) if self._ontology else None
