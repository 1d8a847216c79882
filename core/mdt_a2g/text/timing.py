"""Gives each word of a transcript its time in the speech."""

from collections.abc import Callable

import numpy as np

from mdt_a2g.errors import notify
from mdt_a2g.motion.skeleton import FPS
from mdt_a2g.signals import runs
from mdt_a2g.speech.audio import Speech
from mdt_a2g.speech.prosody import Prosody
from mdt_a2g.text.markup import Token, tokenise
from mdt_a2g.text.script import EMOTIONS, Direction, Script, Word
from mdt_a2g.text.transcript import Transcript

_SHORTEST_WORD = 0.02  # seconds
_SWALLOWED_WORD = 0.08
_CAPTION_SLACK = 0.7  # seconds by which a caption may miss its words
_LEAST_EXPLAINED = 0.45
_LEAST_ENGLISH = 0.7
_FOREIGN = "The transcript seems to belong to another recording"


def time_words(
    transcript: Transcript,
    speech: Speech,
    prosody: Prosody,
    progress: Callable[[float], None],
) -> Script:
    tokens = tokenise(passage.text for passage in transcript.passages)
    whole = (0.0, speech.seconds)
    spans_given = [transcript.passages[token.passage].span or whole for token in tokens]
    bounds = np.array(spans_given, float).reshape(-1, 2)
    has_times = any(passage.span for passage in transcript.passages)
    if has_times and tokens and not _fits(bounds, speech, prosody, transcript.is_excerpted):
        notify(f"{_FOREIGN}, or to cover only a part of this one")
    inside = (bounds[:, 1] > 0) & (bounds[:, 0] < speech.seconds)
    spans = np.full_like(bounds, np.nan)
    if not tokens:
        notify("The transcript has no words")
    elif not has_times or len(tokens) > 1.5 * len({token.passage for token in tokens}):
        spans[inside] = _aligned(
            [tokens[n] for n in np.flatnonzero(inside)], speech, prosody, progress
        )
        middles = spans.mean(1)
        spans[abs(middles - middles.clip(*bounds.T)) > _CAPTION_SLACK] = np.nan
    _fill_gaps(spans, tokens, bounds.clip(*whole), has_times, prosody)

    words, directions = [], []
    clock = 0.0
    for token, (start, end), is_inside in zip(tokens, spans.tolist(), inside, strict=True):
        start = max(start, clock)
        was_said = is_inside and end - start >= _SHORTEST_WORD
        if was_said:
            clock = min(end, speech.seconds)
            words.append(Word(token.text, start, clock, token.emphasised, token.ending))
        # An emotion lasts, so it counts even if its word was trimmed away.
        lasting = [name for name in token.directions if name in EMOTIONS]
        kept = token.directions if was_said or not transcript.is_excerpted else lasting
        directions += [Direction(start, name) for name in kept]
    return Script(tuple(words), tuple(sorted(directions, key=lambda direction: direction.time)))


def _fits(bounds: np.ndarray, speech: Speech, prosody: Prosody, is_excerpted: bool) -> bool:
    """Whether timed passages lie where the voice is."""
    if not is_excerpted and bounds[:, 0].max() > speech.seconds + 1:
        return False
    covered = np.zeros(speech.frames, bool)
    for start, stop in np.unique((bounds * FPS).round().astype(int).clip(0), axis=0):
        covered[start:stop] = True
    if (~covered).sum() < 3 * FPS or not covered.any():
        return bool(covered.any())
    return prosody.loudness[~covered].mean() < 0.6 * prosody.loudness[covered].mean()


def _aligned(
    tokens: list[Token], speech: Speech, prosody: Prosody, progress: Callable[[float], None]
) -> np.ndarray:
    # Imported late: the recogniser is slow to load, and timed words do not need it.
    from mdt_a2g.text.aligner import align
    from mdt_a2g.text.pronunciation import is_english

    words = [token.text for token in tokens]
    unknown = np.full((len(words), 2), np.nan)
    if not words:
        return unknown
    english = np.mean([is_english(word) or word[0].isdigit() for word in words])
    if english > 0.3:
        alignment = align(words, speech, prosody, progress)
        found = np.isfinite(alignment.spans[:, 0]).mean()
        if alignment.explained >= _LEAST_EXPLAINED or (found > 0.85 and len(words) >= 8):
            return alignment.spans
    cause = "Only English can be aligned" if english < _LEAST_ENGLISH else _FOREIGN
    notify(f"{cause}; its words were spread evenly over the speech")
    return unknown


def _fill_gaps(
    spans: np.ndarray, tokens: list[Token], bounds: np.ndarray, has_times: bool, prosody: Prosody
) -> None:
    """Words with no time share the voice between their neighbours, each by its length."""
    # A clock that all but stops while nobody speaks.
    voice_time = np.append(0, np.cumsum(prosody.talking + 1e-3))
    seconds = np.arange(len(voice_time)) / FPS
    passages = np.array([token.passage for token in tokens])
    for first, stop in runs(np.isnan(spans[:, 0])):
        changes = np.flatnonzero(np.diff(passages[first:stop])) + 1
        for group in np.split(np.arange(first, stop), changes):
            start, end = bounds[group[0]]
            before, after = group[0] - 1, group[-1] + 1
            follows = before >= 0 and passages[before] == passages[group[0]]
            precedes = after < len(spans) and passages[after] == passages[group[0]]
            if len(group) == 1 and has_times and not (follows or precedes):
                spans[group] = start, end  # the file timed this very word
                continue
            start, end = (
                spans[before, 1] if follows else start,
                spans[after, 0] if precedes else end,
            )
            # A word or two that went unheard were swallowed by a neighbour; more were not said.
            lacking = _SWALLOWED_WORD * len(group) - (end - start) if len(group) <= 3 else 0
            if lacking > 0 and follows:
                start = spans[before, 1] = max(start - lacking, spans[before].mean())
            elif lacking > 0 and precedes:
                end = spans[after, 0] = min(end + lacking, spans[after].mean())
            low, high = np.interp([start, max(start, end)], seconds, voice_time)
            shares = np.append(0, np.cumsum([len(tokens[n].text) + 2 for n in group]))
            edges = low + (high - low) * shares / shares[-1]
            # Inwards a little, so that a word neither starts nor ends in a pause.
            nudged = np.stack([edges[:-1], edges[1:]], 1) + np.outer(np.diff(edges), (0.02, -0.02))
            spans[group] = np.interp(nudged, voice_time, seconds)
