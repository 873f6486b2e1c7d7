import pytest


@pytest.fixture(scope="session")
def tiny():
    """A data entry that is made in a moment."""
    sizes = {"rows": 12, "columns": 4, "contexts": 3}
    spec = {"shape": [60, 12, 6], "n_clusters": 2, "patterns": ["CCC", "AAA"], "sizes": sizes}
    return {"name": "tiny", "spec": spec}
