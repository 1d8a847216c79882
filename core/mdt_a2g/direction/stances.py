"""The rule for how the figure stands: it shifts now and then, as a clause begins."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from mdt_a2g.chance import Chance
from mdt_a2g.direction.events import Stance, seconds_of
from mdt_a2g.motion.skeleton import FPS
from mdt_a2g.text.clauses import Clause

SHIFT = 36  # frames that a change of stance takes
_WIDEST = {"weight": 1, "turn": 11, "lean": 3.5, "tilt": 5}


@dataclass(frozen=True)
class Restlessness:
    span: int  # frames between changes
    size: float


TALKING = Restlessness(3 * FPS, 1.0)
QUIET = Restlessness(6 * FPS, 0.5)


def stances(
    clauses: Sequence[Clause], frames: int, habit: Restlessness, chance: Chance
) -> Iterator[Stance]:
    """At both ends the figure stands square, so that takes join up."""
    last = frames - SHIFT // 2 - 1
    starts = np.array([clause.start for clause in clauses])
    moments = [
        _moment(slot, starts, habit.span, chance) for slot in range(frames // habit.span + 1)
    ]
    moments = [moment for moment in moments if moment < last - SHIFT // 2]
    for slot, (start, end) in enumerate(pairwise([*moments, last])):
        amounts = {}
        for name, widest in _WIDEST.items():
            draw = chance.between(-1, 1, name, slot)
            amounts[name] = round(float(np.sign(draw) * abs(draw) ** 0.5 * widest * habit.size), 2)
        yield Stance(seconds_of(start), seconds_of(end), **amounts)


def _moment(slot: int, clause_starts: np.ndarray, span: int, chance: Chance) -> int:
    due = round((slot + chance.between(0.15, 0.45, "shift", slot)) * span)
    near = clause_starts[slice(*np.searchsorted(clause_starts, [due - span / 3, due + span / 3]))]
    return max(int(min(near, key=lambda start: abs(start - due), default=due)), SHIFT // 2)


def square_at(planned: Sequence[Stance], cuts: Sequence[float]) -> list[Stance]:
    """Without the stances that would show at these seconds."""
    fade = seconds_of(SHIFT // 2)
    return [s for s in planned if not any(s.start - fade < cut < s.end + fade for cut in cuts)]
