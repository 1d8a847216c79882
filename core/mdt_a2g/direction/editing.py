"""A director's edits of a plan. What they touch is locked, and so outlives the next take."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from mdt_a2g.direction.busy_hands import can_make, free_hand
from mdt_a2g.direction.events import BEAT, Gesture, Planned
from mdt_a2g.direction.plan import Plan
from mdt_a2g.direction.repertoire import Repertoire
from mdt_a2g.direction.running_order import last_posture, performed
from mdt_a2g.direction.scheduling import draft
from mdt_a2g.direction.tags import Tag
from mdt_a2g.direction.targets import Targets, direction_to
from mdt_a2g.errors import InputError, notify

Period = tuple[float, float]  # seconds

# Seconds by which a new take, or a corrected transcript, may move what is the same event.
_SAME_GESTURE, _SAME_BEAT = 0.8, 0.25
# Seconds over which an event shows in the motion around it: before its stroke, and after its end.
_LEAD, _TRAIL = 2.2, 1.0
_BEAT_LEAD = 1.3
_LATEST = 35  # after the speech


def new_gesture(
    plan: Plan, time: float, tag: Tag, repertoire: Repertoire, targets: Targets
) -> Gesture:
    """With the hand and the variant that the planner would give it."""
    tag = replace(tag, hand=free_hand(plan.options.busy_hands) or tag.hand)
    gesture = draft(time, tag, None, repertoire, targets, plan.options.chance)
    return _placed(gesture, plan, repertoire, targets)


def revised(
    plan: Plan, gesture: Gesture, changes: dict[str, Any], repertoire: Repertoire, targets: Targets
) -> Gesture:
    """A new kind or target brings its own hand, hold and variant, unless they are given too."""
    name, is_aimed_anew = changes.get("name", gesture.name), "target" in changes
    was = _as_planned(gesture)
    if name != gesture.name or (is_aimed_anew and changes["target"] != gesture.target):
        target = changes.get("target", gesture.target if repertoire.aims(name) else None)
        # A beat's size is a speed, and would make a giant of a gesture.
        size = gesture.size if (name == BEAT) == (gesture.name == BEAT) else 1.0
        tag = Tag(name, changes.get("hand"), size, target)
        gesture = new_gesture(plan, changes.get("time", gesture.time), tag, repertoire, targets)
    given = {field: value for field, value in changes.items() if field != "locked"}
    if given.get("target") and not repertoire.aims(name):
        raise InputError(f"{name!r} takes no target")
    if (busy := plan.options.busy_hands) and given.get("hand") in (busy, "both"):
        raise InputError(f"The {busy} hand is busy" if free_hand(busy) else "Both hands are busy")
    if given.get("variant", 1) > (count := repertoire.variant_count(name)):
        raise InputError(f"{name!r} has no variant {given['variant']}; it has {count}")
    gesture = _placed(replace(gesture, **given, instead_of=was), plan, repertoire, targets)
    if not can_make(gesture, plan.options.busy_hands, repertoire):
        raise InputError(f"{name!r} needs a hand that is busy")
    return (
        gesture if changes.get("locked", True) else replace(gesture, locked=False, instead_of=None)
    )


def _as_planned(gesture: Gesture) -> Planned | None:
    """None for one that a director added."""
    return gesture.instead_of or (None if gesture.locked else Planned(gesture.name, gesture.time))


def _placed(gesture: Gesture, plan: Plan, repertoire: Repertoire, targets: Targets) -> Gesture:
    count = repertoire.variant_count(gesture.name)  # an own gesture may have been saved anew
    gesture = replace(gesture, variant=min(gesture.variant, count))
    time = round(max(gesture.time, repertoire.phases(gesture).earliest), 3)
    gesture = replace(gesture, time=time, word=plan.word_at(time), locked=True)
    if sightings := targets.get(gesture.target or ""):
        return replace(gesture, direction=direction_to(sightings, time))
    return gesture


def exchanged(plan: Plan, old: Gesture | None, new: Gesture | None) -> Plan:
    """With no `old` it adds, and with no `new` it removes."""
    gestures = [gesture for gesture in plan.gestures if gesture is not old]
    if new:
        return replace(plan, gestures=sorted([*gestures, new], key=lambda gesture: gesture.time))
    assert old
    was = _as_planned(old)
    return replace(plan, gestures=gestures, removed=[*plan.removed, *filter(None, [was])])


def edits_of(plan: Plan, delay: float = 0) -> Plan:
    """Only what is locked or removed, so many seconds later."""

    def later(event: Any) -> Any:
        return event and replace(event, time=round(event.time + delay, 3))

    locked = (gesture for gesture in plan.gestures if gesture.locked)
    return Plan(
        gestures=[replace(later(g), instead_of=later(g.instead_of)) for g in locked],
        removed=[*map(later, plan.removed)],
    )


def trimmed(plan: Plan, start: float, repertoire: Repertoire) -> Plan:
    """For a line that now begins at this second of the plan, which may be before its first."""
    return replace(
        plan.since(start).shifted(-start, earliest=0),
        seconds=plan.seconds and plan.seconds - start,
        options=plan.options.delayed(-start),
        posture=last_posture(plan, repertoire, start),
    )


def with_edits(
    fresh: Plan, edited: Plan, tagged: Iterable[Planned], repertoire: Repertoire, targets: Targets
) -> Plan:
    """A new plan of the same line, in which the edits of an earlier one still hold."""
    edits, seconds, known = edits_of(edited), fresh.seconds or 0, {BEAT, *repertoire.names}
    for lost in sorted({gesture.name for gesture in edits.gestures} - known):
        notify(f"Your {lost!r} was left out, as this model and library have no such gesture")

    def is_near(planned: Planned | None) -> bool:
        return planned is not None and -1 < planned.time < seconds + 1

    kept = [
        g if is_near(g.instead_of) else replace(g, instead_of=None)
        for g in edits.gestures
        if g.name in known and -0.25 < g.time < seconds + 3
    ]
    removed = [*filter(is_near, edits.removed)]
    taken = [*removed, *(g.instead_of for g in kept if g.instead_of)]
    taken += [Planned(g.name, g.time) for g in kept if g.name == BEAT or not g.instead_of]
    gestures = list(fresh.gestures)
    for planned in taken:
        if alike := [gesture for gesture in gestures if _is_the_same(planned, gesture)]:
            gestures.remove(min(alike, key=lambda gesture: abs(gesture.time - planned.time)))
    for tag in tagged:
        if any(_is_the_same(planned, tag) for planned in removed):
            notify(f"[{tag.name}] at {tag.time:.1f} s stays deleted, until you forget the edits")
    gestures += (_placed(gesture, fresh, repertoire, targets) for gesture in kept)
    return replace(fresh, gestures=sorted(gestures, key=lambda g: g.time), removed=removed)


def _is_the_same(planned: Planned, other: Gesture | Planned) -> bool:
    slack = _SAME_BEAT if planned.name == BEAT else _SAME_GESTURE
    return other.name == planned.name and abs(other.time - planned.time) < slack


def changed_stretches(old: Plan, new: Plan, repertoire: Repertoire) -> list[Period]:
    """Where the two are performed differently, in order and apart."""
    if old.options != new.options:
        return [(0, (new.seconds or 0) + _LATEST)]
    before, after = ({*performed(plan, repertoire)} for plan in (old, new))
    holds = defaultdict(list)
    for gesture in before ^ after:
        holds[replace(gesture, word=None, locked=False, instead_of=None, hold=None)].append(gesture)
    reaches = [_reach(alike, repertoire) for alike in holds.values()]
    stretches: list[Period] = []
    for start, end in sorted(filter(None, reaches)):
        if stretches and start < stretches[-1][1] + 1:
            start, earlier_end = stretches.pop()
            end = max(end, earlier_end)
        stretches.append((start, end))
    return stretches


def _reach(alike: list[Gesture], repertoire: Repertoire) -> Period | None:
    """Of one gesture that comes or goes, or of two that differ at most in their holds."""
    time, phases = alike[0].time, [repertoire.phases(gesture) for gesture in alike]
    if len(alike) > 1 and alike[0].hold == alike[1].hold:
        return None
    if alike[0].name == BEAT:
        return time - _BEAT_LEAD, time + max(g.hold or 0 for g in alike) + _LEAD
    end = time + max(_LEAD, *(p.end + _TRAIL for p in phases))
    if len(alike) > 1:
        return time + min(p.held_until for p in phases) - _TRAIL, end
    return time + min(phases[0].start - _TRAIL, -_LEAD), end
