"""Rules for the head: a speaker nods on stress, and a listener as a thought ends."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from mdt_a2g.chance import Chance
from mdt_a2g.direction.events import Nod, seconds_of
from mdt_a2g.motion.skeleton import FPS
from mdt_a2g.text.clauses import Clause


@dataclass(frozen=True)
class _Habits:
    """Lengths are frames."""

    gap: int = 16
    least_stress: float = 0.6
    largest: float = 1.8
    listening_gap: int = 3 * FPS
    at_punctuation: float = 0.7  # the chance that a listener nods
    at_a_breath: float = 0.3
    double_nod: tuple[tuple[int, float], ...] = ((6, 1.2), (19, 0.7))  # delays and sizes


_HABITS = _Habits()


def speaking_nods(clauses: Sequence[Clause]) -> Iterator[Nod]:
    last = -_HABITS.gap
    for clause in clauses:
        for frame, stress in clause.strongest(_HABITS.gap, _HABITS.least_stress, last):
            yield Nod(seconds_of(frame), round(min(stress, _HABITS.largest), 2))
            last = frame


def listening_nods(heard: Sequence[Clause], chance: Chance) -> Iterator[Nod]:
    last = -_HABITS.listening_gap
    for clause in heard:
        likelihood = _HABITS.at_punctuation if clause.ending else _HABITS.at_a_breath
        is_due = clause.stop - last >= _HABITS.listening_gap
        if is_due and chance.draw("nod", clause.stop // FPS) < likelihood:
            for delay, size in _HABITS.double_nod:
                yield Nod(seconds_of(clause.stop + delay), size)
            last = clause.stop
