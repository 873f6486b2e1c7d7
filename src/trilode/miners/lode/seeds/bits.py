"""Sets of rows as the bits of 64-bit words."""

import math

import numpy as np

from trilode.model.arrays import Array, Indices, Mask


def packed(rows: Mask) -> Array:
    """Pack the last axis."""
    words = np.zeros((*rows.shape[:-1], 8 * math.ceil(rows.shape[-1] / 64)), np.uint8)
    words[..., : math.ceil(rows.shape[-1] / 8)] = np.packbits(rows, axis=-1, bitorder="little")
    return words.view(np.uint64)


def unpacked(words: Array) -> Indices:
    return np.flatnonzero(np.unpackbits(words.view(np.uint8), bitorder="little"))
