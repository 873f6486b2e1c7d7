"""Scores are of the data that was mined, of real clusters only, and say what they lack."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import trilode
from trilode.model import cell_source
from trilode.model.data import fingerprint

from support import shell


@pytest.fixture
def answers():
    """Two clear classes, and some people who answered nothing."""
    rng, classes = np.random.default_rng(0), np.arange(60) % 2
    cells = np.where(rng.random((60, 6)) < 0.1, "maybe", np.array(["no", "yes"])[classes, None])
    table = pd.DataFrame(cells).add_prefix("q")
    table.iloc[::7] = None
    return table, classes


def test_the_label_minus_one_is_no_cluster(answers):
    table, classes = answers
    model = trilode.miners.CPC(n_clusters=2).fit(table)
    by_labels, by_solution = (
        trilode.evaluate(found, data=table, truth=classes)
        for found in (model.labels_, model.solution_)
    )
    assert (model.labels_.min(), by_labels.summary["n_clusters"]) == (-1, 2)
    assert by_labels.summary == by_solution.summary
    signs = trilode.evaluate(model.labels_, data=table, truth=2 * classes - 1)
    assert signs.summary == by_labels.summary


def test_each_cluster_says_how_much_of_it_is_missing(tmp_path, answers):
    values = np.random.default_rng(0).normal(size=(12, 6))
    values[:7, :3] = np.nan
    np.save(tmp_path / "a.npy", values)
    clusters = [trilode.Cluster([rows, range(6)]) for rows in (range(12), range(8, 12))]
    trilode.write(trilode.Solution(clusters, (12, 6)), tmp_path / "a.json")
    arguments = "evaluate", tmp_path / "a.json", "--data", tmp_path / "a.npy"
    assert "21 of 72 (29%)" in shell.trilode(*arguments).out
    records = shell.trilode(*arguments, "--json").json["clusters"]
    assert [(r["missing_cells"], r["missing"]) for r in records] == [(21, 21 / 72), (0, 0)]
    table, classes = answers
    assert trilode.evaluate(classes, data=table).clusters["missing"].tolist() == [5 / 30, 4 / 30]


@pytest.mark.parametrize("large", [0, cell_source.LARGE])
def test_one_changed_cell_is_refused_but_another_format_is_not(tmp_path, monkeypatch, large):
    values = np.random.default_rng(0).normal(size=(300, 20, 5))
    found = trilode.mine(values, "random", n_clusters=1)
    monkeypatch.setattr(cell_source, "LARGE", large)
    trilode.write(values, tmp_path / "same.zarr")
    for same in (tmp_path / "same.zarr", values * (1 + 2e-16)):
        assert len(trilode.evaluate(found, data=same, draws=0).clusters) == 1
    values[0, 0, 1] += 0.01
    trilode.write(values, tmp_path / "other.zarr")
    with pytest.raises(trilode.TrilodeError, match="values differ from those that were mined"):
        trilode.evaluate(found, data=tmp_path / "other.zarr")
    assert len(trilode.evaluate(replace(found, provenance={}), data=values, draws=0).clusters) == 1


@pytest.mark.parametrize("alphabet", [["low", "mid", "high"], ["3", "1", "2"]])
def test_symbols_are_the_same_values_in_a_format_that_loses_their_order(tmp_path, alphabet):
    codes = np.random.default_rng(0).integers(-1, 3, (20, 5, 3)).astype(np.int8)
    data = trilode.read(codes).copy(data=codes).assign_attrs(alphabet=alphabet, ordered=True)
    found = trilode.mine(data, "random", n_clusters=1)
    trilode.write(data, tmp_path / "a.csv")
    assert len(trilode.evaluate(found, data=tmp_path / "a.csv", draws=0).clusters) == 1
    with pytest.raises(trilode.TrilodeError, match="values differ"):
        trilode.evaluate(found, data=data.assign_attrs(alphabet=alphabet[::-1]))


def test_digits_that_were_mined_as_symbols_are_the_same_values():
    table = pd.DataFrame(np.random.default_rng(0).integers(5, 8, (40, 4))).add_prefix("q")
    found = trilode.mine(table, "cpc", n_clusters=2)
    del found.data_record["checksum"]
    found.data_record["fingerprint"] = fingerprint(trilode.read(table.to_numpy().astype(str)))
    assert trilode.evaluate(found, data=table).summary["n_clusters"] == 2
    with pytest.raises(trilode.TrilodeError, match="values differ"):
        trilode.evaluate(found, data=table[::-1].reset_index(drop=True))


@pytest.mark.parametrize("width", [5, 7])
@pytest.mark.parametrize("kind", [np.asarray, pd.DataFrame, np.ndarray.tolist])
def test_cpc_refuses_another_number_of_unnamed_columns(kind, width):
    values = np.random.default_rng(0).integers(0, 3, (60, 7))
    model = trilode.miners.CPC(n_clusters=2).fit(kind(values[:, :6]))
    np.testing.assert_array_equal(model.predict(kind(values[:, :6])), model.labels_)
    with pytest.raises(
        trilode.TrilodeError, match=r"expecting 6 features|6 were mined|no column '5'"
    ):
        model.predict(kind(values[:, :width]))
