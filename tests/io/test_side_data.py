"""What is not data stands beside it, what is data stays, and a DataFrame is read as its file."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr

import trilode

from support.plans import check_plan

pytestmark = pytest.mark.filterwarnings("ignore::trilode.TrilodeWarning")

RNG = np.random.default_rng(0)
N = 30
REAL = RNG.normal(size=(N, 8)).round(3)
COUNTS = RNG.poisson(RNG.gamma(1, 200, (N, 1)), (N, 8))
STATES = RNG.integers(0, 4, (N, 8))
WORDS = np.array(["job", "school", "idle", "home"])[STATES]
GENES = {"gene": [f"G{n}" for n in range(N)]}
SERIAL = {"id": range(1, N + 1)}
IDS = RNG.choice(90_000, N, replace=False) + 1000
SEX, AGE, WEIGHT = RNG.integers(0, 2, N), RNG.integers(20, 70, N), RNG.random(N).round(3) + 0.5
PLAIN = ["liver", "lung", "brain", "heart", "skin", "bone", "gut", "eye"]
MONTHS = ["Sep.93", "Oct.93", "Nov.93", "Dec.93", "Jan.94", "Feb.94", "Mar.94", "Apr.94"]


def numbered_labels(form):
    return [form.format(n) for n in range(1, 9)]


def frame_of(before, values, header, after=None):
    return pd.DataFrame(before | dict(zip(header, values.T, strict=True)) | (after or {}))


def cells_of(data):
    if "alphabet" in data.attrs:
        return np.array([*data.attrs["alphabet"], ""])[data.values]
    return data.values


@pytest.fixture
def both(read):
    """Read a table from its file, and check that both kinds of DataFrame give the same."""

    def read_both(frame, **options):
        data = read(frame.to_csv(index=False), **options)
        for other in (frame, pl.DataFrame(frame.to_dict("list"), nan_to_null=True)):
            own = trilode.read(other, **options)
            check_plan(other, own, options)
            if other is frame and "row" not in data.coords:  # Its index may count the rows.
                own = own.drop_vars("row", errors="ignore")
            xr.testing.assert_identical(own, data)
        return data

    return read_both


@pytest.mark.parametrize(
    ("before", "values", "header", "after"),
    [
        ({"Hugo_Symbol": GENES["gene"], "Entrez_Gene_Id": IDS}, REAL, PLAIN, {}),
        (GENES | {"LocusLink": IDS}, REAL, PLAIN, {}),
        (GENES | {"taxId": [9606] * N}, COUNTS, PLAIN, {"entrez": IDS}),
        (GENES | {"length": IDS}, COUNTS, PLAIN, {}),
        ({"YORF": GENES["gene"], "GWEIGHT": [1] * N}, REAL, PLAIN, {}),
        ({"peak": GENES["gene"], "chr": SEX + 1, "start": IDS, "end": IDS + 9}, COUNTS, PLAIN, {}),
        ({"who": GENES["gene"], "patient_no": IDS}, REAL, PLAIN, {}),
        ({"name": GENES["gene"], "NCBI": IDS * 100}, COUNTS, PLAIN, {}),
        ({"item": GENES["gene"], "weight": [1] * N}, REAL, PLAIN, {}),
        (SERIAL | {"age": AGE}, REAL[:, :3], ["t1", "t2", "t3"], {}),
        (SERIAL | {"sex": SEX}, STATES, numbered_labels("status.{}"), {"educ": SEX + 1}),
        ({"locus": IDS}, REAL, PLAIN, {}),
        (GENES, COUNTS, PLAIN, {"Total": COUNTS.sum(axis=1)}),
        (GENES, COUNTS, PLAIN, {"Gesamt": COUNTS.sum(axis=1)}),
        (GENES | {"row mean": REAL.mean(axis=1).round(2)}, REAL, PLAIN, {"max": REAL.max(axis=1)}),
        (
            SERIAL | {"weight": WEIGHT, "sex": SEX},
            STATES,
            numbered_labels("{}"),
            {"born": 2000 - AGE},
        ),
        ({"person": SERIAL["id"], "sex": SEX}, STATES + 1, numbered_labels("{}"), {}),
        (SERIAL | {"sex": SEX}, STATES, numbered_labels("m{}"), {}),
        (SERIAL | {"bmi": WEIGHT}, REAL, numbered_labels("week_{}"), {}),
        (SERIAL | {"age": AGE}, REAL, numbered_labels("{} h"), {}),
        (SERIAL | {"age": AGE}, REAL, numbered_labels("y199{}"), {}),
        (SERIAL | {"age": AGE, "sex": SEX}, REAL, numbered_labels("protein{}"), {}),
        (SERIAL | {"male": np.array(["no", "yes"])[SEX]}, WORDS, MONTHS, {"wt": WEIGHT}),
        ({"sex": np.array(["f", "m"])[SEX], "age": AGE}, WORDS, numbered_labels("s{}"), {}),
    ],
)
def test_what_describes_the_rows_stands_beside_the_data(both, before, values, header, after):
    data = both(frame_of(before, values, header, after))
    np.testing.assert_array_equal(cells_of(data), values)
    for name, column in (before | after).items():
        assert data[name].values.tolist() == list(column)


def test_setting_numbers_aside_is_a_warning(read):
    table = frame_of(SERIAL | {"weight": WEIGHT}, STATES, numbered_labels("{}")).to_csv(index=False)
    with pytest.warns(trilode.TrilodeWarning, match="description of the rows: weight; `value="):
        read(table)


@pytest.mark.parametrize(
    ("names", "values", "header"),
    [
        (SERIAL, COUNTS[:, :5], ["width", "length", "height", "depth", "mass"]),
        (SERIAL, COUNTS[:, :4], ["start", "end", "weight", "total"]),
        ({}, np.column_stack([RNG.permutation(N) + 5, REAL[:, :2]]), ["length", "a", "b"]),
        (GENES, REAL, ["control", *numbered_labels("{} h")[1:]]),
        (GENES, REAL, ["asynchronous", *numbered_labels("{}")[1:]]),
        (GENES, COUNTS, ["input", *numbered_labels("s{}")[1:]]),
        (SERIAL, REAL, ["baseline", *numbered_labels("week {}")[1:]]),
        (GENES, np.column_stack([np.zeros(N), REAL[:, 1:]]), PLAIN),
    ],
)
def test_real_features_stay(both, names, values, header):
    np.testing.assert_array_equal(both(frame_of(names, values, header)), values)


@pytest.mark.parametrize("columns", ["3:6", "5:8", ["3:4", "5", "6"], "3,4:6"])
def test_a_range_names_the_columns_or_else_counts_them(both, columns):
    frame = frame_of(
        {"sex": SEX, "age": AGE}, STATES[:, :6], numbered_labels("{}")[:6], {"w": WEIGHT}
    )
    data = both(frame, value=columns)
    np.testing.assert_array_equal(data, STATES[:, 2:6])
    assert data.age.values.tolist() == AGE.tolist()


def test_a_range_can_be_the_times_of_a_long_table_or_what_is_ignored(read):
    table = "gene,dose,0h,1h,2h,q\na,x,1,2,3,0\na,y,4,5,6,1\nb,x,7,8,9,2\nb,y,1,2,3,3\n"
    assert read(table, value="0h:2h").values[0].tolist() == [[1, 2, 3], [4, 5, 6]]
    assert read("id,a,b,c,d\np,1,2,3,4\nq,5,6,7,8\n", ignore="a:b").shape == (2, 2)
    for wrong, message in {
        "2h:0h": "backwards",
        "0h:9h": "no column '9h'",
        "3:9": "1 to 6",
    }.items():
        with pytest.raises(trilode.TrilodeError, match=message):
            read(table, value=wrong)


def with_rows(values, above=(), below=()):
    rows = [["gene", *PLAIN], *above, *zip(GENES["gene"], *values.T, strict=True), *below]
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize(
    ("values", "rows"),
    [
        (REAL, [["time", 0, 2, 6, 12, 0, 2, 6, 12]]),
        (COUNTS, [["Time (h)", 0, 0.5, 1, 2, 4, 8, 16, 32]]),
        (COUNTS, [["age", 31, 45, 52, 38, 60, 29, 41, 70]]),
        (REAL, [["Zeit", 0, 2, 6, 12, 24, 48, 72, 96]]),
        (REAL, [["EWEIGHT", *[1] * 8]]),
        (COUNTS, [["strain", *"aaaabbbb"], ["batch", 1, 2, 1, 2, 1, 2, 1, 2]]),
    ],
)
def test_rows_that_describe_the_columns_stand_beside_the_data(read, values, rows):
    data = read(with_rows(values, above=rows))
    np.testing.assert_array_equal(data, values)
    for name, *labels in rows:
        assert data[name].values.tolist() == labels


@pytest.mark.parametrize(
    ("above", "below"),
    [
        ([], [["__no_feature", *[9] * 8], ["__something_new", *[0] * 8]]),
        ([["N_unmapped", *[9] * 8], ["N_noFeature", *[7] * 8]], []),
        ([], [["no_feature", *[9] * 8], ["ambiguous", *[0] * 8]]),
        ([], [["Summe", *COUNTS.sum(axis=0)]]),
        ([["All", *COUNTS.sum(axis=0)]], []),
        ([], [["Total", *COUNTS.sum(axis=0)], ["Mean", *COUNTS.mean(axis=0).round(1)]]),
    ],
)
def test_summary_rows_are_left_out_with_or_without_a_sheet(read, tmp_path, above, below):
    sheet = tmp_path / "sheet.csv"
    sheet.write_text("sample,day\n" + "".join(f"{name},{n}\n" for n, name in enumerate(PLAIN)))
    for options in ({}, {"samples": sheet}):
        with pytest.warns(trilode.TrilodeWarning, match="left out"):
            data = read(with_rows(COUNTS, above, below), **options)
        np.testing.assert_array_equal(data, COUNTS)


@pytest.mark.parametrize("name", ["T", "AGE", "MAX", "Sec61", "Total"])
def test_a_gene_with_a_suspect_name_stays(read, name):
    assert len(read(with_rows(COUNTS, above=[[name, *range(8)]]))) == N + 1


def test_a_first_row_of_grouped_numbers_stays(read):
    assert read(with_rows(COUNTS, above=[["G", *["1 204"] * 8]]))[0].values.tolist() == [1204] * 8


def test_rows_that_are_named_alike_stay(read):
    assert len(read("who,a,b\nGroup A,1,7\nGroup B,3,4\nGroup C,5,6\nGroup D,2,2\n")) == 4


def test_the_names_may_come_last_and_a_row_may_give_the_units(read):
    table = with_rows(REAL, above=[["time", *range(8)]])
    moved = "".join("{2}\t{0}\n".format(*line.partition("\t")) for line in table.splitlines())
    with_units = table.replace("\n", "\n" + "\tmg/l" * 8 + "\n", 1)
    for other in (moved, with_units):
        xr.testing.assert_identical(read(other), read(table))


def test_totals_among_the_labels_of_a_long_table_are_left_out(read):
    sales = {"north": [1, 2, 4], "south": [10, 20, 50], "Total": [11, 22, 54]}
    rows = (f"{k},{2020 + n},{v}\n" for k in sales for n, v in enumerate(sales[k]))
    assert read("region,year,value\n" + "".join(rows)).values.tolist() == [*sales.values()][:2]


GCT = "#1.3\n2\t3\t2\t1\nid\tsym\tscore\ta\tb\tc\npH\tna\tna\t6.5\t7\t7.5\n"
GCT += "g\tG\t0.5\t1\t2\t3\nh\tH\t0.7\t4\t5\t6\n"


def test_a_gct_says_what_is_not_data(read):
    data = read(GCT, "a.gct")
    assert data.values.tolist() == [[1, 2, 3], [4, 5, 6]]
    assert (data.pH.values.tolist(), data.score.values.tolist()) == ([6.5, 7, 7.5], [0.5, 0.7])
    old = read("#1.2\n2\t2\nName\tDescription\ta\tb\ng\t7157\t1\t2\nh\t672\t3\t4\n", "a.gct")
    assert old.values.tolist() == [[1, 2], [3, 4]]
    with pytest.raises(trilode.TrilodeError, match="says 2 x 3 values, but it holds 1 x 3"):
        read(GCT[: GCT.index("h\tH")], "a.gct")


def padded(values, filler, side=1):
    """Give the table, and which of its cells are padding."""
    filled = (np.arange(8) >= 3 + np.arange(N)[:, None] % 6)[:, ::side]
    cells = np.where(filled, filler, values.astype(str))
    return frame_of(SERIAL, cells, numbered_labels("t{}")).to_csv(index=False), filled


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize(
    ("values", "filler"),
    [(WORDS, "%"), (WORDS, "-"), (WORDS, "<PAD>"), (STATES, "%"), (STATES, "-1"), (REAL, "-999")],
)
def test_padding_is_missing(read, values, filler, side):
    table, filled = padded(values, filler, side)
    with pytest.warns(trilode.TrilodeWarning, match="only pads the ends"):
        cells = cells_of(read(table))
    np.testing.assert_array_equal(
        cells, np.where(filled, "" if values is WORDS else np.nan, values)
    )


def test_padding_in_a_long_table_is_missing(read):
    data = read("id,month,value\na,1,job\na,2,%\na,3,%\nb,1,idle\nb,2,job\nb,3,job\n")
    assert cells_of(data).tolist() == [["job", "", ""], ["idle", "job", "job"]]


def test_a_last_state_and_a_sign_within_a_series_are_no_padding(read):
    table, filled = padded(WORDS, "dead")
    np.testing.assert_array_equal(cells_of(read(table)) == "dead", filled)
    np.testing.assert_array_equal(read(table, prepare="missing=dead") == -1, filled)
    table, filled = padded(STATES + 1, "0")
    np.testing.assert_array_equal(read(table, prepare="missing=0").isnull(), filled)
    assert "%" in read(padded(WORDS, "%")[0] + "99,job,%,job,job,job,job,job,job\n").alphabet


def test_cpc_gets_the_same_from_a_file_as_from_its_frame(both, tmp_path):
    rng, kind = np.random.default_rng(1), np.arange(100) % 2
    centres = {"age": (30, 60, 4), "income": (1500, 4000, 200), "rent": (400, 900, 50)}
    columns = {
        k: rng.normal(np.where(kind, a, b), s).astype(int) for k, (a, b, s) in centres.items()
    }
    for extra in ({}, {"town": rng.choice(["x", "y"], 100)}):
        frame = pd.DataFrame(columns | extra | {"class": kind})
        both(frame, categories=True, ignore="class")
        found = trilode.mine(tmp_path / "table.csv", "cpc", ignore="class", n_clusters=2)
        assert trilode.evaluate(found, data=frame, truth_column="class").summary["ari"] > 0.9


def test_an_index_names_the_rows_and_an_empty_row_of_a_frame_stays():
    frame = pd.DataFrame({"length": [3, 5, None], "mass": [2, 9, None]}, index=[7157, 672, 1])
    data = trilode.read(frame.rename_axis(columns="trait"))
    assert (data.dims, data.row.values.tolist()) == (("row", "trait"), [7157, 672, 1])
    np.testing.assert_array_equal(data, frame)
    turned = trilode.read(frame.rename_axis(index="gene", columns="trait"), axes="trait,gene")
    np.testing.assert_array_equal(turned, frame.T)
