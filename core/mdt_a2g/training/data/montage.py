"""Hours of varied takes from minutes of capture.

Stretches of a style's takes are mirrored, retimed, scaled and joined where their poses are
alike, with rests and named gestures between them. Cues are measured on the result, so the network
learns to rise, hold, settle and blend into a gesture from any pose in any style.
"""

from dataclasses import dataclass, replace

import numpy as np

from mdt_a2g.motion import skeleton
from mdt_a2g.motion.clip import Motion
from mdt_a2g.motion.rotations import angle_between, from_rotation_vectors, orthonormalise, slerp
from mdt_a2g.motion.skeleton import FPS
from mdt_a2g.runtime.manifest import LearnedGesture
from mdt_a2g.signals import blur, ease, peaks
from mdt_a2g.synthesis.cues import Cues, Occurrence, measure_cues

TAKE_FRAMES = 60 * FPS

_ALL = list(range(len(skeleton.NAMES)))
_TRUNK = [0, *skeleton.SPINE, *skeleton.HEAD, *skeleton.both("Shoulder")]
_GESTURE_JOINTS = {"head": skeleton.HEAD, "trunk": _TRUNK, "body": _ALL}
_ARM_JOINTS = skeleton.both("Arm", "ForeArm", "Hand")
_LIMBS = [
    [j for j in skeleton.UPPER_BODY if skeleton.NAMES[j].startswith(side)]
    for side in skeleton.SIDES
]
_REACHING_SHARE = 0.2
_MARGIN = 26  # frames: the longest cross-fade


def has_fingers(take: Motion) -> bool:
    fingers = take.rotations[:, skeleton.FINGERS]
    return bool(angle_between(fingers[0], fingers).max() > 1e-3)


def _likeness(motion: Motion) -> np.ndarray:
    """(T, F): frames that are near in these features can be joined."""
    turns, places = motion.world(skeleton.both("ForeArm", "Hand"))
    places = (places - motion.root[:, None]).reshape(len(motion), -1)
    palms = turns[:, 1::2, :, 1].reshape(len(motion), -1)
    return np.concatenate([places, 6 * np.gradient(places, axis=0), 0.1 * palms], axis=1)


