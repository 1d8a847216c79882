"""A recipe: every setting of one training run, read from TOML."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, field

from mdt_a2g.errors import InputError
from mdt_a2g.motion.cues import Gesture, Wobble
from mdt_a2g.motion.pose_vectors import PoseLayout
from mdt_a2g.motion.skeleton import FPS
from mdt_a2g.sampling.samplers import Sampler
from mdt_a2g.sampling.schedule import Schedule

Count = Annotated[int, Meta(ge=1)]
Share = Annotated[float, Meta(ge=0, le=1)]


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    """Defaults are the paper's where it gives one, and else those of DSG+ or MDT."""


class Architecture(Section, frozen=True):
    window: Count = 300  # frames
    frames_per_token: Count = 1
    components: Annotated[int, Meta(ge=0)] = 0  # principal components of a token; 0 is no basis
    width: Count = 384
    heads: Count = 4
    feed_forward: Count = 1024
    encoder_blocks: Count = 6
    side_blocks: Annotated[int, Meta(ge=0)] = 1
    decoder_blocks: Count = 2
    condition_width: Count = 96  # of each of the audio, text and cue embeddings
    fusion_block: Annotated[int, Meta(ge=0)] = 15  # cross-local attention's tokens; 0 is none
    fusion_residual: bool = False  # without it a small network learns slowly
    attention_radius: Annotated[int, Meta(ge=0)] = 0  # tokens each side; 0 is all
    masked_shortcut: bool = True
    dropout: Share = 0.1

    def __post_init__(self) -> None:
        if self.window % self.frames_per_token or self.width % self.heads or self.width % 16:
            raise ValueError("window must divide by frames_per_token, and width by heads and 16")


class Training(Section, frozen=True):
    steps: Count = 120_000
    batch: Count = 150  # over all processes and accumulation steps
    accumulation: Count = 1
    learning_rate: float = 3e-5
    warmup: int = 0
    cosine_decay: bool = False
    weight_decay: float = 0.0
    ema: Share = 0.9999
    passes: Literal["both", "full", "masked"] = "both"
    mask_ratio: tuple[Share, Share] = (0.4, 0.6)
    condition_dropout: Share = 0.1
    finger_weight: float = 1.0
    velocity_weight: float = 0.0
    reach_weight: float = 0.0  # of the terms on wrists and gaze, through forward kinematics
    checkpoint_every: Count = 2000
    compile: bool = False
    seed: int = 0


class StyleSource(Section, frozen=True):
    description: str
    takes: list[str]  # glob patterns within the corpus, with no suffix


class GestureSource(Section, frozen=True):
    take: str
    seconds: tuple[float, float]
    fade: float
    moves: Literal["head", "trunk", "body"]
    wobble: Wobble | None = None

    def named(self, name: str) -> Gesture:
        frames = round((self.seconds[1] - self.seconds[0]) * FPS)
        return Gesture(name, frames, round(self.fade * FPS), self.moves, self.wobble)


class Montage(Section, frozen=True):
    """Cuts the corpus into new takes that are conditioned on cues, not on speech."""

    takes_per_style: Count = 60
    styles: dict[str, StyleSource] = {}  # by default, one for each folder
    idle: list[str] = []
    gestures: dict[str, GestureSource] = {}

    def known_gestures(self) -> list[Gesture]:
        return [source.named(name) for name, source in self.gestures.items()]


class SpeechFeatures(Section, frozen=True):
    encoder: str = "microsoft/wavlm-large"  # a name on Hugging Face, or a folder
    word_vectors: str = "crawl-300d-2M.vec"  # fastText's .vec or .bin
    vocabulary: Count = 50_000  # the most words that a model file carries


class Data(Section, frozen=True):
    pose: PoseLayout = field(default_factory=PoseLayout)
    split: Literal["paper", "official", "none"] = "paper"
    held_out: list[str] = []  # takes that are for testing, whatever the split
    speech: SpeechFeatures | None = None
    montage: Montage | None = None

    def __post_init__(self) -> None:
        if (self.speech is None) == (self.montage is None):
            raise ValueError("give either [data.speech] or [data.montage]")


class Recipe(Section, frozen=True):
    name: str
    licence: str
    credits: str
    data: Data
    network: Architecture = field(default_factory=Architecture)
    schedule: Schedule = field(default_factory=Schedule)
    training: Training = field(default_factory=Training)
    sampler: Sampler = field(default_factory=Sampler)


def read_recipe(path: Path, overrides: Sequence[str] = ()) -> Recipe:
    """A file may name another as its `base`. Overrides are TOML lines: `training.steps=10`."""
    try:
        settings = _read_settings(path)
        for line in overrides:
            settings = _merged(settings, tomllib.loads(line))
        return msgspec.convert(settings, Recipe)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot use the recipe {path}: {error}") from error


def _read_settings(path: Path) -> dict[str, Any]:
    settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    base = settings.pop("base", None)
    return _merged(_read_settings(path.parent / base), settings) if base else settings


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    return base | {
        key: _merged(base[key], new) if isinstance(base.get(key), dict) and new else new
        for key, new in changes.items()
    }
