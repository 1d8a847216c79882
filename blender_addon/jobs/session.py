"""What lasts as long as Blender runs: the worker, the running job, and the last one's outcome."""

import atexit
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING

import bpy

if TYPE_CHECKING:
    from mdt_a2g.runtime.worker import Worker
    from mdt_a2g.service import Result


@dataclass
class Status:
    job: object = None  # the one that is running
    stage: str = ""
    fraction: float = 0.0
    summary: str = ""
    notices: list[str] = field(default_factory=list)
    error: str = ""


status = Status()


@cache
def worker() -> "Worker[Result]":
    from mdt_a2g.service import new_worker

    return new_worker()


def stop_worker() -> None:
    status.job = None
    if worker.cache_info().currsize:
        worker().stop()


def clear_outcome() -> None:
    status.summary, status.notices, status.error = "", [], ""


@bpy.app.handlers.persistent
def _before_loading(*_: object) -> None:
    if status.job:
        stop_worker()
    clear_outcome()


def register() -> None:
    bpy.app.handlers.load_pre.append(_before_loading)
    atexit.register(stop_worker)


def unregister() -> None:
    stop_worker()
    atexit.unregister(stop_worker)
    bpy.app.handlers.load_pre.remove(_before_loading)
