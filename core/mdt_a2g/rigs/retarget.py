"""Motion from the 75-joint skeleton onto a rig's anatomy, and back."""

from collections.abc import Collection, Mapping

import numpy as np

from mdt_a2g.arrays import floats
from mdt_a2g.motion import skeleton
from mdt_a2g.motion.arms import roll
from mdt_a2g.motion.clearance import clear_arms
from mdt_a2g.motion.clip import Motion
from mdt_a2g.motion.limbs import headroom, reach
from mdt_a2g.motion.rotations import about, cross, dot, from_axes, inverse, rotate, unit
from mdt_a2g.motion.skeleton import INDEX, SIDES
from mdt_a2g.rigs import roles
from mdt_a2g.rigs.anatomy import ELBOW_HINGE, SOURCE, Anatomy, length
from mdt_a2g.rigs.rig import STILL, Rigid

Moves = dict[str, Rigid]

# How much of the wrist's roll the forearm takes; skin pinches at whichever joint takes it all.
_FOREARM_ROLL = 0.55
_FOREARM_ROLL_WITH_TWIST_BONES = 0.2


def retarget(
    motion: Motion, anatomy: Anatomy, moving: Collection[str], underlying: Mapping[str, Rigid]
) -> Moves:
    """The move of each role's bone and each twist bone, by name, in the armature's space.

    Roles that are not `moving` do what `underlying` says of their bones, or else stay at rest.
    """
    solver = _Solver(motion, anatomy, moving, underlying)
    moves = {anatomy.bones[role]: move for role, move in solver.moves.items()} | solver.twists
    return {bone: move.seen_in(anatomy.axes.T) for bone, move in moves.items()}


def twist_bones(anatomy: Anatomy, side: str) -> dict[str, float]:
    """Free bones that lie along a forearm, and how far along each one's roll belongs."""
    rig, hand = anatomy.rig, anatomy.bones[f"{side}Hand"]
    forearm = anatomy.bones[f"{side}ForeArm"]
    elbow = anatomy.joints[f"{side}ForeArm"]
    axis = anatomy.joints[f"{side}Hand"] - elbow
    found, waiting = {}, list(rig.children[forearm])
    while waiting:
        bone = rig.bones[waiting.pop()]
        offset = (anatomy.head(bone.name) - elbow) / length(axis)
        along, beside = offset @ unit(axis), length(cross(offset, unit(axis)))
        if bone.name != hand and bone.deforms and not bone.links and beside < 0.12 and along < 1.05:
            waiting += rig.children[bone.name]
            if along > 0.2:
                found[bone.name] = min(float(along) + 0.25, 0.9)
    return found


