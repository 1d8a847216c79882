"""Generates gestures for recordings, each with a 4 s pause put in, and has a scorer judge them.

The scorer is any program that takes pairs of BVH and WAV files.
"""

import argparse
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile

import mdt_a2g
from mdt_a2g.speech.audio import SAMPLE_RATE

LONGEST = 90 * SAMPLE_RATE  # of each recording, so that no voice outweighs the others


def with_a_pause(samples):
    """At the quietest moment of the middle third."""
    third = len(samples) // 3
    cut = (
        third + np.convolve(samples[third : 2 * third] ** 2, np.ones(4000), "valid").argmin() + 2000
    )
    return np.insert(samples, cut, np.zeros(4 * SAMPLE_RATE, np.float32))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scorer", type=Path)
    parser.add_argument("recordings", type=Path, nargs="+")
    parser.add_argument("--style")
    parser.add_argument("--model")
    parser.add_argument("--seed", type=int, default=0, help="of the first; each takes the next")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        pairs = []
        for number, recording in enumerate(options.recordings):
            bvh, wav = Path(scratch, f"{number}.bvh"), Path(scratch, f"{number}.wav")
            soundfile.write(
                wav, with_a_pause(mdt_a2g.Speech.load(recording).samples[:LONGEST]), SAMPLE_RATE
            )
            mdt_a2g.generate(
                wav, style=options.style, seed=options.seed + number, model=options.model
            ).save(bvh)
            pairs += [bvh, wav]
        subprocess.run([sys.executable, options.scorer, *pairs], check=True)
