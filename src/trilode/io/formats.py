"""Write data, and read and write solutions, in the format of a file's ending."""

from collections.abc import Sequence
from pathlib import Path

from trilode.io import solution_json
from trilode.io.files import ending_of, read_json
from trilode.io.gtric import read_truth
from trilode.model.blocks import Blocks
from trilode.model.errors import TrilodeError, about, suggest
from trilode.model.solution import Solution

ENDINGS = {"zarr": ".zarr", "netcdf": ".nc", "npy": ".npy", "csv": ".csv", "parquet": ".parquet"}
TABLE_ENDINGS = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".parquet", ".xlsx")
DATA_ENDINGS = (".zarr", ".nc", ".npy", *TABLE_ENDINGS)
SOLUTION_ENDINGS = (".json", *TABLE_ENDINGS)


def is_solution_file(path: Path) -> bool:
    return ending_of(path) == ".json"


def write_data(path: Path, blocks: Blocks, *, wide: bool = False) -> None:
    """A table is long, with a row for each cell, unless it is `wide`."""
    ending = check_ending(path, DATA_ENDINGS)
    if ending == ".npy":
        from trilode.io import npy

        npy.write(path, blocks)
    elif ending in (".zarr", ".nc"):
        from trilode.io import stores

        (stores.write_zarr if ending == ".zarr" else stores.write_netcdf)(path, blocks)
    else:
        from trilode.io.tables.write import write_long, write_wide

        (write_wide if wide else write_long)(path, blocks)


def read_solution(path: Path) -> Solution:
    """Our JSON, or G-Tric's."""
    with about(path):
        document = read_json(path)
        if isinstance(document, dict) and document.get("format") == solution_json.FORMAT:
            return solution_json.parse(document)
        if isinstance(document, dict) and read_truth.is_gtric(document):
            return read_truth.parse(document)
        raise TrilodeError(
            f'this is neither a solution with "format": "{solution_json.FORMAT}" '
            "nor G-Tric's _trics.json"
        )


def write_solution(path: Path, solution: Solution) -> None:
    """JSON keeps everything; a table lists the members."""
    if check_ending(path, SOLUTION_ENDINGS) == ".json":
        solution_json.write(path, solution)
    else:
        from trilode.io.members import members
        from trilode.io.tables.write import write_table

        write_table(path, members(solution))


def check_ending(path: Path, known: Sequence[str]) -> str:
    """Which of the `known` endings a file to be written has."""
    for ending in known:
        if path.name.lower().endswith(ending):
            return ending
    options = suggest(path.suffix.lower(), known)
    raise TrilodeError(f"cannot write {path.name!r} by its ending; {options}")
