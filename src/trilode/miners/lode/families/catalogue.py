"""Which families suit the data."""

from collections.abc import Collection, Iterator

from trilode.miners.lode import tuning
from trilode.miners.lode.families.base import Family
from trilode.miners.lode.families.orders import OrderFamily
from trilode.miners.lode.families.symbols import SymbolFamily
from trilode.miners.lode.families.values import ShiftScaleFamily, ValueFamily
from trilode.miners.lode.search_data import SearchData
from trilode.model.pattern import Pattern


def families_for(
    data: SearchData, symbolic: bool, ordered: bool, wanted: Collection[str]
) -> list[Family]:
    """List the families among those wanted, the simplest first."""

    def is_wanted(family: Family) -> bool:
        # A pattern that varies along at most one axis is a sum and a product too.
        simple = family.name == "constant" and len(family.varying_axes) < 2
        return family.name in wanted or (
            simple and not {"additive", "multiplicative"}.isdisjoint(wanted)
        )

    return [f for f in _all(data, symbolic, ordered) if is_wanted(f) and f.suits(data.shape)]


def _all(data: SearchData, symbolic: bool, ordered: bool) -> Iterator[Family]:
    n_values = len(data.summary.common) if data.summary.few else float("inf")
    arithmetic = not symbolic and n_values >= tuning.LEAST_ARITHMETIC_VALUES
    ordered = ordered and n_values > 2
    for pattern in Pattern.legal(3):
        if pattern.family == "constant":
            yield (SymbolFamily if data.summary.few else ValueFamily)(pattern.code)
        elif pattern.family == "order_preserving":
            if ordered:
                yield OrderFamily(pattern.code)
        elif arithmetic and pattern == pattern.canonical():  # ACC and MCC are NCC, and so on
            yield ValueFamily(pattern.code)
    for axis in range(3):
        if arithmetic:
            yield ShiftScaleFamily(_lettered({axis: "S"}))
        for other in range(3):
            if ordered and other != axis and data.shape[other] > 2:
                yield OrderFamily(_lettered({axis: "R", other: "O"}))


def _lettered(letters: dict[int, str]) -> str:
    return "".join(letters.get(axis, "N") for axis in range(3))
