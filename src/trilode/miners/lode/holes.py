"""Outliers that fill a smaller box, as they do where an unknown cluster overlaps a known one.

Naming that box is shorter than flagging each of its cells, so the pattern can stay in one piece.
"""

from dataclasses import replace

import numpy as np

from trilode.metrics.description import naming_cost
from trilode.miners.lode import tuning
from trilode.miners.lode.families.base import Block, Fit
from trilode.model.arrays import Array, Box, Mask


def with_holes(fit: Fit) -> Fit:
    """Leave boxes of outliers to the background, for as long as that raises the score."""
    block, claims = fit.block, fit.block.claims
    before, holes, naming = claims[block.flat], np.zeros(block.shape, bool), 0.0
    for _ in range(tuning.MOST_HOLES):
        seen = ~np.isnan(fit.block.cells).reshape(block.shape)
        outliers = seen & ~fit.family.follows(fit, fit.block.cells).reshape(block.shape)
        if (box := _densest(outliers, seen)) is None:
            break
        holes = holes.copy()
        holes[np.ix_(*box)] = True
        naming += (
            naming_cost([len(own) for own in box], block.shape)
            + np.log(block.cells.size)
            + tuning.LEAST_SAVING
        )
        claims[block.positions[holes]] = 1
        holed = fit.family.fit(Block(block.data, block.box, claims))
        if holed.score - naming <= fit.score:
            break
        fit = replace(holed, score=holed.score - naming, holes=holes.ravel())
    claims[block.flat] = before
    return fit


def _densest(outliers: Mask, seen: Mask) -> Box | None:
    """Find a box that is mostly outliers, starting from the row that has most of them."""
    if np.count_nonzero(outliers) < tuning.LEAST_HOLE:
        return None
    excess = outliers - tuning.HOLE_DENSITY * seen
    chosen: list[Array] = [np.ones(length) for length in seen.shape]
    chosen[2] = np.eye(1, seen.shape[2], int(outliers.sum(axis=(0, 1)).argmax()))[0]
    chosen[1] = np.eye(1, seen.shape[1], int((outliers @ chosen[2]).sum(axis=0).argmax()))[0]
    for _ in range(2):
        chosen[0] = 1.0 * (excess @ chosen[2] @ chosen[1] > 0)
        chosen[1] = 1.0 * (chosen[0] @ (excess @ chosen[2]) > 0)
        chosen[2] = 1.0 * (chosen[1] @ np.tensordot(chosen[0], excess, 1) > 0)
    box = tuple(map(np.flatnonzero, chosen))
    return box if np.prod([len(own) for own in box]) >= tuning.LEAST_HOLE else None
