"""The captions that an evaluation compares: the pipeline's own, computed from one encoding, or anyone's from a file."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from cic_local.backends.protocols import Ask
from cic_local.engine import Engine
from cic_local.errors import CicError, ImageError
from cic_local.hints import Hint, Hints
from cic_local.images import load_image
from cic_local.pipeline import CAPTION_TOKENS, Pipeline
from cic_local.records import CATEGORIES
from cic_local.research.judge import Output
from cic_local.research.labels import Label
from cic_local.runs.database import is_run_file
from cic_local.runs.runfile import RunFile
from cic_local.stages.draft import Draft
from cic_local.tables import Row, read_rows

log = logging.getLogger(__name__)

R = TypeVar("R")


def over_photos(
    engine: Engine, labels: Sequence[Label], work: Callable[[Sequence[Label], list[Draft]], list[R]], doing: str
) -> list[R]:
    """The work's result for each photo. It gets a batch of freshly encoded drafts at a time."""
    done = 0

    def run(batch: Sequence[Label]) -> list[R]:
        nonlocal done
        images = []
        for label in batch:
            try:
                images.append(load_image(label.path))
            except ImageError as error:
                raise CicError(f"{label.path}: {error}") from None
        results = work(batch, engine.pipeline.encode(images, [Hint()] * len(batch)))
        done += len(batch)
        log.info("%s: %d of %d photos", doing, done, len(labels))
        return results

    return engine.in_batches(run, labels)


def run_systems(
    engine: Engine, labels: Sequence[Label], systems: Sequence[str], hints: Hints | None = None
) -> dict[str, list[Output]]:
    """Without a hints file, the `hints` row is told each photo's labelled place and nothing else."""

    def work(batch: Sequence[Label], drafts: list[Draft]) -> list[tuple[Output, ...]]:
        pipeline = engine.pipeline
        pipeline.caption(drafts, engine.options)
        known = [hints.of(str(label.path)) if hints else Hint(place=label.place) for label in batch]
        return list(zip(*(_run(name, engine, pipeline, drafts, known) for name in systems), strict=True))

    outputs = over_photos(engine, labels, work, "Captioning")
    return {name: [photo[n] for photo in outputs] for n, name in enumerate(systems)}


def _run(name: str, engine: Engine, pipeline: Pipeline, captioned: list[Draft], hints: list[Hint]) -> list[Output]:
    if name == "base":
        return [Output(draft.base_caption) for draft in captioned]
    if name == "prompt":
        prompt = pipeline.bank.cultural_caption
        asks = [Ask(draft.image, prompt.question, prompt.opening) for draft in captioned]
        return [Output(text) for text in pipeline.vision.generate(asks, CAPTION_TOKENS)]
    drafts = [
        Draft(draft.image, hint if name == "hints" else Hint(), draft.base_caption)
        for draft, hint in zip(captioned, hints, strict=True)
    ]
    pipeline.finish(drafts, engine.options.model_copy(update={"method": "paper" if name == "paper" else "grounded"}))
    return [output_of(draft) for draft in drafts]


def output_of(draft: Draft) -> Output:
    return Output(draft.caption, draft.categories, draft.elements)


def read_captions(path: Path, labels: Sequence[Label]) -> list[Output]:
    """Each labelled photo's caption, from a run file or a table with the columns `image` and `caption`."""
    if is_run_file(path):
        with RunFile.open(path) as run:
            found = ((str(entry.source.path), entry.record) for entry in run.entries())
            outputs = ((name, Output(r.caption or "", r.categories, r.elements)) for name, r in found)
            return match_captions(outputs, labels, path)
    aliases = {"file": "image", "file_name": "image", "img_fn": "image", "text": "caption"}
    rows = read_rows(path, "image", aliases)
    if not any("caption" in row.cells for row in rows):
        raise CicError(f"{path} has no 'caption' or 'text' column")
    return match_captions(((row.text("image"), _output(row)) for row in rows), labels, path)


def _output(row: Row) -> Output:
    output = Output(row.text("caption"))
    found = [category for category in CATEGORIES if category in row.items("categories")]
    return replace(output, categories=found) if "categories" in row.cells else output


def match_captions(captions: Iterable[tuple[str, Output]], labels: Sequence[Label], source: Path) -> list[Output]:
    """Pairs captions with photos by the longest shared ending of their paths, so the photos may have moved."""
    wanted = {label.path.name for label in labels}
    by_name: dict[str, list[tuple[list[str], Output]]] = {}
    for image, output in captions:
        parts = image.replace("\\", "/").split("/")
        if parts[-1] in wanted:
            by_name.setdefault(parts[-1], []).append((parts[::-1], output))
    outputs = [_closest(label, by_name, source) for label in labels]
    if not by_name:
        raise CicError(f"{source} has a caption for none of the labelled photos")
    if missing := len(labels) - sum(bool(output.caption) for output in outputs):
        log.warning(
            "%s has no caption for %d of the %d photos; they count as not named, and not as controls",
            source,
            missing,
            len(labels),
        )
    return outputs


def _closest(label: Label, by_name: Mapping[str, list[tuple[list[str], Output]]], source: Path) -> Output:
    own = label.path.absolute().parts[::-1]
    rows = by_name.get(label.path.name, [])
    shared = [next((n for n, (a, b) in enumerate(zip(own, parts)) if a != b), len(parts)) for parts, _ in rows]  # noqa: B905
    best = [output for (_, output), length in zip(rows, shared, strict=True) if length == max(shared)]
    if len({output.caption for output in best}) > 1:
        raise CicError(f"{source} has several captions that could be for {label.path}; keep one")
    return best[0] if best else Output("")
