"""Each layout of a table, and each container, gives the right array."""

import itertools
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr
import xlsxwriter
import zarr

import trilode
from trilode.io.tables.labels import Axis

NAN = np.nan
CUBE = np.arange(12).reshape(3, 2, 2) / 7
VARIABLES = (
    "country,continent,year,life,pop\n"
    "Peru,America,2007,71.4,28\nPeru,America,1952,43.9,8\n"
    "Chile,America,2007,78.6,16\nChile,America,1952,54.7,6\nChad,Africa,2007,50.7,10\n"
)


def test_a_column_per_variable(read):
    data = read(VARIABLES)
    assert data.dims == ("country", "variable", "year")
    assert data.year.values.tolist() == [1952, 2007]
    assert data.continent.values.tolist() == ["America", "America", "Africa"]
    np.testing.assert_array_equal(data.sel(country="Chad"), [[NAN, 50.7], [NAN, 10]])
    assert read(VARIABLES, axes="year,country,variable").shape == (2, 3, 2)
    assert read(VARIABLES, value="life,pop", select={"continent": "America"}).shape == (2, 2, 2)
    assert read(VARIABLES, axes="row,column", ignore="continent").shape == (5, 3)


@pytest.mark.parametrize(
    ("last", "message"),
    [("c0,x,1,1.5,7", "line 3 and line 22"), (",,,-,-", "line 22: 'site' is empty")],
)
def test_one_faulty_row_does_not_turn_a_long_table_into_a_matrix(read, last, message):
    rows = "".join(f"c{n // 5},{'xy'[n // 10]},{n % 5},{n}.5,{n}\n" for n in range(20))
    with pytest.raises(trilode.TrilodeError, match=message):
        read(f"site,zone,day,level,count\n{rows}{last}\n")


def test_bare_triples_are_a_relation(read):
    data = read("user,tag,month\na,x,1\na,x,2\na,y,1\nb,x,2\nb,y,2\nb,y,1\na,z,1\n")
    assert data.values.tolist() == [[[1, 1], [1, 0], [1, 0]], [[0, 1], [1, 1], [0, 0]]]


def test_two_readings_get_a_question(read):
    with pytest.raises(trilode.TrilodeError, match=r"could be a,b or a,c.*columns are: a, b, c, y"):
        read("a,b,c,y\np,r,t,0.1\np,s,u,0.2\nq,r,u,0.3\nq,s,t,0.4\n")


def test_four_keys_can_be_selected_folded_or_averaged(read):
    rows = itertools.product("gh", "cd", [1, 2], [1, 2])
    table = "gene,dose,time,rep,value\n" + "".join(
        f"{','.join(map(str, keys))},{n}\n" for n, keys in enumerate(rows)
    )
    with pytest.raises(
        trilode.TrilodeError, match=r"4 axes.*rep\+time.*select=.'rep'.*gene,dose,time'` `av"
    ):
        read(table)
    assert read(table, select={"rep": 2}).values.ravel().tolist() == list(range(1, 16, 2))
    folded = read(table, axes="gene,dose,time+rep")
    assert folded["time+rep"].values.tolist() == ["1 / 1", "1 / 2", "2 / 1", "2 / 2"]
    averaged = read(table, axes="gene,dose,time", average=True)
    assert averaged.values.ravel().tolist() == [n + 0.5 for n in range(0, 16, 2)]


def test_a_table_too_sparse_to_hold_is_refused(read):
    table = "a,b,c,value\n" + "".join(f"a{n},b{n},c{n},1\n" for n in range(1000))
    with pytest.raises(trilode.TrilodeError, match="1,000 values would need 1000 x 1000 x 1000"):
        read(table, axes="a,b,c")


def test_a_matrix_keeps_its_descriptions_and_repeated_names(read):
    with pytest.warns(trilode.TrilodeWarning, match="1 rows repeat an earlier name"):
        data = read("gene,note,a,b\ng1,kinase,1,2\ng2,,3,4\ng1,kinase,5,6\n")
    assert data.values.tolist() == [[1, 2], [3, 4], [5, 6]]
    assert data.note.values.tolist() == ["kinase", "", "kinase"]


