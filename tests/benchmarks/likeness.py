"""How far each style of a model is from a captured take: likeness.py TAKE.bvh SPEECH [MODEL]

For each generated second of elbows and wrists, it finds the nearest second of the take.
"""

import sys

import numpy as np
from scipy.spatial.distance import cdist

import mdt_a2g
from mdt_a2g.motion.skeleton import FPS, both
from mdt_a2g.rigs.mocap import import_take
from mdt_a2g.training.data.standing import stand


def seconds_of_arms(motion, stride):
    arms = motion.world(both("ForeArm", "Hand"))[1] - motion.root[:, None]
    return np.array(
        [arms[start : start + FPS].ravel() for start in range(0, len(arms) - FPS, stride)]
    )


if __name__ == "__main__":
    take, speech, model = (
        stand(import_take(sys.argv[1])),
        sys.argv[2],
        mdt_a2g.load_model(*sys.argv[3:]),
    )
    captured = np.concatenate([seconds_of_arms(motion, 2) for motion in (take, take.mirrored())])
    for style in model.manifest.styles:
        takes = [
            mdt_a2g.generate(speech, style=style.name, seed=seed, model=model) for seed in range(3)
        ]
        made = np.concatenate([seconds_of_arms(motion, FPS) for motion in takes])
        distance = np.median(cdist(made, captured).min(1)) / (4 * FPS) ** 0.5
        print(f"{style.name}: {100 * distance:.1f} cm a joint")
