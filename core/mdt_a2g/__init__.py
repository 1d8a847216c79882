"""Body and finger animation from speech."""

from mdt_a2g.direction.plan import Plan
from mdt_a2g.errors import InputError, Notice
from mdt_a2g.motion.clip import Motion, Pins
from mdt_a2g.options import Options
from mdt_a2g.pipeline import align, generate, idle, plan
from mdt_a2g.runtime.model import load_model
from mdt_a2g.sampling.samplers import Sampler
from mdt_a2g.speech.audio import Speech
from mdt_a2g.text.transcript import Transcript

__all__ = [
    "InputError",
    "Motion",
    "Notice",
    "Options",
    "Pins",
    "Plan",
    "Sampler",
    "Speech",
    "Transcript",
    "align",
    "generate",
    "idle",
    "load_model",
    "plan",
]
