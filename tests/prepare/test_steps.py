import shutil

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import trilode

NAN = np.nan


def prepare(values, *steps):
    return trilode.read(values, prepare=list(steps))


def test_log_is_base_two_and_says_what_it_does_with_zeros_and_negatives():
    np.testing.assert_array_equal(prepare([[1, 8], [NAN, 0.5]], "log"), [[0, 3], [NAN, -1]])
    with pytest.warns(trilode.TrilodeWarning, match=r"log2\(x \+ 1\)"):
        assert prepare([[0, 7]], "log").values.tolist() == [[0, 3]]
    with pytest.warns(trilode.TrilodeWarning, match="1 values are not positive"):
        np.testing.assert_array_equal(prepare([[-1, 2, 4, 4, 4]], "log"), [[NAN, 1, 2, 2, 2]])
    with pytest.raises(trilode.TrilodeError, match="are they logs already"):
        prepare([[-1, 2]], "log")


@pytest.mark.parametrize(
    ("step", "over"), [("standardise", (1, 2)), ("Standardize=features", (0, 2))]
)
def test_standardising_gives_mean_zero_and_deviation_one(step, over):
    values = np.random.default_rng(0).normal(5, 3, (6, 4, 5))
    values[0, 0, 0] = NAN
    result = prepare(values, step).values
    np.testing.assert_allclose(np.nanmean(result, over), 0, atol=1e-12)
    np.testing.assert_allclose(np.nanstd(result, over), 1)


def test_an_infinity_spoils_no_other_cell():
    with pytest.warns(trilode.TrilodeWarning, match="1 values are infinite"):
        np.testing.assert_array_equal(prepare([[-np.inf, 1, 2]], "standardise"), [[NAN, -1, 1]])


def test_a_constant_row_standardises_to_zero_and_an_empty_one_stays_missing():
    result = prepare([[0.1] * 3, [NAN] * 3], "standardise")
    np.testing.assert_array_equal(result, [[0] * 3, [NAN] * 3])


@pytest.mark.parametrize(
    ("step", "values", "codes"),
    [
        ("discretise=3", [1, 2, 3, 4, 5, 100, NAN], [0, 0, 1, 1, 2, 2, -1]),
        ("discretise=3,width", [1, 2, 3, 4, 50, 100], [0, 0, 0, 0, 1, 2]),
        ("discretise=2", [0, 0, 0, 0, 0, 1, 2], [0, 0, 0, 0, 0, 1, 1]),
        ("discretise", [7, 7], [0, 0]),
    ],
)
def test_each_feature_gets_its_own_bins(step, values, codes):
    data = prepare(np.transpose([values, np.multiply(values, 1000)]), step)
    assert data.values.T.tolist() == [codes, codes]
    assert data.attrs["ordered"]


def test_merging_averages_rows_of_one_name_and_leaves_unnamed_rows_apart():
    coords = {"probe": list("pqrst"), "gene": ("probe", ["b", "---", "a", "b", "---"])}
    data = xr.DataArray([[1, 2], [3, 4], [5, 6], [3, NAN], [7, 8]], coords, ["probe", "time"])
    merged = prepare(data, "merge")
    assert merged.gene.values.tolist() == ["b", "q", "a", "t"]
    assert merged.values.tolist() == [[2, 2], [3, 4], [5, 6], [7, 8]]
    assert prepare(pd.DataFrame([[1, 2], [3, 4]], ["g", "g"]), "merge").values.tolist() == [[2, 3]]


def test_the_most_variable_rows_keep_their_order():
    values = [[0, 2], [0, 1], [NAN, NAN], [0, 9]]
    assert prepare(values, "top=2").values.tolist() == [[0, 2], [0, 9]]
    assert prepare(values, "top=0.25").values.tolist() == [[0, 9]]


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        (["logg"], "did you mean 'log'"),
        (["top"], "how many rows"),
        (["standardise=gene"], "it takes row, feature, not 'gene'"),
        (["discretise=1"], "from 2 to"),
        (["discretise", "log"], "`prepare='log'`: it needs numbers"),
    ],
)
def test_a_wrong_step_is_named(steps, message):
    with pytest.raises(trilode.TrilodeError, match=message):
        prepare([[1, 2], [3, 4]], *steps)


@pytest.mark.parametrize("read_first", [False, True])
def test_scoring_reads_and_prepares_as_mining_did(tmp_path, read_first):
    folder = tmp_path / "here"
    folder.mkdir()
    frame = pd.DataFrame(np.random.default_rng(0).lognormal(size=(40, 4)), columns=list("abcd"))
    frame.rename(lambda i: f"g{i}").to_csv(folder / "data.csv")
    (folder / "sheet.csv").write_text("sample,dose,time\na,x,1\nb,x,2\nc,y,1\nd,y,2\n")
    options = {"samples": folder / "sheet.csv", "prepare": ["log", "top=10"]}
    data = trilode.read(folder / "data.csv", **options)
    found = trilode.mine(data) if read_first else trilode.mine(folder / "data.csv", **options)
    trilode.write(found, folder / "found.json")
    trilode.write(data, folder / "prepared.nc")
    assert str(tmp_path) not in (folder / "found.json").read_text()

    moved = shutil.move(folder, tmp_path / "there")
    raw = trilode.read(moved / "data.csv", samples=moved / "sheet.csv")
    # Other values than the mined ones would be refused, as another shape would.
    for source in (moved / "data.csv", moved / "prepared.nc", data, raw):
        scores = trilode.evaluate(moved / "found.json", data=source)
        assert scores.settings["solution"]["data"]["prepare"] == ["log", "top=10"]
    with pytest.raises(trilode.TrilodeError, match="differ from those that were mined"):
        trilode.evaluate(found, data=data.copy(data=data.values + 1))
