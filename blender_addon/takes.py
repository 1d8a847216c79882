"""A character's takes: every version of every line, of which one a line is playing."""

import bpy

from . import keys, timeline
from .compat import Blender
from .settings import FORMAT


def of_line(armature: Blender, line: str) -> list[Blender]:
    return [take for take in armature.a2g.takes if take.line == line and take.action]


def playing(armature: Blender) -> dict[str, Blender]:
    """By line, without the idle."""
    takes = armature.a2g.takes
    return {take.line: take for take in takes if take.is_current and take.action and take.line}


def add(armature: Blender, line: str, action: Blender, seed: int, *, is_rebake: bool) -> Blender:
    """Record a take. A re-bake replaces the one with its seed, unless the user has touched that."""
    takes = armature.a2g.takes
    timeline.withdraw(armature, [take.action for take in of_line(armature, line)])
    for place in reversed(range(len(takes))):
        old = takes[place].action
        is_same = is_rebake and takes[place].line == line and takes[place].seed == seed
        if old is None or (is_same and _is_untouched(takes[place])):
            takes.remove(place)
            if old:
                bpy.data.actions.remove(old)
    action.name = f"{armature.name} {line} {seed}" if line else f"{armature.name} Idle"
    take = takes.add()
    take.name, take.line, take.action, take.seed = action.name, line, action, seed
    take.fingerprint = keys.fingerprint(action)
    armature.a2g.format = FORMAT
    return take


def _is_untouched(take: Blender) -> bool:
    """The list of takes is one user. Any other is the user's doing, and so is a fake user."""
    return take.action.users <= 1 and take.fingerprint == keys.fingerprint(take.action)


def play(armature: Blender, chosen: Blender, as_strip: bool) -> None:
    siblings = of_line(armature, chosen.line)
    timeline.withdraw(armature, [take.action for take in siblings])
    for take in siblings:
        take.is_current = take == chosen
    if len(siblings) > 1:  # so that Generate Gestures re-bakes the take that is playing
        armature.a2g.seed = chosen.seed
    timeline.play(armature, chosen, as_strip)
