"""BBCD: the paper's tables, the searches side by side, and speed.

python benchmarks/bbcd.py [tables|searches|speed]... [--seed FIRST]
"""

import argparse
import functools
import itertools

import numpy as np

import trilode

from harness import in_turns, show_header, show_row

NOISES = (0, 0.1, 0.2, 0.5)
# Accuracy in Pinto, Gates and Wang, MethodsX 2020: by layout, then by noise, then by setting.
TABLE_3 = {
    1: ("98 99 100", "90 90 94", "91 91 93", "75 66 68"),
    2: ("92 91 100", "92 95 100", "93 89 100", "75 92 93"),
    3: ("98 91 99", "97 97 97", "95 95 97", "89 87 93"),
}
TABLE_4 = {
    1: ("100 100 96", "100 94 94", "84 93 88", "54 68 83"),
    2: ("99 100 99", "98 100 98", "98 100 98", "88 93 96"),
    3: ("98 99 98", "97 97 97", "96 97 95", "83 93 87"),
}
TABLE_5 = {1: "98 100 100 100", 2: "88 100 98 98", 3: "82 99 98 98"}
TABLE_6 = {1: ("100 100", "81 77"), 2: ("100 98", "88 41"), 3: ("99 89", "79 25")}


def scores(layout, seeds, spec=(), with_prior=True, **settings):
    """Seeds x (accuracy, F1, ARI, blocks)."""
    rows = []
    for seed in seeds:
        dataset = trilode.generate(f"markov-{layout}", seed=seed, **dict(spec))
        prior = dataset.prior if with_prior else None
        found = trilode.mine(dataset.data, "bbcd", prior=prior, seed=seed, **settings)
        own = trilode.evaluate(found, truth=dataset.truth).summary
        rows.append([100 * own["accuracy"], 100 * own["f1"], own["ari"], own["blocks"]])
    return np.array(rows)


def beside(published, ours):
    return f"{' / '.join(f'{x:.0f}' for x in ours)} ({' / '.join(published.split())})"


def tables(first):
    def mean(layout, spec=(), strategy="paper", **settings):
        return scores(layout, range(first, first + 10), spec, strategy=strategy, **settings).mean(0)

    print("Ours with strategy=paper, and the published figures in brackets.")
    print("\nTable 3: accuracy for sig = 0.01 / 0.1 / 1\n")
    show_header("Layout", *(f"{noise:.0%} noise" for noise in NOISES))
    for layout, published in TABLE_3.items():
        ours = [[mean(layout, {"noise": p}, sig=s)[0] for s in (0.01, 0.1, 1)] for p in NOISES]
        show_row([layout, *map(beside, published, ours)])
    print("\nTable 4: accuracy for 5 / 10 / 17 states\n")
    show_header("Layout", *(f"{noise:.0%} noise" for noise in NOISES))
    for layout, published in TABLE_4.items():
        ours = [[mean(layout, {"noise": p, "states": s})[0] for s in (5, 10, 17)] for p in NOISES]
        show_row([layout, *map(beside, published, ours)])
    print("\nTable 5: accuracy for cutoff = 1 / 2 / 3 / 4. Table 6: accuracy / F1\n")
    show_header("Layout", "Table 5", "Table 6, BBCD", "Table 6, random")
    for layout, published in TABLE_5.items():
        by_cutoff = [mean(layout, cutoff=cutoff)[0] for cutoff in (1, 2, 3, 4)]
        both = [mean(layout, strategy=strategy)[:2] for strategy in ("paper", "random")]
        show_row([layout, beside(published, by_cutoff), *map(beside, TABLE_6[layout], both)])


def searches(first):
    def text(rows):
        accuracy, _, ari, blocks = rows.mean(axis=0)
        return f"{accuracy:.1f} / {ari:.2f} / {blocks:.1f}"

    seeds = range(first, first + 50)
    print("Accuracy / ARI / blocks. The last column asks if both are within two standard errors")
    print("of the paper-style search, or above.\n")
    show_header("Layout", "Noise", "Paper-style", "Default", "Contiguous", "Holds")
    for layout, noise in itertools.product((1, 2, 3), (0, 0.2, 0.5)):
        run = functools.partial(scores, layout, seeds, {"noise": noise})
        paper, ours = run(strategy="paper"), [run(), run(contiguous=True)]
        holds = all(
            (
                own[:, ::2].mean(0) + 2 * own[:, ::2].std(0, ddof=1) / len(own) ** 0.5
                >= paper[:, ::2].mean(0)
            ).all()
            for own in ours
        )
        show_row([layout, f"{noise:.0%}", *map(text, [paper, *ours]), "yes" if holds else "NO"])
    print("\nWithout prior series.\n")
    show_header("Data", "Paper-style", "Default")
    cases = {
        "Layout 2": (2, {}),
        "Layout 2, lengths 18 to 48": (2, {"lengths": [18, 48]}),
        "Crossed": ("crossed", {}),
        "One process, 12 steps": (1, {"layout": [[1], [1]]}),
        "One process, 48 steps": ("crossed", {"layout": [[1, 1], [1, 1]]}),
    }
    for name, (layout, spec) in cases.items():
        run = functools.partial(scores, layout, seeds, spec, with_prior=False)
        show_row([name, text(run(strategy="paper")), text(run())])


def speed(first):
    show_header("Size", "Stages", "Blocks", "Seconds", "On one thread")
    for series, steps in [(80, 48), (640, 384), (500, 400), (5000, 400), (50_000, 400)]:
        dataset = trilode.generate("markov-2", series=series, steps=steps, seed=first)
        for contiguous in (False, True):
            mine = functools.partial(
                trilode.mine, dataset.data, "bbcd", prior=dataset.prior, contiguous=contiguous
            )
            blocks, seconds = len(mine()), in_turns(mine, functools.partial(mine, threads=1))
            stages = "contiguous" if contiguous else "free"
            show_row([f"{series} x {steps}", stages, blocks, *seconds])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (tables, searches, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for name in arguments.parts:
        parts[name](arguments.seed)
