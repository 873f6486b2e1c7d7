"""A study goes on where it stopped, and leaves no process or scratch file behind."""

import contextlib
import os
import signal
import subprocess
import sys

import psutil
import pytest

import trilode
from trilode.studies.plan import plan
from trilode.studies.processes.messages import Limits
from trilode.studies.record import Record
from trilode.studies.store import Store

from support import shell
from support.cluster import wait_until

STUDY = """
seeds = 3
data = [{ spec = { shape = [30, 8, 4], n_clusters = 1 } }]
methods = ["random", "mine.py:find"]
"""
MINE = """
import pathlib, subprocess
def find(data, seed):
    here = pathlib.Path(__file__).parent
    with (here / "calls").open("a") as calls:
        calls.write(str(seed))
    if seed == 2 and (here / "hang").exists():
        subprocess.run(["sleep", "600"])
    return [[[0], [0], [0]]]
"""
COMMAND = ["-m", "trilode", "benchmark", "study.toml", "-o", "out", "--jobs", "1"]
UNGUARDED = ["-c", "import trilode; trilode.benchmark('study.toml', 'out', jobs=1)"]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "study.toml").write_text(STUDY)
    (tmp_path / "mine.py").write_text(MINE)
    return tmp_path


def is_gone(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == "zombie"
    return True


@contextlib.contextmanager
def hanging(folder, arguments):
    """The study's process, once it hangs in its fourth run. Afterwards nothing of it is left."""
    (folder / "hang").touch()
    (scratch := folder / "scratch").mkdir()
    options = {"cwd": folder, "env": os.environ | {"TMPDIR": str(scratch)}, "text": True}
    with subprocess.Popen([sys.executable, *arguments], stderr=subprocess.PIPE, **options) as study:
        family = psutil.Process(study.pid).children
        try:
            wait_until(lambda: len(family(recursive=True)) == 3 or study.poll() is not None)
            wait_until(lambda: len(list(folder.glob("out/runs/" + "?" * 20 + ".json"))) == 3)
            processes = family(recursive=True)
            yield study
            wait_until(lambda: all(map(is_gone, processes)))
        finally:
            study.kill()
    (folder / "hang").unlink()


def test_ctrl_c_stops_it_and_the_same_command_continues(folder):
    with hanging(folder, COMMAND) as study:
        study.send_signal(signal.SIGINT)
        assert "the same command continues" in study.communicate()[1]
    assert study.returncode == 130
    assert not any((folder / "scratch").iterdir())
    assert not (folder / "out/results.csv").exists()

    again = shell.trilode("benchmark", folder / "study.toml", "-o", folder / "out", "--jobs", 1)
    assert "3 of 6 runs to do" in again.err
    assert (folder / "calls").read_text() == "1223"
    assert again.out.splitlines()[0].split()[:2] == ["Method", "Recovery"]
    results = trilode.benchmark(folder / "study.toml", folder / "out")
    assert (folder / "calls").read_text() == "1223"
    assert results.table["status"].tolist() == ["ok"] * 6


def test_a_killed_script_leaves_its_finished_runs_and_nothing_else(folder):
    with hanging(folder, UNGUARDED) as study:
        study.kill()
    assert not any((folder / "scratch").iterdir())
    store = Store(folder / "out", plan(folder / "study.toml", {}), force=False)
    saved = [store.load(run) is not None for run in plan(folder / "study.toml", {}).runs]
    assert saved == [True] * 3 + [False] * 3


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has this guard")
def test_a_killed_supervisor_takes_its_run_along_and_the_study_goes_on(folder):
    with hanging(folder, COMMAND) as study:
        psutil.Process(study.pid).children()[0].kill()
        assert "Runs: 5 ok, 1 not run." in study.communicate()[1]
    store = Store(folder / "out", plan(folder / "study.toml", {}), force=False)
    saved = [store.load(run) is not None for run in plan(folder / "study.toml", {}).runs]
    assert saved == [True, True, True, False, True, True]


def keys(folder, **changes):
    return [run.key for run in plan(folder / "study.toml", changes).runs]


def test_only_a_change_that_matters_changes_a_runs_key(folder):
    before = keys(folder)
    assert keys(folder, seeds=4, time_limit=5, name="other")[:6] == before
    assert keys(folder, methods=[{"name": "renamed", "method": "random"}]) == before[::2]
    (folder / "mine.py").write_text("# A comment.\ndef unrelated(): pass\n" + MINE)
    assert keys(folder) == before

    (folder / "mine.py").write_text(MINE.replace("[[[0]", "[[[1]"))
    assert [a == b for a, b in zip(keys(folder), before, strict=True)] == [True, False] * 3
    for changes in (
        {"threads": 2},
        {"methods": [{"name": "random", "set": {"n_clusters": 2}}]},
        {"data": [{"spec": {"shape": [30, 8, 4], "n_clusters": 2}}]},
    ):
        assert not set(keys(folder, **changes)) & set(before)


@pytest.mark.parametrize(
    "source",
    [
        "LIMIT = {}\ndef find(data): return LIMIT",
        "def helper(n): return n and helper(n - 1) + {}\ndef find(data): return helper(2)",
        "def make(n): return lambda data: n\nfind = make({})",
        "import numba\n@numba.njit\ndef kernel(): return {}\ndef find(data): return kernel()",
        "class Miner:\n    def __call__(self, data): return {}\nfind = Miner()",
        "import numpy\nW = numpy.arange(3) * {}\ndef find(data): return W",
    ],
)
def test_a_key_follows_what_a_function_uses(folder, source):
    def key(number):
        (folder / "mine.py").write_text(source.format(number))
        return keys(folder)[1]

    assert key(1) == key(1) != key(2)


def test_a_key_follows_the_contents_of_data_files_and_scripts(folder):
    spec = {"shape": [30, 8, 4], "n_clusters": 1}
    trilode.generate(spec, seed=1).write(folder / "a", "npy")
    changes = {
        "data": [{"file": "a/data.npy", "truth": "a/truth.json"}],
        "methods": [{"command": ["{python}", "mine.py", "{data}", "{solution}"]}],
    }
    first = keys(folder, **changes)
    trilode.generate(spec, seed=1).write(folder / "a", "npy", force=True)
    assert keys(folder, **changes) == first
    trilode.generate(spec, seed=2).write(folder / "a", "npy", force=True)
    second = keys(folder, **changes)
    (folder / "mine.py").write_text("")
    assert len({*first, *second, *keys(folder, **changes)}) == 9


@pytest.mark.parametrize(
    ("status", "limits", "holds"),
    [
        ("ok", (6, 60), True),
        ("ok", (4, 100), False),
        ("ok", (10, 40), False),
        ("timeout", (10, 200), True),
        ("timeout", (20, 100), False),
        ("memory", (20, 100), True),
        ("memory", (10, 200), False),
    ],
)
def test_a_new_limit_repeats_only_the_runs_that_it_could_change(status, limits, holds):
    record = Record(status, limits=(10, 100), seconds=5, megabytes=50)
    assert record.holds_under(Limits(*limits)) == holds


def test_another_studys_results_are_not_replaced(folder):
    Store(folder, plan({"name": "other", "data": "demo", "methods": "random"}, {}), force=False)
    (folder / "results.csv").write_text("precious")
    result = shell.trilode("benchmark", folder / "study.toml", "-o", folder)
    assert (result.code, (folder / "results.csv").read_text()) == (2, "precious")
    assert "--force" in result.err


def finished(folder, study):
    """Open the folder for a study, and leave results in it."""
    Store(folder, plan(study, {}), force=False)
    (folder / "results.csv").write_text("precious")


def test_two_files_of_one_name_are_two_studies_but_an_edit_or_a_move_is_none(tmp_path):
    for name, seeds in (("a", 1), ("b", 2)):
        (tmp_path / name).mkdir()
        (tmp_path / name / "study.toml").write_text(f'data="demo"\nmethods="random"\nseeds={seeds}')
    finished(tmp_path / "out", tmp_path / "a/study.toml")
    with pytest.raises(trilode.TrilodeError, match=r"results\.csv already exists"):
        finished(tmp_path / "out", tmp_path / "b/study.toml")
    (tmp_path / "a/study.toml").write_text('data="demo"\nmethods="kmeans"')
    finished(tmp_path / "out", tmp_path / "a/study.toml")
    finished(tmp_path / "out", (tmp_path / "a").rename(tmp_path / "c") / "study.toml")


def test_two_tables_of_keys_are_one_study_if_they_share_data(tmp_path):
    finished(tmp_path, {"data": "demo", "methods": "random"})
    finished(tmp_path, {"data": "demo", "methods": ["random", "kmeans"]})
    with pytest.raises(trilode.TrilodeError, match="already exists"):
        finished(tmp_path, {"data": "markov-1", "methods": "random"})


def test_a_folder_that_holds_only_a_name_belongs_to_the_study_beside_it(folder):
    (folder / "out/runs").mkdir(parents=True)
    (folder / "out/runs/study.txt").write_text("study")
    (folder / "out/results.csv").write_text("precious")
    (folder / "other").mkdir()
    (folder / "other/study.toml").write_text('data="demo"\nmethods="random"')
    with pytest.raises(trilode.TrilodeError, match="already exists"):
        finished(folder / "out", folder / "other/study.toml")
    finished(folder / "out", folder / "study.toml")


def test_a_study_never_replaces_its_own_data(tmp_path):
    (tmp_path / "results.csv").write_text("a,b,kind\n" + "x,u,1\ny,v,2\n" * 3)
    study = {"data": {"file": tmp_path / "results.csv", "truth_column": "kind"}, "methods": "cpc"}
    with pytest.raises(trilode.TrilodeError, match="is the input"):
        trilode.benchmark(study, tmp_path, force=True)
