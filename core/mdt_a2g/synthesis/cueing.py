"""A plan's events as cues: when and how much to move. The network decides how."""

from dataclasses import dataclass

import numpy as np

from mdt_a2g.direction.events import BEAT, Gesture, Hand
from mdt_a2g.direction.plan import Plan
from mdt_a2g.direction.temper import Temper
from mdt_a2g.motion.skeleton import FPS
from mdt_a2g.runtime.manifest import Manifest
from mdt_a2g.signals import add_bump, blur, ease, erode
from mdt_a2g.synthesis.canvas import Canvas
from mdt_a2g.synthesis.cues import Cues, Occurrence


@dataclass(frozen=True)
class _Hands:
    """Lengths are frames, and speeds m/s."""

    lead: int = 3  # movement is about 100 ms ahead of the voice
    stroke_width: float = 2.6
    fastest: float = 4.5
    wind_up: int = 11  # before a stroke
    wind_up_speed: float = 0.5  # of the stroke's, and at most that of a large one
    drift: int = 12  # after a stroke
    drift_speed: float = 0.18  # of the stroke's
    second_hand: float = 0.8  # of the leading hand's speed, when both strike
    idle_hand: tuple[float, float] = (0.08, 0.35)  # likewise, if it hangs and if it is raised
    travel: int = 18  # to raise or to drop a hand
    travel_metres: float = 0.24
    vigours: tuple[float, ...] = (0.5, 1.1, 1.6)
    heights: tuple[float, ...] = (0.55, 0.8, 1)  # the lift of a raised hand at those vigours
    usual_lift: float = 0.6
    resting_speed: float = 0.03
    holding_speed: float = 0.06


@dataclass(frozen=True)
class _Head:
    """Speeds are radians a second."""

    lead: int = 2
    nod_width: float = 2.4
    nod_speed: float = 0.5
    resting_speed: float = 0.04
    talking_speed: float = 0.24


_HANDS, _HEAD = _Hands(), _Head()
_COLUMNS: dict[Hand, list[int]] = {"right": [0], "left": [1], "both": [0, 1]}


def cues_for(
    plan: Plan, canvas: Canvas, temper: Temper, pinned: np.ndarray, manifest: Manifest
) -> Cues:
    beats = sorted((g for g in plan.gestures if g.name == BEAT and g.size), key=lambda g: g.time)
    stirring = np.exp(4 * blur(temper.chance.noise("stirring", (len(canvas),)), 20))
    lift = _lift(_raised(plan, beats, canvas, pinned))
    reach = np.clip((1 + temper.style.lift) / (1 + _HANDS.usual_lift), 0.3, 1)  # some stay low

    striking = _stroke_speeds(beats, canvas, temper, lift) * (0.35 + 0.65 * lift)
    travelling = np.abs(np.gradient(lift, axis=0)) * reach * _HANDS.travel_metres * FPS
    still = (1 - lift) * _HANDS.resting_speed * stirring[:, None] + lift * _HANDS.holding_speed
    wrists = np.maximum(striking, travelling) + still
    wrists[1:, 1] = wrists[:-1, 1]  # two hands are never quite together

    height = np.interp(temper.vigour * temper.liveliness, _HANDS.vigours, _HANDS.heights)
    lift = (reach * lift * (1 + height[:, None]) - 1) * (1 - blur(pinned, 3))[:, None]
    nods = _nod_speeds(plan, canvas, temper)
    talking = _HEAD.talking_speed * temper.vigour * blur(_talking(plan, canvas), 4)
    head = _HEAD.resting_speed * stirring + talking + 0.9 * nods
    return Cues(
        wrists,
        lift,
        nods,
        head,
        np.zeros((len(canvas), 2, 3)),
        0 * lift,
        _occurrences(plan, canvas, manifest),
    )


def _talking(plan: Plan, canvas: Canvas) -> np.ndarray:
    talking = np.zeros(len(canvas))
    for phrase in plan.phrases:
        talking[canvas.place(phrase.start) : canvas.place(phrase.end)] = 1
    return talking


