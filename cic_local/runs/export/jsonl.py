"""One whole record per line, as `cic caption --json` prints it."""

from __future__ import annotations

from cic_local.runs.export.listing import write_listing
from cic_local.runs.export.options import ExportOptions, Outcome
from cic_local.runs.runfile import RunFile


def export(run: RunFile, options: ExportOptions) -> Outcome:
    return write_listing(run, options, lambda entry: entry.record.to_json() + "\n")
