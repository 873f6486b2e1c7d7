import os
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import psutil
import pytest

import trilode
from trilode.runtime import dask_client as connection

from support import shell
from support.cluster import local_cluster, wait_until


def test_a_study_that_loses_a_worker_scores_as_a_local_one(tmp_path, tiny):
    hold, held = tmp_path / "hold", tmp_path / "held"

    def waits_once(data, seed):
        if seed == 3 and hold.exists():
            hold.unlink()
            held.write_text(f"{os.getpid()}\n")
            time.sleep(600)
        return trilode.mine(data, "random", seed=seed + 100)

    study = {"data": tiny | {"sweep": {"n_clusters": [1, 3]}}, "seeds": 4}
    study["methods"] = ["random", waits_once, "oac"]
    local = trilode.benchmark(study).table

    hold.touch()
    with ThreadPoolExecutor(1) as thread, local_cluster(tmp_path / "cluster") as cluster:
        running = thread.submit(trilode.benchmark, study, client=cluster.address)
        wait_until(lambda: running.done() or (held.exists() and "\n" in held.read_text()))
        assert not running.done(), running.result()
        run = psutil.Process(int(held.read_text()))
        supervisor = run.parent()
        (victim,) = [worker for worker in cluster.workers if worker.pid == supervisor.ppid()]
        victim.kill()
        spread = running.result(timeout=120).table

        assert not run.is_running()
        assert not any(psutil.Process(w.pid).children() for w in cluster.workers if w is not victim)
    assert local["status"].value_counts().to_dict() == {"ok": 16, "unsuitable": 8}
    costs = ["seconds", "megabytes"]
    pd.testing.assert_frame_equal(spread.drop(columns=costs), local.drop(columns=costs))


def test_nothing_listening_is_a_short_message(tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        result = shell.trilode("benchmark", "quick", "-o", tmp_path / "out", "--scheduler", address)
    assert result.code == 2
    assert result.err.startswith(f"error: no Dask scheduler answers at {address};")
    assert not (tmp_path / "out").exists()


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(trilode.TrilodeError, match=r"trilode\[cluster\]"):
        trilode.benchmark("quick", client="an address that is never used")
