"""Backends that cost next to nothing and remember nothing, so that what is measured is the rest."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from PIL.Image import Image

from cic_local.backends.protocols import Ask

_HEADINGS = ("Architecture: house", "People: people", "Food & Drink: rice", "Dance & Music: drum", "Religion: altar")
_NO = {"Yes": -7.0, "yes": -7.0, "No": -0.7, "no": -0.7}


class ScriptedVision:
    """Gives a plain caption, and says no to every probe."""

    def encode(self, images: Sequence[Image]) -> list[None]:
        return [None] * len(images)

    def generate(self, asks: Sequence[Ask], max_tokens: int) -> list[str]:
        return ["a dog running along a beach"] * len(asks)

    def score(
        self, asks: Sequence[Ask], choices: Sequence[tuple[str, ...]], beam: int | None = None
    ) -> list[dict[str, float]]:
        return [_NO] * len(asks)


@dataclass(frozen=True)
class ScriptedLlm:
    """Asked as the paper asks, it finds words for this many categories."""

    categories: int = 0

    def chat(self, message: str, *, max_tokens: int, temperature: float = 0.0, seed: int = 0) -> str:
        return "\n".join(_HEADINGS[: self.categories])

    def complete(self, prompt: str, *, max_tokens: int, grammar: str | None = None) -> str:
        return "none"


class ScriptedPeople:
    def people(self, caption: str) -> list[str]:
        return []
