import subprocess
import sys
import tempfile

import numba
import pytest
from numba.core import caching

from trilode.runtime.kernels import kernel


def double(number):
    return 2 * number


@pytest.fixture(autouse=True)
def _read_only_install_and_no_home(tmp_path, monkeypatch):
    monkeypatch.setattr(caching.CacheImpl, "_locator_classes", [caching.UserProvidedCacheLocator])
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


def test_kernels_are_cached_in_a_private_folder():
    first, second = kernel(double), kernel(double)
    assert first(2) == second(2) == 4
    assert (len(first.stats.cache_hits), len(second.stats.cache_hits)) == (0, 1)
    assert numba.config.CACHE_DIR == ""


def test_a_folder_that_others_can_write_to_is_not_used(tmp_path):
    kernel(double)
    (folder,) = tmp_path.iterdir()
    folder.chmod(0o777)
    assert kernel(double)(2) == 4
    assert not list(folder.rglob("*.nbi"))


def test_an_edit_to_a_kernel_reaches_its_callers_in_other_files(tmp_path):
    start = "from trilode.runtime.kernels import kernel\n"
    (tmp_path / "middle.py").write_text(f"{start}from inner import a\n@kernel\ndef b(): return a()")
    (tmp_path / "outer.py").write_text(f"{start}from middle import b\n@kernel\ndef c(): return b()")
    command = [sys.executable, "-Bc", "from outer import c; print(c(), len(c.stats.cache_hits))"]

    def run():
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout.split()

    (tmp_path / "inner.py").write_text(f"{start}@kernel\ndef a(): return 1")
    assert (run(), run()) == (["1", "0"], ["1", "1"])
    (tmp_path / "inner.py").write_text(f"{start}@kernel\ndef a(): return 22")
    assert run() == ["22", "0"]
