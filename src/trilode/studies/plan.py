"""A study, checked and multiplied out into its runs. Nothing has been run yet."""

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from trilode._version import __version__
from trilode.io.files import about
from trilode.model.errors import TrilodeError
from trilode.studies import cases
from trilode.studies.cases import Case
from trilode.studies.contenders import entries
from trilode.studies.contenders.contender import Contender
from trilode.studies.processes.messages import Limits
from trilode.studies.spec import Source, Study, check_runs, fields_of, file_of
from trilode.studies.stamps import stamp


@dataclass(frozen=True)
class Run:
    case: Case
    contender: Contender
    seed: int
    threads: int
    limits: Limits
    key: str
    """It changes with anything that the result depends on, but for the limits."""


@dataclass(frozen=True)
class Plan:
    study: Study
    cases: list[Case]
    contenders: list[Contender]
    runs: list[Run]
    file: Path | None
    """The study's own file, if it has one."""


def plan(source: Source, changes: Mapping[str, Any]) -> Plan:
    fields, folder = fields_of(source)
    with contextlib.nullcontext() if isinstance(source, Mapping) else about(str(source)):
        study = Study.check(fields | dict(changes))
        data, contenders = _cases(study, folder), _contenders(study, folder)
        check_runs(len(data) * len(contenders) * len(study.seeds))
        stamps = [contender.stamp for contender in contenders]
    limits = Limits(study.time_limit, study.memory_limit / 1e6)
    # Methods change fastest, so that a process can use its data again.
    runs = [
        Run(case, contender, seed, study.threads, limits, key)
        for case in data
        for seed in study.seeds
        for contender, own in zip(contenders, stamps, strict=True)
        for key in [stamp(case.stamp, own, seed, study.threads, __version__)]
    ]
    return Plan(study, data, contenders, runs, file_of(source))


def _cases(study: Study, folder: Path) -> list[Case]:
    given = study.data
    if all(isinstance(one, str) for one in given):  # one family, so that they make curves
        given = [{"preset": given}]
    found: list[Case] = []
    stamps: dict[str, str] = {}
    for number, one in enumerate(given, 1):
        with about("data" + f" {number}" * (len(given) > 1)):
            for case in cases.cases_of(cases.entry_of(one), folder):
                if stamps.setdefault(case.name, case.stamp) != case.stamp:
                    raise TrilodeError(f"other data is called {case.name!r} too; give it a `name`")
                found.append(case)
    return list({(case.family, case.name): case for case in found}.values())


def _contenders(study: Study, folder: Path) -> list[Contender]:
    found: dict[str, Contender] = {}
    for number, one in enumerate(study.methods, 1):
        with about(f"method {number}"):
            for contender in entries.contenders_of(entries.entry_of(one), folder):
                if found.setdefault(contender.name, contender) is not contender:
                    raise TrilodeError(f"another is called {contender.name!r}; give it a `name`")
    return list(found.values())
