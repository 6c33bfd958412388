"""The base caption and the answers, made into one sentence."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

from cic_local.backends.protocols import Llm
from cic_local.glossary import Glossary
from cic_local.phrases import bare
from cic_local.records import Element
from cic_local.stages.check import find_fault
from cic_local.stages.rules import WORN, Name, insert_names
from cic_local.stages.sentence import tidy
from cic_local.wording import prompts

Rewriter = Literal["llm", "rules", "none"]
_ROLE = {**dict.fromkeys(WORN, "worn"), "dish": "food", "drink": "food"}


def rewrite_checked(base: str, names: Sequence[Name], llm: Llm | None, glossary: Glossary) -> tuple[str, Rewriter]:
    """Asks the LLM, then asks again within a grammar, then falls back to rules. `base` is a tidied caption."""
    missing = [name for name in names if not name.count_in(base)]
    if not missing or not base:
        return base, "none"
    if llm is None:
        return insert_names(base, names), "rules"
    worded = "; ".join(f"{name.worded_for(base)} ({_ROLE.get(name.kind, name.kind)})" for name in missing)
    prompt = prompts().grounded.rewrite.format(caption=base, names=worded)
    for grammar in (None, _grammar(base, missing)):
        with suppress(ValueError):
            reply = llm.complete(prompt, max_tokens=len(base + worded) // 2 + 16, grammar=grammar)
            if find_fault(reply, base, names, glossary) is None:
                return tidy(reply), "llm"
    return insert_names(base, names), "rules"


def _grammar(base: str, names: Sequence[Name]) -> str:
    """The caption's words in their order, less any vague ones, with the names free to go between them."""
    vague = {"a", "an", "traditional", "musical", "dancing"}.union(*(name.replaces for name in names))
    first, *rest = base.rstrip(".").split()
    steps = [f"{_literal(' ' + word)}{'?' if word.lower() in vague else ''} name?" for word in rest]
    forms = {form for name in names for form in (name.text, bare(name.text), name.worded_for(base))}
    return "\n".join(
        [
            f'root ::= {_literal(" " + first)} name? {" ".join(steps)} name? ".\\n"',
            f'name ::= link? " " ({" | ".join(map(_literal, sorted(forms)))}) " with"?',
            'link ::= " wearing" | " performing" | " playing" | " with" | " and" | " at" | " during" | " in"',
        ]
    )


def _literal(text: str) -> str:
    return json.dumps("".join(c for c in text if c.isprintable()), ensure_ascii=False)


def rewrite_as_paper(base: str | None, elements: Sequence[Element], llm: Llm, seed: int) -> str:
    """The paper's prompt, unchecked. Its ablation leaves out the base caption."""
    paper = prompts().paper
    lines = [paper.rewrite, *([] if base is None else [paper.caption.format(caption=base)])]
    lines += [paper.result.format(question=element.question, answer=element.answer) for element in elements]
    return llm.chat("\n".join(lines), max_tokens=paper.max_tokens, temperature=paper.temperature, seed=seed)
