"""The report's part about one cluster."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from matplotlib.axes import Axes

from trilode.io.tables.labels import label_texts
from trilode.metrics.scores import Scores
from trilode.model import details
from trilode.model.cluster import Cluster
from trilode.model.solution import Solution
from trilode.plots import columns, contrasts, dynamics, heat_maps, profile_views, score_plots
from trilode.plots.cells import PlotData
from trilode.plots.embedding import Picture, picture
from trilode.plots.page import Table, shown
from trilode.plots.style import NothingToDrawError, printable

Figures = list[tuple[str, Picture]]
_MOST_MEMBERS, _MOST_CLASSES, _MOST_NAMINGS, _MOST_PATTERNS = 20_000, 12, 4, 10
_NAMED = ("pattern", "class", "group", "overlap_group", "stage", "process")
_REMARKED = {
    "triq": "TRIQ",
    "grq": "GRQ",
    "peq": "PEQ",
    "spq": "SPQ",
    "bioq": "BIOQ",
    "explained": "explained",
    "cpcq": "CPCQ",
}


def figure(caption: str, draw: Callable[..., Axes], *arguments: Any, **options: Any) -> Figures:
    """The figure with its caption, or nothing if it does not apply."""
    try:
        return [(caption, picture(draw, *arguments, **options))]
    except NothingToDrawError:
        return []


class Members(NamedTuple):
    name: str
    text: str
    whole: bool
    """Whether the text is the full list, and so worth copying."""


@dataclass(frozen=True)
class Section:
    noun: str
    shape: str
    about: list[str]
    """What it is, in words."""
    remarks: list[str]
    figures: Figures
    more_figures: Figures
    tables: dict[str, Table]
    members: list[Members]

    @classmethod
    def of(cls, solution: Solution, number: int, mined: PlotData, scores: Scores) -> "Section":
        cluster, record = solution[number], scores.cluster_records[number]
        chosen = (solution, mined, number)
        figures = figure("Its cells, with similar rows together.", heat_maps.heatmap, *chosen)
        matrix = figure("Where each state leads.", dynamics.transitions, solution, number)
        # A group of rows, or a block of steps, makes no claim about its profiles.
        views = [] if "group" in details.places(cluster) else _views(*chosen)
        figures += matrix + views[:1]
        figures += figure("Its top terms, with their genes.", score_plots.terms, scores, number)
        caption = "Its contrast patterns."
        figures += figure(caption, contrasts.patterns, solution, number, most=_MOST_PATTERNS)
        tables = {
            "The terms as a table": Table.of(columns.TERMS, record.get("terms", [])),
            "The patterns as a table": Table.of(columns.PATTERNS, contrasts.patterns_of(cluster)),
        }
        members = _members(cluster, mined)
        remarks = _remarks(record, columns.truth_origin(scores))
        noun, shape = details.noun(cluster).capitalize(), shown(cluster.shape)
        about = [details.description(cluster)]
        about += [details.PROFILE_GROUP] * details.is_profile_group(cluster)
        return cls(
            noun, shape, [*filter(None, about)], remarks, figures, views[1:], tables, members
        )


def _views(solution: Solution, mined: PlotData, number: int) -> Figures:
    dims, figures = mined.layout.dims, []
    for view, roles in list(profile_views.views_of(len(dims)).items())[: len(dims)]:
        caption = printable(f"One line for each {dims[roles[1]]}.")
        figures += figure(caption, profile_views.profiles, solution, mined, number, view=view)
    return figures


def _remarks(record: dict[str, Any], origin: str) -> list[str]:
    named = {key: key.replace("_", " ") for key in _NAMED if record.get(key) is not None}
    if record.get("kind") == "module":
        named.pop("pattern", None)  # the heading says so
    elif record.get("kind") == "profile" and "pattern" in named:
        named["pattern"] = "nearest pattern"
    remarks = [f"{name} {shown(record[key])}" for key, name in named.items()]
    if record.get("match") is not None:
        jaccard = shown(record["jaccard"], 3)
        remarks.append(f"matches {origin} {record['match']} (Jaccard {jaccard})")
    for key, name in _REMARKED.items():
        if record.get(key) is not None:
            chance = record.get(f"{key}_chance")
            beside = "" if chance is None else f" (chance {shown(chance, 3)})"
            remarks.append(f"{name} {shown(record[key], 3)}{beside}")
    return remarks


def _members(cluster: Cluster, mined: PlotData) -> list[Members]:
    """Each axis's labels; for the rows also their other names, and the counts of their classes."""
    layout, rows = mined.layout, cluster.indices[0]
    lists = [
        _listed(dim, mined.labels(axis, cluster.indices[axis]))
        for axis, dim in enumerate(layout.dims)
    ]
    others = []
    for name, (dims, labels) in layout.coords.items():
        if dims != layout.dims[:1] or name == dims[0] or labels.dtype.kind == "f":
            continue
        texts = [text for text in label_texts(labels[rows]) if text not in ("", "None")]
        counts = Counter(texts)
        if len(counts) <= min(_MOST_CLASSES, len(texts) / 2):
            text = ", ".join(f"{label} ({count:,})" for label, count in counts.most_common())
            others.append(Members(name, printable(text), whole=False))
        else:
            others.append(_listed(name, list(counts)))
    return [lists[0], *[one for one in others if one.text][:_MOST_NAMINGS], *lists[1:]]


def _listed(name: str, labels: list[str]) -> Members:
    text = ",\n".join(map(printable, labels[:_MOST_MEMBERS]))
    if whole := len(labels) <= _MOST_MEMBERS:
        return Members(f"{name} ({len(labels):,})", text, whole)
    return Members(f"{name} (the first {_MOST_MEMBERS:,} of {len(labels):,})", text, whole)
