"""The command `report`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import trilode
from trilode.cli.commands import app
from trilode.cli.options import Force, Seed, Settings, Threads, parse_settings, reads_data


@app.command()
@reads_data
def report(
    solution: Annotated[Path, typer.Argument(metavar="SOLUTION")],
    data: Annotated[Path, typer.Option("--data", metavar="DATA", help="The data that was mined.")],
    out: Annotated[Path, typer.Option("-o", "--out", metavar="REPORT.html", help="The report.")],
    truth: Annotated[
        Path | None, typer.Option("--truth", metavar="TRUTH", help="To show what was missed.")
    ] = None,
    truth_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column of DATA with the true classes.")
    ] = None,
    ontology: Annotated[Path | None, typer.Option(metavar="OBO", help="The Gene Ontology.")] = None,
    annotations: Annotated[
        Path | None, typer.Option(metavar="GAF", help="To show each cluster's terms.")
    ] = None,
    top: Annotated[int, typer.Option(min=0, metavar="N", help="How many clusters to draw.")] = 20,
    settings: Settings = None,
    seed: Seed = None,
    threads: Threads = None,
    force: Force = False,
    *,
    reading: Any,
) -> None:
    """Write one HTML file with a solution's scores, figures and members."""
    given = {"truth": truth, "ontology": ontology, "annotations": annotations}
    options = (
        given
        | {"truth_column": truth_column, "top": top}
        | reading
        | parse_settings(settings, seed)
        | {"force": force}
    )
    with trilode.running(threads=threads):
        print(trilode.report(solution, data, out, **options))
