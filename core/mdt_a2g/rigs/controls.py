"""Which bones to key for a role, and with what values, on plain rigs and control rigs alike."""

from collections.abc import Collection, Mapping

import numpy as np

from mdt_a2g.arrays import floats
from mdt_a2g.motion.clip import Motion
from mdt_a2g.motion.rotations import between, inverse, rotate, slerp
from mdt_a2g.motion.skeleton import SIDES
from mdt_a2g.rigs import roles
from mdt_a2g.rigs.anatomy import Anatomy, length
from mdt_a2g.rigs.families import listed_controls
from mdt_a2g.rigs.retarget import retarget, twist_bones
from mdt_a2g.rigs.rig import STILL, Bone, BonePose, Link, Rig, Rigid
from mdt_a2g.rigs.roles import Part


class Controls:
    """The bones to key so that some parts of a rig move."""

    def __init__(self, anatomy: Anatomy, parts: Collection[Part]) -> None:
        self.anatomy, self.rig = anatomy, anatomy.rig
        self.moving = self._moving_roles(parts)
        self._pole_shifts: dict[str, np.ndarray] = {}
        by_role = self._controls_by_role()
        # Each control, and the bone whose move it copies.
        self.leaders = {name: anatomy.bones[role] for role in by_role for name in by_role[role]}
        self.keyed = [name for role in self.moving for name in by_role[role]]
        if "arms" in parts:
            twists = [bone for side in SIDES for bone in twist_bones(anatomy, side)]
            self.leaders |= {bone: bone for bone in twists}
            self.keyed += twists
        # Hips that are connected to their parent can only be carried by it.
        hips = self.rig.bones[by_role["Hips"][0]]
        free = (
            name for name in self.rig.ancestors(hips.name) if not self.rig.bones[name].is_connected
        )
        self._hip_carrier = next(free) if hips.is_connected and "Hips" in self.moving else None
        self.keyed += [self._hip_carrier] if self._hip_carrier else []
        # Spare bones inside a keyed chain are held at rest, or an old pose of theirs would show.
        self.keyed += [bone for bone in self._spare_bones() if bone not in self.keyed]

    def underlying_bones(self, aims: bool) -> list[str]:
        """Those whose animation `poses` must be told; on a plain hierarchy, only for an aim."""
        bones = self.anatomy.bones
        is_plain = all(name == leader for name, leader in self.leaders.items())
        if "Hips" in self.moving or (is_plain and not aims):
            return []
        unkeyed = [name for name in self.leaders if name not in self.keyed]
        return unkeyed + [bone for role, bone in bones.items() if role not in self.moving]

    def poses(
        self,
        motion: Motion,
        underlying: Mapping[str, Rigid],
        targets: Mapping[str, np.ndarray] | None = None,
    ) -> dict[str, BonePose]:
        moves = retarget(motion, self.anatomy, self.moving, underlying, targets)
        given = {name: moves[leader] for name, leader in self.leaders.items()}
        given |= {
            name: Rigid(given[name].turn, given[name].of(to))
            for name, to in self._pole_shifts.items()
        }
        if self._hip_carrier:
            hips = self.rig.bones[self.anatomy.bones["Hips"]]
            given[self._hip_carrier] = Rigid(STILL.turn, moves[hips.name].of(hips.head) - hips.head)
        evaluator = _Evaluator(self.rig, moves | given | dict(underlying))
        return {name: evaluator.pose(self.rig.bones[name], len(motion)) for name in self.keyed}

    def _moving_roles(self, parts: Collection[Part]) -> list[str]:
        anatomy = self.anatomy
        wanted = [
            role for role in anatomy.bones if any(role in roles.PARTS[part] for part in parts)
        ]
        # A Biped's spine carries its thighs, and a Rigify torso its hips. They must stay with them.
        held = {
            carrier
            for role, carrier in anatomy.carriers.items()
            if role not in wanted and carrier not in roles.lineage(role)
        }
        hips = listed_controls(self.rig, anatomy.bones["Hips"])
        above_hips = {name for control in hips for name in self.rig.ancestors(control)}
        if "Hips" not in wanted:
            held |= {
                r for r in wanted if above_hips & {*listed_controls(self.rig, anatomy.bones[r])}
            }
        return [role for role in wanted if role not in held]

    def _controls_by_role(self) -> dict[str, list[str]]:
        rig, bones = self.rig, self.anatomy.bones
        listed = {role: listed_controls(rig, bone) for role, bone in bones.items()}
        drivers = {role: self._driver(bone) for role, bone in bones.items() if not listed[role]}
        found = listed | {role: [driver] for role, driver in drivers.items()}
        for side in SIDES:
            for limb in (("Arm", "ForeArm", "Hand"), ("UpLeg", "Leg", "Foot")):
                upper, lower, end = (side + joint for joint in limb)
                solved = [drivers[role] for role in (lower, end) if role in drivers]
                for link in (link for bone in solved for link in rig.bones[bone].links):
                    if link.kind == "ik":
                        found[end].append(self._handle(link.target))
                    elif link.kind == "pole":
                        found[upper].append(handle := self._handle(link.target))
                        self._pole_shifts[handle] = self._pole_shift(drivers[upper], link)
        if "Hips" in drivers:
            found["Hips"].append(self._handle(drivers["Hips"]))
        return {role: list(dict.fromkeys(names)) for role, names in found.items()}

    def _pole_shift(self, upper_bone: str, link: Link) -> np.ndarray:
        """To where the pole leaves the limb as it is; riggers place it there only roughly."""
        upper, pole = self.rig.bones[upper_bone], self.rig.bones[link.target]
        towards = upper.axes @ floats([np.cos(link.angle), 0, np.sin(link.angle)])
        return upper.head + towards * length(pole.head - upper.head) - pole.head

    def _driver(self, name: str) -> str:
        """The bone at the end of a line of bones that copy one another."""
        seen = [name]
        while copied := [
            link.target
            for link in self.rig.bones[seen[-1]].links
            if link.kind in ("transform", "rotation")
            and link.influence > 0.5
            and link.target not in seen
        ]:
            seen.append(copied[-1])
        return seen[-1]

    def _handle(self, name: str) -> str:
        """What an animator would grab to move a hidden bone: a shaped ancestor right beside it."""
        bone = self.rig.bones[name]
        for other in (self.rig.bones[n] for n in (name, *self.rig.ancestors(name))):
            if other.is_control:
                return (
                    other.name
                    if length(other.head - bone.head) < 0.2 * self.anatomy.scale
                    else name
                )
        return name

    def _spare_bones(self) -> list[str]:
        spare: list[str] = []
        for name in self.keyed:
            above = list(self.rig.ancestors(name))
            gap = next((above[:n] for n, bone in enumerate(above) if bone in self.leaders), [])
            is_inside = bool(gap) and above[len(gap)] in self.keyed
            if is_inside and self.leaders.get(name) == name:
                spare += [bone for bone in gap if not self.rig.bones[bone].links]
        return list(dict.fromkeys(spare))


