"""Named specs, kept as TOML beside this file: one file for each kind."""

import functools
import tomllib
from importlib import resources
from typing import Any

from trilode.generators.registry import GENERATORS


@functools.cache
def presets() -> dict[str, dict[str, Any]]:
    """Each preset's fields as written, where `base` names the preset that it changes."""
    folder = resources.files(__name__)
    return {
        name: {"kind": kind, "name": name, **fields}
        for kind in GENERATORS
        for name, fields in tomllib.loads((folder / f"{kind}.toml").read_text("utf-8")).items()
    }
