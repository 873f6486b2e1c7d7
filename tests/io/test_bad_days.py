"""Damaged files and extreme values get a right answer or a clear message."""

import random

import numpy as np
import pytest
import xarray as xr

import trilode
from trilode.io.feature_files import read_features, read_selection
from trilode.io.go.annotations import read_annotations
from trilode.io.go.obo import read_obo
from trilode.model import cell_source
from trilode.model.features import Features

DATA = xr.DataArray(np.arange(24.0).reshape(4, 3, 2), {"gene": list("ABCD")}, ["gene", "c", "t"])
FEATURES = Features.of({"feature": ["a", "b"], "role": ["marker", "random"]})
GAF_ROW = "DB\tid{0}\t{0}\t\tGO:2\tref\tIDA\t\tP\t\tx|y\tgene\ttaxon:1\t20240101\tDB\t\t\n"
# Each file with a function that reads it, and what that gives.
TEXTS = {
    "o.obo": (
        "[Term]\nid: GO:1\nname: root\n\n[Term]\nid: GO:2\nalt_id: GO:3\nis_a: GO:1 ! root\n",
        lambda path: read_obo(path).links.rows(),
        [("GO:2", "is_a", "GO:1")],
    ),
    "a.gaf": (
        "!gaf-version: 2.2\n" + GAF_ROW.format("A") + GAF_ROW.format("B"),
        lambda path: read_annotations(path).pairs.rows(),
        [("A", "GO:2", "IDA"), ("B", "GO:2", "IDA")],
    ),
    "a.gmt": (
        "one\tabout\tA\tB\ntwo\t\tC\n",
        lambda path: read_annotations(path).pairs.rows(),
        [("A", "one", ""), ("B", "one", ""), ("C", "two", "")],
    ),
    "GDS1.soft": (
        "^DATASET = GDS1\n!dataset_table_begin\nID_REF\tIDENTIFIER\tGSM1\tGSM2\n"
        "p\tA\t1\t2\nq\tB\t3\t4\n!dataset_table_end\n",
        lambda path: trilode.read(path).values.tolist(),
        [[1, 2], [3, 4]],
    ),
    "series.txt": (
        '!Series_title\t"A"\n!Sample_characteristics_ch1\t"time: 1"\t"time: 2"\n'
        '!series_matrix_table_begin\n"ID_REF"\t"GSM1"\t"GSM2"\n"p"\t1\t2\n"q"\t3\t4\n'
        "!series_matrix_table_end\n",
        lambda path: trilode.read(path).values.tolist(),
        [[1, 2], [3, 4]],
    ),
    "g_data.tsv": (
        "X\ty0z0\ty1z0\ty0z1\ty1z1\nx0\t1\t2\t3\t4\nx1\t5\t6\t7\t8\n",
        lambda path: trilode.read(path).values.tolist(),
        [[[1, 3], [2, 4]], [[5, 7], [6, 8]]],
    ),
    "tricluster.txt": (
        "Total Times:\t1\nTotal Samples:\t2\nTotal Genes:\t1\nTime\t0\n"
        "ID\tNAME\tS_0\tS_1\n0\tG-0\t3.5\t1.0\n",
        lambda path: trilode.read(path).values.tolist(),
        [[[3.5], [1]]],
    ),
    "categories.csv": (
        "id,odor,legs\np,none,4\nq,foul,2\nr,none,2\n",
        lambda path: trilode.read(path, categories=True).values.tolist(),
        [[1, 1], [0, 0], [1, 0]],
    ),
    "g_trics.json": (
        '{"#DatasetRows": 4, "#DatasetColumns": 3, "#DatasetContexts": 2,\n'
        '"Triclusters": {"0": {"X": [0, 3], "Y": [1], "Z": [0], "%Noise": "2,5"}}}\n',
        lambda path: [cluster.shape for cluster in trilode.read_solution(path)],
        [(2, 1, 1)],
    ),
    "found.json": (
        '{"format": "trilode-solution", "version": 1, "shape": [4, 3],\n'
        '"clusters": [{"indices": [[0, 3], [1]], "labels": [["a", "b"], null]}]}\n',
        lambda path: [cluster.shape for cluster in trilode.read_solution(path)],
        [(2, 1)],
    ),
    "ranking.csv": (
        "feature,score\nb,2\na,1\n",
        lambda path: read_selection(path, FEATURES).positions.tolist(),
        [1, 0],
    ),
    "features.csv": (
        "feature,role,effect\na,marker,1\nb,random,0\n",
        lambda path: read_features(path).names,
        ["a", "b"],
    ),
}
PIECES = [b"", b"\t", b"\n", b"\r", b'"', b",", b":", b"!", b"[", b"-", b"9", b"\xff", b"\0"]

pytestmark = pytest.mark.filterwarnings("ignore::trilode.TrilodeWarning")


def refusals(path, read, contents):
    """How many are refused. Each refusal names the file, and no other error escapes."""
    messages = []
    for content in contents:
        path.write_bytes(content)
        try:
            read(path)
        except trilode.TrilodeError as error:
            messages.append(str(error))
    assert all(message.startswith(str(path)) for message in messages)
    return len(messages)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("name", TEXTS)
