"""A warm process that runs the pipeline, so that its caller stays responsive and survives it.

The two exchange pickles over the worker's standard streams, which nobody else can reach.
"""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Any

from mdt_a2g.errors import InputError, Notice
from mdt_a2g.motion.clip import Motion
from mdt_a2g.runtime.model import Device, load_model


@dataclass(frozen=True)
class Request:
    calls: Sequence[Callable[..., Motion]]  # `generate` or `idle`, lacking only model and progress
    model: str | None
    device: Device


@dataclass(frozen=True)
class Progress:
    call: int
    stage: str
    fraction: float


@dataclass(frozen=True)
class Result:
    motions: list[Motion]
    notices: list[str]
    device_name: str


@dataclass(frozen=True)
class Failure:
    message: str


Reply = Progress | Result | Failure


class Worker:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._replies: queue.Queue[Reply] = queue.Queue()

    def start(self) -> subprocess.Popen[bytes]:
        """Called early, it lets the process load while the caller prepares its request."""
        if self._process is None or self._process.poll() is not None:
            self.stop()
            # Python ignores this signal, but Blender would die of it on writing to a dead worker.
            if hasattr(signal, "SIGPIPE"):
                signal.signal(signal.SIGPIPE, signal.SIG_IGN)
            # Blender's wheels and its own numpy are visible to a child only through PYTHONPATH.
            specs = [find_spec(name) for name in ("mdt_a2g", "onnxruntime", "numpy")]
            folders = [str(Path(spec.origin).parents[1]) for spec in specs if spec and spec.origin]
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                # The network needs every core, and numpy's own threads would spin on them.
                env=os.environ
                | {"PYTHONPATH": os.pathsep.join(folders), "OPENBLAS_NUM_THREADS": "1"},
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        return self._process

    def submit(self, request: Request) -> None:
        self._replies = queue.Queue()
        # Pipes cannot be polled on Windows, so a thread waits on them for as long as the job lasts.
        exchange = partial(_exchange, self.start(), request, self._replies)
        threading.Thread(target=exchange, daemon=True).start()

    def reply(self, wait: bool) -> Reply | None:
        with suppress(queue.Empty):
            return self._replies.get(wait)
        return None

    def stop(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            process.wait()
            for pipe in filter(None, (process.stdin, process.stdout)):
                with suppress(OSError):
                    pipe.close()


def _send(message: Any, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


def _exchange(
    process: subprocess.Popen[bytes], request: Request, replies: queue.Queue[Reply]
) -> None:
    assert process.stdin
    assert process.stdout
    try:
        _send(request, process.stdin)
        while isinstance(reply := pickle.load(process.stdout), Progress):
            replies.put(reply)
    except (OSError, EOFError, ValueError, MemoryError, pickle.UnpicklingError):
        with suppress(subprocess.TimeoutExpired):
            process.wait(1)  # for its own exit code
        process.kill()
        reply = Failure(f"The gesture worker stopped unexpectedly (exit code {process.wait()})")
    replies.put(reply)


def serve() -> None:
    """The worker's main loop. It ends when its parent closes the pipes, or dies."""
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # libraries print
    with suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
        while True:
            _send(_answer(pickle.load(sys.stdin.buffer), replies), replies)
    os._exit(0)


def _answer(request: Request, replies: IO[bytes]) -> Result | Failure:
    def report(call: int, stage: str, fraction: float) -> None:
        _send(Progress(call, stage, fraction), replies)

    try:
        with warnings.catch_warnings(record=True, action="always", category=Notice) as caught:
            model = load_model(request.model, request.device)
            motions = [
                call(model=model, progress=partial(report, number))
                for number, call in enumerate(request.calls)
            ]
    except InputError as error:
        return Failure(str(error))
    except BrokenPipeError:
        raise
    except (OSError, MemoryError) as error:
        return Failure(f"The gesture worker ran out of memory or disk space: {error}")
    notices = [str(warning.message) for warning in caught if warning.category is Notice]
    return Result(motions, notices, model.device_name)