def test_a_table_of_categories_keeps_its_first_column(read):
    rows = "none,TRUE,4,cat\nfoul,false,2,bird\nnone,?,4,cat\nnone,true,4,dog\n"
    data = read("odor,fur,legs,class\n" + rows * 2, ignore="class")
    assert data.values[:3].tolist() == [[1, 1, 1], [0, 0, 0], [1, -1, 1]]
    alphabets = [["foul", "none"], ["false", "true"], ["2", "4"]]
    assert list(map(json.loads, data.alphabet.values)) == alphabets
    assert data["class"].values[:2].tolist() == ["cat", "bird"]


def test_numbers_among_categories_are_binned(read):
    table = "sex,island,mass\n" + "".join(
        f"{'fm'[n % 2]},{'xyz'[n % 3]},{n}.5\n" for n in range(100)
    )
    with pytest.warns(trilode.TrilodeWarning, match="5 bins each: mass"):
        data = read(table)
    assert data.values[:, 2].tolist() == [n // 20 for n in range(100)]
    assert json.loads(data.alphabet.values[2])[:2] == ["< 20.5", "20.5 to < 40.5"]


def test_a_sample_sheet_arranges_and_averages_the_columns(read, tmp_path):
    sheet = "Sample;Dose;Time;rep\nS1;low;3 d;1\ns2;low;4 h;1\ns3;low;4 h;2\ns4;high;3 d;1\n"
    (tmp_path / "sheet.csv").write_text(sheet)
    table = "gene,s4,s3,s2,s1,extra\ng,4,3,2,1,0\nh,8,NA,6,5,0\n"
    with pytest.warns(trilode.TrilodeWarning) as notes:
        data = read(table, samples=tmp_path / "sheet.csv")
    said = " ".join(str(note.message) for note in notes)
    assert "lacks: extra" in said
    assert "averaged the replicates (1 to 2 samples each)" in said
    assert data.Time.values.tolist() == ["4 h", "3 d"]
    np.testing.assert_array_equal(data, [[[2.5, 1], [NAN, 4]], [[6, 5], [NAN, 8]]])


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("time", "control|0.5 h|45 min|1 h 30 min|4 h|0.5 d|3 d|1 week"),
        ("age", "E9.5|E14|P0|P15|P30|young, 3 months|aged, 17 months|2 y"),
        ("time", "day -1|day 0|Day 2|day 10|week 2"),
        ("timepoint", "T0|T2|T10"),
        ("x", "30 min|2 hours|1 day"),
        ("month", "01|02|10"),
    ],
)
def test_times_sort_by_duration(name, labels):
    labels = labels.split("|")
    assert Axis.of(name, labels[::-1]).in_order().texts == labels


def test_labels_that_are_not_times_keep_their_order():
    assert Axis.of("protein", ["p53", "p21", "5 m"]).in_order().texts == ["p53", "p21", "5 m"]


def matrix_rows(context, order=(0, 1, 2)):
    return [["gene", "a", "b"], *([f"g{i}", *CUBE[i, :, context].tolist()] for i in order)]


