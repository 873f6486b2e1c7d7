"""A file gives the same data however it was saved or typed, or a message that names the cause."""

import gzip
import re

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

import trilode
from trilode.io import files

GENES = ["NA", "007", "Zoë"]
VALUES = np.array([[[1.5, -2], [np.nan, 1204.25]], [[0.5, 6], [7, 8]], [[9, 10], [11.125, 12]]])


def text(number):
    return "" if np.isnan(number) else f"{number:g}"


LONG = "gene,dose,time,value\n" + "".join(
    f"{GENES[i]},{['low', 'high'][j]},{[5, 10][k]},{text(value)}\n"
    for (i, j, k), value in np.ndenumerate(VALUES)
)
WIDE = "gene,a,b,c,d\n" + "".join(
    ",".join([gene, *map(text, row.ravel())]) + "\n"
    for gene, row in zip(GENES, VALUES, strict=True)
)


def gap(word):
    return lambda t: re.sub(r",(?=[,\n])", f",{word}", t)


def cells(change):
    return lambda t: "".join(",".join(map(change, x.split(","))) + "\n" for x in t.splitlines())


WAYS = {
    "as it is": str,
    "tabs": lambda t: t.replace(",", "\t"),
    "bars": lambda t: t.replace(",", "|"),
    "spaces": lambda t: gap("NA")(t).replace(",", " "),
    "decimal commas": lambda t: t.replace(",", ";").replace(".", ","),
    "grouped": lambda t: t.replace("1204.25", '"1,204.25"'),
    "grouped with points": lambda t: t.replace(",", ";").replace(".", ",").replace("1204", "1.204"),
    "a true minus": lambda t: t.replace("-", "\N{MINUS SIGN}"),
    "a byte-order mark": lambda t: "\ufeff" + t,
    "Windows-1252": lambda t: t.encode("cp1252"),
    "Excel's Unicode text": lambda t: t.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "aligned to the right": lambda t: cells("{:>9}".format)(gap("NA")(t)).replace(",", ""),
    "aligned to the left": lambda t: cells("{:<9}".format)(gap("NA")(t)).replace(",", ""),
    "closing comments": lambda t: t + "## 3 genes, 4 samples\n\n# done\n",
    "CRLF": lambda t: t.replace("\n", "\r\n"),
    "CR": lambda t: t.replace("\n", "\r"),
    "no last line end": str.rstrip,
    "a title": lambda t: "Results, second run\n\n" + t,
    "a padded title": lambda t: "Results" + "," * t.split("\n")[0].count(",") + "\n" + t,
    "a longer title": lambda t: "Results, second run, May\n" + t,
    "a title as wide as the table": lambda t: (
        ",".join("pqrst"[: t.split("\n")[0].count(",") + 1]) + "\n" + t
    ),
    "comments": lambda t: "# made by hand\nsep=,\n" + t,
    "empty rows": lambda t: "\n" + t.replace("\n", "\n\n", 3) + ",,,\n  \n",
    "trailing separators": lambda t: t.replace("\n", ",,\n"),
    "an empty first column": lambda t: "".join(f",{line}\n" for line in t.splitlines()),
    "padding": cells(lambda cell: f" {cell} "),
    "quotes": cells(lambda cell: f'"{cell}"'),
    "gzip": lambda t: gzip.compress(t.encode()),
    **{f"gaps as {word}": gap(word) for word in ("NA", "NaN", "null", "#N/A", "n/a", "?")},
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("clean", [LONG, WIDE], ids=["long", "wide"])
def test_the_same_data(read, way, clean):
    data = read(WAYS[way](clean))
    xr.testing.assert_identical(data, read(clean))
    assert data.gene.values.tolist() == GENES
    np.testing.assert_array_equal(data.values.ravel(), VALUES.ravel())


@pytest.mark.parametrize("error", ["#DIV/0!", "#VALUE!", "#NAME?", "#WERT!", "#¡NUM!", "Err:502"])
@pytest.mark.parametrize("clean", [LONG, WIDE], ids=["long", "wide"])
def test_a_spreadsheets_error_is_a_missing_cell(read, clean, error):
    with pytest.warns(trilode.TrilodeWarning, match="1 cells hold an error"):
        xr.testing.assert_identical(read(gap(error)(clean)), read(clean))


def test_aligned_names_may_have_spaces_and_single_spaces_may_leave_a_gap(read):
    data = read("city        jan 1   feb 1\nNew York    1.5     2\nLima        3       4\n")
    assert (data.city.values.tolist(), data.shape) == (["New York", "Lima"], (2, 2))
    for table in ("id   a    b\np  1,5  2,0\nq  3,0  4,0\n", "id\t a  b\np\t 1.5  2\nq\t 3  4\n"):
        assert read(table).values.tolist() == [[1.5, 2], [3, 4]]
    np.testing.assert_array_equal(read("id a b\np  2\nq 3 4\n"), [[np.nan, 2], [3, 4]])


@pytest.mark.parametrize("ending", ["png", "xlsx", "parquet", "nc", "npy"])
def test_a_picture_is_called_so_under_any_ending(read, ending):
    with pytest.raises(trilode.TrilodeError, match=r"this is a picture \(PNG\)"):
        read(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", f"a.{ending}")


def test_a_last_row_may_have_a_name_like_a_comment(read):
    assert read("id,a,b\n#1,1,2\n#2,3,4\n").values.tolist() == [[1, 2], [3, 4]]


def test_headers_and_options_match_in_any_letter_case(read):
    data = read(
        LONG.replace("gene,dose,time,value", "Gene,DOSE,Time,VALUE"), axes="gene, time,dose"
    )
    np.testing.assert_array_equal(data, VALUES.swapaxes(1, 2))


def test_row_numbers_and_a_missing_corner_as_pandas_and_r_write_them(read):
    header, *rows = LONG.splitlines()
    numbered = "".join(f"{n},{row}\n" for n, row in enumerate(rows, 1))
    xr.testing.assert_identical(read(f",{header}\n{numbered}"), read(LONG))
    xr.testing.assert_identical(read(f"{header}\n{numbered}"), read(LONG))
    xr.testing.assert_identical(read(WIDE.removeprefix("gene,")), read(WIDE).rename(gene="row"))


@pytest.mark.parametrize("table", ["0.5,1.5\n2.5,3.5\n", "g1,0.5,1.5\ng2,2.5,3.5\n"])
def test_a_table_with_no_header_keeps_its_first_row(read, table):
    with pytest.warns(trilode.TrilodeWarning, match="no header"):
        assert read(table).values.tolist() == [[0.5, 1.5], [2.5, 3.5]]


@pytest.mark.parametrize("header", ["gene,10,5", "site,2020,2021", "0,1,2", "site,0.5,1"])
def test_a_header_can_be_numbers(read, header):
    first = "0.1" if header[0] == "0" else "a"
    assert len(read(f"{header}\n{first},0.5,1.5\n{first}1,2.5,3.5\n")) == 2


@pytest.mark.parametrize(
    "spelling", ["2024-{m:02}-{d:02}", "{d}/{m}/2024", "{m}/{d}/24", "{d:02}.{m:02}.2024 00:00"]
)
def test_dates_in_any_spelling_are_the_same_dates_in_order(read, spelling):
    days = [(2, 1), (1, 31), (1, 2)]
    rows = [f"{well},{spelling.format(m=m, d=d)},{d}\n" for well in "ab" for m, d in days]
    data = read("well,date,value\n" + "".join(rows))
    assert data.date.dt.strftime("%F").values.tolist() == ["2024-01-02", "2024-01-31", "2024-02-01"]
    assert data.values.tolist() == [[2, 31, 1]] * 2


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (LONG + "NA,low,5,3\n", "line 2 and line 14 have the same gene, dose, time"),
        (LONG.replace("value", "level") + "NA,low,5,3\n", "line 2 and line 14 have the same"),
        (LONG.replace("11.125", "11 mg"), "line 12, column 'value': '11 mg' is not a plain"),
        (WIDE.replace("11.125", "1l.1"), "line 4, column 'c': '1l.1' is not a plain number"),
        (LONG.replace("007,low,5", "007,,5"), "line 6: 'dose' is empty"),
        (WIDE[:-10], "line 4 has 4 fields where the others have 5"),
        (WIDE + "x,1,2,3,4,5\n", "line 5 has 6 fields"),
        ("id;a;b\np;1,234;5\nq;2,500;6\n", "line 2, column 'a'.*decimals or thousands"),
        ("id;a;b\np;1.234;12\nq;980;600\n", "line 2: the point in '1.234'"),
        ("id\ta\tb\n" + "p\t1.234\t12\nq\t980\t2.600\n" * 4, "line 2: the point in '1.234'"),
        ("id,a,b\np,ND,1\nq,ND,2\nr,1.5,3\n", "line 2, column 'a': 'ND'"),
        (
            "well,date,value\na,03/02/2024,1\na,01/02/2024,2\na,02/03/2024,3\n",
            "the day or the month first",
        ),
        (LONG.encode().replace("ë".encode(), b"\x81"), "line 10 is not UTF-8"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", r"this is a picture \(PNG\), not text"),
        (b"\xff\xd8\xff\xe0\0\x10JFIF\0", r"this is a picture \(JPG\), not text"),
        (b"%PDF-1.4\n1 0 obj\n2 0 obj\n", r"this is a binary file \(PDF\), not text"),
        (bytes(range(200)), "this is a binary file, not text"),
        (gzip.compress(LONG.encode())[:-20], "damaged or cut short"),
        ("gene,dose,time,value\n", "a header but no rows"),
        ("", "it is empty"),
        ("words", "found no table"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(read, table, message):
    with pytest.raises(trilode.TrilodeError, match=f"table.csv: .*{message}"):
        read(table)


@pytest.mark.parametrize(
    ("clean", "total"),
    [
        (LONG, "Total,,,1266.4\n"),
        (WIDE, "TOTAL,11,14,18.125,1224.25\n\n"),
        (WIDE, "\nSource: lab book,,,,\n"),
    ],
)
def test_a_row_of_totals_is_left_out_aloud(read, clean, total):
    with pytest.warns(trilode.TrilodeWarning, match="left out the last row"):
        xr.testing.assert_identical(read(clean + total), read(clean))


def test_a_real_row_named_total_stays(read):
    assert len(read("item,a,b\nHDL,1,2\nLDL,5,6\nTotal,0.3,0.1\n")) == 3


def test_a_first_row_of_whole_numbers_is_never_taken_in_silence(read):
    with pytest.warns(trilode.TrilodeWarning, match="took the first row"):
        read("1,4,7\n9,2,5\n3,8,6\n7,7,1\n")
    with pytest.warns(trilode.TrilodeWarning, match="no header"):
        assert read("1,0,1\n0,1,1\n1,1,0\n").shape == (3, 3)


def test_a_quote_inside_a_field_is_text(read):
    data = read('gene\tnote\ta\tb\ng1\t5" end\t1\t2\ng2\t3" end\t3\t4\n')
    assert data.note.values.tolist() == ['5" end', '3" end']


def test_the_names_need_not_come_first(read):
    moved = re.sub(r"(?m)^(.*?),(.*)$", r"\2,\1", WIDE.replace("007", "g7"))
    xr.testing.assert_identical(read(moved), read(WIDE.replace("007", "g7")))


def test_labels_that_nearly_match_are_kept_apart_and_pointed_out(read):
    with pytest.warns(trilode.TrilodeWarning, match="both 'low' and 'Low'"):
        assert read(LONG.replace("007,low", "007,Low")).shape == (3, 3, 2)
    with pytest.warns(trilode.TrilodeWarning, match="both '1 h' and '60 min'"):
        assert read("id,t,value\n7,1 h,1\n007,60 min,2\n").shape == (2, 2)


def test_a_file_that_swells_is_refused(read, monkeypatch):
    monkeypatch.setattr(files, "MAX_SWOLLEN_BYTES", 10**6)
    with pytest.raises(trilode.TrilodeError, match="unpacks to over 300 times its size"):
        read(gzip.compress(b"0," * 10**6), "table.csv.gz")


@pytest.mark.filterwarnings("ignore::trilode.TrilodeWarning")
@given(st.sampled_from([LONG, WIDE]), st.data())
def test_a_damaged_table_is_read_or_refused_and_never_crashes(tmp_path_factory, clean, draws):
    pieces = st.sampled_from(["", ",", "\n", '"', ";", "NA", "1", "x", " ", "\t", "1e999", "-"])
    for _ in range(draws.draw(st.integers(1, 4))):
        at = draws.draw(st.integers(0, len(clean)))
        clean = clean[:at] + draws.draw(pieces) + clean[at + draws.draw(st.integers(0, 40)) :]
    path = tmp_path_factory.getbasetemp() / "damaged.csv"
    path.write_text(clean, encoding="utf-8")
    try:
        outcome = trilode.read(path).ndim in (2, 3)
    except trilode.TrilodeError as error:
        outcome = str(error).startswith(str(path))
    assert outcome
