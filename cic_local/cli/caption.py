"""`cic caption`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from cic_local.cli.options import FILE, make_engine, profile_option, threshold_option, weights_option
from cic_local.cli.printing import print_record


@click.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False))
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
def caption(
    inputs: tuple[str, ...], hints: Path | None, country: str | None, as_json: bool, explain: bool, **settings: Any
) -> None:
    """Caption images.

    \b
    Examples:
      cic caption photo.jpg
      cic caption *.jpg --json --country Ghana
    """
    from cic_local.captioner import read_photo
    from cic_local.hints import Hints

    engine, known, failed = make_engine(**settings), Hints(hints, country), False
    if engine.options.method == "paper" and (hints or country):
        raise click.UsageError("The paper's method takes no --hints or --country")
    engine.check()
    for start in range(0, len(inputs), engine.profile.batch_size):
        chunk = inputs[start : start + engine.profile.batch_size]
        for record in engine.caption([read_photo(name, known.of(name)) for name in chunk]):
            print_record(record, as_json=as_json, explain=explain, with_name=len(inputs) > 1)
            failed |= record.error is not None
    if known.unused:
        click.echo(f"{len(known.unused)} of the hints matched no image, the first being {known.unused[0]}", err=True)
    raise SystemExit(int(failed))
