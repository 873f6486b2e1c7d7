"""What the report's tables and tiles show, and what each entry means."""

from trilode.metrics.findable import FINDABLE
from trilode.metrics.scores import Scores
from trilode.plots.page import Column

HEADLINE = {
    "n_clusters": ("Clusters", "in the solution"),
    "n_profile_groups": ("Profile groups", "which claim no evidence"),
    "accuracy": ("Accuracy", "share of steps given the right process"),
    "recovery": ("Recovery", "of the true clusters; 1 is best"),
    "relevance": ("Relevance", "of the found clusters; 1 is best"),
    "f1": ("F1", "against the truth; 1\N{NBSP}is best"),
    "ari": ("ARI", "against the truth; chance gives 0"),
    "cpcq": ("CPCQ", "higher is better"),
    "triq_mean": ("Mean TRIQ", "higher is better"),
    "coverage": ("Coverage", "share of cells in a cluster"),
}

_PATTERN = (
    "One letter per axis: Constant, Additive, Multiplicative, Order-preserving, or None (free). "
    "Modules, shift-and-scale patterns and reversible orders go by name. "
    "A profile group has the nearest code."
)
_KIND = "A pattern replaces the background, a module adds to it, and a profile group describes it."
_PLACE = [
    Column("class", "Class"),
    Column("group", "Group", "Its group of rows."),
    Column("overlap_group", "Overlap group", "The clusters with this number were made to overlap."),
    Column("stage", "Stage", "Its stage of time."),
    Column("process", "Process", "Blocks with the same number follow one Markov chain."),
]
_JACCARD = Column(
    "jaccard", "Jaccard", "The cells in both clusters, over those in either.", decimals=3
)
_SCORES = {
    "cpcq": ("CPCQ", "How many and how diverse its contrast patterns are."),
    "explained": ("Explained", "The share of the variance that the best pattern explains."),
    "triq": ("TRIQ", "The weighted mean of GRQ, PEQ, SPQ and, with annotations, BIOQ."),
    "bioq": ("BIOQ", "How significant the terms of its genes are."),
    "grq": ("GRQ", "How alike the slopes of its profiles are."),
    "peq": ("PEQ", "The mean absolute Pearson correlation of its profiles."),
    "spq": ("SPQ", "The mean absolute Spearman correlation of its profiles."),
}
_WITH_CHANCE = ("explained", "triq")

TERMS = [
    Column("id", "Term"),
    Column("name", "Name"),
    Column("study_count", "In cluster", "The cluster's genes that have the term."),
    Column("population_count", "In data", "The measured genes that have the term."),
    Column("p", "p", p_value=True),
    Column("p_bonferroni", "Bonferroni", p_value=True),
    Column("p_fdr", "FDR", p_value=True),
]
PATTERNS = [
    Column("text", "Pattern"),
    Column("inside", "Inside", "The share of the cluster's rows that show it.", decimals=3),
    Column("outside", "Outside", "The share of the other rows that show it.", decimals=3),
]


def truth_origin(scores: Scores) -> str:
    """The word for the truth's clusters. Nobody planted the classes of real data."""
    return "known" if (scores.settings.get("truth") or {}).get("method") == "labels" else "planted"


def _described(name: str) -> list[Column]:
    shape = Column("shape", "Shape", "Its length on each axis. It sorts by cells.")
    naming = [Column("kind", "Kind", _KIND), Column("pattern", "Pattern", _PATTERN)]
    return [Column("cluster", name), shape, *naming, Column("description", "Description"), *_PLACE]


def of_clusters(own_scores: list[str], origin: str) -> list[Column]:
    columns = _described("Cluster")
    columns.append(
        Column("missing", "Missing", "The share of its cells with no value.", decimals=3)
    )
    meaning = f"The {origin} cluster that matches it best."
    columns += [Column("match", origin.capitalize(), meaning), _JACCARD]
    columns.append(Column("term", "Top term", "Its first term, if the FDR is 0.05 or less."))
    columns.append(Column("best_pattern", "Fits", "The pattern that fits its cells best."))
    for name, (head, meaning) in _SCORES.items():
        columns.append(Column(name, head, meaning, decimals=3))
        if name in _WITH_CHANCE:
            meaning = f"{head} in random clusters of the same shape."
            columns.append(Column(f"{name}_chance", "chance", meaning, muted=True, decimals=3))
    meaning = "The chance that so many rows are so alike, corrected over the clusters (FDR)."
    columns.append(Column("trisig_p_fdr", "TriSig (FDR)", meaning, p_value=True))
    named = {column.key for column in columns}
    own = [Column(k, k, "The method's own score.") for k in own_scores if k not in named]
    return columns + own


def of_truth(origin: str) -> list[Column]:
    return [
        *_described(origin.capitalize()),
        Column("findable", "Findable", FINDABLE),
        Column("match", "Found", "The found cluster that matches it best."),
        _JACCARD,
        Column("outcome", "Outcome"),
    ]
