"""The rules that decide when and how much to move; the network decides how.

Gesture comes in phrases: the hands rise just before the voice, strike ahead of the stressed
syllables, hold between them, and settle in a long pause. Lengths are in frames.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mdt_a2g.motion.cues import Performance, Plan
from mdt_a2g.motion.skeleton import FPS
from mdt_a2g.runtime.manifest import Style
from mdt_a2g.signals import blur, ease, erode
from mdt_a2g.speech.moods import Mood
from mdt_a2g.speech.phrases import EMPHASIS, Phrase

_LEAD = 3  # movement is about 100 ms ahead of the voice
_LEADS = 0.5, 6.5  # a stroke's top speed, before its syllable is loudest; people vary
_STROKE_GAP = 11
_STROKE_WIDTH = 2.6
_PREPARATION = 11  # before a stroke
_DRIFT = 12  # after it
_FLOW = 0.18  # of its speed
_MIND_SPAN = 3 * FPS  # how long a choice of hands lasts
_NOD_GAP = 16
_TRAVEL = 18  # to raise or to drop a hand
_TRAVEL_METRES = 0.24
_SETTLING_PAUSE = 36  # in a longer pause the hands drop
_HOLD_AFTER = 6  # before they do
_HEIGHTS = (0.5, 1.1, 1.6), (0.55, 0.8, 1)  # the lift of a raised hand, by vigour
_USUAL_LIFT = 0.6
_RESTING_SPEED = 0.03  # m/s
_FASTEST_STROKE = 1.55  # unless it is an emphasis
_HOLDING_SPEED = 0.06
_RESTING_HEAD = 0.04  # radians a second
_TALKING_HEAD = 0.24


@dataclass(frozen=True)
class Brief:
    """Everything but the speech that shapes a plan. Tracks have one value a frame."""

    style: Style
    energy: np.ndarray  # 0 is restrained, 1 is as captured and 2 is theatrical
    mood: Mood
    performances: Sequence[Performance]
    pinned: np.ndarray  # bool: near a pose that the user fixed
    line: slice  # the frames that are kept; the hands are at rest on either side


def plan_speech(phrases: Sequence[Phrase], brief: Brief, random: np.random.Generator) -> Plan:
    frames = len(brief.energy)
    # Chance is tied to time, so that a small change in the sound changes only that moment.
    dice = random.random((frames // _MIND_SPAN + 1, 7)).repeat(_MIND_SPAN, 0)[:frames]
    bursts = blur(0.7 + 1.05 * dice[:, 5], 8)  # real speakers have lively and quiet spells
    leads = np.interp(dice[:, 6], (0, 1), _LEADS).round().astype(int)
    mood = brief.mood
    energy = (0.3 + 0.7 * brief.energy) * mood.energy
    raised, strokes, flow = (
        np.zeros((frames, 2), bool),
        np.zeros((frames, 2)),
        np.zeros((frames, 2)),
    )
    nods, talking = np.zeros(frames), np.zeros(frames)
    last_stroke = last_nod = -FPS

    for phrase, following in zip(phrases, [*phrases[1:], None], strict=False):
        at, (side, pair, rest, calm, shy) = phrase.start, dice[phrase.start, :5]
        hands = _hands(side, pair / (mood.two_handed[at] * energy[at] ** 0.5))
        if phrase.stress.max() >= EMPHASIS or energy[at] > 0.8 * shy:
            until = _lowering(phrase, following, rest * energy[at])
            raised[max(at - _LEAD, 0) : until] |= hands > 0.2
        talking[at : phrase.stop] = 1

        threshold = 0.25 + 0.35 * calm * mood.holds[at] / energy[at] ** 0.5
        for frame, stress in _strongest(
            phrase, _STROKE_GAP / mood.tempo[at], threshold, last_stroke
        ):
            top = (
                _stroke_speed(stress, brief.style.stroke_speeds, bursts[frame])
                * energy[frame]
                * hands
            )
            peak = frame - (1 if stress >= EMPHASIS else leads[frame])
            width = (_STROKE_WIDTH + min(stress, 1.2)) / mood.tempo[frame] ** 0.5
            _add_bump(strokes, peak, width, top)
            if frame - last_stroke > 2 * _PREPARATION:  # from a hold, the hand first draws back
                _add_bump(strokes, peak - _PREPARATION, _STROKE_WIDTH, min(0.5, 1 / stress) * top)
            # The hands drift on between strokes, and hold once the last has played out.
            flow[max(peak - _PREPARATION, 0) : peak + round(_DRIFT / mood.holds[at])] = _FLOW * top
            last_stroke = frame
        for frame, stress in _strongest(phrase, _NOD_GAP, 0.6, last_nod):
            _add_bump(nods, frame - _LEAD + 1, 2.4, 0.5 * min(stress, 1.8) * energy[frame] ** 0.5)
            last_nod = frame

    lift = _lift(raised, brief)
    reach = np.clip((1 + brief.style.lift) / (1 + _USUAL_LIFT), 0.3, 1)  # some keep their hands low
    travel = np.abs(np.gradient(lift, axis=0)) * reach * _TRAVEL_METRES * FPS
    baseline = _RESTING_SPEED + (_HOLDING_SPEED - _RESTING_SPEED) * lift
    wrists = np.maximum((strokes + blur(flow, 3)) * (0.35 + 0.65 * lift), travel) + baseline
    head = _RESTING_HEAD + _TALKING_HEAD * energy * blur(talking, 4) + 0.9 * nods
    wrists[1:, 1] = wrists[:-1, 1]  # two hands are never quite together
    height = reach * lift * (1 + np.interp(energy * bursts, *_HEIGHTS))[:, None] - 1
    return Plan(wrists, _unless_pinned(height, brief), nods, head, brief.performances)


def plan_listening(heard: Sequence[Phrase], brief: Brief, random: np.random.Generator) -> Plan:
    """Stands at ease, and nods now and then as the other speaker ends a thought."""
    frames = len(brief.energy)
    nods = np.zeros(frames)
    last_nod = -10 * FPS
    for phrase in heard:
        if phrase.stop - last_nod > 3 * FPS and random.random() < (0.7 if phrase.ending else 0.3):
            for delay, speed in ((4, 0.6), (17, 0.35)):
                _add_bump(nods, phrase.stop + delay, 2.5, speed)
            last_nod = phrase.stop
    stirring = np.exp(4 * blur(random.normal(size=frames), 20))
    wrists = np.outer(stirring, [_RESTING_SPEED] * 2)
    lift = _unless_pinned(np.full((frames, 2), -1.0), brief)
    return Plan(wrists, lift, nods, _RESTING_HEAD * stirring + 0.9 * nods)


def _hands(side: float, pair: float) -> np.ndarray:
    """Each hand's share of a phrase's strokes; with none it hangs. Most people lead right."""
    other = 0.8 if pair < 0.34 else 0.35 if pair < 0.62 else 0.08
    return np.array([1, other] if side < 0.65 else [other, 1])


def _lowering(phrase: Phrase, following: Phrase | None, chance: float) -> int:
    """The frame at which the hands are half way down, unless the next phrase needs them."""
    if following is None or following.start - phrase.stop > _SETTLING_PAUSE:
        return phrase.stop + _TRAVEL // 2 + _HOLD_AFTER * (2 if phrase.ending == "question" else 1)
    if phrase.ending == "sentence" and chance < 0.45:
        return phrase.stop - 2
    return following.start + 2


def _strongest(phrase: Phrase, gap: float, threshold: float, last: int) -> list[tuple[int, float]]:
    """The most stressed syllables that are `gap` apart. Stillness sets off an emphasis."""
    chosen: dict[int, float] = {}
    for place in np.argsort(-phrase.stress, kind="stable"):
        frame, stress = int(phrase.syllables[place]), float(phrase.stress[place])
        room = all(abs(frame - f) >= gap * (1 + (s >= EMPHASIS) / 2) for f, s in chosen.items())
        if stress >= EMPHASIS or (
            room and frame - last >= gap and (stress > threshold or not chosen)
        ):
            chosen[frame] = stress
    return sorted(chosen.items())


def _stroke_speed(stress: float, quantiles: Sequence[float], burst: float) -> float:
    if stress >= EMPHASIS:
        return 1.5 * quantiles[-1]
    usual = np.interp(stress, np.linspace(0.3, 1.35, len(quantiles)), quantiles)
    return min(float(usual * burst), _FASTEST_STROKE)


def _add_bump(track: np.ndarray, centre: int, width: float, height: float | np.ndarray) -> None:
    frames = np.arange(max(centre - 12, 0), min(centre + 13, len(track)))
    track[frames] += np.multiply.outer(np.exp(-0.5 * ((frames - centre) / width) ** 2), height)


def _lift(raised: np.ndarray, brief: Brief) -> np.ndarray:
    """(T, 2) from 0 for a hanging hand to 1, with time left to start and end the line at ease."""
    free = np.zeros(len(raised), bool)
    free[brief.line.start + _TRAVEL // 2 : brief.line.stop - _TRAVEL // 2 - 1] = True
    raised = raised & (free | brief.pinned)[:, None]
    # A hand neither drops nor rises for a moment only.
    raised = erode(~erode(~raised, 8), 8)
    raised = ~erode(~erode(raised, 6), 6)
    kernel = np.diff(ease(np.linspace(0, 1, _TRAVEL + 2)))
    return np.stack([np.convolve(hand, kernel, "same") for hand in raised.T], 1)


def _unless_pinned(lift: np.ndarray, brief: Brief) -> np.ndarray:
    return lift * (1 - blur(brief.pinned, 3))[:, None]
