"""An evaluation: each system's captions, judged against the labels."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from cic_local.engine import Engine
from cic_local.glossary import load_glossary
from cic_local.hints import Hints
from cic_local.research.judge import Judge, Verdict
from cic_local.research.labels import Label, require_photos
from cic_local.research.systems import read_captions, run_systems


def evaluate(
    engine: Engine, labels: list[Label], systems: Sequence[str], files: Sequence[Path], hints: Hints | None
) -> dict[str, list[Verdict]]:
    outputs = {str(file): read_captions(file, labels) for file in files}
    if systems:
        require_photos(labels)
        outputs = run_systems(engine, labels, list(dict.fromkeys(systems)), hints) | outputs
    judge = Judge(labels, load_glossary(engine.profile.glossary))
    return {name: [judge.verdict(*pair) for pair in zip(labels, found, strict=True)] for name, found in outputs.items()}
