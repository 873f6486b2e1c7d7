"""Draw the README's picture: one cluster that Lode finds, and all of them against the truth.

python examples/readme_picture.py docs/images/overview.png
"""

import sys

import matplotlib.pyplot as plt

import trilode
from trilode import plots

dataset = trilode.generate("demo", seed=1)
found = trilode.mine(dataset.data)
scores = trilode.evaluate(found, truth=dataset.truth)
additive = next(n for n, cluster in enumerate(found) if cluster.pattern.code == "AAA")

figure = plt.figure(figsize=(11, 5), layout="constrained")
upper, lower = figure.subfigures(2, height_ratios=[1.15, 1], hspace=0.04)
cells, lines = upper.subplots(1, 2, width_ratios=[1, 1.7])
places, pairs = lower.subplots(1, 2, width_ratios=[2.6, 1], gridspec_kw={"wspace": 0.05})
titled = {
    "A found cluster": plots.heatmap(found, dataset, additive, ax=cells),
    "Its profiles": plots.profiles(found, dataset, additive, ax=lines),
    "Where the clusters lie": plots.locations(found, ax=places),
    "Planted against found": plots.matches(scores, ax=pairs),
}
for title, ax in titled.items():
    ax.set_title(title, loc="left", y=1, pad=18, size=11, weight="bold")
figure.savefig(sys.argv[1], dpi=110)
