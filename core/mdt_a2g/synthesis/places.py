"""Where the wrists go on a plan's beats, for a network that takes places."""

from collections.abc import Sequence

import numpy as np

from mdt_a2g.arrays import floats
from mdt_a2g.direction.events import COLUMNS, Gesture, frame_of
from mdt_a2g.direction.temper import SPELL, Temper
from mdt_a2g.runtime.manifest import GestureSpace
from mdt_a2g.signals import blur, ease
from mdt_a2g.synthesis.canvas import Canvas

HANGING = floats([0.225, 0.06, 0.06])
OUT_OF_THE_WAY = floats([0.24, 0.16, 0.17])

_FRAMES = np.arange(-20, 58)  # around a beat
# The hand goes to the beat's place, stays, and drifts home unless another beat takes it on.
_STAY = floats(ease((_FRAMES + 7.5) / 8) * (1 - ease((_FRAMES - 18) / 40)))
_WIND_UP = floats(ease((_FRAMES + 19) / 12) * (1 - ease((_FRAMES + 7.5) / 8)))
_DRAWN_BACK = floats([-0.012, 0.06, -0.015])  # metres, for a usual stroke
_USUAL_SPEED = 0.65  # m/s
_HOME_SHARE, _STROKE_SHARE = 0.7, 0.85  # of a style's spread
_IN_STEP = 0.75  # how far two hands that strike together mirror one another
_OTHER_HAND = 0.25  # of a stroke that is not its own
_NEAREST_TO_MIDLINE = 0.075
_RISE_WITH_VIGOUR = floats([0.03, 0.06, 0.02])


def beat_places(
    beats: Sequence[Gesture], canvas: Canvas, temper: Temper, space: GestureSpace
) -> np.ndarray:
    """(T, 2, 3) of raised wrists, from the hips: outwards, up and forward."""
    vigour, mood = temper.vigour[:, None, None], temper.mood
    spread = floats(space.spread) * vigour**0.5
    centre = floats(space.centre) + _RISE_WITH_VIGOUR * np.tanh(vigour - 1)
    centre += np.stack([mood.hands_out, mood.hands_up, mood.hands_forward], -1)[:, None]
    spells, spell = np.unique(canvas.frames // SPELL, return_inverse=True)
    homes = np.array([_draws(temper, "home", slot) for slot in spells])
    home = centre + spread * _HOME_SHARE * blur(homes[spell], 12)

    places, lifted = home.copy(), np.zeros_like(home)
    for beat in beats:
        at = canvas.place(beat.time)
        frames, inside = canvas.around(at, _FRAMES)
        shares = np.full((2, 1), _OTHER_HAND)
        shares[COLUMNS[beat.hand or "right"]] = 1
        force = min(beat.size * temper.style.usual_speed / _USUAL_SPEED, 3)
        draws = _draws(temper, "stroke", frame_of(beat.time) // 4)
        # A strong stroke always comes down; a light one may go any way.
        draws[:, 1] += min(max(force - 1.5, 0), 1) * (-0.6 - draws[:, 1])
        away = spread[at] * _STROKE_SHARE * min(force, 1.8) ** 0.6 * draws
        places[frames] += _STAY[inside, None, None] * shares * (home[at] + away - places[frames])
        lifted[frames] += (
            _WIND_UP[inside, None, None] * shares * _DRAWN_BACK * force * vigour[at] ** 0.5
        )
    places += lifted
    places[..., 0] = (
        _NEAREST_TO_MIDLINE + np.logaddexp(0, (places[..., 0] - _NEAREST_TO_MIDLINE) * 60) / 60
    )
    return floats(places)


def _draws(temper: Temper, name: str, slot: int) -> np.ndarray:
    """(2, 3) with a deviation of 1, and no far outliers."""
    draws = 3**0.5 * (2 * temper.chance.draws(name, slot, 9).reshape(3, 3) - 1)
    return _IN_STEP * draws[0] + (1 - _IN_STEP**2) ** 0.5 * draws[1:]
