"""No command loses a file: not an input, not another's result, and not on a full disk."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import trilode
from trilode.io.outputs import staged_file, staging

from support import shell

TABLE = "gene,symbol,a,b,c\n" + "".join(f"g{n},=S{n},{n}.5,{n % 3}.25,{-n}\n" for n in range(12))


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("folder").mkdir()
    for name in ("m.csv", "m.html", "summary.csv", "folder/1 h.csv", "outside.csv"):
        Path(name).write_text(TABLE)
    Path("clusters.csv").write_text("sample,time\na,0\nb,1\nc,2\n")
    Path("spec.toml").write_text("# mine\nshape = [30, 8, 4]\nn_clusters = 1\n")
    Path("own.toml").write_text('n_clusters = 1\nbackground = { data = "m.zarr" }\n')
    Path("soft.csv").symlink_to("m.csv")
    Path("hard.csv").hardlink_to("m.csv")
    Path("door").symlink_to("folder")
    Path("folder/2 h.csv").symlink_to("../outside.csv")
    trilode.write("m.csv", "m.zarr")
    trilode.write(trilode.mine("m.csv", "random"), "found.json")
    trilode.write(trilode.mine("m.csv", "random", samples="clusters.csv"), "timed.json")
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("force", [[], ["--force"]])
@pytest.mark.parametrize(
    "command",
    [
        "mine m.csv -o m.csv",
        "mine m.csv -o folder/../m.csv",
        "mine soft.csv -o m.csv",
        "mine m.csv -o soft.csv",
        "mine m.csv -o hard.csv",
        "mine folder -o door/found.json",
        "mine folder -o outside.csv",
        "mine m.zarr -o m.zarr/zarr.json",
        "mine m.csv --samples clusters.csv -o clusters.csv",
        "mine m.csv --method bbcd --set prior=summary.csv -o summary.csv",
        "convert m.csv m.csv",
        "convert m.zarr m.zarr",
        "convert m.zarr/values m.zarr",
        "convert found.json found.json",
        "evaluate found.json --data summary.csv -o .",
        "evaluate found.json --data m.zarr -o m.zarr/scores",
        "evaluate timed.json --data m.csv -o .",
        "report found.json --data m.html -o m.html",
        "generate spec.toml -o .",
        "generate own.toml -o m.zarr/new",
    ],
)
def test_an_output_never_touches_an_input(here, command, force):
    before = contents(here)
    result = shell.trilode(*command.split(), *force)
    assert (result.code, "the input" in result.err, "--force" in result.err) == (2, True, False)
    assert contents(here) == before


@pytest.mark.parametrize("links", [True, False])
def test_of_two_writers_of_a_new_file_the_second_is_told(tmp_path, monkeypatch, links):
    def refuse(*_):
        raise OSError(errno.EPERM, "this disk has no links")

    def write_both():
        with staging(tmp_path, ["a", "b"], force=False) as slow:
            for name in "ab":
                (slow / name).write_text("slow")
            with staged_file(tmp_path / "b", force=False) as quick:
                quick.write_text("quick")

    if not links:
        monkeypatch.setattr(Path, "hardlink_to", refuse)
    with pytest.raises(trilode.TrilodeError, match="another program has just written b"):
        write_both()
    assert contents(tmp_path) == {tmp_path / "b": b"quick"}


def test_of_two_writers_of_a_new_store_the_second_is_told(tmp_path):
    def write_both():
        with staged_file(tmp_path / "a.zarr", force=False) as slow:
            trilode.write(np.zeros((2, 2)), slow)
            trilode.write(np.ones((2, 2)), tmp_path / "a.zarr")

    with pytest.raises(trilode.TrilodeError, match="another program"):
        write_both()
    assert trilode.read(tmp_path / "a.zarr").sum() == 4


def test_the_next_write_clears_what_a_killed_run_left_and_nothing_of_a_live_one(tmp_path):
    code = (
        "import pathlib, sys; from trilode.io.outputs import staged_file\n"
        "with staged_file(pathlib.Path('a.csv'), force=False): print(flush=True); sys.stdin.read()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    for name in ("old", "new"):  # These are another machine's.
        (tmp_path / f".trilode-partial-{name}").mkdir()
    os.utime(tmp_path / ".trilode-partial-old", (0, 0))
    with subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path, **pipes) as writer:
        writer.stdout.readline()
        trilode.write(np.ones((2, 2)), tmp_path / "b.npy")
        assert len(list(tmp_path.glob(".trilode-partial-*"))) == 2
        writer.kill()
    trilode.write(np.ones((2, 2)), tmp_path / "c.npy")
    assert {path.name for path in tmp_path.iterdir()} == {".trilode-partial-new", "b.npy", "c.npy"}


FULL_DISK = """
import resource, numpy, trilode
values = numpy.random.default_rng(0).normal(size=(300, 20, 10))
for room in (100_000, 7000, 200):
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    for ending in ("parquet", "nc", "xlsx", "csv", "zarr", "npy"):
        try:
            trilode.write(values, "a." + ending, force=True)
        except trilode.TrilodeError as error:
            print(error)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it limits the size of files")
def test_a_full_disk_gets_a_message_and_the_old_file_stays(tmp_path):
    (tmp_path / "a.nc").write_text("old")
    command = [sys.executable, "-B", "-c", FULL_DISK]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.count(os.strerror(errno.EFBIG)) == 18
    assert contents(tmp_path) == {tmp_path / "a.nc": b"old"}


@pytest.mark.parametrize("ending", [".csv", ".parquet", ".xlsx"])
@pytest.mark.parametrize("shape", [(4, 3), (4, 3, 2)])
def test_side_columns_of_every_axis_come_back_from_a_table(tmp_path, ending, shape):
    axes = {"gene": list("pqrs"), "sample": list("abc"), "time": [0, 5]}
    data = xr.DataArray(np.random.default_rng(0).normal(size=shape).round(3))
    data = xr.DataArray(data.values, dict(list(axes.items())[: len(shape)]))
    data = data.assign_coords(
        symbol=("gene", ["=A", "", "C", "C"]),
        organism=("gene", ["yeast"] * 4),
        length=("gene", [1.5, 2, 3, 4]),
        group=("sample", ["x", "x", "y"]),
    )
    trilode.write(data, tmp_path / f"a{ending}")
    back = trilode.read(tmp_path / f"a{ending}")
    xr.testing.assert_equal(back.drop_vars("organism"), data.drop_vars("organism"))
    assert set(back.organism.values) == {"yeast"}


def test_the_list_of_members_has_their_side_columns(here):
    assert shell.trilode("convert", "found.json", "members.csv").code == 0
    members = pd.read_csv("members.csv")
    genes = members[members.axis == "gene"]
    assert genes.symbol.tolist() == [f"'=S{index}" for index in genes["index"]] != []
    assert members[members.axis != "gene"].symbol.isna().all()
