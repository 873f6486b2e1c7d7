"""A solution, built by hand, with each kind of result."""

import numpy as np

from trilode import Cluster, Solution

DESCRIPTION = "=raised in [bold]<img src=x onerror=f()> at $\\x{$"
TELLTALE = 0.7654321
"""A number that stands only in the long lists of the details."""


def data():
    values = np.random.default_rng(0).normal(size=(120, 8, 6))
    values[:20, :3, :4] = 2
    return values


def solution():
    def cluster(rows, pattern, evidence, **details):
        lists = {"weights": [TELLTALE, -2] * 10, "offsets": [TELLTALE] * 20}
        details |= lists | {"template": [[TELLTALE] * 4] * 3}
        box = [range(rows, rows + 20), range(3), range(4)]
        return Cluster(box, pattern, {"evidence_bits": evidence}, details)

    clusters = [
        cluster(0, "CCC", 900.0, kind="pattern", family="constant", description="flat in all"),
        cluster(20, None, 500.0, kind="module", family="module", description=DESCRIPTION),
        cluster(40, None, 300.0, kind="pattern", family="shift_scale", description="one shape"),
        cluster(60, "CNN", None, kind="profile", description="high late"),
        cluster(80, "AAA", 123.0, kind="profile"),  # as version 0.1.0 gave them
    ]
    return Solution(clusters, (120, 8, 6))
