"""A run as a model whose networks stay in torch, and so on CUDA where there is one."""

import numpy as np
import torch

from mdt_a2g.runtime.model import Model
from mdt_a2g.runtime.model_file import SPEECH_ENCODER, ModelFile
from mdt_a2g.training.checkpoints import Checkpoint


class TorchModel(Model):
    def __init__(self, exported: ModelFile, checkpoint: Checkpoint, on_cpu: bool) -> None:
        super().__init__(exported, "cpu")
        self.device_name = "cuda" if torch.cuda.is_available() and not on_cpu else "cpu"
        self._network = checkpoint.averaged_network().to(self.device_name)
        self._speech = checkpoint.run.recipe.data.speech

    @torch.inference_mode()
    def run(self, graph: str, inputs: dict[str, np.ndarray]) -> np.ndarray:
        if graph == SPEECH_ENCODER and self._speech:
            from mdt_a2g.model.encoders import speech_encoder  # librosa is slow to import

            return speech_encoder(self._speech.encoder)(inputs["samples"])
        tensors = {name: torch.from_numpy(x).to(self.device_name) for name, x in inputs.items()}
        return self._network(**tensors).cpu().numpy()
