"""A character's body, as far as its animation is concerned."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from bpy.types import Object

from mdt_a2g.motion.rotations import angle_between
from mdt_a2g.rigs import roles
from mdt_a2g.rigs.anatomy import Anatomy
from mdt_a2g.rigs.controls import Controls

from . import channels, held_pose, layers, takes
from .layers import Layer

_OFF_THE_SPOT = 0.25  # metres
_BENT_LEG = np.radians(50)


@dataclass(frozen=True)
class Body:
    armature: Object
    anatomy: Anatomy

    @cached_property
    def bones(self) -> list[str]:
        """The controls of all its parts."""
        return Controls(self.anatomy, roles.PARTS).keyed

    @cached_property
    def paths(self) -> set[str]:
        return channels.posing_paths(self.armature, self.bones)

    def users_layers(self) -> tuple[list[Layer], list[Layer]]:
        """The user's layers on it: those that only hold a bind pose, and those that are work."""
        bind_poses: list[Layer] = []
        work: list[Layer] = []
        for layer in takes.users_layers(self.armature):
            if layer.curves_on(self.paths):
                is_bind = held_pose.is_only_a_bind_pose(
                    self.armature, self.anatomy, layer, self.paths
                )
                (bind_poses if is_bind else work).append(layer)
        return bind_poses, work

    def walks_or_sits(self, frames: Iterable[int]) -> bool:
        """Whether the user's animation has it far from standing on its spot at any of these."""
        legs, work = Controls(self.anatomy, ["legs"]).keyed, self.users_layers()[1]
        return any(
            np.linalg.norm(pose.location) > _OFF_THE_SPOT * self.anatomy.scale
            or angle_between(np.eye(3), pose.rotation)[0] > _BENT_LEG
            for frame in (frames if work else ())
            for pose in channels.as_poses(
                self.armature, legs, layers.values_at(work, frame)
            ).values()
        )

    def ground_level(self) -> int:
        """Above which an idle goes: over any bind pose, and beneath all else."""
        return max((layer.level for layer in self.users_layers()[0] if layer.strip), default=-1)
