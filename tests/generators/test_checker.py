"""The checker is only worth having if it fails on data that breaks a promise."""

import numpy as np
import pytest

from support.planted import checker_of, generate_noting

DEFECTS = {"missing": 0.05, "noise": 0.1, "errors": 0.05}
FIELDS = {
    "shape": [60, 20, 8],
    "range": [-100, 100],
    "decimals": 2,
    "seed": 3,
    "n_clusters": 5,
    "patterns": ["CCC", "CNC", "AAA", "MMM", "NON"],
    "sizes": {"rows": [6, 9], "columns": [4, 5], "contexts": [2, 3]},
    "overlap": {"share": 0.4, "plaid": "interpolated"},
    "quality": {"background": DEFECTS, "clusters": DEFECTS, "deviation": 2},
}


def shift(checker, mask, by):
    cell = tuple(np.argwhere(mask)[0])
    checker.data[cell] = checker.clean[cell] - np.copysign(by, checker.clean[cell])


def collapse(checker):
    checker.layers[1][:] = checker.clean[checker.boxes[1]] = checker.data[checker.boxes[1]] = 0


DAMAGE = {
    "a cell out of range": lambda c: c.data.put(0, 101),
    "an unmarked change": lambda c: shift(c, c.defects == 0, 1),
    "noise that changes nothing": lambda c: shift(c, c.defects == 2, 0),
    "noise past the deviation": lambda c: shift(c, c.defects == 2, 3),
    "an error within the deviation": lambda c: shift(c, (c.defects == 3) & (c.holders > 0), 1),
    "a background error off the limits": lambda c: shift(c, (c.defects == 3) & (c.holders == 0), 9),
    "a collapsed pattern": collapse,
    "a wrong factor": lambda c: c.clusters[2]["details"]["factors"][0].reverse(),
    "a wrong permutation": lambda c: c.clusters[4]["details"]["permutation"].reverse(),
    "another plaid": lambda c: setattr(c, "overlap", {**c.overlap, "plaid": "none"}),
    "a broken cap": lambda c: setattr(c, "overlap", {**c.overlap, "max_cells": 0.001}),
    "a wrong coverage": lambda c: c.truth["details"].update(coverage=0.5),
    "a silent shortfall": lambda c: setattr(c, "fields", {**c.fields, "n_clusters": 6}),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_the_checker_notices(damage):
    checker = checker_of(generate_noting(FIELDS)[0], FIELDS)
    checker.check()
    DAMAGE[damage](checker)
    with pytest.raises(AssertionError):
        checker.check()


SIGNED = FIELDS | {
    "patterns": ["module", "module", "module", "shift_scale", "reversible_order"],
    "background": {"data": np.random.default_rng(0).normal(0, 9, FIELDS["shape"]).round(2)},
}


def replace_background(checker):
    checker.clean[checker.boxes[2]] = checker.data[checker.boxes[2]] = checker.layers[2]
    checker.check_background()


SIGNED_DAMAGE = {
    "a module that replaces the background": replace_background,
    "weights in another order": lambda c: c.clusters[0]["details"]["weights"].sort(),
    "weights of another size": lambda c: setattr(
        c, "fields", SIGNED | {"modules": {"weights": [1, 2]}}
    ),
    "a wrong template": lambda c: c.clusters[1]["details"]["template"].reverse(),
    "wrong offsets": lambda c: c.clusters[3]["details"]["offsets"].reverse(),
    "wrong directions": lambda c: c.clusters[4]["details"]["weights"].sort(),
    "wrong ranks": lambda c: c.clusters[4]["details"]["template"].reverse(),
}


@pytest.mark.parametrize("damage", SIGNED_DAMAGE)
def test_the_checker_notices_in_patterns_with_no_letter_code(damage):
    def damaged():
        SIGNED_DAMAGE[damage](checker)
        checker.check()

    checker = checker_of(generate_noting(SIGNED)[0], SIGNED)
    checker.check()
    with pytest.raises(AssertionError):
        damaged()
