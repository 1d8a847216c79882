"""The word lists of vocabulary.toml."""

import tomllib
from collections.abc import Iterator, Sequence
from importlib.resources import files
from itertools import dropwhile

from mdt_a2g.text.script import Direction, Word

_LISTS = tomllib.loads(files(__package__).joinpath("vocabulary.toml").read_text(encoding="utf-8"))
_CLAUSE_GAP = 0.25  # seconds of silence that part clauses where there is no punctuation

_OPENERS = _LISTS["openers"].split()

UNSTRESSED = frozenset(_LISTS["unstressed"].split())
DIRECTIONS: dict[str, str] = {
    spelling: name for name, others in _LISTS["aliases"].items() for spelling in (name, *others)
}


def triggered(words: Sequence[Word]) -> Iterator[Direction]:
    """The gestures that the words call for by themselves."""
    for whole in _clauses(words):
        clause = list(dropwhile(lambda word: word.text in _OPENERS, whole))
        said = " ".join(word.text for word in clause) + ". "
        for name, phrases in _LISTS["triggers"].items():
            if any(said.startswith((f"{phrase} ", f"{phrase}.")) for phrase in phrases):
                yield Direction(clause[0].start, name)


def _clauses(words: Sequence[Word]) -> Iterator[Sequence[Word]]:
    first = 0
    for after, word in enumerate(words, 1):
        if after == len(words) or word.ending or words[after].start - word.end > _CLAUSE_GAP:
            yield words[first:after]
            first = after