def test_any_line_end_gives_the_same(tmp_path, name, end):
    text, read, expected = TEXTS[name]
    (tmp_path / name).write_text(text, newline=end)
    assert read(tmp_path / name) == expected


@pytest.mark.parametrize("name", TEXTS)
def test_damaged_text_is_read_or_refused(tmp_path, name):
    text, read, _ = TEXTS[name]
    clean, rng = text.encode(), random.Random(0)
    places = [rng.randrange(len(clean)) for _ in range(30)]
    damaged = [clean[:at] + rng.choice(PIECES) + clean[at + rng.randrange(6) :] for at in places]
    refusals(tmp_path / name, read, damaged + [clean[:at] for at in places[:10]])
    assert refusals(tmp_path / name, read, [b"", b"\x89PNG\r\n\x1a\n\0\0"]) == 2


@pytest.mark.parametrize("ending", ["xlsx", "parquet", "npy", "npz", "nc", "csv.gz"])
def test_a_damaged_binary_file_is_read_or_refused(tmp_path, ending):
    path, rng = tmp_path / f"data.{ending}", random.Random(0)
    if ending == "npz":
        np.savez_compressed(path, values=DATA.values)
    elif ending == "nc":
        DATA.to_netcdf(path, engine="scipy")
    else:
        trilode.write(DATA, path)
    clean = path.read_bytes()
    places = [rng.randrange(len(clean)) for _ in range(20)]
    assert refusals(path, trilode.read, [b"", b"words", *(clean[:at] for at in places)]) == 22
    if ending in ("xlsx", "npy", "npz"):
        refusals(path, trilode.read, [clean[:at] + b"(" + clean[at + 1 :] for at in places])


def test_a_store_that_lacks_a_chunk_is_refused(tmp_path, recwarn):
    trilode.write((DATA * np.nan).assign_coords(t=[0, 0]), tmp_path / "data.zarr")
    trilode.read(tmp_path / "data.zarr")
    assert not recwarn
    (tmp_path / "data.zarr/values/c/0/0/0").unlink()
    with pytest.raises(trilode.TrilodeError, match="lacks 1 of the 1 chunks of 'values'"):
        trilode.read(tmp_path / "data.zarr")


@pytest.mark.parametrize("large", [0, cell_source.LARGE])
def test_a_damaged_chunk_is_refused_whether_or_not_the_data_is_loaded(tmp_path, monkeypatch, large):
    monkeypatch.setattr(cell_source, "LARGE", large)
    trilode.write(DATA, tmp_path / "data.zarr")
    (tmp_path / "data.zarr/values/c/0/0/0").write_bytes(b"words")
    with pytest.raises(trilode.TrilodeError, match="not a whole"):
        trilode.evaluate(trilode.Solution([], DATA.shape), data=tmp_path / "data.zarr")


@pytest.mark.parametrize("name", ["file/folder/out.csv", "file/out.zarr", "o" * 300 + ".csv"])
def test_a_place_that_cannot_be_written_is_named(tmp_path, name):
    (tmp_path / "file").touch()
    with pytest.raises(trilode.TrilodeError, match=name):
        trilode.write(DATA, tmp_path / name)
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_steps_do_not_depend_on_the_scale(scale):
    values = np.array([[1, 3], [0, 8], [5, 5]]) * scale
    np.testing.assert_allclose(
        trilode.read(values, prepare="standardise"), [[-1, 1]] * 2 + [[0, 0]]
    )
    np.testing.assert_array_equal(trilode.read(values, prepare="top=1"), values[1:2])


def test_inf_is_a_number_unless_it_stands_among_words(read):
    numbers = read("gene,a,b\ng,inf,1.5\nh,-inf,2.5\n")
    assert numbers.values.tolist() == [[np.inf, 1.5], [-np.inf, 2.5]]
    words = read("state,sex\nInf,f\nInf,m\nCtrl,f\n", categories=True)
    assert words.values.tolist() == [[1, 0], [1, 1], [0, 0]]


def test_a_name_may_start_with_a_tilde(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("~old.npy", DATA.values)
    np.testing.assert_array_equal(trilode.read("~old.npy"), DATA)


def test_a_column_may_be_called_alphabet(read):
    data = read("alphabet,a,b\nlatin,1,2\ngreek,3,4\n")
    assert data.row.values.tolist() == ["latin", "greek"]
    assert data.values.tolist() == [[1, 2], [3, 4]]
    with pytest.raises(trilode.TrilodeError, match="'alphabet' is kept"):
        read("gene,alphabet,value\ng,latin,1\ng,greek,2\nh,latin,3\nh,greek,4\n")


def test_a_markov_truth_without_its_matrices_is_refused():
    truth = trilode.generate("markov-3", seed=1).truth
    truth.details["processes"] = None
    with pytest.raises(trilode.TrilodeError, match="do not fit together"):
        trilode.evaluate(truth, truth=truth)


def test_an_empty_column_gives_no_classes(read):
    data = read("a,b,class\nx,u,\ny,v,\nx,v,\n", categories=True, ignore="class")
    found = trilode.Solution([trilode.Cluster([[0], [0, 1]])], data.shape)
    with pytest.raises(trilode.TrilodeError, match="class is empty"):
        trilode.evaluate(found, data=data, truth_column="class")
