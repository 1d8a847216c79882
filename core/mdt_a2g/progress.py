"""How the pipeline tells its caller where it has got to."""

from collections.abc import Callable
from enum import StrEnum


class Stage(StrEnum):
    LISTENING = "Listening"
    ALIGNING = "Aligning"
    PLANNING = "Planning"
    SAMPLING = "Sampling"
    CLEANING_UP = "Cleaning up"


Progress = Callable[[Stage, float], None]  # with the fraction of that stage that is done


def unwatched(stage: Stage, fraction: float) -> None:
    pass
