"""Between a setting's value and what people type for it."""

import json
import tomllib
from collections.abc import Collection
from typing import Any


def as_toml(value: Any) -> str:
    """Write the value as TOML, on one line."""
    if isinstance(value, dict):
        pairs = (
            f"{k if k.isidentifier() else as_toml(k)} = {as_toml(v)}" for k, v in value.items()
        )
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(as_toml, value))}]"
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return json.dumps(value, ensure_ascii=False)


def shown(value: Any) -> str:
    """Write a value for `parse_text`. Words and flat lists need no quotes or brackets."""
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, list | tuple) and all(map(_stands_bare, value)):
        return ", ".join(map(shown, value))
    return as_toml(value)


def _stands_bare(item: Any) -> bool:
    if isinstance(item, str):
        return not set(item) & set(',[]{}"')
    return not isinstance(item, list | tuple | dict)


def parse_text(text: str, types: Collection[str], *, of_words: bool = False) -> Any:
    """Parse a value of one of these JSON `types`, or None for no text.

    What makes no such value stays text, so that the model says what is wrong with it.
    """
    text = text.strip()
    if not text or set(types) == {"string"}:
        return text or None
    value = _toml(text)
    if "array" not in types or isinstance(value, list | dict) or _is_one_of(value, types, text):
        return value
    if not of_words and isinstance(listed := _toml(f"[{text}]"), list):
        return listed
    items = [item.strip() for item in text.split(",") if item.strip()]
    return items if of_words else [_toml(item) for item in items]


def _is_one_of(value: Any, types: Collection[str], text: str) -> bool:
    """Tell whether a field that also takes a list is being given a single value."""
    if isinstance(value, bool):
        return "boolean" in types
    if isinstance(value, int | float):
        return "number" in types or "integer" in types
    return "string" in types and "," not in text


def _toml(text: str) -> Any:
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except (ValueError, RecursionError):
        try:
            return float(text)  # as people write them: .5
        except ValueError:
            return text
    return value
