"""Random crops of a prepared corpus, read from disk as they are needed."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mdt_a2g.training.data.prepared import Index, Split, take_path

_READERS = 6  # threads, not processes: reads release the GIL and land straight in pinned memory


class Batch(NamedTuple):
    frames: Tensor  # (B, T, pose + conditions) float16, not yet normalised
    style: Tensor  # (B,) places in the index's lists
    emotion: Tensor
    has_fingers: Tensor


class Crops:
    """A batch depends on its seed alone, so a resumed run sees what an unbroken one would."""

    def __init__(self, folder: Path, index: Index, split: Split, window: int) -> None:
        styles = [style.name for style in index.styles]
        self.takes = [
            take
            for take in index.takes
            if take.split == split and take.frames >= window
            if take.style in styles and take.emotion in index.emotions
        ]
        self._paths = [take_path(folder, take.name) for take in self.takes]
        self._starts = np.array([take.frames - window + 1 for take in self.takes])
        self._shape = window, len(index.mean)
        self._labels = torch.tensor([
            (styles.index(take.style), index.emotions.index(take.emotion), take.has_fingers)
            for take in self.takes
        ])  # fmt: skip

    def batches(
        self, seeds: Iterable[Sequence[int]], size: int, device: torch.device
    ) -> Iterator[Batch]:
        def reads(pool: ThreadPoolExecutor) -> Iterator[Future[Batch]]:
            ahead: deque[Future[Batch]] = deque()
            for seed in seeds:
                ahead.append(pool.submit(self._read, seed, size, device.type == "cuda"))
                if len(ahead) > _READERS:
                    yield ahead.popleft()
            yield from ahead

        with ThreadPoolExecutor(_READERS) as pool:
            for read in reads(pool):
                yield Batch(*(part.to(device, non_blocking=True) for part in read.result()))

    def _read(self, seed: Sequence[int], size: int, pinned: bool) -> Batch:
        random = np.random.default_rng(seed)
        chosen = random.choice(len(self.takes), size, p=self._starts / self._starts.sum())
        starts = random.integers(self._starts[chosen])
        frames = torch.empty(size, *self._shape, dtype=torch.float16, pin_memory=pinned)
        for crop, take, start in zip(frames.numpy(), chosen, starts, strict=True):
            with self._paths[take].open("rb") as file:
                file.seek(start * crop[0].nbytes)
                file.readinto(crop)
        style, emotion, has_fingers = self._labels[chosen].T
        labels = [style, emotion, has_fingers.bool()]
        return Batch(frames, *(part.pin_memory() if pinned else part for part in labels))
