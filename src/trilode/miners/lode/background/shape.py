"""The shape of the noise: a histogram of standardised residuals, with bins that widen outwards."""

import math

import numpy as np
from scipy.special import ndtr

from trilode.miners.lode import tuning
from trilode.model.arrays import Array, Floats, Mask
from trilode.runtime.kernels import inline_kernel, kernel

N_BANDS = len(tuning.BAND_EDGES) + 1

_FINE_BITS = 5  # so that an octave has 32 bins
_OCTAVES = 56
_HALF = _OCTAVES << _FINE_BITS


class NoiseShape:
    """The fit to some of the scores. It also divides the scores into bands by their rank."""

    def __init__(self, scores: Array, counted: Mask) -> None:
        counts = _count(scores.reshape(-1), counted.reshape(-1))
        steps = np.arange(_HALF)
        widths = 2.0 ** ((steps >> _FINE_BITS) - _FINE_BITS)
        widths = np.concatenate([widths[::-1], widths])
        ranks = (np.cumsum(counts) - counts / 2 + 0.5) / (counts.sum() + 1)
        self._bands = np.searchsorted(ndtr(tuning.BAND_EDGES), ranks).astype(np.int8)
        # A bin with few cells borrows from its neighbours, and an empty one is as good as one cell.
        smooth = np.convolve(counts, np.ones(5) / 5, mode="same")
        smooth = np.where(counts > 50, counts, np.maximum(smooth, 0.2))
        in_band = np.bincount(self._bands, counts, N_BANDS).clip(1)
        self._costs = -np.log(smooth / widths / in_band[self._bands])

    def price(self, scores: Array, wanted: Mask, classes: Array, first_class: int) -> Array:
        """Put each wanted cell's band in `classes`, and give -log of its density there."""
        flat = scores.reshape(-1), wanted.reshape(-1), classes.reshape(-1)
        return _look_up(*flat, self._bands + first_class, self._costs).reshape(scores.shape)


@inline_kernel
def _bin(score: float) -> int:
    """The leading bits of the float 1 + |score| are a logarithm of it."""
    bits = np.float64(1 + abs(score)).view(np.int64) >> (52 - _FINE_BITS)
    step = min(int(bits) - (1023 << _FINE_BITS), _HALF - 1)
    return int(_HALF + step if score >= 0 else _HALF - 1 - step)


@kernel
def _count(scores: Array, counted: Mask) -> Array:
    counts = np.zeros(2 * _HALF, np.int64)
    for at, score in enumerate(scores):
        if counted[at] and not math.isnan(score):
            counts[_bin(score)] += 1
    return counts


@kernel
def _look_up(scores: Array, wanted: Mask, classes: Array, bands: Array, table: Floats) -> Array:
    costs = np.zeros(len(scores), np.float32)
    for at, score in enumerate(scores):
        if wanted[at]:
            own = _bin(score)
            classes[at], costs[at] = bands[own], table[own]
    return costs
