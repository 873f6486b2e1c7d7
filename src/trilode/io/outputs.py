"""Outputs appear whole or not at all, never replace an input, and replace others only if forced."""

import contextlib
import os
import platform
import re
import shutil
import tempfile
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from trilode.io.files import expand_home, is_store
from trilode.model.errors import TrilodeError, about, option

_PARTIAL = ".trilode-partial-"
_ABANDONED_SECONDS = 24 * 3600
"""A scratch folder of another machine is abandoned once nothing in it has changed for this long."""


def check_apart(targets: Sequence[Path], inputs: Iterable[object]) -> None:
    """Refuse a target that is, lies in or holds an input, by whatever links either is named.

    Inputs that are not paths, such as arrays and None, are passed over.
    """
    for source in (expand_home(one) for one in inputs if isinstance(one, str | os.PathLike)):
        with about(source):
            # A folder's files may be links to other places.
            parts = [source, *filter(Path.is_symlink, source.iterdir() if source.is_dir() else ())]
        for target in targets:
            if _same_file(target, source):
                relation = "is"
            elif any(_lies_in(target, part) for part in parts):
                relation = "lies in"
            elif _lies_in(source, target):
                relation = "holds"
            else:
                continue
            raise TrilodeError(f"{target} {relation} the input {source}; write somewhere else")


def _same_file(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:  # One of them does not exist.
        return False


def _lies_in(inner: Path, outer: Path) -> bool:
    """A link counts both where it stands and where it leads."""
    places = (Path(os.path.realpath(path)) for path in (inner, inner.parent))
    return any(_same_file(folder, outer) for place in places for folder in (place, *place.parents))


def check_free(targets: Sequence[Path], *, force: bool, inputs: Iterable[object] = ()) -> None:
    """Refuse to write over an input or a plain folder, and over anything else without `force`."""
    for target in targets:
        with about(target):  # Even looking can be forbidden.
            is_folder = target.is_dir() and not is_store(target)
        if is_folder:
            raise TrilodeError(f"{target} is a folder; choose another name")
    check_apart(targets, inputs)
    for target in targets:
        if os.path.lexists(target) and not force:
            raise TrilodeError(
                f"{target} already exists; use {option('force', True)} to replace it"
            )


@contextlib.contextmanager
def staging(
    folder: Path, names: Sequence[str], *, force: bool, inputs: Iterable[object] = ()
) -> Iterator[Path]:
    """Give a scratch folder to write `names` in. They move into `folder` once all are complete."""
    check_free([folder / name for name in names], force=force, inputs=inputs)
    with about(folder / names[0] if len(names) == 1 else folder):
        if folder.exists() and not folder.is_dir():
            raise TrilodeError(f"{folder} is a file, not a folder")
        folder.mkdir(parents=True, exist_ok=True)
        _clear_abandoned(folder)
        scratch = Path(tempfile.mkdtemp(prefix=f"{_scratch_prefix()}{os.getpid()}-", dir=folder))
        try:
            yield scratch
            (_replace_all if force else _add_all)(scratch, folder, names)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


@contextlib.contextmanager
def staged_file(path: Path, *, force: bool, inputs: Iterable[object] = ()) -> Iterator[Path]:
    """This is `staging` for a single file or store."""
    with staging(path.parent, [path.name], force=force, inputs=inputs) as scratch:
        yield scratch / path.name


def _replace_all(scratch: Path, folder: Path, names: Sequence[str]) -> None:
    for name in names:
        if (folder / name).is_dir():  # A rename cannot replace a folder.
            (folder / name).rename(scratch / f"{name}.replaced")
        (scratch / name).replace(folder / name)


def _add_all(scratch: Path, folder: Path, names: Sequence[str]) -> None:
    """Add all the files or, if another program has taken one of the names meanwhile, none."""
    for count, name in enumerate(names):
        try:
            _add(scratch / name, folder / name)
        except OSError:
            for added in names[:count]:
                (folder / added).replace(scratch / added)
            if not os.path.lexists(folder / name):
                raise
            raise TrilodeError(
                f"another program has just written {name}, which is kept; choose another name"
            ) from None


def _add(source: Path, target: Path) -> None:
    """Give a file or a store its name, in one step that fails if the name is taken."""
    if source.is_dir():
        source.rename(target)
        return
    try:
        target.hardlink_to(source)
    except OSError:  # Some disks have no links, so there an empty file claims the name.
        target.touch(exist_ok=False)
        source.replace(target)
    else:
        source.unlink()


def _scratch_prefix() -> str:
    """It tells this machine's scratch folders from those of others that share the disk."""
    return f"{_PARTIAL}{zlib.crc32(platform.node().encode()):08x}-"


def _clear_abandoned(folder: Path) -> None:
    """Remove the scratch folders that killed runs have left."""
    for scratch in folder.glob(f"{_PARTIAL}*"):
        with contextlib.suppress(OSError):  # Its owner may be removing it just now.
            if _is_abandoned(scratch):
                shutil.rmtree(scratch)


def _is_abandoned(scratch: Path) -> bool:
    import psutil

    if owner := re.match(rf"{re.escape(_scratch_prefix())}(\d+)-", scratch.name):
        try:
            return psutil.Process(int(owner[1])).status() == psutil.STATUS_ZOMBIE
        except psutil.Error as error:
            return isinstance(error, psutil.NoSuchProcess)
    changed = max(path.lstat().st_mtime for path in (scratch, *scratch.rglob("*")))
    return time.time() - changed > _ABANDONED_SECONDS
