"""kohya-style sidecars: one line of UTF-8, with the image's last extension replaced."""

from __future__ import annotations

from pathlib import Path

from cic_local.runs.export.options import ExportOptions, Outcome
from cic_local.runs.export.sidecars import Update, write_sidecars
from cic_local.runs.runfile import Entry, RunFile


def export(run: RunFile, options: ExportOptions) -> Outcome:
    return write_sidecars(run, options, sidecar_name, _update)


def sidecar_name(image: Path, options: ExportOptions) -> str:
    return image.stem + options.suffix


def _update(entry: Entry, existing: bytes, options: ExportOptions) -> Update:
    line, old = options.one_line(entry.record.caption or ""), existing.strip()
    if old == line.encode(errors="backslashreplace"):
        return Update()
    return Update(kept="text") if old and not options.overwrite else Update(line + "\n")
