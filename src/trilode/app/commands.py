"""The command lines that do what the app did. Files have the names of uploads and downloads."""

import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from trilode.app.forms.text import as_toml
from trilode.generators.dataset import SPEC_FILE, TRUTH_FILE
from trilode.io.reading import ReadOptions

FOUND_FILE, REPORT_FILE = "found.json", "report.html"
RUN = Path("run")
GENERATED_DATA, GENERATED_TRUTH = RUN / "data.zarr", RUN / TRUTH_FILE
_TOML_WORDS = ("true", "false", "inf", "nan")

Words = list[str | Path]


def generate(preset: str | None, seed: int) -> Words:
    return ["generate", preset or SPEC_FILE, "-o", RUN, "--seed", str(seed)]


def info(data: Path, reading: ReadOptions) -> Words:
    return ["info", data, *_reading(reading)]


def mine(data: Path, reading: ReadOptions, method: str, settings: Mapping[str, Any]) -> Words:
    options = [*_reading(reading), "--method", method, *_settings(settings)]
    return ["mine", data, "-o", FOUND_FILE, *options]


def evaluate(
    solution: Path, files: Mapping[str, Path], reading: ReadOptions, settings: Mapping[str, Any]
) -> Words:
    named: Words = [word for name, path in files.items() for word in (f"--{name}", path)]
    return ["evaluate", solution, *named, *_reading(reading), *_settings(settings)]


def report(evaluation: Words) -> Words:
    return ["report", *evaluation[1:], "-o", REPORT_FILE]


def line(words: Words) -> str:
    # A file whose name starts with a dash must not pass for an option.
    texts = (f"./{w}" if isinstance(w, Path) and str(w)[0] == "-" else str(w) for w in words)
    return shlex.join(["trilode", *texts])


def _settings(settings: Mapping[str, Any]) -> Iterator[str]:
    for key, value in settings.items():
        is_word = isinstance(value, str) and value.isalpha() and value not in _TOML_WORDS
        yield from ("--set", f"{key}={value if is_word else as_toml(value)}")


def _reading(reading: ReadOptions) -> Iterator[str]:
    for key, value in reading.given().items():
        if value is True:
            yield f"--{key}"
            continue
        if key == "axes":
            value = ",".join(value)
        elif key == "select":
            value = [f"{name}={label}" for name, labels in value.items() for label in labels]
        for one in value if isinstance(value, list) else [value]:
            yield from (f"--{key}", one)
