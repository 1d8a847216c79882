"""The pretrained parts of the paper's features: WavLM, fastText and librosa's filter banks."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from pathlib import Path

import librosa
import numpy as np
import torch
from torch import Tensor, nn

from mdt_a2g.errors import InputError
from mdt_a2g.model.architecture import SpeechFeatures
from mdt_a2g.model.export import to_graph
from mdt_a2g.runtime.model_file import SPEECH_ENCODER
from mdt_a2g.speech.audio import SAMPLE_RATE
from mdt_a2g.speech.features import (
    CEPSTRA,
    ENCODER_CHUNK,
    FFT_SIZE,
    MEL_BANDS,
    FilterBanks,
    SpeechEncoder,
)


def filter_banks() -> FilterBanks:
    mel = librosa.filters.mel(sr=SAMPLE_RATE, n_fft=FFT_SIZE, n_mels=MEL_BANDS)
    cosine = librosa.feature.mfcc(S=np.eye(MEL_BANDS, dtype=np.float32), n_mfcc=CEPSTRA)
    return FilterBanks(mel, cosine)


class _HiddenStates(nn.Module):
    def __init__(self, name: str) -> None:
        import transformers

        super().__init__()
        transformers.logging.set_verbosity_error()
        try:
            self.model = transformers.AutoModel.from_pretrained(name, dtype=torch.float32)
        except (OSError, ValueError) as error:
            cause = str(error).splitlines()[0]
            raise InputError(f"Cannot load the speech encoder {name}: {cause}") from error
        # Folded into plain weights, which the export can store like any others.
        for module in list(self.model.modules()):
            if nn.utils.parametrize.is_parametrized(module, "weight"):
                nn.utils.parametrize.remove_parametrizations(module, "weight")

    def forward(self, samples: Tensor) -> Tensor:
        return self.model(samples).last_hidden_state


@cache
def speech_encoder(name: str) -> SpeechEncoder:
    """WavLM, or another model of the wav2vec 2.0 family."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    model = _HiddenStates(name).eval().to(device)

    @torch.inference_mode()
    def encode(samples: np.ndarray) -> np.ndarray:
        return model(torch.from_numpy(samples).to(device)).cpu().numpy()

    return encode


def word_vectors(settings: SpeechFeatures, needed: Sequence[str]) -> dict[str, np.ndarray]:
    """The words that are `needed`, then the language's commonest, up to the vocabulary's size."""
    path, size = Path(settings.word_vectors), settings.vocabulary
    if not path.is_file():
        raise InputError(f"There are no word vectors at {path}; see docs/training.md")
    wanted = set(needed[:size])
    read = _binary_vectors if path.suffix == ".bin" else _text_vectors
    try:
        found = dict(read(path, wanted, size))
    except ValueError as error:
        raise InputError(f"{path} does not hold fastText vectors: {error}") from error
    if not found:
        raise InputError(f"{path} does not hold fastText vectors")
    ranked = sorted(found, key=lambda word: word not in wanted)
    return {word: found[word].astype(np.float16) for word in ranked[:size]}


def _is_spoken(word: str) -> bool:
    return word.islower() and word.replace("'", "").isalpha()


def _binary_vectors(path: Path, wanted: set[str], common: int) -> Iterator[tuple[str, np.ndarray]]:
    import fasttext

    model = fasttext.load_model(str(path))
    words = [*sorted(wanted), *islice(filter(_is_spoken, model.words), common)]
    return ((word, model.get_word_vector(word)) for word in words)


def _text_vectors(path: Path, wanted: set[str], common: int) -> Iterator[tuple[str, np.ndarray]]:
    """The fasttext library reads only .bin; a .vec is a word and its numbers on each line."""
    with path.open(encoding="utf-8", errors="replace", newline="\n") as lines:
        for line in islice(lines, 1, None):
            word, _, numbers = line.partition(" ")
            is_common = common > 0 and _is_spoken(word)
            common -= is_common
            if is_common or word in wanted:
                yield word, np.array(numbers.split(), np.float32)


def packaged(settings: SpeechFeatures, needed: Sequence[str]) -> dict[str, bytes | np.ndarray]:
    """What a model file must carry to compute these features with no torch."""
    banks, vectors = filter_banks(), word_vectors(settings, needed)
    chunk = {"samples": torch.zeros(1, ENCODER_CHUNK)}
    return {
        SPEECH_ENCODER: to_graph(_HiddenStates(settings.encoder), chunk, any_batch=False),
        "mel_bank": banks.mel,
        "cosine_bank": banks.cosine,
        "words.txt": "\n".join(vectors).encode(),
        "word_vectors": np.stack(list(vectors.values())),
    }