class Footage:
    """Takes and their mirror images, to cut from."""

    def __init__(self, takes: list[Motion]) -> None:
        self.takes = takes + [take.mirrored() for take in takes]
        self._likeness = [_likeness(take) for take in self.takes]

    def __bool__(self) -> bool:
        return bool(self.takes)

    def cut(
        self,
        frames: int,
        random: np.random.Generator,
        like: np.ndarray | None = None,
        tries: int = 1,
    ) -> Motion:
        """The one of `tries` random stretches that starts most `like` a frame."""
        lengths = np.array([len(take) for take in self.takes])
        takes = random.choice(len(lengths), tries, p=lengths / lengths.sum())
        starts = random.integers(np.maximum(lengths[takes] - frames, 1))
        middles = np.minimum(starts + _MARGIN // 3, lengths[takes] - 1)
        features = np.array([self._likeness[t][m] for t, m in zip(takes, middles, strict=True)])
        best = 0 if like is None else np.linalg.norm(features - like, axis=1).argmin()
        stretch = self.takes[takes[best]][starts[best] :]
        # One that is too short plays backwards from its end, where a freeze would teach stillness.
        last = max(len(stretch) - 1, 1)
        return stretch[
            np.minimum(last - abs(np.arange(frames) % (2 * last) - last), len(stretch) - 1)
        ]


@dataclass(frozen=True)
class Sources:
    talk: Footage
    idle: Footage
    reaching: Footage
    fingers: Footage  # lent to talk that was captured with none
    gestures: list[tuple[LearnedGesture, Motion]]


def compose_take(sources: Sources, random: np.random.Generator) -> tuple[Motion, Cues]:
    parts = [_talk(sources, random)]
    resting = False
    while sum(map(len, parts)) < TAKE_FRAMES:
        tail = _likeness(parts[-1][-_MARGIN:])[-_MARGIN // 3]
        rests = bool(sources.idle) and not resting and random.random() < 0.2
        if rests:
            following = sources.idle.cut(int(random.integers(3 * FPS, 7 * FPS)), random)
        else:
            reaches = bool(sources.reaching) and random.random() < _REACHING_SHARE
            source = replace(sources, talk=sources.reaching) if reaches else sources
            following = _talk(source, random, tail, tries=random.choice([2, 10, 40]))
        distance = np.linalg.norm(_likeness(following[:_MARGIN])[_MARGIN // 3] - tail)
        fade = int(np.clip(10 + 24 * distance * random.uniform(0.7, 1.3), 12, _MARGIN))
        joint = _blended(parts[-1][-fade:], following[:fade], ease(np.linspace(0, 1, fade)), _ALL)
        parts[-1:] = parts[-1][:-fade], Motion.join([joint, following[fade:]])
        resting = rests
    motion = Motion.join(parts)[:TAKE_FRAMES]
    occurrences = _perform_gestures(motion, sources.gestures, random)
    return motion, _loosened(replace(measure_cues(motion), occurrences=occurrences), random)


def _talk(
    sources: Sources, random: np.random.Generator, like: np.ndarray | None = None, tries: int = 1
) -> Motion:
    frames = int(random.integers(2 * _MARGIN + FPS // 2, 6 * FPS))
    tempo = np.exp(random.uniform(-0.2, 0.25))
    stretch = sources.talk.cut(int(frames * tempo) + 2, random, like, tries)
    if sources.fingers and not has_fingers(stretch):
        lent = sources.fingers.cut(len(stretch), random)
        stretch.rotations[:, skeleton.FINGERS] = lent.rotations[:, skeleton.FINGERS]

    times = np.arange(frames) * tempo / FPS
    talk = stretch.at(times)
    if random.random() < 0.5:  # the hands hold where they were slowest, while the head goes on
        lulls, _ = peaks(-measure_cues(talk).wrist_speed.max(1), 4)
        pace, delay = np.ones(frames), 0
        for lull in lulls[random.random(len(lulls)) < 0.3]:
            hold = int(random.integers(6, 30))
            pace[lull + delay :][:hold] = 0.05
            delay += hold
        held = stretch.at(np.cumsum(blur(pace, 2)) * tempo / FPS)
        held.rotations[:, skeleton.HEAD] = talk.rotations[:, skeleton.HEAD]
        talk = held

    arms = talk.rotations[:, _ARM_JOINTS]
    scaled = slerp(orthonormalise(blur(arms, 12)), arms, random.uniform(0.8, 1.35))
    nudge = from_rotation_vectors(random.normal(0, 0.05, (len(_ARM_JOINTS), 3)))
    talk.rotations[:, _ARM_JOINTS] = scaled @ nudge
    if sources.idle and random.random() < 0.15:
        hanging = _LIMBS[random.integers(2)]
        talk.rotations[:, hanging] = sources.idle.cut(frames, random).rotations[:, hanging]
    return talk


def _blended(under: Motion, over: Motion, weight: np.ndarray, joints: list[int]) -> Motion:
    mixed = under.copy()
    pair = under.rotations[:, joints], over.rotations[:, joints]
    mixed.rotations[:, joints] = slerp(*pair, weight[:, None])
    if 0 in joints:
        mixed.root[:] += (over.root - under.root) * weight[:, None]
    return mixed


def _perform_gestures(
    motion: Motion, gestures: list[tuple[LearnedGesture, Motion]], random: np.random.Generator
) -> list[Occurrence]:
    occurrences = []
    start = random.integers(12 * FPS)
    while gestures:
        gesture, clip = gestures[random.integers(len(gestures))]
        if start + gesture.frames > len(motion):
            break
        occurrence = Occurrence(gesture, int(start), mirrored=random.random() < 0.5)
        clip = clip.mirrored() if occurrence.mirrored else clip
        frames = occurrence.frames
        mixed = _blended(motion[frames], clip, gesture.weight, _GESTURE_JOINTS[gesture.moves])
        motion.rotations[frames], motion.root[frames] = mixed.rotations, mixed.root
        occurrences.append(occurrence)
        start += gesture.frames + random.integers(20 * FPS)
    return occurrences


def _loosened(cues: Cues, random: np.random.Generator) -> Cues:
    """Cues made from a plan are less exact than measured ones, and often leave the lift open."""
    frames = len(cues.lift)

    def drift(columns: int, sigma: float) -> np.ndarray:
        noise = blur(random.normal(size=(frames, columns)), sigma)
        return noise / noise.std()

    # Places are mostly given for a raised hand alone.
    placed = ((cues.lift > -0.8) | (drift(2, 30) > 0.7)) & (drift(2, 30) > -1.2)
    return replace(
        cues,
        places=cues.places + 0.008 * drift(6, 10).reshape(-1, 2, 3),
        placed=blur(placed, 3),
        wrist_speed=cues.wrist_speed * np.exp(0.15 * drift(2, 8)),
        lift=cues.lift * blur(drift(1, 30) > -0.3, 3),
        head_speed=cues.head_speed * np.exp(0.15 * drift(1, 8)[:, 0]),
    )
