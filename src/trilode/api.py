"""The public functions. Each loads only the libraries that its job needs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack, overload

from trilode.generators import specs
from trilode.generators.dataset import Dataset, data_of
from trilode.io import formats, solution_files
from trilode.io.files import expand_home
from trilode.io.formats import write_data
from trilode.io.outputs import staged_file
from trilode.io.reading import PathLike, ReadKeywords, ReadOptions
from trilode.miners import registry
from trilode.model.arrays import Indices
from trilode.model.blocks import Blocks
from trilode.model.errors import TrilodeError, log_info
from trilode.model.solution import Solution

if TYPE_CHECKING:
    import xarray as xr

    from trilode.metrics.scores import Comparison, Scores

Several = Sequence[Solution | Path] | Mapping[str, Solution | PathLike]


def read(source: Any, /, **options: Unpack[ReadKeywords]) -> xr.DataArray:
    """Data from a file, a folder, an array or a DataFrame; see docs/formats.md for the options."""
    from trilode.io.sources import load

    return load(data_of(source), ReadOptions.check(options))


def fetch(name: str, *, force: bool = False) -> Path:
    """Download a GEO accession, "go", or an organism's GO annotations into the cache, once."""
    from trilode.io.fetch import fetch

    first, *others = fetch(name, force=force)
    if others:
        log_info(f"beside it are {', '.join(path.name for path in others)}")
    return first


def read_solution(path: PathLike) -> Solution:
    """Read a solution or a truth: our JSON, or G-Tric's `_trics.json`."""
    return solution_files.read_solution(expand_home(path))


def write(what: Any, path: PathLike, *, force: bool = False) -> None:
    """Write data or a solution in the format of the path's ending, or a `Dataset` to a folder.

    The file appears whole or not at all, and replaces another only with `force`.
    """
    path = expand_home(path)
    if isinstance(what, Dataset):
        if path.name.lower().endswith(tuple(formats.DATA_ENDINGS)):
            raise TrilodeError(f"a Dataset goes to a folder; for {path.name} write dataset.data")
        what.write(path, force=force)
        return
    with staged_file(path, force=force, inputs=[what]) as scratch:
        if isinstance(what, Solution):
            solution_files.write_solution(scratch, what)
        else:
            write_data(scratch, Blocks.of(read(what)))


def generate(
    spec: specs.SpecSource | None = None,
    /,
    *,
    seed: int | None = None,
    lazy: bool = False,
    **changes: Any,
) -> Dataset:
    """Make data with a known truth, from a preset's name, a TOML or XML file, or a spec's fields.

    `changes` replace fields of the spec, as in `n_clusters=20`, `quality={"gaussian": 1.5}` or
    `background=my_array`. With no seed here or in the spec, a fresh one is drawn, and kept in
    `dataset.spec.seed`. With `lazy`, `dataset.data` is backed by Dask, and built as it is used.
    """
    dataset = specs.resolve(spec or {}, changes | ({} if seed is None else {"seed": seed}))
    _ = dataset.truth  # so that what cannot be planted is said here, and not at a later use
    if lazy:
        dataset.data = dataset.to_dask()
    return dataset


def mine(data: Any, method: str = "lode", **settings: Any) -> Solution:
    """Find clusters in an array, DataFrame, DataArray or file. No setting is needed.

    Every method takes `n_clusters`, `min_shape`, `seed` and `threads`, and the options of `read`.
    The solution records those, and `evaluate` reads and prepares the data alike.
    """
    options = {key: settings.pop(key) for key in ReadOptions.model_fields if key in settings}
    return registry.mine(method, settings, data_of(data), ReadOptions.check(options))


def predict(solution: Solution | PathLike, data: Any, **options: Unpack[ReadKeywords]) -> Indices:
    """The group of each new row, or -1, by a solution of bbcd or cpc."""
    solution = solution if isinstance(solution, Solution) else read_solution(solution)
    return registry.predict(solution, data_of(data), ReadOptions.check(options))


@overload
def evaluate(solution: Solution | PathLike, **settings: Any) -> Scores: ...
@overload
def evaluate(solution: Several, **settings: Any) -> Comparison: ...
@overload
def evaluate(solution: Any, **settings: Any) -> Any: ...
def evaluate(
    solution: Any,
    *,
    data: Any = None,
    truth: Any = None,
    truth_column: str | None = None,
    ontology: PathLike | None = None,
    annotations: PathLike | None = None,
    **settings: Any,
) -> Scores | Comparison:
    """Score a solution by its agreement with a `truth`, by its coherence in the `data`, or both.

    `annotations` and an `ontology` add enrichment and BIOQ. `settings` are those of docs/triq.md,
    and the options of `read`. A list or dictionary of solutions gives a `Comparison`.

    With the data, the solution and the truth can be arrays of each row's label, and
    `truth_column` can name the column of the true classes. See docs/cpc.md.

    Against a biomarker truth or data set it also scores selections of features: names, a mask,
    scores or a table. See docs/biomarkers.md.
    """
    from trilode.metrics.evaluation import Evaluation
    from trilode.metrics.scores import Comparison
    from trilode.metrics.selection_results import evaluate_selections

    truth = truth.truth if isinstance(truth, Dataset) else truth
    roles = data.truth if truth is None and isinstance(data, Dataset) else truth
    if (selected := evaluate_selections(solution, roles, settings)) is not None:
        return selected
    evaluation = Evaluation(
        data_of(data), truth, ontology, annotations, settings | {"truth_column": truth_column}
    )
    if isinstance(solution, list | tuple):
        names = [str(n if isinstance(s, Solution) else s) for n, s in enumerate(solution)]
        solution = dict(zip(names, solution, strict=True))
    if isinstance(solution, Mapping):
        return Comparison({name: evaluation.score(one) for name, one in solution.items()})
    return evaluation.score(solution)
