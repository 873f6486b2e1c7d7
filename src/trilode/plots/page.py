"""A web page in one file: its templates, and tables that can be sorted."""

import base64
import functools
import hashlib
import math
from collections.abc import Iterable, Mapping, Sequence
from importlib import resources
from typing import Any, NamedTuple

import jinja2
from markupsafe import Markup

from trilode._version import __version__
from trilode.plots.style import printable


class Column(NamedTuple):
    key: str
    head: str
    meaning: str = ""
    muted: bool = False
    """For a yardstick, such as a chance level."""
    decimals: int | None = None
    """For a score whose tiny values are as good as zero."""
    p_value: bool = False

    def text(self, value: Any) -> str:
        # A p-value is never zero, but it can be too small for a float.
        return "<1e-300" if self.p_value and value == 0 else shown(value, self.decimals)


class Table(NamedTuple):
    columns: list[Column]
    numeric: list[bool]
    rows: list[list[str]]

    @classmethod
    def of(cls, columns: Iterable[Column], records: Sequence[Mapping[str, Any]]) -> "Table":
        """A column in which no record has a value is left out."""
        kept = [c for c in columns if any(record.get(c.key) is not None for record in records)]
        numeric = [any(type(r.get(c.key)) in (int, float, tuple) for r in records) for c in kept]
        return cls(kept, numeric, [[c.text(r.get(c.key)) for c in kept] for r in records])


def shown(value: Any, decimals: int | None = None) -> str:
    """A value as a table has it."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "\N{EN DASH}"
    if isinstance(value, tuple):  # a shape
        return " \N{MULTIPLICATION SIGN} ".join(map(shown, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        if decimals is not None:
            return f"{value:z.{decimals}f}"
        if value and not 0.001 <= abs(value) < 1e9:
            return f"{value:.1e}"
        return f"{value:.3f}" if abs(value) < 100 else f"{value:,.0f}"
    return printable(str(value))


@functools.cache
def environment() -> jinja2.Environment:
    """Escapes all that it is given. `base.html` has the frame, the style and the script."""
    folder = resources.files("trilode.plots") / "templates"
    css, script = ((folder / name).read_text("utf-8") for name in ("page.css", "page.js"))
    made = jinja2.Environment(
        loader=jinja2.PackageLoader("trilode.plots"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    made.globals |= {"css": Markup(css), "script": Markup(script), "script_hash": digest}
    made.globals["version"] = __version__
    made.filters["shown"] = shown
    return made