class _Evaluator:
    """Where any bone ends up, given some: enough of Blender's constraints to place a control."""

    def __init__(self, rig: Rig, given: Mapping[str, Rigid]) -> None:
        self._rig, self._moves = rig, dict(given)

    def pose(self, bone: Bone, frames: int) -> BonePose:
        base, wanted = self._inherited(bone), self._move(bone.name)
        to_own_axes = inverse(base.turn @ bone.axes)
        offset = wanted.of(bone.head) - base.of(bone.head)
        parent_axes = self._rig.bones[bone.parent].axes if bone.parent else np.eye(3)
        to_location = to_own_axes if bone.has_local_location else inverse(base.turn @ parent_axes)
        rotation, location = to_own_axes @ wanted.turn @ bone.axes, rotate(to_location, offset)
        return BonePose(
            np.broadcast_to(rotation, (frames, 3, 3)), np.broadcast_to(location, (frames, 3))
        )

    def _inherited(self, bone: Bone) -> Rigid:
        parent = next((link.target for link in bone.links if link.kind == "parent"), bone.parent)
        move = self._move(parent) if parent else STILL
        return (
            move
            if bone.inherits_rotation
            else Rigid.taking(bone.head, move.of(bone.head), STILL.turn)
        )

    def _move(self, name: str) -> Rigid:
        if name not in self._moves:
            bone = self._rig.bones[name]
            self._moves[name] = STILL  # ends a loop of constraints
            move = self._moves[name] = self._inherited(bone)
            for link in bone.links:
                move = self._constrained(bone, move, link)
            self._moves[name] = move
        return self._moves[name]

    def _constrained(self, bone: Bone, move: Rigid, link: Link) -> Rigid:
        if link.kind in ("parent", "ik", "pole"):
            return move
        target, its_move = self._rig.bones[link.target], self._move(link.target)
        turn, head, there = move.turn, move.of(bone.head), its_move.of(target.head)
        if link.kind in ("transform", "rotation"):
            turn = its_move.turn @ (target.axes @ bone.axes.T)
        elif link.kind == "aim":
            turn = between(rotate(turn, bone.axes[:, 1]), there - head) @ turn
        if link.kind in ("transform", "location"):
            head = head + (there - head) * link.influence
        if link.influence < 1:
            turn = slerp(move.turn, turn, link.influence)
        return Rigid.taking(bone.head, head, turn)
