"""How sure it is which rows belong to a faint pattern.

A faint pattern can be real while the best single set of its rows is mostly a guess.
"""

import numpy as np
from scipy.special import expit

from trilode.miners.lode import tuning
from trilode.miners.lode.families.base import Fit
from trilode.miners.lode.search_data import LONGEST
from trilode.model.arrays import Floats

_ROUNDS = 8


def has_certain_rows(fit: Fit) -> bool:
    """Say whether the likely rows promise a high Jaccard index with the true ones."""
    share = fit.block.shape[LONGEST] / fit.block.data.shape[LONGEST]
    weighed = (
        _weighed(fit.family.slice_gains(variant, LONGEST, strict=True), share)
        for variant in fit.family.outlier_variants(fit)
    )
    _, chances = max(weighed, key=lambda pair: pair[0])
    likely = chances > 0.5
    certainty = chances[likely].sum() / (likely.sum() + chances[~likely].sum() + 1e-9)
    return bool(certainty >= tuning.LEAST_CERTAINTY)


def _weighed(gains: Floats, share: float) -> tuple[float, Floats]:
    """Give the likelihood of a mixture of members and others, and each row's chance."""
    for _ in range(_ROUNDS):
        share = min(max(share, 1e-9), 1 - 1e-9)
        inside, outside = gains + np.log(share), np.log1p(-share)
        chances = expit(inside - outside)
        share = float(chances.mean())
    return float(np.logaddexp(inside, outside).sum()), chances