class _Solver:
    """Works in the source's space. Rotations are copied; places follow the rig's own bones."""

    def __init__(
        self,
        motion: Motion,
        anatomy: Anatomy,
        moving: Collection[str],
        underlying: Mapping[str, Rigid],
    ) -> None:
        self.anatomy, self.moving, self.frames = anatomy, moving, len(motion)
        turns, places = motion.world([INDEX[role] for role in anatomy.bones])
        self.source = dict(zip(anatomy.bones, turns.swapaxes(0, 1).copy(), strict=True))
        self.source_places = dict(zip(anatomy.bones, places.swapaxes(0, 1), strict=True))
        self.moves: Moves = {}
        self.twists: Moves = {}
        self.turns: dict[str, np.ndarray] = {}
        self._layer_over(underlying)
        for side in SIDES:
            self._hinge_elbow(side)
        for role in moving:
            self.turns[role] = self.source[role] @ anatomy.alignments[role]

        if "Hips" in moving:
            rest = (SOURCE["LeftUpLeg"] + SOURCE["RightUpLeg"]) / 2
            pelvis = anatomy.pelvis + (motion.root - rest) * anatomy.scale
            self.moves["Hips"] = Rigid.taking(anatomy.pelvis, pelvis, self.turns["Hips"])
            self._carry()
            self._stand()
        self._carry()
        if "LeftArm" in moving:
            self._clear_arms()
            self._carry()
            self._roll_twist_bones()

    def _layer_over(self, underlying: Mapping[str, Rigid]) -> None:
        """A moving part keeps its pose against the part that it hangs from, wherever that goes."""
        carried: dict[str, np.ndarray | None] = {}
        for role, bone in self.anatomy.bones.items():
            if role in self.moving:
                carried[role] = None if role == "Hips" else carried[self.anatomy.above(role)]
                if (carry := carried[role]) is not None:
                    self.source[role] = carry @ self.source[role]
                continue
            turn, shift = underlying.get(bone, STILL).seen_in(self.anatomy.axes)
            shape = self.frames, 3
            self.moves[role] = Rigid(
                np.broadcast_to(turn, (*shape, 3)), np.broadcast_to(shift, shape)
            )
            carried[role] = turn @ inverse(self.source[role] @ self.anatomy.alignments[role])

    def _hinge_elbow(self, side: str) -> None:
        """Roll the arm's bones so that the elbow is a hinge, as IK and skin both expect."""
        arm, forearm = f"{side}Arm", f"{side}ForeArm"
        if arm not in self.moving:
            return
        outwards = unit(SOURCE[forearm] - SOURCE[arm])
        upper, lower = rotate(self.source[arm], outwards), rotate(self.source[forearm], outwards)
        usual, bend = rotate(self.source[arm], ELBOW_HINGE[side]), cross(upper, lower)
        agrees = dot(bend, usual)
        # A straight arm has no plane of its own, so there the source's roll decides.
        weight = 0.2 * np.exp(-dot(bend, bend) / 0.05)
        hinge = usual * (abs(agrees) + weight) + (bend - usual * agrees) * np.tanh(agrees / 0.05)
        at_rest = inverse(from_axes(outwards, ELBOW_HINGE[side]))
        self.source[arm] = from_axes(upper, hinge) @ at_rest
        unrolled = from_axes(lower, hinge) @ at_rest
        share = _FOREARM_ROLL_WITH_TWIST_BONES if twist_bones(self.anatomy, side) else _FOREARM_ROLL
        self.source[forearm] = unrolled @ about(
            "X", share * roll(unrolled, self.source[f"{side}Hand"])
        )

    def _carry(self) -> None:
        for role, carrier in self.anatomy.carriers.items():
            if role in self.moving:
                joint = self.anatomy.joints[role]
                self.moves[role] = Rigid.taking(
                    joint, self.moves[carrier].of(joint), self.turns[role]
                )

    def _places(self, joint: str) -> np.ndarray:
        """(T, 2, 3), right then left."""
        return np.stack([self.moves[r].of(self.anatomy.joints[r]) for r in roles.sided(joint)], 1)

    def _bend(self, joint: str, turn: np.ndarray) -> None:
        for side, role in enumerate(roles.sided(joint)):
            self.turns[role] = turn[:, side] @ self.turns[role]

    def _stand(self) -> None:
        """Put the feet where the source's are, to scale, with the knees as soft as its knees."""
        anatomy = self.anatomy
        thighs, feet = roles.sided("UpLeg"), roles.sided("Foot")
        source_hips, source_feet = (
            np.stack([self.source_places[role] for role in pair], 1) for pair in (thighs, feet)
        )
        under_the_hips = floats([anatomy.joints[role] for role in feet])
        under_the_hips[:, 0] = [anatomy.joints[role][0] for role in thighs]
        ankles = under_the_hips + (source_feet - [SOURCE[role] for role in feet]) * anatomy.scale
        slack = (
            headroom(source_hips, source_feet, anatomy.leg_spans / anatomy.scale) * anatomy.scale
        )
        rise = headroom(self._places("UpLeg"), ankles, anatomy.leg_spans) - np.maximum(slack, 0)
        self.moves["Hips"].shift[:, 1] += rise
        for thigh, shin in zip(thighs, roles.sided("Leg"), strict=True):
            self.turns[shin] = self.turns[thigh]
        self._carry()
        hinges = np.stack([self.turns[role][..., 0] for role in thighs], 1)
        hip, knee, ankle = map(self._places, ("UpLeg", "Leg", "Foot"))
        upper, lower = reach(hip, knee, ankle, ankles, hinges)
        self._bend("UpLeg", upper)
        self._bend("Leg", lower)

    def _clear_arms(self) -> None:
        anatomy, moves = self.anatomy, self.moves
        chest = moves[next(r for r in (*roles.SPINE[::-1], "Hips") if r in moves)]
        points = [self._places(joint) for joint in ("Arm", "ForeArm", "Hand")]
        # Knuckles and fingertips, also for a hand that has no bones there.
        palms = np.stack([moves[r].turn @ anatomy.alignments[r].T for r in roles.sided("Hand")], 1)
        forearm = length(anatomy.joints["LeftHand"] - anatomy.joints["LeftForeArm"])
        along = rotate(palms, floats([[-1, -0.1, 0], [1, -0.1, 0]])) * forearm
        points += [points[2] + 0.4 * along, points[2] + 0.7 * along]
        ends = ("HandMiddle3", "HandThumb3")
        points += [self._places(end) for end in ends if all(r in moves for r in roles.sided(end))]
        sideways = moves["Hips"].turn[..., 0] + chest.turn[..., 0]
        hips, neck = moves["Hips"].of(anatomy.pelvis), chest.of(anatomy.neck)
        upper, lower = clear_arms(anatomy.trunk, hips, neck, sideways, np.stack(points, 2))
        self._bend("Arm", upper)
        self._bend("ForeArm", lower)

    def _roll_twist_bones(self) -> None:
        for side in SIDES:
            forearm, hand = f"{side}ForeArm", f"{side}Hand"
            aligned, elbow = self.anatomy.alignments[forearm], self.anatomy.joints[forearm]
            rolled = self.turns[forearm] @ aligned.T
            for bone, share in twist_bones(self.anatomy, side).items():
                turn = rolled @ about("X", share * roll(rolled, self.source[hand])) @ aligned
                self.twists[bone] = Rigid.taking(elbow, self.moves[forearm].of(elbow), turn)


def capture(anatomy: Anatomy, moves: Mapping[str, Rigid]) -> Motion:
    """The reverse of `retarget`: from the move of each role's bone."""
    seen = {role: moves[bone].seen_in(anatomy.axes) for role, bone in anatomy.bones.items()}
    motion = Motion.rest(len(seen["Hips"].turn))
    world = {role: move.turn @ anatomy.alignments[role].T for role, move in seen.items()}
    for role, turn in world.items():
        local = turn if role == "Hips" else inverse(world[anatomy.above(role)]) @ turn
        motion.rotations[:, INDEX[role]] = local
    motion.root[:] = (seen["Hips"].of(anatomy.pelvis) - anatomy.pelvis) / anatomy.scale
    motion.root[:, 1] += skeleton.HIP_HEIGHT
    return motion
