"""The record, in each fetched model's folder, of where it came from and what it holds."""

from __future__ import annotations

import hashlib
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

FILE_NAME = "cic-model.json"


class FileHash(BaseModel):
    size: int
    sha256: str


class Provenance(BaseModel):
    version: Literal[1] = 1
    source: str
    revision: str | None
    files: dict[str, FileHash]


def record(folder: Path, source: str, revision: str | None) -> None:
    files = {path.relative_to(folder).as_posix(): _hash(path) for path in sorted(folder.rglob("*")) if path.is_file()}
    provenance = Provenance(source=source, revision=revision, files=files)
    (folder / FILE_NAME).write_text(provenance.model_dump_json(indent=2) + "\n", encoding="utf-8")


def _hash(path: Path) -> FileHash:
    with path.open("rb") as file:
        return FileHash(size=path.stat().st_size, sha256=hashlib.file_digest(file, "sha256").hexdigest())
