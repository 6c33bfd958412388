"""`cic caption`."""

from __future__ import annotations

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from cic_local.cli.options import FILE, NEW_FILE, make_engine, profile_option, threshold_option, weights_option
from cic_local.cli.printing import print_record


@click.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@profile_option
@weights_option
@click.option("--method", type=click.Choice(["grounded", "paper"]), default="grounded", show_default=True)
@threshold_option
@click.option("--style", type=click.Choice(["caption", "alt"]), default="caption", help="alt: at most 125 characters.")
@click.option("--gender-neutral", is_flag=True, help='Say "person" and "child", not "woman" and "boy".')
@click.option("--hints", type=FILE, help="CSV or JSONL with the columns file, country or region, and terms.")
@click.option("--country", help="Where the photos were taken: a country or a region.")
@click.option("--seed", type=int, default=0, help="Seeds the paper method's sampling.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON record per line.")
@click.option("--explain", is_flag=True, help="Print each caption's evidence.")
@click.option("--run", "run_file", type=NEW_FILE, help="Keep the results in this file. The same command resumes it.")
@click.option("--mix-settings", is_flag=True, help="Resume a run file that was made with other settings.")
@click.option(
    "--max-megapixels",
    type=click.FloatRange(0, min_open=True),
    default=300,
    show_default=True,
    help="Refuse larger images.",
)
def caption(
    inputs: tuple[str, ...],
    hints: Path | None,
    country: str | None,
    as_json: bool,
    explain: bool,
    run_file: Path | None,
    mix_settings: bool,
    max_megapixels: float,
    **settings: Any,
) -> None:
    """Caption images: files, folders, globs, tar shards, or - for a list on stdin.

    \b
    Examples:
      cic caption photo.jpg --explain
      cic caption scans/ --run scans.cic --country Ghana
    """
    from cic_local.cli.progress import BatchProgress
    from cic_local.hints import Hints
    from cic_local.runs.batch import caption_planned, start_run
    from cic_local.runs.sources import check_inputs
    from cic_local.runs.workers import ThisProcess

    engine, known = make_engine(**settings), Hints(hints, country)
    if engine.options.method == "paper" and (hints or country):
        raise click.UsageError("The paper's method takes no --hints or --country")
    check_inputs(inputs)
    with ExitStack() as stack:
        run, tally = stack.enter_context(start_run(run_file, engine, inputs, known, mix_settings))
        workers = ThisProcess(engine, max_megapixels)
        lone_file = tally.found == len(inputs) == 1 and Path(inputs[0]).is_file()
        progress = None if lone_file and not run_file else stack.enter_context(BatchProgress(tally))
        for records in caption_planned(run, workers, tally):
            for record in records:
                print_record(record, as_json=as_json, explain=explain, with_name=not lone_file)
            sys.stdout.flush()
            if progress:
                progress.update()
    raise SystemExit(1 if tally.failed else 0)
