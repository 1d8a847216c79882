"""Rules for a script's [tags] and trigger words: emotions and named gestures."""

from collections.abc import Iterator
from itertools import pairwise

from mdt_a2g.direction.events import Emotion, Gesture, Hand, frame_of, seconds_of
from mdt_a2g.errors import notify
from mdt_a2g.motion.skeleton import FPS
from mdt_a2g.runtime.manifest import LearnedGesture, Manifest
from mdt_a2g.text.script import EMOTIONS, Direction, Script
from mdt_a2g.text.vocabulary import triggered

_EARLIEST_TRIGGER = FPS  # by which a gesture may be brought forward, to end with the line
_TRIGGER_GAP = 6 * FPS  # before words set off the same gesture again
_AFTERGLOW = 5  # seconds that the last emotion outlasts the speech, for a late gesture


def report_unknown(script: Script, manifest: Manifest) -> None:
    known = {*manifest.emotions, *(gesture.name for gesture in manifest.gestures)}
    if unknown := sorted({direction.name for direction in script.directions} - known):
        notify(f"This model cannot perform {', '.join(f'[{name}]' for name in unknown)}")


def emotions(script: Script, manifest: Manifest, seconds: float) -> Iterator[Emotion]:
    """Each lasts until the next."""
    opening = script.words[0].start if script.words else 0
    changes = [
        (0 if direction.time <= opening else round(direction.time, 3), direction.name)
        for direction in script.directions
        if direction.name in EMOTIONS and direction.name in manifest.emotions
    ]
    for (start, name), (end, _) in pairwise([*changes, (round(seconds + _AFTERGLOW, 3), "")]):
        if end > start:
            yield Emotion(start, end, name)


def named_gestures(
    script: Script, manifest: Manifest, frames: int, trigger_words: bool
) -> list[Gesture]:
    """Each is under way as its word starts.

    One in brackets waits its turn, and may outlast the speech. One that a word triggered is left
    out unless it has room.
    """
    known = {gesture.name: gesture for gesture in manifest.gestures}
    placed: list[tuple[LearnedGesture, int, Direction]] = []
    free = 0
    for direction in script.directions:
        if gesture := known.get(direction.name):
            start = max(frame_of(direction.time) - gesture.fade, free)
            placed.append((gesture, start, direction))
            free = start + gesture.frames
    for direction in triggered(script.words) if trigger_words else ():
        if gesture := known.get(direction.name):
            wanted = max(frame_of(direction.time) - gesture.fade, 0)
            start = min(wanted, frames - gesture.frames)
            is_in_time = start >= max(wanted - _EARLIEST_TRIGGER, 0)
            if is_in_time and not any(_clash(gesture, start, *other[:2]) for other in placed):
                placed.append((gesture, start, direction))

    events: list[Gesture] = []
    for gesture, start, direction in placed:
        repeats = sum(event.name == gesture.name for event in events)
        hand: Hand = "left" if repeats % 2 else "right"
        word = script.word_at(direction.time)
        time = seconds_of(start + gesture.fade)
        events.append(Gesture(gesture.name, time, word, hand))
    return events


def _clash(gesture: LearnedGesture, start: int, other: LearnedGesture, its_start: int) -> bool:
    repeats = other == gesture and abs(its_start - start) < _TRIGGER_GAP
    return repeats or its_start - gesture.frames < start < its_start + other.frames
