"""Patterns are clusters of cells, which may overlap and need not cover the data."""

from trilode.metrics.catalogue import Summary
from trilode.model.details import PatternDetails
from trilode.model.solution import Solution
from trilode.tasks.base import Task


class PatternsTask(Task):
    title = "Planted clusters"
    data_kind = "planted"
    headline = ("recovery", "relevance", "clustering_error")

    def truth_facts(self, truth: Solution) -> Summary:
        from trilode.metrics.agreement import extent

        details = PatternDetails.of(truth)
        shares = [s for s in (details.missing, details.noise, details.errors) if s is not None]
        return {
            "data_noise": sum(shares) if shares else None,
            "data_overlap": extent(truth)["overlap"],
        }
