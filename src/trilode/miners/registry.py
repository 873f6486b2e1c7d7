"""Every mining method by name. A new one is one module and one line here."""

import pkgutil
from collections.abc import Mapping
from typing import Any

from trilode.io.reading import ReadOptions
from trilode.miners.method import Method
from trilode.model.arrays import Indices
from trilode.model.data import check_cells
from trilode.model.errors import TrilodeError, suggest
from trilode.model.solution import Solution

METHODS = {
    "lode": "trilode.miners.lode:LodeMethod",
    "trigen": "trilode.miners.trigen:TriGenMethod",
    "optricluster": "trilode.miners.optricluster:OPTriclusterMethod",
    "trimax": "trilode.miners.trimax:TrimaxMethod",
    "tricluster": "trilode.miners.tricluster:TriClusterMethod",
    "oac": "trilode.miners.oac:OACMethod",
    "bbcd": "trilode.miners.bbcd:BBCDMethod",
    "cpc": "trilode.miners.cpc:CPCMethod",
    "random": "trilode.miners.trivial:RandomMethod",
    "kmeans": "trilode.miners.trivial:KMeansMethod",
}


def method_class(name: str) -> type[Method]:
    if name.lower() not in METHODS:
        raise TrilodeError(f"unknown method {name!r}; {suggest(name.lower(), METHODS)}")
    method: type[Method] = pkgutil.resolve_name(METHODS[name.lower()])
    return method


def configure(name: str, settings: Mapping[str, Any]) -> Method:
    return method_class(name).check(settings)


def mine(name: str, settings: Mapping[str, Any], source: Any, reading: ReadOptions) -> Solution:
    from trilode.io.sources import load, open_lazily
    from trilode.model.cell_source import stays_stored

    method = configure(name, settings)
    if method.reads_categories:
        reading = reading.model_copy(update={"categories": True})
    doing = f"{name.lower()} on"
    if not (reading.select or reading.average or reading.prepare):
        stored = open_lazily(source, whole=False)
        if stored is not None and stays_stored(stored):
            check_cells(stored.shape, 8 + method.bytes_per_cell, doing)
    data = load(source, reading)
    check_cells(data.shape, method.bytes_per_cell, doing)
    return method.mine(data, name.lower())


def predict(solution: Solution, source: Any, reading: ReadOptions) -> Indices:
    """The group of each row of new data, by the method that made the solution."""
    from trilode.io.sources import load_alike

    method = method_class(str(solution.provenance.get("method")))
    return method.predict(solution, load_alike(source, reading, solution.data_record))
