"""The paper's text features (section 4.3), one row for each frame of motion."""

from collections.abc import Sequence

import numpy as np

from mdt_a2g.motion.skeleton import FPS
from mdt_a2g.text.script import Word


class WordTable:
    def __init__(self, words: Sequence[str], vectors: np.ndarray) -> None:
        self._vectors = dict(zip(words, vectors, strict=False))
        self.width = vectors.shape[-1]

    def __getitem__(self, word: str) -> np.ndarray | float:
        return self._vectors.get(word, 0.0)


def text_features(words: Sequence[Word], table: WordTable, frames: int) -> np.ndarray:
    """(T, width + 1) float16: each word's vector over its frames, and a flag for silence."""
    features = np.zeros((frames, table.width + 1), np.float16)
    features[:, -1] = 1
    for word in words:
        held = features[round(word.start * FPS) : round(word.end * FPS)]
        held[:, :-1], held[:, -1] = table[word.text], 0
    return features
