"""BEAT and BEAT2 as they are distributed, defects included."""

import re
import zipfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

from mdt_a2g.errors import InputError
from mdt_a2g.files import read_text
from mdt_a2g.motion import skeleton
from mdt_a2g.motion.bvh import read_bvh
from mdt_a2g.motion.clip import CENTIMETRES, Motion
from mdt_a2g.motion.rotations import from_rotation_vectors
from mdt_a2g.motion.skeleton import FPS
from mdt_a2g.text.script import EMOTIONS

_NAME = re.compile(r"(?P<id>\d+)_(?P<speaker>[a-z]+)_(?P<kind>\d)_(?P<number>\d+)_(?P<last>\w+)")
_FIRST_MONOLOGUES = (65, 73, 81, 87, 95, 103, 111)  # of each emotion after neutral
_CAPTURE_RATES = np.array([15, 20, 24, 25, 30, 60, 120])
_SMPLX_BODY = """Hips LeftUpLeg RightUpLeg Spine LeftLeg RightLeg Spine1 LeftFoot RightFoot Spine2
    LeftToeBase RightToeBase Neck LeftShoulder RightShoulder Head LeftArm RightArm LeftForeArm
    RightForeArm LeftHand RightHand""".split()  # noqa: SIM905
_SMPLX_FINGERS = [
    f"{side}Hand{finger}{bone}"
    for side in ("Left", "Right")
    for finger in ("Index", "Middle", "Pinky", "Ring", "Thumb")
    for bone in "123"
]


@dataclass(frozen=True)
class Recording:
    name: str  # the motion file's path within the corpus, with no suffix
    files: dict[str, Path]  # by suffix, in lower case

    @property
    def code(self) -> re.Match[str] | None:
        """The parts of a name like 2_scott_0_1_1."""
        return _NAME.fullmatch(Path(self.name).name)

    @property
    def speaker(self) -> str:
        return self.code["speaker"] if self.code else self.name.partition("/")[0]

    def require(self, suffix: str, what: str) -> Path:
        if suffix not in self.files:
            raise InputError(f"it has no {what}")
        return self.files[suffix]

    def audio_seconds(self) -> float:
        try:
            return float(soundfile.info(self.require(".wav", "audio")).duration)
        except soundfile.SoundFileError as error:
            raise InputError("its audio is damaged") from error

    def motion(self) -> Motion:
        """At 30 fps, starting at the origin and standing on the floor."""
        if ".bvh" in self.files:
            bvh = read_bvh(self.files[".bvh"])
            if bvh.names != skeleton.NAMES:
                raise InputError("it does not have BEAT's 75 joints")
            frames, stated = Motion(bvh.rotations, bvh.root / CENTIMETRES), bvh.fps
        else:
            frames, stated = _read_smplx(self.files[".npz"])
        seconds = self.audio_seconds() if ".wav" in self.files else len(frames) / stated
        return frames.recorded_at(_true_rate(len(frames), stated, seconds)).grounded()

    def emotion(self) -> str:
        """The label that covers most of the take; BEAT2 has none, but its numbers tell."""
        seconds: Counter[int] = Counter()
        for row in self._rows(".csv", ","):
            seconds[int(row[4])] += round(float(row[3]) * FPS)
        if seconds:
            return EMOTIONS[seconds.most_common(1)[0][0]]
        is_monologue = self.code and self.code["kind"] == "0"
        number = int(self.code["number"]) if self.code and is_monologue else 0
        return EMOTIONS[np.searchsorted(_FIRST_MONOLOGUES, number, "right")]

    def semantic_scores(self, frames: int) -> np.ndarray | None:
        if ".txt" not in self.files:
            return None
        scores = np.zeros(frames)
        for row in self._rows(".txt", "\t"):
            scores[round(float(row[1]) * FPS) : round(float(row[2]) * FPS)] = float(row[4])
        return scores

    def _rows(self, suffix: str, delimiter: str) -> list[list[str]]:
        path = self.files.get(suffix)
        lines = read_text(path).splitlines() if path and path.stat().st_size else []
        return [row for row in (line.split(delimiter) for line in lines) if len(row) >= 5]


def find_recordings(corpus: Path) -> list[Recording]:
    """BEAT keeps a take's files together, and BEAT2 keeps a folder for each kind."""
    by_stem: dict[str, list[Path]] = {}
    for path in sorted(corpus.rglob("*.*")):
        if not path.name.startswith("."):
            by_stem.setdefault(path.stem, []).append(path)
    recordings = []
    for paths in by_stem.values():
        for motion in (path for path in paths if path.suffix.lower() in (".bvh", ".npz")):
            # A stray copy in another folder gives way to the file beside the motion.
            ranked = sorted(paths, key=lambda path: path.parent == motion.parent)
            others = {
                p.suffix.lower(): p for p in ranked if p.suffix.lower() not in (".bvh", ".npz")
            }
            name = motion.relative_to(corpus).with_suffix("").as_posix()
            recordings.append(Recording(name, others | {motion.suffix.lower(): motion}))
    if not recordings:
        raise InputError(f"{corpus} holds no .bvh or .npz takes")
    return sorted({r.name: r for r in recordings}.values(), key=lambda recording: recording.name)


def _true_rate(frames: int, stated: float, seconds: float) -> float:
    """Some headers state the wrong rate; the length of the audio gives them away."""
    misfits = np.abs(np.log(frames / max(seconds, 1e-3) / np.append(_CAPTURE_RATES, stated)))
    if misfits[-1] > 0.1 and misfits.min() < 0.03:
        return float(_CAPTURE_RATES[misfits.argmin()])
    if misfits[-1] > np.log(2):
        raise InputError(f"its motion lasts {frames / stated:.0f} s and its audio {seconds:.0f} s")
    return stated


def _read_smplx(path: Path) -> tuple[Motion, float]:
    """Both skeletons rest in a T-pose with the world's axes, so rotations carry straight over."""
    try:
        with np.load(path, allow_pickle=False) as arrays:
            turns = arrays["poses"].astype(np.float32).reshape(-1, 55, 3)
            root, rate = arrays["trans"], float(arrays.get("mocap_frame_rate", FPS))
        motion = Motion.rest(len(turns))
        motion.root[:] = root
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"it is not an SMPL-X take: {error}") from error
    joints = [skeleton.INDEX[name] for name in _SMPLX_BODY + _SMPLX_FINGERS]
    jaw_and_eyes = [22, 23, 24]
    motion.rotations[:, joints] = from_rotation_vectors(np.delete(turns, jaw_and_eyes, 1))
    return motion, rate
