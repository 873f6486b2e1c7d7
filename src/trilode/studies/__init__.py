"""Benchmark studies: many data sets x many methods x many seeds."""

from trilode.studies.processes.messages import Unsuitable
from trilode.studies.results import Results
from trilode.studies.runner import benchmark

__all__ = ["Results", "Unsuitable", "benchmark"]
