"""How English words sound, in the phones of pocketsphinx's dictionary."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import pocketsphinx
from num2words import num2words

_LONGEST_NUMBER = 12  # digits; longer ones are read out one by one
# Enough to find an invented name between words that are known.
_SPELLINGS = {
    "tion": "SH AH N", "igh": "AY", "tch": "CH", "ch": "CH", "sh": "SH", "th": "TH", "ph": "F",
    "ng": "NG", "ck": "K", "qu": "K W", "wh": "W", "ee": "IY", "ea": "IY", "oo": "UW", "ou": "AW",
    "ow": "OW", "oa": "OW", "oi": "OY", "oy": "OY", "ai": "EY", "ay": "EY", "au": "AO",
    "ar": "AA R", "er": "ER", "ir": "ER", "ur": "ER", "or": "AO R", "a": "AE", "c": "K", "e": "EH",
    "h": "HH", "i": "IH", "j": "JH", "o": "AA", "q": "K", "u": "AH", "x": "K S", "y": "IY",
}  # fmt: skip
_SPELLING = re.compile("|".join([*_SPELLINGS, "[a-z]"]))


@cache
def _dictionary() -> dict[str, str]:
    """A word's other pronunciations follow as "word(2)" and so on."""
    path = Path(pocketsphinx.get_model_path("en-us")) / "cmudict-en-us.dict"
    return dict(line.split(" ", 1) for line in path.read_text(encoding="utf-8").splitlines())


def is_english(word: str) -> bool:
    return word in _dictionary()


def spoken_form(word: str) -> list[str]:
    """The words that are said for a written one; none if it is not in Latin letters."""
    plain = unicodedata.normalize("NFKD", word).encode("ascii", "ignore").decode()

    def number(match: re.Match[str]) -> str:
        written, suffix = match.groups()
        digits = written.replace(",", "")
        if len(digits) > _LONGEST_NUMBER:
            return " ".join(num2words(digit) for digit in digits if digit != ".")
        if suffix and digits.isdigit():
            return f" {num2words(digits, to='ordinal')} "
        is_year = re.fullmatch(r"1[1-9]\d\d|20\d\d", written)
        return f" {num2words(int(digits), to='year') if is_year else num2words(digits)} "

    spelled_out = re.sub(r"(\d+(?:,\d{3})*(?:\.\d+)?)(st|nd|rd|th)?", number, plain)
    return re.findall(r"[a-z][a-z']{0,40}", spelled_out.lower())


def dictionary_lines(words: Iterable[str]) -> str:
    known = _dictionary()
    lines = []
    for word in words:
        entries = [e for e in (word, f"{word}(2)", f"{word}(3)", f"{word}(4)") if e in known]
        lines += [f"{entry} {known[entry]}" for entry in entries] or [f"{word} {_guess(word)}"]
    return "\n".join(lines) + "\n"


def _guess(word: str) -> str:
    letters = re.sub(r"([^aeiou])\1", r"\1", re.sub(r"(?<=\w[^aeiou])e$", "", word))
    return " ".join(_SPELLINGS.get(part, part.upper()) for part in _SPELLING.findall(letters))
