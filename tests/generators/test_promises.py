"""Random specs either keep every promise, or are refused with a field's name."""

import itertools

import numpy as np
import pytest
from hypothesis import event, given, settings
from hypothesis import strategies as st

from trilode.model.errors import SettingError

from support.planted import check, generate_noting

AXES = ["rows", "columns", "contexts"]
SHARES = st.sampled_from([0, 0, 0.01, 0.07, 0.29, 1 / 3])
CAPS = st.sampled_from([1, 1, 1, 0.8, 0.5, 0.34])
RANGES = [(-100, 100), (0, 100), (5, 1000), (-100, -10), (-10, 30), (-30, 2), (100, 150), (0, 9)]
FINE_RANGES = [(0, 1), (0.1, 0.9), (-0.5, 0.25), (0, 50000), (-1e6, 3e6)]


def legal_codes(n_axes, symbolic):
    codes = []
    for code in map("".join, itertools.product("CNAMO", repeat=n_axes)):
        used = set(code)
        free = used <= {"C", "N"} and "C" in used
        order = used == {"O", "N"} and code.count("O") == 1
        arithmetic = used - {"C"} in ({"A"}, {"M"})
        if free or order or (arithmetic and not symbolic):
            codes.append(code)
    return [*codes, "N" * (n_axes - 1) + "O:increasing", "N" * (n_axes - 1) + "O:decreasing"]


def signed_patterns(n_axes, symbolic):
    orders = ["reversible_order", "reversible_order:contexts"][: n_axes - 1]
    return orders if symbolic else ["module", "module", "shift_scale", *orders]


@st.composite
def values(draw):
    kind = draw(st.sampled_from(["rounded", "unrounded", "integer", "symbolic"]))
    if kind == "symbolic":
        return {"alphabet": draw(st.sampled_from([2, 3, 5, 12, 200, ["low", "mid", "high"]]))}
    if kind == "integer":
        return {"values": "integer", "range": draw(st.sampled_from(RANGES))}
    fields = {"range": draw(st.sampled_from(RANGES + FINE_RANGES))}
    return fields | ({"decimals": draw(st.integers(2, 4))} if kind == "rounded" else {})


@st.composite
def backgrounds(draw, fields):
    alphabet = fields.get("alphabet")
    low, high = fields.get("range") or (
        0,
        (len(alphabet) if type(alphabet) is list else alphabet) - 1,
    )
    whole = alphabet or "values" in fields
    kinds = ["uniform", "normal", "missing"]
    kinds += ["discrete"] * (bool(whole) and high - low < 20) + ["data"] * (not alphabet)
    kind = draw(st.sampled_from(kinds))
    if kind == "normal":
        law = {"distribution": kind, "mean": (2 * low + high) / 3, "std": (high - low) / 3}
        terms = [{}, {"row_levels": (high - low) / 5, "factors": 2}, {"row_scales": 0.5}]
        return law | draw(st.sampled_from(terms))
    rng = np.random.default_rng(draw(st.integers(0, 9)))
    if kind == "discrete":
        weights = rng.integers(0, 3, high - low + 1) + (np.arange(high - low + 1) == 0)
        return {"distribution": kind, "probabilities": (weights / weights.sum()).tolist()}
    if kind == "data":
        data = rng.uniform(low, high, fields["shape"])
        data[rng.random(data.shape) < 0.1] = np.nan
        return {"data": data.round(0 if whole else fields.get("decimals", 20))}
    return {"distribution": kind}


