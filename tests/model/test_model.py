import numpy as np
import pandas as pd
import pytest
import xarray as xr

import trilode
from trilode import Cluster, Pattern
from trilode.io import stores
from trilode.io.reading import ReadOptions
from trilode.model.cell_source import is_in_memory


def test_there_are_24_triples_10_for_symbols_and_11_pairs():
    triples = Pattern.legal(3)
    assert (len(triples), len(Pattern.legal(2))) == (24, 11)
    assert sum(not pattern.has_factors for pattern in triples) == 10


@pytest.mark.parametrize(
    "text", ["non", "None, order-preserving, NONE", ["N", "OrderPreserving", "n"]]
)
def test_a_pattern_is_read_in_any_spelling(text):
    assert Pattern.parse(text).words == ["none", "order_preserving", "none"]


def test_a_cluster_sorts_its_indices_and_selects_from_any_container():
    cluster = Cluster([[2, 0, 2], [False, True, True]])
    values = np.arange(9).reshape(3, 3)
    for data in (values, pd.DataFrame(values), xr.DataArray(values)):
        assert type(cluster.select(data)) is type(data)
        assert np.asarray(cluster.select(data)).tolist() == [[1, 2], [7, 8]]


def test_a_solution_is_a_table_too():
    found = trilode.Solution([Cluster([[0, 1], [2]], "NC", {"msr": 0.5})], (3, 3))
    expected = {"pattern": "NC", "rows": 2, "columns": 1, "cells": 2, "msr": 0.5}
    assert found.to_frame().loc[0].to_dict() == expected
    assert trilode.Solution([], (3, 3)).to_frame().empty


@pytest.mark.parametrize(
    "given",
    [
        [[1, None], [3, 4]],
        np.ma.masked_equal([[1, 2], [3, 4]], 2),
        pd.DataFrame([[1, None], [3, 4]], dtype="Int64"),
    ],
)
def test_numbers_become_floats_with_nan_for_missing(given):
    data = trilode.read(given)
    assert data.dtype == np.float64
    np.testing.assert_array_equal(data, [[1, np.nan], [3, 4]])


def test_text_becomes_codes_in_natural_order():
    data = trilode.read([["s10", "s2"], [None, "s2"]])
    assert (data.values.tolist(), data.attrs["alphabet"]) == ([[1, 0], [-1, 0]], ["s2", "s10"])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (np.zeros(3), "two or three axes"),
        (np.zeros((2, 2, 2, 2)), "select"),
        (np.zeros((0, 3)), "empty"),
        ([[1, 2], [3]], "not a regular array"),
        (np.zeros((2, 2), complex), "numbers or text"),
    ],
)
def test_what_is_not_data_is_refused(given, message):
    with pytest.raises(trilode.TrilodeError, match=message):
        trilode.read(given)


@pytest.mark.parametrize("name", ["data.zarr", "data.nc"])
def test_loaded_values_are_told_from_stored_ones(name, tmp_path):
    trilode.write(np.ones((4, 3, 2)), tmp_path / name)
    with stores.open_store(tmp_path / name, ReadOptions()) as data:
        assert not any(map(is_in_memory, [data, data[1:], data.chunk()]))
        assert all(map(is_in_memory, [data.load(), data[1:], data.T, data.copy()]))
