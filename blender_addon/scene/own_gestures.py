"""Reads a gesture off a character, and writes its file."""

from pathlib import Path

import bpy
import numpy as np
from bpy.types import Object

from mdt_a2g import InputError
from mdt_a2g.gestures import library
from mdt_a2g.gestures.capture import capture_gesture, touched_spots
from mdt_a2g.gestures.definition import MAX_SECONDS
from mdt_a2g.motion.skeleton import FPS
from mdt_a2g.rigs.capture import capture, pose_of

from . import armatures, strips
from .preferences import gesture_folder


def save_gesture(
    armature: Object, name: str, words: list[str], span: tuple[int, int] | None, may_replace: bool
) -> Path:
    """With no span, of the present pose."""
    path = library.path_for(name, Path(gesture_folder() or library.default_folder()))
    if path.exists() and not may_replace:
        raise InputError(f"You have a gesture named {path.stem!r}; choose Replace, or another name")
    anatomy = armatures.read_anatomy(armature)
    bones, rate = list(anatomy.bones.values()), strips.frame_rate(bpy.context.scene)
    if span is None:
        moves = armatures.present_moves(armature, bones)
    elif 0 < span[1] - span[0] < MAX_SECONDS * rate:
        frames = np.arange(span[0], span[1] + 1e-3, rate / FPS)
        moves = armatures.moves_at(armature, bones, frames.tolist())
    else:
        raise InputError(f"A gesture must end after it starts, and within {MAX_SECONDS} s")
    touches = touched_spots(pose_of(anatomy, moves))
    library.write_definition(capture_gesture(capture(anatomy, moves), words, touches), path)
    return path
