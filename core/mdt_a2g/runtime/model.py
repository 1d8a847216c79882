"""A loaded model, which keeps its sessions warm and chooses their device."""

from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np

from mdt_a2g.errors import InputError
from mdt_a2g.files import PathLike, version_of
from mdt_a2g.runtime.model_file import EMBEDDED, ModelFile
from mdt_a2g.speech.features import FilterBanks
from mdt_a2g.text.vectors import WordTable

if TYPE_CHECKING:
    from mdt_a2g.runtime.sessions import Session

Device = Literal["auto", "gpu", "cpu"]


class Model:
    def __init__(self, file: ModelFile, device: Device) -> None:
        if device not in get_args(Device):
            raise InputError(f"The device must be auto, gpu or cpu, not {device!r}")
        self.file, self.manifest = file, file.manifest()
        self.device_name = ""  # of the last run
        self._device = device
        self._sessions: dict[tuple[str, bool], Session] = {}

    @cached_property
    def filter_banks(self) -> FilterBanks:
        return FilterBanks(self.file.array("mel_bank"), self.file.array("cosine_bank"))

    @cached_property
    def word_table(self) -> WordTable:
        words = self.file.member("words.txt").decode(errors="replace").split("\n")
        return WordTable(words, self.file.array("word_vectors"))

    def run(self, graph: str, inputs: dict[str, np.ndarray]) -> np.ndarray:
        # Imported late, so that Blender's own process never loads ONNX Runtime.
        from mdt_a2g.runtime.sessions import Session, SessionError

        on_gpu = self._device != "cpu"
        try:
            if (graph, on_gpu) not in self._sessions:
                self._sessions[graph, on_gpu] = Session(self.file.member(graph), on_gpu)
            session = self._sessions[graph, on_gpu]
            self.device_name = session.device_name
            return session.run(inputs)
        except SessionError as error:
            if not on_gpu:
                raise self.file.damaged(str(error)) from error
            if self._device == "gpu":
                raise InputError(f"The GPU cannot be used: {error}") from error
        self._device = "cpu"
        return self.run(graph, inputs)


def load_model(path: PathLike | None = None, device: Device = "auto") -> Model:
    """The embedded model by default. It stays loaded until its file changes."""
    file = ModelFile(Path(path or EMBEDDED))
    return _load(file, version_of(file.path), device)


@lru_cache(maxsize=2)
def _load(file: ModelFile, version: str, device: Device) -> Model:
    return Model(file, device)
