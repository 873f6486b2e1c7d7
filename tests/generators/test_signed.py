"""Modules, shift-and-scale patterns, reversible orders, and backgrounds with row terms."""

import math

import numpy as np
import pytest
from scipy import stats

import trilode

from support.shell import trilode as run

UNLIKELY = 1e-4
NORMAL = {"distribution": "normal", "mean": 7, "std": 2}
ALL = ["module", "shift_scale", "reversible_order"]


def background(**terms):
    fields = {"shape": [1500, 40, 10], "range": [-500, 500], "n_clusters": 0, "seed": 1}
    return trilode.generate(fields, background=NORMAL | terms).data.values.reshape(1500, -1)


def without_modules(dataset):
    values = dataset.clean.values.copy()
    for number, cluster in enumerate(dataset.truth):
        values[np.ix_(*cluster.indices)] -= dataset.layer(number)
    return values


def test_rows_get_their_levels_and_scales():
    rows = background(row_levels=5, row_scales=0.4)
    assert stats.kstest(rows.mean(axis=1), "norm", (7, 5)).pvalue > UNLIKELY
    assert stats.kstest(np.log(rows.std(axis=1) / 2), "norm", (0, 0.4)).pvalue > UNLIKELY


def test_dense_factors_run_through_all_blocks_with_their_strength():
    rows = background(factors=3, factor_std=0.5)
    variances = np.linalg.svd(rows - 7, compute_uv=False) ** 2 / rows.size
    assert variances[:3] == pytest.approx((2 * 0.5) ** 2, rel=0.3)
    assert variances[3:].sum() == pytest.approx(2**2, rel=0.03)


def test_a_module_lies_on_its_rows_own_level_and_scale():
    dataset = trilode.generate("modules", shape=[2000, 30, 20], sizes={"columns": 20}, seed=1)
    under, standardised, sizes = without_modules(dataset), [], []
    for cluster in dataset.truth:
        rows = under[cluster.indices[0]]
        level, noise = rows.mean((1, 2), keepdims=True), rows.std((1, 2), keepdims=True)
        standardised.append((cluster.select(under) - level) / noise)
        sizes.append(np.abs(cluster.details["weights"]) / noise.ravel())
    assert stats.kstest(np.ravel(standardised), "norm").pvalue > UNLIKELY
    assert np.quantile(sizes, [0, 0.5, 1]) == pytest.approx([2, 3, 4], rel=0.1)


def test_the_dense_factors_go_on_under_overlapping_modules():
    terms = {"row_levels": 0, "row_scales": 0, "std": 0.001, "factor_std": 500}
    dataset = trilode.generate(
        "modules-factors", background=terms, modules={"weights": 900}, seed=1
    )
    assert any(cluster.details["altered"] for cluster in dataset.truth)
    rest = np.linalg.svd(without_modules(dataset) - 7, compute_uv=False)[3:]
    assert math.sqrt(rest @ rest / dataset.data.size) == pytest.approx(0.001, rel=0.05)


def test_a_raised_block_is_a_module_and_is_not_clipped():
    dataset = trilode.generate("raised-blocks", shape=[500, 200], range=[-4, 4], seed=1)
    for cluster in dataset.truth:
        assert (
            stats.kstest(cluster.select(dataset.data.values).ravel(), "norm", (4, 1))[1] > UNLIKELY
        )
        first = [f"y{column}" for column in cluster.indices[1][:3]]
        assert cluster.details["description"] == f"raised in {', '.join(first)}, ..."


def planted(pattern, columns=5, **fields):
    fields |= {"shape": [200, 30], "sizes": {"rows": 20, "columns": columns}, "n_clusters": 1}
    return trilode.generate(fields, patterns=pattern, background=NORMAL, seed=1).truth[0].details


def test_evidence_follows_its_formulas():
    power, free = 100 * 3**2, 20 + 5 - 1
    nats = (power - free * math.log(1 + power / free)) / 2
    module = planted("module", modules={"weights": 3, "template": 1})
    assert module["evidence_bits"] == pytest.approx(nats / math.log(2))
    order = planted("reversible_order", range=[-50, 50])
    assert order["evidence_bits"] == pytest.approx(20 * (math.log2(120) - 1))
    per_cell = planted("CC")["evidence_bits"] / 99
    assert planted("shift_scale")["evidence_bits"] == pytest.approx(19 * 3 * per_cell)


def test_what_chance_could_give_is_not_marked_findable():
    assert [planted(pattern, columns=8)["findable"] for pattern in ALL] == [True] * 3
    assert not planted("module", modules={"weights": 0.5})["findable"]
    assert not planted("shift_scale", columns=2)["findable"]
    assert not planted("reversible_order", columns=2)["findable"]


def test_only_lines_that_noise_breaks_lose_their_evidence():
    exact, slight, heavy = (
        planted("reversible_order", quality={"gaussian": noise})["evidence_bits"]
        for noise in (0, 1e-9, 2)
    )
    assert slight == pytest.approx(exact, rel=0.05)
    assert heavy < exact / 2


@pytest.mark.parametrize("format", ["zarr", "csv", "parquet", "npy", "netcdf"])
def test_the_files_hold_the_data_and_the_spec_makes_it_again(format, tmp_path):
    dataset = trilode.generate("modules", patterns=ALL, shape=[300, 8, 10], seed=1)
    data, truth, spec = dataset.write(tmp_path, format)
    np.testing.assert_array_equal(trilode.read(data), dataset.data)
    assert trilode.read_solution(truth).clusters == dataset.truth.clusters
    assert trilode.generate(spec).data.equals(dataset.data)


def test_gtrics_files_take_row_terms_but_no_pattern_without_letters(tmp_path):
    refused = run("generate", "modules", "-o", tmp_path, "--format", "gtric")
    assert (refused.code, list(tmp_path.iterdir())) == (2, [])
    assert "module has none; choose another format" in refused.err
    dataset = trilode.generate("modules", patterns="AAA", decimals=2, seed=1)
    np.testing.assert_array_equal(trilode.read(dataset.write(tmp_path, "gtric")[0]), dataset.data)


def test_names_are_taken_as_people_type_them():
    typed = [
        "Module",
        "shift-scale",
        "reversible order:Columns",
        "reversible_order:contexts",
        "C-C-C",
    ]
    spec = trilode.generate("base-real", patterns=typed).spec
    assert spec.patterns == (*ALL, "reversible_order:contexts", "CCC")