@st.composite
def sizes(draw, length):
    low = draw(st.integers(1, max(1, length // draw(st.sampled_from([1, 3, 3, 5])))))
    if draw(st.integers(0, 4)) == 0:
        return {"mean": min(length, low + 1), "std": draw(st.sampled_from([0, 0.5, 2]))}
    return [low, min(length, low + draw(st.sampled_from([1, 2, 4, 0])))]


@st.composite
def specs(draw):
    shape = [draw(st.integers(6, 60)), draw(st.integers(4, 24))]
    shape += draw(st.sampled_from([[], [3], [6], [12], [20]]))
    axes = AXES[: len(shape)]
    fields = {"shape": shape, "seed": draw(st.integers(0, 2**40)), **draw(values())}
    symbolic = "alphabet" in fields
    codes = st.sampled_from(legal_codes(len(shape), symbolic))
    if draw(st.booleans()):
        codes |= st.sampled_from(signed_patterns(len(shape), symbolic))
        fields["modules"] = {
            "weights": draw(st.sampled_from([[2, 4], [0.1, 0.1], [5, 50]])),
            "negative": draw(st.sampled_from([0.5, 0, 0.29, 1])),
            "template": draw(st.sampled_from([[0.6, 1.4], [1, 1], [-1, 1]])),
        }
    fields |= {
        "n_clusters": draw(st.sampled_from([6, 3, 9, 14, 1, 0])),
        "patterns": draw(st.lists(codes, min_size=1, max_size=5)),
        "background": draw(backgrounds(fields)),
        "sizes": {name: draw(sizes(length)) for name, length in zip(axes, shape, strict=True)},
    }
    fields["sizes"]["contiguous"] = draw(st.sampled_from(["none", *axes[1:]]))
    width = 2 if symbolic else fields["range"][1] - fields["range"][0]
    if not symbolic and draw(st.integers(0, 5)) == 0:
        fields["pattern_range"] = [fields["range"][0], fields["range"][0] + width * 0.6]
    if draw(st.booleans()):
        plaids = ["none"] + ["additive", "multiplicative", "interpolated"] * (not symbolic)
        fields["overlap"] = {
            "share": draw(st.sampled_from([1, 0.7, 0.4])),
            "group_size": draw(st.integers(2, 5)),
            "layout": draw(st.sampled_from(["chain", "common"])),
            "plaid": draw(st.sampled_from(plaids)),
            "max_cells": draw(st.sampled_from([0.5, 0.2, 0.8, 1])),
            **{f"max_{name}": draw(CAPS) for name in axes},
        }
    if draw(st.booleans()):
        places = ["clusters"] + ["background"] * (
            fields["background"].get("distribution") != "missing"
        )
        fields["quality"] = {
            **{p: {kind: draw(SHARES) for kind in ("missing", "noise", "errors")} for p in places},
            "deviation": width * draw(st.sampled_from([0.5] if symbolic else [0.02, 0.12, 0.4])),
            "gaussian": 0 if symbolic else width * draw(st.sampled_from([0, 0, 0.03])),
        }
    return fields


@settings(max_examples=max(900, settings().max_examples))
@given(specs())
def test_a_spec_keeps_every_promise_or_is_refused(fields):
    refusal = None
    try:
        dataset, notes = generate_noting(fields)
    except SettingError as error:
        refusal = error
    if refusal:
        event(f"refused: {refusal.field}")
        assert refusal.field.split(".")[0] in fields
    else:
        event(f"all planted: {len(dataset.truth) == fields['n_clusters']}")
        check(dataset, fields, notes)


@pytest.mark.parametrize("n_axes", [2, 3])
@pytest.mark.parametrize("plaid", ["none", "additive", "multiplicative", "interpolated"])
@pytest.mark.parametrize("layout", ["chain", "common"])
@pytest.mark.parametrize("kind", [{"values": "integer"}, {"decimals": 2}, {}])
def test_an_ordinary_spec_is_planted_in_full(n_axes, plaid, layout, kind):
    patterns = signed_patterns(n_axes, False) + legal_codes(n_axes, symbolic=False)
    defects = {"missing": 0.05, "noise": 0.1, "errors": 0.05}
    fields = {
        "shape": [700, 40, 12][:n_axes],  # more than one block on three axes
        "range": [-1000, 1000],
        "seed": 7,
        "n_clusters": len(patterns),
        "patterns": patterns,
        "sizes": dict(zip(AXES[:n_axes], [[10, 20], [3, 6], [2, 4]], strict=False)),
        "overlap": {"share": 0.6, "group_size": 3, "layout": layout, "plaid": plaid},
        "quality": {"background": defects, "clusters": defects, "deviation": 3},
        **kind,
    }
    dataset, notes = generate_noting(fields)
    assert notes == []
    check(dataset, fields)
