"""The bones that an animator would move to pose each role, found by following constraints."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile

import numpy as np

from mdt_a2g.arrays import floats
from mdt_a2g.motion.skeleton import SIDES
from mdt_a2g.rigs import roles
from mdt_a2g.rigs.anatomy import Anatomy
from mdt_a2g.rigs.families import listed_controls
from mdt_a2g.rigs.hierarchy import is_same_place
from mdt_a2g.rigs.rig import STILL, Bone, Link, Rigid, length

_BESIDE = 0.25  # metres on a figure of human size, from a control to what it carries
# The roles that a limb's IK target and its pole go with, by the role that has the constraint.
_LIMBS = {
    side + solved: (side + end, side + upper)
    for side in SIDES
    for upper, lower, end in roles.LIMBS
    for solved in (lower, end)
}


class Handles:
    def __init__(self, anatomy: Anatomy) -> None:
        self._anatomy, self._rig = anatomy, anatomy.rig
        self.by_role: dict[str, list[str]] = {role: [] for role in anatomy.joints}
        # A handle that does not leave its role at rest where it was built is first moved so.
        self.corrections: dict[str, Rigid] = {}
        self._owners = {bone: role for role, bone in anatomy.bones.items()}
        self._roots = set(self._rig.ancestors(anatomy.bones["Hips"]))
        listed = {role: listed_controls(self._rig, bone) for role, bone in anatomy.bones.items()}
        # For each role, its bone and all those that it copies.
        self.sources = {
            role: [self._rig.bones[name] for name in listed[role]] or self._copied_by(bone)
            for role, bone in anatomy.bones.items()
        }
        for role, sources in self.sources.items():
            if listed[role]:
                self._add(role, *listed[role])
            else:
                self._add_drivers(role, sources)
        if not listed["Hips"]:
            self._add_torso()
        for role, sources in self.sources.items():
            for bone in sources:
                for link in bone.links:
                    if link.kind == "pole" or not listed[role]:
                        self._add_target(role, bone, link)
        for names in self.by_role.values():
            names[:] = [name for name in names if not self._is_carried(name, names)]

    def _above(self, name: str) -> Iterator[Bone]:
        return (self._rig.bones[other] for other in self._rig.ancestors(name))

    def _add(self, role: str, *names: str) -> None:
        for name in names:
            if self._owners.setdefault(name, role) == role and name not in self.by_role[role]:
                self.by_role[role].append(name)

    def _is_carried(self, name: str, fellows: list[str]) -> bool:
        """Whether it is a hidden bone that a control of its own role already takes along."""
        bone = self._rig.bones[name]
        is_hidden = not (bone.is_control or bone.links or name in self.corrections)
        return is_hidden and bone.parent in fellows and self._rig.bones[bone.parent].is_control

    def _copied_by(self, name: str) -> list[Bone]:
        """Both sides of a switch between FK and IK, so that it may stand either way."""
        found = [bone := self._rig.bones[name]]
        for copier in found:
            for link in copier.links:
                target = self._rig.bones[link.target]
                is_copy = link.kind in ("transform", "rotation") and not link.is_local
                counts = link.influence > 0.5 or is_same_place(self._rig, bone.head, target.head)
                if is_copy and counts and target not in found and target.name not in self._owners:
                    found.append(target)
        return found

    def _add_drivers(self, role: str, sources: list[Bone]) -> None:
        free = [bone for bone in sources if not bone.linked("transform", "rotation")]
        handles = {bone: bone for bone in sources if bone.is_control and not bone.is_locked}
        for bone in free:
            if bone not in handles and (control := self._stacked_control(bone)):
                handles[bone] = control
        inner = [bone for bone in free if bone not in handles and not bone.is_locked]
        inner = [bone for bone in inner if not (handles and self._is_placed_by_ik(bone))]
        handles |= {bone: bone for bone in (inner if inner or handles else free)}
        own = sources[0].axes
        for source, handle in handles.items():
            self._add(role, handle.name)
            if not np.allclose(source.axes, own, atol=1e-2):
                turn = (own @ source.axes.T)[None]
                self.corrections[handle.name] = Rigid.taking(source.head, source.head, turn)

    def _stacked_control(self, bone: Bone) -> Bone | None:
        def is_on_the_joint(other: Bone) -> bool:
            is_near = is_same_place(self._rig, other.head, bone.head)
            return is_near and other.name not in self._owners

        stack = takewhile(is_on_the_joint, self._above(bone.name))
        return next((other for other in stack if other.is_control and not other.is_locked), None)

    def _is_placed_by_ik(self, bone: Bone) -> bool:
        """Whether it is a target, or in a chain that a pole turns."""
        for owner in (other for sources in self.sources.values() for other in sources):
            for link in owner.links:
                if (link.kind == "ik" and link.target == bone.name) or (
                    link.kind == "pole" and bone.name in (owner.name, owner.parent)
                ):
                    return True
        return False

    def _add_torso(self) -> None:
        """The controls round the hips carry the whole body, and those of the spine with it."""
        for driver in list(self.by_role["Hips"]):
            for bone in self._above(driver):
                distance = length(self._anatomy.head(bone.name) - self._anatomy.pelvis)
                if bone.is_control and distance < _BESIDE * self._anatomy.scale:
                    self._add("Hips", bone.name)

    def _add_target(self, role: str, bone: Bone, link: Link) -> None:
        end, upper = _LIMBS.get(role, (role, role))
        if link.kind == "ik":
            self._add(end, self._handle(link.target))
        elif link.kind == "aim" and link.influence > 0.5:
            target = self._rig.bones[self._handle(link.target)]
            if target.is_control or not target.is_locked:
                self._add(role, target.name)
        elif link.kind == "pole" and role in _LIMBS:
            self._add(upper, handle := self._handle(link.target))
            above = {*self._rig.ancestors(bone.name)}
            first = next(
                (b for b in self.sources[upper] if b.name in above), self.sources[upper][0]
            )
            self.corrections[handle] = Rigid(STILL.turn, self._pole_shift(first, link)[None])

    def _pole_shift(self, upper: Bone, link: Link) -> np.ndarray:
        """To where the pole leaves the limb as it is; riggers place it there only roughly."""
        pole = self._rig.bones[link.target].head
        towards = upper.axes @ floats([np.cos(link.angle), 0, np.sin(link.angle)])
        return upper.head + towards * length(pole - upper.head) - pole

    def _handle(self, name: str) -> str:
        """What moves a hidden target: the nearest control above it, and of equals the topmost."""
        bone, scale = self._rig.bones[name], self._anatomy.scale
        above = takewhile(lambda other: other not in self._roots, self._rig.ancestors(name))
        controls = [other for other in above if self._rig.bones[other].is_control]
        distances = {
            other: round(length(self._rig.bones[other].head - bone.head) / scale, 2)
            for other in reversed(controls)
        }
        nearest = min(distances, key=distances.__getitem__, default=name)
        return name if bone.is_control or distances.get(nearest, 0) > _BESIDE else nearest


handles_of = lru_cache(maxsize=32)(Handles)
