"""How much Lode finds, and how little it invents, with default settings.

`lode.py [SECTION...] [--seed N] [--keep FOLDER]`. The original G-Tric takes minutes to make its
data, so `--keep` saves that for the next run.
"""

import argparse
import statistics
import subprocess
import tempfile
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from sklearn.cluster import KMeans, SpectralBiclustering

import trilode
from trilode import Cluster, Pattern, Solution

import findable
from harness import original_gtric, public_data, show_header, show_row
from nulls import CLOUDS, NOISE, gasch

Case = tuple[object, Solution]
SEEDS = 5
FAMILIES = {"constant": "CCC NCC CCN CNC NCN NNC CNN", "additive": "AAA AAC ACA CAA ACC CAC CCA"}
FAMILIES["multiplicative"] = FAMILIES["additive"].replace("A", "M")
# Soares, Henriques and Madeira's shape. Their settings for overlap and noise are not public.
SMALL = {"num_rows": 500, "num_cols": 10, "num_ctxs": 5, "num_trics": 60, "background": "UNIFORM"}
SMALL |= {"alphabet_min": 0, "alphabet_max": 50000, "row_param_1": 8, "row_param_2": 12}
SMALL |= {"col_param_1": 4, "col_param_2": 6}
SMALL_VARIANTS = {
    "overlap": ("dataset_base_R_overlapping_low", {}),
    "noise": ("dataset_base_R_quality_low", {"noise_deviation": 500}),
    "contiguous": ("dataset_base_R", {"contiguity": "CONTEXTS"}),
}


def show_scores(name: str, cases: Iterable[Case]) -> None:
    scores = [trilode.evaluate(trilode.mine(data), truth=truth).summary for data, truth in cases]
    keys = "recovery_findable", "recovery", "relevance", "clustering_error"
    means = (statistics.fmean(s[key] for s in scores if s[key] is not None) for key in keys)
    show_row([name, len(scores), *(f"{mean:.3f}" for mean in means)])


def show_score_header(title: str) -> None:
    show_header(title, "Sets", "Recovery of findable", "Recovery", "Relevance", "Clustering error")


def from_original(
    config: str, folder: Path, seed: int, runs: int, changes: dict | None = None, patterns: str = ""
) -> Iterator[Case]:
    text = (public_data() / f"gtric/configs/{config}.xml").read_text()
    root = ElementTree.fromstring(text.replace("probabilty", "probability"))
    for tag, value in (changes or {}).items():
        root.find(f".//{tag}").text = str(value)
    if patterns:
        root.find(".//patterns").clear()
    for code in patterns.split():
        node = ElementTree.SubElement(root.find(".//patterns"), "pattern")
        for tag, word in zip(("rows", "cols", "ctxs"), Pattern(code).words, strict=True):
            ElementTree.SubElement(node, tag).text = word.upper()
    folder.mkdir(parents=True, exist_ok=True)
    ElementTree.ElementTree(root).write(folder / "config.xml")
    for attempt in range(seed, seed + 4 * runs):  # the original crashes on some seeds
        own = folder / str(attempt)
        if runs and not own.exists():
            own.mkdir()
            command = original_gtric(folder / "config.xml", own, attempt)
            subprocess.run(list(map(str, command)), capture_output=True)
        for path in list(own.glob("*_data.tsv"))[:runs]:
            runs -= 1
            yield findable.load(path)


def gtric(folder: Path, seed: int) -> None:
    show_score_header("The original G-Tric's")
    for variant in ("", "_quality_high", "_overlapping_low", "_quality_low", "_overlapping_high"):
        for kind in "RCSB":
            name = f"base_{kind}{variant}"
            show_scores(name, from_original(f"dataset_{name}", folder / name, seed, 3))


def rich(folder: Path, seed: int) -> None:
    show_score_header("The original G-Tric's")
    for name in ("rich_R", "rich_C", "rich_S", "rich_B"):
        show_scores(name, from_original(f"dataset_{name}", folder / name, seed, 3))


def small(folder: Path, seed: int) -> None:
    show_score_header("500 x 10 x 5")
    for name in (*FAMILIES, "order_preserving"):
        show_scores(
            f"Soares, {name}", [findable.load(public_data() / f"soares/dataset_{name}_data.tsv")]
        )
    for name, (config, changes) in SMALL_VARIANTS.items():
        sets = (
            from_original(config, folder / f"{name}_{family}", seed, 2, SMALL | changes, patterns)
            for family, patterns in FAMILIES.items()
        )
        show_scores(f"G-Tric, with {name}", (case for cases in sets for case in cases))


