"""Write the three files, so that scripts made for the original read them."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from trilode.io.gtric import (
    AXIS_KEYS,
    AXIS_WORDS,
    CLUSTERS_KEY,
    PATTERN_NAMES,
    SHARE_KEYS,
    TIME_PROFILES,
    file_names,
)
from trilode.io.gtric.cell_text import CellText, cell_text, number_text
from trilode.model.arrays import Array
from trilode.model.blocks import Blocks
from trilode.model.cluster import Cluster
from trilode.model.data import Layout
from trilode.model.solution import Solution

_PLAIDS = {
    None: "No Overlapping",
    "none": "None",
    "additive": "Additive",
    "multiplicative": "Multiplicative",
    "interpolated": "Interpoled",
}


@dataclass(frozen=True)
class Run:
    """This is what the files record."""

    name: str
    blocks: Blocks
    truth: Solution
    cells: Callable[[int], Array]
    """This gives a cluster's values as they stand in the data, by its number."""
    limits: tuple[float, float]
    decimals: int | None
    plaid: str | None


def write(folder: Path, run: Run) -> None:
    layout = run.blocks.layout
    data, as_json, as_text = (folder / name for name in file_names(run.name, len(layout.shape)))
    text = cell_text(layout, run.limits, run.decimals)
    _write_data(data, run.blocks, text)
    with (
        as_json.open("w", encoding="utf-8", newline="") as json_file,
        as_text.open("w", encoding="utf-8", newline="") as text_file,
    ):
        _write_truth(json_file, text_file, run, text)


def _write_data(path: Path, blocks: Blocks, text: CellText) -> None:
    _, columns, *contexts = blocks.layout.shape
    suffixes = [f"z{k}" for k in range(contexts[0])] if contexts else [""]

    def as_lines(rows: slice, values: Array) -> bytes:
        lines = text.lines(np.moveaxis(values, 1, -1).reshape(len(values), -1))  # column fastest
        return b"".join(b"x%d%b\n" % line for line in enumerate(lines, rows.start))

    with path.open("wb") as file:
        names = (f"\ty{j}{suffix}" for suffix in suffixes for j in range(columns))
        file.write(f"X{''.join(names)}\n".encode())
        file.writelines(blocks.map(as_lines, "Writing"))


def _write_truth(json_file: TextIO, text_file: TextIO, run: Run, text: CellText) -> None:
    layout = run.blocks.layout
    noun = "Tricluster" if len(layout.shape) == 3 else "Bicluster"
    plaid = "None" if layout.symbolic else _PLAIDS[run.plaid]
    json_file.write(_compact(_dataset_keys(layout, run.limits))[:-1])
    json_file.write(f',"{CLUSTERS_KEY[len(layout.shape)]}":{{')
    text_file.write(_statistics(run.truth, noun))
    for number, cluster in enumerate(run.truth):
        entry = _entry(cluster) | {"PlaidCoherency": plaid}
        tables = list(_tables(cluster, run.cells(number), text))
        json_file.write(f'{"," if number else ""}"{number}":{_compact(entry)[:-1]},"Data":')
        json_file.write(_data_json(tables) + "}")
        text_file.write("" if layout.symbolic else f"{noun} #{number}\n ")
        text_file.write(_summary(cluster, entry, layout.symbolic) + _data_text(cluster, tables))
    json_file.write("}}")


def _compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _dataset_keys(layout: Layout, limits: tuple[float, float]) -> dict[str, Any]:
    keys: dict[str, Any] = {
        f"#Dataset{w}s": n for w, n in zip(AXIS_WORDS, layout.shape, strict=False)
    }
    if layout.symbolic:
        return keys | {"#DatasetAlphabet": layout.alphabets[0]}
    low, high = (int(limit) if limit % 1 == 0 else limit for limit in limits)
    return keys | {"#DatasetMinValue": low, "#DatasetMaxValue": high}


def _statistics(truth: Solution, noun: str) -> str:
    percent = {key: 100.0 * truth.details[key] for key in ("coverage", *SHARE_KEYS)}
    return (
        f"Number of planted {noun.lower()}s: {len(truth)}\r\n"  # the original mixes its line ends
        f"{noun} coverage: {percent['coverage']}%\n"
        f"Missing values on dataset: {percent['missing']}%\n"
        f"Noise values on dataset: {percent['noise']}%\n"
        f"Errors on dataset: {percent['errors']}%\n\n\n"
    )


def _entry(cluster: Cluster) -> dict[str, Any]:
    """Give a cluster's JSON keys, in the order of the text file's summary line."""
    details = cluster.details
    entry: dict[str, Any] = {
        f"#{word.lower()}s": n for word, n in zip(AXIS_WORDS, cluster.shape, strict=False)
    }
    entry |= {key: axis.tolist() for key, axis in zip(AXIS_KEYS, cluster.indices, strict=False)}
    for word, letter in zip(AXIS_WORDS, str(cluster.pattern), strict=False):
        entry[f"{word}Pattern"] = PATTERN_NAMES[letter]
    if "factors" in details:
        entry["Seed"] = number_text(details["base"])
        for word, factors in zip(AXIS_WORDS, details["factors"], strict=False):
            entry[f"{word}Factors"] = f"[{', '.join(map(number_text, factors))}]"
    if "time_profile" in details:
        entry["TimeProfile"] = TIME_PROFILES[details["time_profile"]]
    return entry | {k: number_text(round(100 * details[ours], 2)) for ours, k in SHARE_KEYS.items()}


def _summary(cluster: Cluster, entry: dict[str, Any], symbolic: bool) -> str:
    """Write the summary line, with the original's uneven commas."""
    line = str(cluster.shape)
    for key, value in entry.items():
        if key.startswith("#"):
            continue
        after_factors = key == "%Missings" and "Seed" in entry
        bare = after_factors or (symbolic and key == "PlaidCoherency")
        line += " " if bare else ",  " if key == "RowFactors" else ", "
        line += f"{key}={str(value).replace(', ', ',')}"
    return line + "\r\n\n"


def _tables(
    cluster: Cluster, cells: Array, text: CellText
) -> Iterator[tuple[int | None, list[str]]]:
    """Yield each context of the cluster (None on two axes) with its lines."""
    rows, columns = cluster.shape[:2]
    by_context = np.moveaxis(cells.reshape(rows, columns, -1), 2, 0).reshape(-1, columns)
    lines = b"\n".join(text.lines(by_context)).decode().split("\n")
    contexts = cluster.indices[2].tolist() if cells.ndim == 3 else [None]
    for position, context in enumerate(contexts):
        yield context, lines[position * rows : (position + 1) * rows]


def _data_json(tables: list[tuple[int | None, list[str]]]) -> str:
    cells = {context: [line[1:].split("\t") for line in lines] for context, lines in tables}
    return _compact(cells.get(None, cells))


def _data_text(cluster: Cluster, tables: list[tuple[int | None, list[str]]]) -> str:
    header = "X" + "".join(f"\ty{j}" for j in cluster.indices[1].tolist())
    names = [f"\nx{i}" for i in cluster.indices[0].tolist()]
    return "".join(
        ("" if context is None else f"Context: {context}\n")
        + header
        + "".join(map(str.__add__, names, lines))
        + "\n\n"
        for context, lines in tables
    )
