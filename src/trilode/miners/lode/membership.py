"""Which rows belong to a faint cluster, and how sure that is.

The best single set of rows is a faint cluster's clean core. Weighing all sets at once estimates
its noise fairly, and takes in each row that is more likely a member than not.
"""

import numpy as np
from scipy.special import expit

from trilode.miners.lode import tuning
from trilode.miners.lode.families.base import Fit
from trilode.miners.lode.growth import Grower
from trilode.miners.lode.search_data import LONGEST
from trilode.model.arrays import Floats

_ROUNDS = 8


def with_likely_rows(fit: Fit, grower: Grower) -> Fit | None:
    """Give the fit on its likely rows, or None if too many of them are in doubt."""
    variants = fit.family.outlier_variants(fit)
    if not variants or grower.contiguous == LONGEST:
        return fit
    share = fit.block.shape[LONGEST] / fit.block.data.shape[LONGEST]
    weighed = (
        _weighed(fit.family.slice_gains(one, LONGEST, strict=True), share) for one in variants
    )
    _, chances = max(weighed, key=lambda pair: pair[0])
    rows = np.flatnonzero(chances > 0.5)
    # The Jaccard index to expect between these rows and the true ones.
    certainty = chances[rows].sum() / (len(rows) + chances[chances <= 0.5].sum() + 1e-9)
    if certainty < tuning.LEAST_CERTAINTY and fit.score < fit.block.naming / 2:
        return None
    likely = fit.family.fit(fit.block.with_axis(LONGEST, rows)) if len(rows) > 1 else fit
    return likely if likely.score > fit.score / 2 else fit


def _weighed(gains: Floats, share: float) -> tuple[float, Floats]:
    """Give the likelihood of a mixture of members and others, and each row's chance."""
    for _ in range(_ROUNDS):
        share = min(max(share, 1e-9), 1 - 1e-9)
        inside, outside = gains + np.log(share), np.log1p(-share)
        chances = expit(inside - outside)
        share = float(chances.mean())
    return float(np.logaddexp(inside, outside).sum()), chances
