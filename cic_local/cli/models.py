"""`cic models`: the weights folder."""

from __future__ import annotations

from pathlib import Path

import click

from cic_local.cli.options import profile_option, weights_option


@click.group()
def models() -> None:
    """Get the models that a profile needs."""


@models.command()
@profile_option
@weights_option
@click.option("--quiet", is_flag=True, help="Say nothing when the models are already there.")
def fetch(profile: str | None, weights: Path | None, quiet: bool) -> None:
    """Download a profile's missing models.

    This is the only command that uses the network, and it does so only when a model is missing.

    \b
    Examples:
      cic models fetch
      cic models fetch --profile tiny --weights /mnt/usb/weights
    """
    from cic_local.backends.hardware import choose_profile
    from cic_local.models.fetch import fetch as fetch_models
    from cic_local.models.store import weights_dir

    chosen, folder = choose_profile(profile), weights_dir(weights)
    fetch_models(chosen, folder)
    if not quiet:
        click.echo(f"The models of profile {chosen.name} are ready in {folder}", err=True)