def test_a_folder_of_matrices_is_matched_by_name(tmp_path):
    for name, rows in {"30 min": matrix_rows(0), "2 h": matrix_rows(1, (2, 0))}.items():
        (tmp_path / f"{name}.tsv").write_text("\n".join("\t".join(map(str, r)) for r in rows))
    with pytest.warns(trilode.TrilodeWarning, match="'2 h' lacks some rows"):
        data = trilode.read(tmp_path)
    assert data.time.values.tolist() == ["30 min", "2 h"]
    np.testing.assert_array_equal(
        data, np.where(np.arange(12).reshape(3, 2, 2) // 4 * 2 + [0, 5] == 7, NAN, CUBE)
    )


def workbook(path, sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 1, row)
    return path


def test_a_workbook_has_a_sheet_per_context(tmp_path):
    titled = [[], ["Results"], [], *matrix_rows(1, (1, 0)), [], *matrix_rows(1, [2])[1:]]
    sheets = {"heat": matrix_rows(0), "cold": titled, "empty": [], "notes": [["by", "hand"]] * 3}
    path = workbook(tmp_path / "book.xlsx", sheets)
    data = trilode.read(path, ignore="notes")
    assert data.context.values.tolist() == ["heat", "cold"]
    np.testing.assert_allclose(data, CUBE, rtol=1e-15)
    assert trilode.read(path, select={"sheet": "heat"}).shape == (3, 2)
    with pytest.warns(trilode.TrilodeWarning, match="sheet with no numbers: notes"):
        assert trilode.read(path).identical(data)


def test_a_sheet_keeps_names_as_text_and_numbers_in_full_beside_gaps(tmp_path):
    rows = [["id", 5, 10], ["NA", 1e-12, "?"], ["007", "NA", 1 / 3], [12, 2, "4.5"]]
    data = trilode.read(workbook(tmp_path / "book.xlsx", {"data": rows}))
    assert (data.id.values.tolist(), data.column.values.tolist()) == (["NA", "007", "12"], [5, 10])
    np.testing.assert_allclose(data, [[1e-12, NAN], [NAN, 1 / 3], [2, 4.5]], rtol=1e-15)


def test_triclusters_layout(read):
    table = "Total Times:\t2\nTotal Samples:\t2\nTotal Genes:\t3\n" + "".join(
        f"Time\t{k}\nID\tNAME\ta\tb\n"
        + "".join(f"{i}\tg{i}\t{CUBE[i, 0, k]}\t{CUBE[i, 1, k]}\n" for i in range(3))
        for k in range(2)
    )
    np.testing.assert_array_equal(read(table, "data.tab"), CUBE)
    with pytest.raises(trilode.TrilodeError, match="totals say 3 x 2 x 3"):
        read(table.replace("Times:\t2", "Times:\t3"), "data.tab")


def test_an_npz_takes_its_labels_from_flat_arrays(tmp_path):
    np.savez(tmp_path / "a.npz", X=CUBE[:, :1], gene=list("abc"), kind=list("xxy"), hours=[0, 4])
    data = trilode.read(tmp_path / "a.npz")
    assert (data.dims, data.kind.values.tolist()) == (("gene", "column", "hours"), list("xxy"))
    np.savez(tmp_path / "b.npz", one=CUBE, two=-CUBE)
    with pytest.raises(trilode.TrilodeError, match="`value`; it holds: one, two"):
        trilode.read(tmp_path / "b.npz")
    np.testing.assert_array_equal(trilode.read(tmp_path / "b.npz", value="two"), -CUBE)


def test_other_programs_stores(tmp_path):
    zarr.save(tmp_path / "bare.zarr", CUBE)
    xr.DataArray(CUBE, dims=list("abc")).to_netcdf(tmp_path / "classic.nc", engine="scipy")
    for name in ("bare.zarr", "classic.nc"):
        np.testing.assert_array_equal(trilode.read(tmp_path / name), CUBE)


def test_a_store_that_claims_too_many_cells_is_refused_before_it_is_loaded(tmp_path):
    zarr.create_array(tmp_path / "big.zarr", shape=(10**6, 10**6), dtype="f8")
    with pytest.raises(trilode.TrilodeError, match=r"needs about 8,000\.0 GB"):
        trilode.read(tmp_path / "big.zarr")


def test_four_axes_can_be_selected_folded_or_averaged(tmp_path):
    values = np.stack([CUBE, 3 * CUBE], axis=-1)
    data = xr.DataArray(values, dims=list("abcd"), coords={"d": [0.5, 4.0]})
    data.to_netcdf(tmp_path / "four.nc", engine="h5netcdf")
    for source in (data, tmp_path / "four.nc"):
        with pytest.raises(trilode.TrilodeError, match=r"select=.'d': 'LABEL'.*axes='a,b,c\+d"):
            trilode.read(source)
        np.testing.assert_array_equal(trilode.read(source, select={"d": 4}), 3 * CUBE)
        np.testing.assert_array_equal(trilode.read(source, axes="a,b,c+d"), values.reshape(3, 2, 4))
        np.testing.assert_allclose(trilode.read(source, axes="a,b,c", average=True), 2 * CUBE)


def test_data_frames_of_every_layout():
    coords = {
        "gene": np.array(list("abc"), object),
        "dose": np.array(["lo", "hi"], object),
        "time": [1, 2],
    }
    data = xr.DataArray(CUBE, coords=coords, dims=list(coords))
    series = data.to_series()
    long = series.rename("level").reset_index()
    header = pd.MultiIndex.from_product([coords["dose"], coords["time"]], names=["dose", "time"])
    wide = pd.DataFrame(CUBE.reshape(3, 4), pd.Index(coords["gene"], name="gene"), header)
    for frame in (series, long, long.set_index("gene"), wide, pl.DataFrame(long.to_dict("list"))):
        xr.testing.assert_equal(trilode.read(frame), data)


def test_a_frame_of_numbers_with_a_column_of_ids_is_read_as_its_file_is(read):
    frame = pd.DataFrame([[1, 1, 5], [1, 2, 6], [2, 1, 7], [2, 2, 8]], columns=["id", "t", "y"])
    assert trilode.read(frame).values.tolist() == [[5, 6], [7, 8]]
    xr.testing.assert_identical(trilode.read(frame), read(frame.to_csv(index=False)))
    assert trilode.read(frame, value="id:y").shape == (4, 3)
    assert trilode.read(pd.DataFrame(frame.to_numpy())).shape == (4, 3)


def test_genes_come_first_and_time_last_in_any_order_of_columns(read):
    rows = "".join(f"{t},{c},{g},{t}.5\n" for t in (1, 2) for c in "xy" for g in "ab")
    assert read(f"time,dose,gene,value\n{rows}").dims == ("gene", "dose", "time")
    data = read("gene,dose,2h,30min,0h\na,x,1.5,2,3\na,y,4,5,6\nb,x,7,8,9\nb,y,1,2,3.5\n")
    assert data["variable"].values.tolist() == ["0h", "30min", "2h"]
    assert data.values[0].tolist() == [[3, 2, 1.5], [6, 5, 4]]


@pytest.mark.parametrize(
    "header",
    [
        ",heat,heat,cold,cold\ngene,0,10,0,10\n",
        ",heat,,cold,\ngene,0,10,0,10\n",
        "condition,heat,heat,cold,cold\ntime,0,10,0,10\ngene,,,,\n",
    ],
)
def test_a_header_of_two_rows(read, header):
    data = read(header + "g1,1.5,2,3,4\ng2,5,6,7,8\n")
    assert (data.dims, data.time.values.tolist()) == (("gene", "condition", "time"), [0, 10])
    assert data.values.tolist() == [[[1.5, 2], [3, 4]], [[5, 6], [7, 8]]]


def test_a_second_header_may_be_words_with_no_name(read):
    data = read(",heat,heat,cold,cold\n,early,late,early,late\ng1,1.5,2,3,4\ng2,5,6,7,8\n")
    assert data.values.tolist() == [[[1.5, 2], [3, 4]], [[5, 6], [7, 8]]]


@pytest.mark.parametrize("factor", ["patient_group", "donor type", "patient"])
def test_groups_of_subjects_are_not_replicates(read, tmp_path, factor):
    (tmp_path / "sheet.csv").write_text(f"sample,{factor},time\na,x,0\nb,x,1\nc,y,0\nd,y,1\n")
    data = read("gene,a,b,c,d\ng1,1,2,3,4\n", samples=tmp_path / "sheet.csv")
    assert data.values.tolist() == [[[1, 2], [3, 4]]]


def test_genomic_positions_and_ids_are_not_samples(read):
    rows = "".join(f"g{n},chr1,{n}00,{n}90,+,90,{n},{2 * n}\n" for n in range(1, 20))
    with pytest.warns(trilode.TrilodeWarning, match="rows: Chr, Start, End, Strand, Length"):
        data = read(f"Geneid,Chr,Start,End,Strand,Length,a.bam,b.bam\n{rows}")
    assert data.values[2].tolist() == [3, 6]
    frame = pd.DataFrame({"gene": [7157, 672], "a": [1.5, 2], "b": [3, 4]})
    assert trilode.read(frame).gene.values.tolist() == [7157, 672]


def test_an_ordered_category_keeps_its_order_on_an_axis():
    phase = pd.Categorical(["post", "pre"] * 2, ["pre", "post"], ordered=True)
    data = trilode.read(pd.DataFrame({"gene": list("aabb"), "time": phase, "value": [1, 2, 3, 4]}))
    assert (data.time.values.tolist(), data.values.tolist()) == (["pre", "post"], [[2, 1], [4, 3]])


def test_parts_may_spell_their_headers_in_another_case(tmp_path):
    (tmp_path / "0h.csv").write_text("gene,a,b\ng,1,2\n")
    (tmp_path / "2h.csv").write_text("Gene,B,A\ng,4,3\n")
    assert trilode.read(tmp_path).values.tolist() == [[[1, 3], [2, 4]]]


def test_an_error_in_a_sheet_is_missing_and_said(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(matrix_rows(0)):
            sheet.write_row(number, 0, row)
        sheet.write_formula("B2", "=1/0", value="#DIV/0!")
    with pytest.warns(trilode.TrilodeWarning, match="1 cells hold an error"):
        assert np.isnan(trilode.read(tmp_path / "a.xlsx")[0, 0])
