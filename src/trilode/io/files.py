"""Files are read within limits, appear whole or not at all, and are named in messages."""

import io
import json
import os
import shutil
import tempfile
import tomllib
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from trilode.model.errors import TooLargeError, TrilodeError

MAX_BYTES = 8 * 10**9
MAX_PACKING = 300
MAX_SWOLLEN_BYTES = 2**28
"""Up to this size, a file may unpack to more than `MAX_PACKING` times its own."""


@contextmanager
def about(path: Path | str) -> Iterator[None]:
    """Put the file's name before the message of any mistake found inside this block."""
    try:
        yield
    except TrilodeError as error:
        # One reader may call another on the same file.
        kind = TooLargeError if isinstance(error, TooLargeError) else TrilodeError
        raise kind(f"{path}: {str(error).removeprefix(f'{path}: ')}") from None
    except FileNotFoundError as error:
        raise TrilodeError(f"{error.filename or path}: no such file or folder") from None
    except OSError as error:
        raise TrilodeError(f"{path}: {error.strerror or error}") from None


@contextmanager
def refusing_damage(what: str) -> Iterator[None]:
    """Around a library that decodes a binary format, and fails on damage in any number of ways."""
    try:
        yield
    except (TrilodeError, MemoryError, PermissionError, Warning):
        raise
    except Exception as error:
        raise TrilodeError(f"this is not a whole {what} ({error!s:.200})") from None


def expanded(path: str | os.PathLike[str]) -> Path:
    """With its home folder written out. Unlike pathlib, this takes "~old.csv" for a file's name."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def ending_of(path: Path) -> str:
    """In lower case, and without a last .gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def is_store(path: Path) -> bool:
    return any((path / name).exists() for name in ("zarr.json", ".zgroup", ".zarray"))


def _check_unpacked(size: int, packed: int) -> None:
    if size > MAX_BYTES:
        raise TrilodeError(f"it holds over {MAX_BYTES:,} bytes, which is the limit; use Zarr")
    if size > max(MAX_SWOLLEN_BYTES, MAX_PACKING * packed):
        raise TrilodeError(
            f"it unpacks to over {MAX_PACKING} times its size, which is the limit; "
            "if you trust it, save it without compression"
        )


def read_bytes(path: Path) -> bytes:
    """A text file's content, unpacked if it is gzipped, with a line feed at the end of a line."""
    content = _unpacked(path)
    return content if b"\n" in content else content.replace(b"\r", b"\n")


def _unpacked(path: Path) -> bytes:
    packed = path.stat().st_size
    _check_unpacked(packed, packed)
    content = path.read_bytes()
    if not content.startswith(b"\x1f\x8b"):
        return content
    from isal import igzip, isal_zlib  # twice as fast as the standard library's

    unpacked = io.BytesIO()
    try:
        with igzip.open(io.BytesIO(content)) as file:
            while unpacked.write(file.read(2**20)):
                _check_unpacked(unpacked.tell(), packed)
    except (EOFError, isal_zlib.error, igzip.BadGzipFile) as error:  # type: ignore[misc]
        raise TrilodeError(f"this gzip file is damaged or cut short ({error})") from None
    return unpacked.getvalue()


def check_archive(path: Path) -> None:
    """Refuse a zip file (.xlsx, .npz) that would unpack past the limits."""
    if path.suffix.lower() == ".xls":  # the one workbook that is not a zip file
        return
    packed = path.stat().st_size
    with refusing_damage(f"{path.suffix} file"), zipfile.ZipFile(path) as archive:
        _check_unpacked(sum(member.file_size for member in archive.infolist()), packed)


def decoded(content: bytes) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise TrilodeError(f"line {line} is not UTF-8; save the file as UTF-8 text") from None


def read_text(path: Path) -> str:
    return decoded(read_bytes(path))


def read_json(path: Path) -> Any:
    text = read_text(path)
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise TrilodeError(
            f"line {error.lineno}, column {error.colno}: not valid JSON ({error.msg})"
        ) from None
    except (RecursionError, ValueError):
        raise TrilodeError("the JSON is nested too deeply, or holds too long a number") from None


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise TrilodeError(f"not valid TOML: {error}") from None


def check_free(targets: Sequence[Path], *, force: bool) -> None:
    """Refuse to write over anything without `force`, and over a folder that is not a store."""
    for target in targets:
        with about(target):  # even looking can be forbidden
            is_folder = target.is_dir() and not is_store(target)
        if is_folder:
            raise TrilodeError(f"{target} is a folder; choose another name")
        if target.exists() and not force:
            raise TrilodeError(f"{target} already exists; use --force (force=True) to replace it")


@contextmanager
def staging(folder: Path, names: Sequence[str], *, force: bool) -> Iterator[Path]:
    """A scratch folder to write `names` in. They move into `folder` once all are complete."""
    check_free([folder / name for name in names], force=force)
    with about(folder / names[0] if len(names) == 1 else folder):
        if folder.exists() and not folder.is_dir():
            raise TrilodeError(f"{folder} is a file, not a folder")
        folder.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(prefix=".trilode-partial-", dir=folder))
        try:
            yield scratch
            for name in names:
                if (folder / name).is_dir():  # a rename cannot replace a folder
                    (folder / name).rename(scratch / f"{name}.replaced")
                (scratch / name).replace(folder / name)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def staged_file(path: Path, *, force: bool) -> Iterator[Path]:
    """`staging` for a single file or store."""
    with staging(path.parent, [path.name], force=force) as scratch:
        yield scratch / path.name
