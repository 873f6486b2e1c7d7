"""What a cluster's details say it is. Another program's details may be anything, or nothing."""

from collections.abc import Mapping, Sequence
from typing import Any

from trilode.model.cluster import Cluster
from trilode.model.pattern import SIGNED_FAMILIES

KINDS = {"pattern": "pattern", "module": "module", "profile": "profile group"}
"""Each kind of result, with its name in words."""
PROFILE_GROUP = (
    "A profile group describes how some rows vary in data whose rows all vary together; "
    "it is no discovery, so it has no evidence and no TriSig p-value."
)
_PLACES = ("class", "group", "stage", "process")


def _stated_kind(cluster: Cluster) -> str | None:
    kind = cluster.details.get("kind")
    return kind if isinstance(kind, str) and kind in KINDS else None


def kinds(clusters: Sequence[Cluster]) -> list[str | None]:
    """The kind of each, or nothing if none states one. A letter code alone means a pattern."""
    if not any(map(_stated_kind, clusters)):
        return []
    return [_stated_kind(c) or ("pattern" if pattern_name(c) else None) for c in clusters]


def is_profile_group(cluster: Cluster) -> bool:
    return _stated_kind(cluster) == "profile"


def noun(cluster: Cluster) -> str:
    """What a heading calls it."""
    kind = _stated_kind(cluster)
    return "cluster" if kind in (None, "pattern") else KINDS[kind]


def family(cluster: Cluster) -> str | None:
    if cluster.pattern:
        return cluster.pattern.family
    stated = cluster.details.get("family")
    return str(stated) if stated in SIGNED_FAMILIES else None


def pattern_name(cluster: Cluster) -> str | None:
    """Its letter code or, if it has none, its family."""
    return cluster.pattern.code if cluster.pattern else family(cluster)


def description(cluster: Cluster) -> str | None:
    text = cluster.details.get("description")
    return text if isinstance(text, str) and text else None


def weights(cluster: Cluster) -> list[float] | None:
    """One signed number for each of its rows."""
    given = cluster.details.get("weights")
    if not isinstance(given, list) or len(given) != cluster.shape[0]:
        return None
    return [float(w) for w in given] if all(isinstance(w, int | float) for w in given) else None


def places(cluster: Cluster) -> dict[str, Any]:
    """The details that say which part of a partition it is, or which clusters it overlaps.

    A planted pattern's `group` numbers the clusters that overlap, so it is given as
    `overlap_group`. Any other cluster's is a group of rows.
    """
    found = {key: cluster.details[key] for key in _PLACES if key in cluster.details}
    if "group" in found and pattern_name(cluster):
        found["overlap_group"] = found.pop("group")
    return found


def scores(cluster: Cluster) -> dict[str, float | None]:
    """Its method's own scores. A profile group has no evidence, whatever its file holds."""
    if is_profile_group(cluster) and "evidence_bits" in cluster.scores:
        return cluster.scores | {"evidence_bits": None}
    return cluster.scores


def kind_in_words(record: Mapping[str, Any]) -> str | None:
    """Of a record of `Solution.records`."""
    return KINDS.get(record.get("kind") or "")


def count_in_words(clusters: Sequence[Cluster]) -> str:
    """Such as "12 clusters and 20 profile groups"."""
    groups = sum(map(is_profile_group, clusters))
    text = _counted(len(clusters) - groups, "cluster")
    return f"{text} and {_counted(groups, 'profile group')}" if groups else text


def _counted(count: int, name: str) -> str:
    return f"{count:,} {name}{'s' * (count != 1)}"
