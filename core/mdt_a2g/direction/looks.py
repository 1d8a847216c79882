"""Rules for the gaze: at whoever the character talks with, and away while it finds its words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from mdt_a2g.chance import Chance
from mdt_a2g.direction.casting import Company, Share, cast
from mdt_a2g.direction.events import Glance, Look, frame_of, seconds_of
from mdt_a2g.direction.tags import LOOK, named_object
from mdt_a2g.direction.targets import DIRECTIONS, Sighting, direction_to
from mdt_a2g.errors import nearest_names, notify
from mdt_a2g.motion.skeleton import FPS
from mdt_a2g.text.clauses import Clause
from mdt_a2g.text.script import FULL_STOPS


@dataclass(frozen=True)
class _Habits:
    """Lengths are seconds."""

    to_a_new_voice: float = 0.25  # after it begins
    before_a_word: float = 0.15  # a tagged look is there by then
    shortest_thought: float = 1.7  # that begins with a glance
    glancing: float = 0.85  # the chance of one
    between_glances: float = 2.2
    share_of_a_thought: float = 0.33
    longest_glance: float = 1.1
    aside: tuple[float, float] = (19, 30)  # degrees
    downwards: float = 0.65  # the share of glances that go down, and not up


_HABITS = _Habits()
_BEHIND = -0.77  # the cosine of 140 degrees
_AFTERWARDS = 5  # seconds by which the last look outlasts the speech, for a late gesture


def looks(share: Share, company: Company) -> list[Look]:
    usual, tagged = dict(_usual(share, company)), dict(_tagged(share, company))
    changes: list[tuple[float, str | None]] = []
    ordinary = chosen = None
    for time in sorted({*usual, *tagged}):
        ordinary, chosen = usual.get(time, ordinary), tagged.get(time, chosen)
        if not changes or changes[-1][1] != (chosen or ordinary):
            changes.append((time, chosen or ordinary))
    return [
        look_at(target, round(start, 3), round(end, 3), company)
        for (start, target), (end, _) in pairwise(
            [*changes, (share.own.seconds + _AFTERWARDS, None)]
        )
        if target
    ]


def look_at(target: str, start: float, end: float, company: Company) -> Look:
    if not (sightings := company.heads.get(target)):
        return Look(start, end, target)
    times = [start, *(round(s.time, 3) for s in sightings if start < s.time < end), end]
    path = [Sighting(time, direction_to(sightings, time)) for time in times]
    if all(sighting.place[2] < _BEHIND for sighting in path):
        notify(f"{target!r} is too far behind {company.name!r} to be looked at; turn the character")
    return Look(start, end, target, tuple(path if len({s.place for s in path}) > 1 else path[:1]))


def _usual(share: Share, company: Company) -> Iterator[tuple[float, str | None]]:
    """At whoever speaks; and while it speaks itself, at whom it answers or who will answer."""
    roles = cast((turn.speaker for turn in share.turns), company.characters)
    others = [turn for turn in share.turns if not turn.is_own and turn.speaker in roles]
    if company.look_at or not others:
        yield 0, company.look_at or company.partner
        return
    yield 0, roles[others[0].speaker]
    yield from ((turn.start + _HABITS.to_a_new_voice, roles[turn.speaker]) for turn in others[1:])


def _tagged(share: Share, company: Company) -> Iterator[tuple[float, str | None]]:
    """A bare [look] goes back to the usual."""
    for direction in share.own.script.directions:
        name, *words = direction.name.split()
        if name.lower() != LOOK:
            continue
        target, rest = named_object(words, company.heads)
        rest = [word for word in rest if word.lower() not in ("at", "to", "the")]
        written = " ".join(rest)
        target = target or cast([written], company.characters).get(written)
        target = target or next((word for word in DIRECTIONS if word == written.lower()), None)
        if rest and not target:
            nearest = nearest_names(written, [*company.heads, *DIRECTIONS])
            notify(f"[{direction.name}]: there is no {written!r}; the nearest names are {nearest}")
        elif target and target not in DIRECTIONS and not company.heads.get(target):
            notify(f"[{direction.name}] was left out, as {company.name!r} cannot see {target!r}")
        else:
            yield max(direction.time - _HABITS.before_a_word, 0), target


def glances(clauses: Sequence[Clause], planned: Sequence[Look], chance: Chance) -> Iterator[Glance]:
    """A speaker looks away as a thought begins, and is back well before it ends."""
    free_from = 0.0
    for start, end in _thoughts(clauses):
        slot = frame_of(start) // 8
        # A look that has only just begun must be seen.
        is_new = any(look.start > 0 and -1 < start - look.start < 1 for look in planned)
        if end - start < _HABITS.shortest_thought or start < free_from or is_new:
            continue
        if chance.draw("glance", slot) < _HABITS.glancing:
            length = min(_HABITS.share_of_a_thought * (end - start), _HABITS.longest_glance)
            turn = chance.between(*_HABITS.aside, "glance aside", slot)
            turn *= 1 if chance.draw("glance left", slot) < 0.5 else -1
            rise = -12 if chance.draw("glance down", slot) < _HABITS.downwards else 9
            start = max(start, 0.3)  # a line begins as the one before it has ended
            yield Glance(round(start, 3), round(start + length, 3), round(turn, 1), rise)
            free_from = start + length + _HABITS.between_glances


def _thoughts(clauses: Sequence[Clause]) -> Iterator[tuple[float, float]]:
    first = None
    for clause, following in zip(clauses, [*clauses[1:], None], strict=False):
        first = first or clause
        if clause.ending in FULL_STOPS or not following or following.start - clause.stop > FPS:
            yield seconds_of(first.start), seconds_of(clause.stop)
            first = None
