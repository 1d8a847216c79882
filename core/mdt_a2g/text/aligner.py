"""Finds the words of an English text in speech, with pocketsphinx.

A forced alignment returns nothing once the take departs from the script. So this recognises
freely, with a language model made of the script alone, and then matches what it heard against the
script. Words that were skipped, added or misheard cost only their own timing.
"""

import io
import locale
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pocketsphinx
from pocketsphinx.lm import ArpaBoLM

from mdt_a2g.motion.skeleton import FPS
from mdt_a2g.signals import blur, dilate, runs
from mdt_a2g.speech.audio import SAMPLE_RATE, Speech
from mdt_a2g.speech.prosody import Prosody
from mdt_a2g.text.pronunciation import dictionary_lines, spoken_form

_RATE = 100  # the recogniser's frames a second
_LONGEST_STRETCH = 20 * FPS
# Something to hear in speech that the script lacks, so that the script's words are not used up.
_FILLERS = ("uh", "um", "so", "and", "the", "you", "know", "like", "well", "it", "is", "that", "we")


class Heard(NamedTuple):
    word: str
    start: float
    end: float


class Alignment(NamedTuple):
    spans: np.ndarray  # (words, 2) seconds; NaN for those that were not found
    explained: float  # the share of the speech that the script accounts for


def align(
    words: Sequence[str], speech: Speech, prosody: Prosody, progress: Callable[[float], None]
) -> Alignment:
    said = [(form, place) for place, word in enumerate(words) for form in spoken_form(word)]
    script = [form for form, _ in said]
    decoder = _decoder(script)
    heard: list[Heard] = []
    for start, stop in _stretches(prosody):
        heard += _listen(decoder, speech, start, stop)
        progress(stop / speech.frames)

    spans = np.full((len(words), 2), np.nan)
    explained = 0.0
    matcher = SequenceMatcher(None, script, [word.word for word in heard], autojunk=False)
    anchor = 0, 0  # where the last convincing run ended
    for in_script, in_speech, size in matcher.get_matching_blocks():
        run = heard[in_speech : in_speech + size]
        # A short word on its own turns up anywhere by chance, so it counts only beside a run.
        if sum(len(word.word) for word in run) >= 7:
            anchor = in_script + size, in_speech + size
        elif in_script - anchor[0] > 3 or in_speech - anchor[1] > 4:
            continue
        for (_, place), word in zip(said[in_script:], run, strict=False):
            spans[place] = np.fmin(spans[place, 0], word.start), word.end
            explained += word.end - word.start
    return Alignment(spans, explained / (sum(word.end - word.start for word in heard) or 1))


def _decoder(script: list[str]) -> pocketsphinx.Decoder:
    text = "\n".join([" ".join(script)] * 3 + list(_FILLERS))
    model = ArpaBoLM(io.StringIO(text), add_start=True, discount_mass=0.1)
    model.compute()
    if sys.platform == "win32":  # it passes paths to C as UTF-8, and user names have accents
        locale.setlocale(locale.LC_CTYPE, ".UTF-8")
    with TemporaryDirectory() as folder:
        language, dictionary = Path(folder, "script.lm"), Path(folder, "script.dict")
        model.write_file(str(language))
        dictionary.write_text(dictionary_lines(sorted({*script, *_FILLERS})), encoding="ascii")
        return pocketsphinx.Decoder(
            lm=str(language),
            dict=str(dictionary),
            fwdflat=False,
            bestpath=False,
            # Twice as fast as the defaults, and no less exact with so few words to choose from.
            ds=2,
            topn=2,
            pl_window=0,
            mmap=False,
            loglevel="FATAL",
        )


def _stretches(prosody: Prosody) -> Iterator[tuple[int, int]]:
    """The speech between long pauses, cut further at its quietest moments."""
    quiet = blur(prosody.loudness, 3)
    for start, stop in runs(dilate(prosody.talking, FPS // 2)):
        while stop - start > _LONGEST_STRETCH:
            earliest = start + _LONGEST_STRETCH // 2
            cut = earliest + quiet[earliest : start + _LONGEST_STRETCH - FPS].argmin()
            yield start, cut
            start = cut
        yield start, stop


def _listen(decoder: pocketsphinx.Decoder, speech: Speech, start: int, stop: int) -> list[Heard]:
    samples = speech.samples[start * SAMPLE_RATE // FPS : stop * SAMPLE_RATE // FPS]
    # The recogniser takes digital silence for speech, so it gets a faint hiss.
    hiss = np.random.default_rng(0).standard_normal(len(samples), np.float32) * 4
    pcm = (samples * (25_000 / (np.abs(samples).max() + 1e-9)) + hiss).astype(np.int16)
    decoder.start_utt()
    decoder.process_raw(pcm.tobytes(), full_utt=True)
    decoder.end_utt()
    offset = start / FPS
    return [
        Heard(word[0], offset + part.start_frame / _RATE, offset + (part.end_frame + 1) / _RATE)
        for part in decoder.seg() or ()
        if (word := re.match(r"[a-z']+", part.word))
    ]
