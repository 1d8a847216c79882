"""A job: tasks that go to the worker together, and change the scene together or not at all."""

import time
from collections.abc import Callable, Sequence

import bpy

from mdt_a2g import InputError
from mdt_a2g.runtime.model import Device
from mdt_a2g.runtime.worker import Failure, Progress, Request, Result

from . import session
from .session import status
from .tasks import Task

# Where each stage begins and ends on the progress bar.
_STAGES = {"Listening": 0, "Aligning": 0.05, "Planning": 0.5, "Sampling": 0.55, "Cleaning up": 0.9}
_STAGE_ENDS = dict(zip(_STAGES, [*list(_STAGES.values())[1:], 1], strict=True))


def collect(wait: bool, calls: int = 1) -> Result | None:
    """The worker's result if it has one; meanwhile its progress goes to the panel."""
    while isinstance(reply := session.worker().reply(wait), Progress):
        start, end = _STAGES[reply.stage], _STAGE_ENDS[reply.stage]
        status.stage = reply.stage
        status.fraction = (reply.call + start + (end - start) * reply.fraction) / calls
    if reply:
        status.job = None
    if isinstance(reply, Failure):
        raise InputError(reply.message)
    return reply


class Job:
    def __init__(self, prepare: Callable[[], Sequence[Task]], device: Device) -> None:
        self._began = time.perf_counter()
        session.worker().start()
        self._tasks = prepare()
        calls = [task.call for task in self._tasks]
        session.worker().submit(Request(calls, self._tasks[0].order.model, device))
        status.job, status.stage, status.fraction = self, "Starting", 0

    def advance(self, wait: bool) -> bool:
        """Whether it is done. Raises InputError if it failed."""
        if result := collect(wait, len(self._tasks)):
            self._finish(result)
        return result is not None

    def _finish(self, result: Result) -> None:
        orders = {task.order.rig: task.order for task in self._tasks}
        bakers = {rig: order.baker() for rig, order in orders.items()}
        actions: list[bpy.types.Action] = []
        try:
            for task, motion in zip(self._tasks, result.motions, strict=True):
                actions.append(task.action(bakers[task.order.rig], motion))
        except BaseException:
            bpy.data.batch_remove(actions)
            raise
        for task, action in zip(self._tasks, actions, strict=True):
            task.place(bakers[task.order.rig].armature, action)
        for baker in bakers.values():
            baker.armature.update_tag(refresh={"TIME"})
        bpy.context.view_layer.update()
        status.notices = list(dict.fromkeys(result.notices))
        status.summary = (
            f"Done in {time.perf_counter() - self._began:.1f} s on the {result.device_name}"
        )
