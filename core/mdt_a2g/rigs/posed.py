"""Where a rig's trunk, head and hands are, given the move of each role, in the source's space."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from mdt_a2g.motion.contacts import Pose
from mdt_a2g.motion.figure import HUMAN, Figure, Frame, Posed
from mdt_a2g.motion.skeleton import SIDES
from mdt_a2g.rigs import roles
from mdt_a2g.rigs.anatomy import SOURCE, Anatomy
from mdt_a2g.rigs.rig import Rigid


@dataclass(frozen=True)
class PosedRig:
    anatomy: Anatomy
    moves: Mapping[str, Rigid]

    def places(self, joint: str) -> np.ndarray:
        """(T, 2, 3), right then left."""
        return np.stack([self.moves[r].of(self.anatomy.joints[r]) for r in roles.sided(joint)], 1)

    def palms(self) -> np.ndarray:
        """(T, 2, 3, 3), turned as the source's hands are."""
        hands = roles.sided("Hand")
        return np.stack([self.moves[r].turn @ self.anatomy.alignments[r].T for r in hands], 1)

    def pose(self, figure: Figure) -> Pose:
        anatomy, moves = self.anatomy, self.moves
        chest = moves[next(r for r in (*roles.SPINE[::-1], "Hips") if r in moves)]
        sideways = moves["Hips"].turn[..., 0] + chest.turn[..., 0]
        trunk = Frame.of_trunk(moves["Hips"].of(anatomy.pelvis), chest.of(anatomy.neck), sideways)
        head = Frame.of_head(figure, moves["Head"].of(anatomy.joints["Head"]), moves["Head"].turn)
        joints = np.stack([self.places(joint) for joint in ("Arm", "ForeArm", "Hand")], 2)
        tips = [self.tips(finger, figure.hand_length) for finger in ("Middle", "Index", "Thumb")]
        return Pose.of(Posed(figure, trunk, head), joints, self.palms(), np.stack(tips, 2))

    def tips(self, finger: str, hand_length: float) -> np.ndarray:
        """(T, 2, 3), also for a hand that has no bones there."""
        tips = []
        for side in SIDES:
            chain = [f"{side}Hand", *(r for r in roles.finger(side, finger) if r in self.moves)]
            last, size = chain[-1], hand_length / HUMAN.hand_length
            onwards = (
                (SOURCE[f"{side}Hand{finger}4"] - SOURCE[last]) * size * (1 if chain[1:] else 0.9)
            )
            at_rest = self.anatomy.joints[last] + onwards @ self.anatomy.alignments[last]
            tips.append(self.moves[last].of(at_rest))
        return np.stack(tips, 1)
