"""Whether a rewrite says the base caption and the kept names, and nothing else."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from cic_local.glossary import Glossary
from cic_local.phrases import PhraseIndex, bare, is_countable, words
from cic_local.places import places
from cic_local.stages.rules import WORN, Name
from cic_local.stages.sentence import is_plural, people_in, phrase_around
from cic_local.wording import word_lists

# The words that may lead up to a name of each kind. They catch "a man playing a kimono" and "a bowl of a mosque".
_WORN = {"wearing", "wears", "wear", "in", "with", "and"}
_PLACE = {"", "at", "in", "of", "near", "outside", "inside", "beside", "behind", "with", "and", "to", "around"}
_FOOD = {"", "of", "with", "and", "eating", "drinking", "cooking", "serving", "holding", "selling", "preparing"}
_LEAD_INS = {
    **dict.fromkeys(WORN, _WORN),
    "textile": _WORN | {"of", "holding", "selling", "weaving", "on", ""},
    "landmark": _PLACE,
    "building": _PLACE,
    "dish": _FOOD,
    "drink": _FOOD | {"pouring"},
    "dance": {"performing", "performs", "perform", "dancing"},
    "instrument": {"playing", "plays", "play", "holding", "with", "and", ""},
    "ceremony": {"during", "at", "in", "for", ""},
}


def find_fault(rewrite: str, base: str, names: Sequence[Name], glossary: Glossary) -> str | None:
    """What is wrong with the rewrite of this tidied base caption, or None."""
    if not rewrite or any(rewrite.count(mark) > (base + _texts(names)).count(mark) for mark in '.!?:;"()\n*'):
        return "it is not one plain sentence"
    for name in names:
        if not name.count_in(rewrite):
            return f"it leaves out {name.text}"
        if name.count_in(rewrite) > max(1, name.count_in(base)):
            return f"it repeats {name.text}"
    if _claims(rewrite, glossary) - _claims(f"{base} {_texts(names)}", glossary):
        return "it adds a cultural claim"
    new = [name for name in names if not name.count_in(base)]
    return _changed_words(rewrite, base, new) or next(filter(None, (_misplaced(rewrite, n) for n in new)), None)


def _texts(names: Sequence[Name]) -> str:
    return ", ".join(name.text for name in names)


def _claims(text: str, glossary: Glossary) -> set[object]:
    return {f.value for f in glossary.find(text)} | {f.value for f in places().culture_words(text)}


def _changed_words(rewrite: str, base: str, names: Sequence[Name]) -> str | None:
    lists = word_lists()
    for found in reversed(PhraseIndex.of(bare(name.text) for name in names).find(rewrite)):
        rewrite = rewrite[: found.start] + rewrite[found.end :]

    def content(text: str) -> list[str]:
        return [word for word in words(text) if lists.is_content(word) and word not in lists.joiners]

    before, after = content(base), content(rewrite)
    if added := Counter(after) - Counter(before):
        return f"it adds '{next(iter(added))}'"
    replaceable = {"traditional", "musical", "music"}.union(*(n.replaces | set(words(n.text)) for n in names))
    if lost := [word for word in Counter(before) - Counter(after) if word not in replaceable]:
        return f"it loses '{lost[0]}'"
    remaining = iter(before)
    if not all(word in remaining for word in after):
        return "it reorders the caption"
    numbers = lists.determiners - {"a", "an", "the", "some"}
    if [w for w in words(base) if w in numbers] != [w for w in words(rewrite) if w in numbers]:
        return "it changes a number"
    return None


def _misplaced(rewrite: str, name: Name) -> str | None:
    found = PhraseIndex.of([bare(name.text)]).find(rewrite)[0]
    phrase = phrase_around(rewrite, found.start, found.end)
    lead_in = ["", *words(rewrite[: phrase.start])][-1]
    follower = re.match(r" (\w+)", rewrite[found.end :])
    runs_on = follower and not word_lists().ends_phrase(follower[1].lower())
    unworn = (
        name.kind in WORN and lead_in != "with" and name.kind != "textile" and not people_in(rewrite[: found.start])
    )
    if runs_on or unworn or lead_in not in _LEAD_INS.get(name.kind, {"with", "and", "of", ""}):
        return f"it puts {name.text} in the wrong place"
    singular = len(words(rewrite[found.start : found.end])[-1]) <= len(words(name.text)[-1])
    determiner = rewrite[phrase.start : phrase.modifiers].lower()
    if is_countable(name.text) and singular:
        agrees = bool(determiner)
    else:
        agrees = determiner not in ("a ", "an ") and (not is_plural(phrase.noun) or determiner != "one ")
    return None if agrees else f"the article of {name.text} is wrong"