def _raised(plan: Plan, beats: list[Gesture], canvas: Canvas, pinned: np.ndarray) -> np.ndarray:
    """(T, 2) bool, with time left to start and end the line at ease."""
    raised = np.zeros((len(canvas), 2), bool)
    for phrase in plan.phrases:
        if phrase.raised:
            first = max(canvas.place(phrase.start) - _HANDS.lead, 0)
            raised[first : canvas.place(phrase.end + phrase.hold), _COLUMNS[phrase.raised]] = True
    for beat in beats:
        place, half = canvas.place(beat.time), _HANDS.travel // 2
        for column in _COLUMNS[beat.hand]:
            if not raised[place, column]:  # someone has added it where the hand was down
                raised[max(place - half - _HANDS.lead, 0) : place + half, column] = True
    free = pinned.copy()
    free[canvas.line.start + _HANDS.travel // 2 : canvas.line.stop - _HANDS.travel // 2 - 1] = True
    return raised & free[:, None]


def _lift(raised: np.ndarray) -> np.ndarray:
    """(T, 2) from 0 for a hanging hand to 1."""
    # A hand neither drops nor rises for a moment only.
    raised = erode(~erode(~raised, 8), 8)
    raised = ~erode(~erode(raised, 6), 6)
    kernel = np.diff(ease(np.linspace(0, 1, _HANDS.travel + 2)))
    return np.stack([np.convolve(hand, kernel, "same") for hand in raised.T], 1)


def _stroke_speeds(
    beats: list[Gesture], canvas: Canvas, temper: Temper, lift: np.ndarray
) -> np.ndarray:
    """(T, 2)"""
    strokes, drift = np.zeros((2, len(canvas), 2))
    mood, last = temper.mood, -FPS
    for beat in beats:
        place = canvas.place(beat.time)
        peak = place - _HANDS.lead
        speed = min(beat.size * temper.style.usual_speed * temper.vigour[place], _HANDS.fastest)
        top = speed * _shares(beat, lift[place], temper.whim("side", int(canvas.frames[place])))
        width = (_HANDS.stroke_width + min(0.75 * beat.size, 1.2)) / mood.tempo[place] ** 0.5
        add_bump(strokes, peak, width, top)
        if place - last > 2 * _HANDS.wind_up:  # from a hold, the hand first draws back
            gentle = _HANDS.wind_up_speed * min(1, 2 / beat.size)
            add_bump(strokes, peak - _HANDS.wind_up, _HANDS.stroke_width, gentle * top)
        # The hands drift on between strokes, and hold once the last has played out.
        until = max(peak + round(_HANDS.drift / mood.holds[place]), 0)
        drift[max(peak - _HANDS.wind_up, 0) : until] = _HANDS.drift_speed * top
        last = place
    return strokes + blur(drift, 3)


def _shares(beat: Gesture, lift: np.ndarray, side: float) -> np.ndarray:
    """Each hand's part in a stroke, right then left."""
    if beat.hand == "both":
        return np.array([1, _HANDS.second_hand] if side < 0.65 else [_HANDS.second_hand, 1])
    shares = np.interp(lift, (0, 1), _HANDS.idle_hand)
    shares[_COLUMNS[beat.hand]] = 1
    return shares


def _nod_speeds(plan: Plan, canvas: Canvas, temper: Temper) -> np.ndarray:
    speeds = np.zeros(len(canvas))
    for nod in plan.nods:
        place = canvas.place(nod.time)
        top = _HEAD.nod_speed * nod.size * temper.vigour[place] ** 0.5
        add_bump(speeds, place - _HEAD.lead, _HEAD.nod_width, top)
    return speeds


def _occurrences(plan: Plan, canvas: Canvas, manifest: Manifest) -> list[Occurrence]:
    learned = {gesture.name: gesture for gesture in manifest.gestures}
    return [
        Occurrence(gesture, max(canvas.place(event.time) - gesture.fade, 0), event.hand == "left")
        for event in plan.gestures
        if (gesture := learned.get(event.name))
    ]
