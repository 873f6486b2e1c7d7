"""The settings of scoring against data. docs/triq.md explains each."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from trilode.model.errors import suggest
from trilode.model.settings import Count, Number, Seed, Settings, Whole

_PARTS = ("bioq", "grq", "peq", "spq")
_EVIDENCE = "EXP IDA IPI IMP IGI IEP HTP HDA HMP HGI HEP IBA IBD IKR IRD ISS ISO ISA ISM IGC RCA"
_EVIDENCE += " TAS NAS IC ND IEA NR"


def _words(given: Any) -> Any:
    return [word.strip() for word in given.split(",")] if isinstance(given, str) else given


def _by_part(given: Any) -> Any:
    if isinstance(given, list | tuple):
        if len(given) not in (3, 4):
            raise ValueError("must be [bioq, grq, peq, spq], or the last three")
        return dict(zip(_PARTS[-len(given) :], given, strict=True))
    return given


def _weights(weights: dict[str, float]) -> dict[str, float]:
    for name in weights.keys() - set(_PARTS):
        raise ValueError(f"{name!r} is no part of TRIQ; {suggest(name, _PARTS)}")
    if not any(weights.values()):
        raise ValueError("at least one must be above zero")
    return weights


def _evidence(code: str) -> str:
    if code.upper() not in _EVIDENCE.split():
        raise ValueError(f"unknown evidence code; {suggest(code.upper(), _EVIDENCE.split())}")
    return code.upper()


Amount = Annotated[Number, Field(ge=0)]
Codes = Annotated[tuple[Annotated[str, AfterValidator(_evidence)], ...], BeforeValidator(_words)]
Weights = Annotated[dict[str, Amount], BeforeValidator(_by_part), AfterValidator(_weights)]


class Scoring(Settings):
    weights: Weights | None = None
    bioq_bonus: Amount = 10
    bioq_p: Literal["raw", "bonferroni", "fdr"] = "raw"
    draws: Annotated[Whole, Field(ge=0, le=100_000)] = 100
    seed: Seed = 0
    trisig_null: Literal["independent", "pooled", "dependent", "markov"] = "independent"
    trisig_rows: Literal["showing", "all"] = "showing"
    trisig_bins: Annotated[Count, Field(ge=2, le=1000)] = 5
    relations: Annotated[tuple[str, ...], BeforeValidator(_words)] = ("is_a", "part_of")
    evidence: Codes = ()
    exclude_evidence: Codes = ()
    genes: str | None = None
    terms: Annotated[Whole, Field(ge=0)] = 10
    cpcq_support: Annotated[Number, Field(gt=0)] | None = None
    cpcq_groups: Annotated[Count, Field(le=100)] = 5
    cpcq_strict: bool = False
