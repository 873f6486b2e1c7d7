"""Score solutions against what is given. What several of them need is loaded once."""

from __future__ import annotations

import json
import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from trilode._version import __version__
from trilode.io import formats
from trilode.io.gtric.read_truth import without_lost_rows
from trilode.io.reading import PathLike, Reading, position
from trilode.metrics.scores import Scores, score
from trilode.metrics.scoring import Scoring
from trilode.model.blocks import Blocks
from trilode.model.data import Layout
from trilode.model.errors import TrilodeError
from trilode.model.solution import Solution

if TYPE_CHECKING:
    from trilode.io.go.annotations import Annotations
    from trilode.io.go.obo import Ontology
    from trilode.metrics.enrichment.enricher import Enricher
    from trilode.metrics.judge import Judge


class Evaluation:
    def __init__(
        self,
        data: Any,
        truth: Solution | PathLike | None,
        ontology: PathLike | None,
        annotations: PathLike | None,
        settings: dict[str, Any],
    ) -> None:
        self._reading = Reading.check(
            {k: v for k, v in settings.items() if k in Reading.model_fields}
        )
        self._scoring = Scoring.check(
            {k: v for k, v in settings.items() if k not in Reading.model_fields}
        )
        if ontology is not None and annotations is None:
            raise TrilodeError(
                "--ontology needs --annotations, which say what genes have its terms"
            )
        needy = [*self._reading.given(), *["annotations"] * (annotations is not None)]
        if data is None and needy:
            raise TrilodeError(f"--{needy[0]} needs --data: the data that was mined")
        self._data, self._ontology, self._annotations = data, ontology, annotations
        self._truth = None if truth is None else _solution(truth, "the truth")
        self._judges: dict[str, tuple[Blocks, Judge]] = {}

    def score(self, solution: Solution | PathLike) -> Scores:
        found, name = _solution(solution, "the solution")
        planted = judge = data = None
        if self._truth:
            planted = without_lost_rows(self._truth[0], found.shape)
            record = found.provenance.get("data")
            if (
                found.shape[0] != planted.shape[0]
                and isinstance(record, dict)
                and record.get("prepare")
            ):
                raise TrilodeError(
                    f"{name} was mined from {found.shape[0]} prepared rows, but {self._truth[1]} "
                    f"has {planted.shape[0]}; mine without the steps top and merge to compare them"
                )
            found.check_fits(planted, name, self._truth[1])
        if self._data is not None:
            data, judge = self._judge(found, name)
            if planted is not None and self._truth:
                planted.check_fits(data.layout, self._truth[1], "the data")
        settings = {
            "solution": found.provenance,
            "truth": None if planted is None else planted.provenance,
            "trilode": __version__,
        }
        return score(found, planted, data, judge, settings)

    def _judge(self, found: Solution, name: str) -> tuple[Blocks, Judge]:
        """Solutions that were mined from the data in the same way share one."""
        from trilode.io.sources import load_as_mined
        from trilode.metrics.judge import Judge

        key = json.dumps(found.provenance.get("data"), sort_keys=True, default=str)
        data = None if key in self._judges else load_as_mined(self._data, self._reading, found)
        layout = self._judges[key][0].layout if data is None else Layout.of(data)
        found.check_fits(layout, name, "the data")
        if data is not None:
            enricher = None if self._annotations is None else self._enricher(layout)
            self._judges[key] = Blocks.of(data), Judge(data.to_numpy(), self._scoring, enricher)
        return self._judges[key]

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

        annotations = read_annotations(Path(self._annotations or "").expanduser())
        return annotations, read_obo(Path(self._ontology).expanduser()) if self._ontology else None


def _solution(solution: Any, role: str) -> tuple[Solution, str]:
    """The solution, and what a message calls it."""
    if isinstance(solution, Solution):
        return solution, role
    if isinstance(solution, str | os.PathLike):
        return formats.read_solution(Path(solution).expanduser()), str(solution)
    raise TrilodeError(f"{role} must be a Solution or a path, not {type(solution).__name__}")