def planted(_: Path, seed: int) -> None:
    def cases(*source: str, **fields: object) -> Iterator[Case]:
        for own in range(seed, seed + SEEDS):
            dataset = trilode.generate(*source, seed=own, **fields)
            yield dataset.data, dataset.truth

    show_score_header("Our generator")
    values = " ".join(FAMILIES.values()).split()
    for share in (0.05, 0.2):
        noisy = {"pattern_range": [-60, 60], "quality": {"gaussian": 30 * share}}
        show_scores(
            f"21 value patterns, Gaussian noise of {share:.0%}",
            cases("base-real", patterns=values, n_clusters=21, **noisy),
        )
    show_scores("overlap-real-high", cases("overlap-real-high"))
    show_scores("The three order patterns", cases("pattern-order"))
    tall = {"rows": [100, 200], "columns": [3, 4], "contexts": [4, 6]}
    show_scores("54,675 x 4 x 6", cases("base-real", shape=[54_675, 4, 6], sizes=tall))
    spread = float(gasch().std())
    sizes = {"rows": 50, "columns": 3, "contexts": 3}
    inside = {"pattern_range": [-2 * spread, 2 * spread], "quality": {"gaussian": 0.05 * spread}}
    show_scores(
        "Five 50 x 3 x 3 in the Gasch cube",
        cases(background=gasch(), n_clusters=5, patterns="AAA", sizes=sizes, **inside),
    )
    show_scores("Ten 60 x 10 in 2000 x 100", cases("biclusters"))
    recoveries = []
    for data, truth in cases("biclusters"):
        model = SpectralBiclustering(10, random_state=0).fit(data.to_numpy())
        blocks = [
            Cluster(pair) for pair in zip(*model.biclusters_, strict=True) if all(map(any, pair))
        ]
        recoveries.append(
            trilode.evaluate(Solution(blocks, data.shape), truth=truth).summary["recovery"]
        )
    show_row(
        [
            "The same, by scikit-learn's spectral biclustering",
            SEEDS,
            "",
            statistics.fmean(recoveries),
            "",
            "",
        ]
    )


def nothing(_: Path, seed: int) -> None:
    show_header("No pattern", "Runs of 20 with nothing at all", "With nothing that claims evidence")
    for name, draw in (NOISE | CLOUDS).items():
        runs = [trilode.mine(draw(np.random.default_rng(own))) for own in range(seed, seed + 20)]
        claims = [any(c.scores["evidence_bits"] is not None for c in found) for found in runs]
        show_row([name, sum(not len(found) for found in runs), claims.count(False)])


def real(_: Path, seed: int) -> None:
    data = gasch()
    files = {"ontology": "gene_ontology.1_2.obo.gz", "annotations": "gene_association.sgd.gz"}
    files = {key: public_data() / "go" / name for key, name in files.items()}
    solutions = {f"Lode, seed {own}": trilode.mine(data, seed=own) for own in (0, seed, seed + 1)}
    for count in (10, 20, 40, 60):
        groups = KMeans(count, random_state=seed).fit_predict(
            data.to_numpy().reshape(len(data), -1)
        )
        clusters = [Cluster([groups == k, range(4), range(4)]) for k in range(count)]
        solutions[f"k-means, k = {count}"] = Solution(clusters, data.shape)
    show_header("The Gasch cube", "Clusters", "Distinct and enriched", "Largest of the first ten")
    for name, scores in trilode.evaluate(solutions, data=data, draws=0, **files).scores.items():
        distinct: list[set[int]] = []
        for cluster, record in zip(solutions[name], scores.cluster_records, strict=True):
            genes = set(cluster.indices[0].tolist())
            enriched = any(term["p_bonferroni"] < 0.001 for term in record["terms"])
            if enriched and all(
                len(genes & other) < 0.3 * len(genes | other) for other in distinct
            ):
                distinct.append(genes)
        largest = max(cluster.shape[0] for cluster in solutions[name].clusters[:10]) / len(data)
        show_row([name, len(solutions[name]), len(distinct), f"{largest:.0%} of the genes"])


def main() -> None:
    sections = {job.__name__: job for job in (gtric, rich, small, planted, nothing, real)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=", ".join(sections))
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--keep", type=Path)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", trilode.TrilodeWarning)
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.sections or sections:
            sections[name](arguments.keep or Path(scratch), arguments.seed)
            print()


if __name__ == "__main__":
    main()
