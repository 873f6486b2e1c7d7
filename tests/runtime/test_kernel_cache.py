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
