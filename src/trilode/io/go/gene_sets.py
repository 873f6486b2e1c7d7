"""GMT: a line for each set of genes, with its name, a description and its members."""

import itertools
import re
from collections import Counter
from pathlib import Path

import polars as pl

from trilode.io.files import decoded
from trilode.model.errors import tell

ONTOLOGY_ID = r"\b[A-Z]{2,}:\d+"
_NO_DESCRIPTION = re.compile(r"(?i)|-|na|n/a|none|null|nan|(https?|ftp)://.*|www\..*")
_HEADER = re.compile(
    r"(?i)#?(\w+[\W_])?(gene|symbol|term|pathway|go|query)s?([\W_]?(id|name|symbol)s?)?"
)
_HEAD_BYTES, _HEAD_LINES = 2**18, 200


def is_gmt(path: Path, content: bytes) -> bool:
    """Tell by the name or else by the lines, which have no header and each list several genes."""
    if ".gmt" in path.name.lower():
        return True
    head = content[:_HEAD_BYTES].decode("utf-8-sig", "replace")
    first = next((line for line in head.splitlines() if "\t" in line), "")
    if first.startswith("#") and sum(map(_is_header, first.split("\t"))) > 1:
        return False
    lines = _lines(head)[:_HEAD_LINES]
    if not lines or max(map(len, lines)) < 4 or any(map(_is_header, lines[0][1:])):
        return False
    listing_terms = sum(bool(re.search(ONTOLOGY_ID, " ".join(line[2:]))) for line in lines)
    widths = {len(line) for line in lines}
    # Rows of one width, with a term in the second place, are a table with no header.
    paired = len(widths) < 3 and all(re.fullmatch(ONTOLOGY_ID, line[1]) for line in lines)
    distinct = len({line[0] for line in lines}) > len(lines) / 2
    return distinct and not paired and 4 * listing_terms < len(lines)


def parse(content: bytes) -> tuple[pl.DataFrame, dict[str, str]]:
    """Give the pairs of gene and set, and the description of each set that has one of its own."""
    members: dict[str, list[str]] = {}
    described: dict[str, str] = {}
    for name, description, *genes in _lines(decoded(content)):
        names = itertools.chain([name], (f"{name} ({n})" for n in itertools.count(2)))
        own = next(n for n in names if n not in members or set(members[n]) == set(genes))
        if own != name and own not in members:
            tell(f"two sets are named {name!r}, so the later one is {own!r}")
        members[own], described[own] = genes, description
    # What several sets say of themselves, such as their source, names none of them.
    users = Counter(described.values())
    titles = {
        name: text
        for name, text in described.items()
        if users[text] == 1 and not _NO_DESCRIPTION.fullmatch(text)
    }
    pairs = [(gene, name) for name, genes in members.items() for gene in genes]
    return pl.DataFrame(pairs, schema={"gene": pl.String, "term": pl.String}, orient="row"), titles


def _lines(text: str) -> list[list[str]]:
    """Split the lines that hold a set. A spreadsheet may have quoted or padded them."""
    lines = (line.rstrip().split("\t") for line in text.split("\n"))
    sets = (fields for fields in lines if len(fields) > 2 and not fields[0].startswith("#"))
    return [[field.strip(' "') for field in fields] for fields in sets]


def _is_header(field: str) -> bool:
    return _HEADER.fullmatch(field.strip()) is not None
