"""Which takes are for training, validation and testing."""

import hashlib
from collections.abc import Mapping, Sequence

from mdt_a2g.training.data.beat import Recording
from mdt_a2g.training.data.prepared import Split

_HOUR = 3600
_FOUR_HOUR_SPEAKERS = {1, 2, 3, 4, 6, 7, 8, 9, 11, 21}
_EMOTIONAL_TESTS = {65, 73, 81, 87, 95, 103, 111}
_LONG_VALIDATION = {*range(57, 65), 72, 80, 86, 94, 102, 110, 118}


def paper_split(recordings: Sequence[Recording], seconds: Mapping[str, float]) -> dict[str, Split]:
    """An hour of each speaker, 70/10/20 by take. The paper does not say which takes."""
    split: dict[str, Split] = {}
    for speaker in {recording.speaker for recording in recordings}:
        names = [recording.name for recording in recordings if recording.speaker == speaker]
        names.sort(key=lambda name: hashlib.sha256(name.rpartition("/")[2].encode()).digest())
        chosen, total = [], 0.0
        for name in names:
            if total + seconds[name] <= _HOUR:
                chosen.append(name)
                total += seconds[name]
        # The longest first, each to the split that is furthest short of its share.
        short: dict[Split, float] = {
            "train": 0.7 * total,
            "test": 0.2 * total,
            "validation": 0.1 * total,
        }
        for name in sorted(chosen, key=lambda name: -round(seconds[name] / 120)):
            split[name] = max(short, key=short.__getitem__)
            short[split[name]] -= seconds[name]
    return split


def official_split(recording: Recording) -> Split:
    """BEAT's own."""
    if (code := recording.code) is None:
        return "train"
    number, is_monologue = int(code["number"]), code["kind"] == "0"
    is_test = number in _EMOTIONAL_TESTS if is_monologue else number == 1
    if int(code["id"]) in _FOUR_HOUR_SPEAKERS:
        if is_test or (is_monologue and number <= 8):
            return "test"
        return "validation" if number in (_LONG_VALIDATION if is_monologue else {12}) else "train"
    if is_test:  # these come in halves
        return "validation" if code["last"] == "b" else "test"
    if is_monologue and number <= 8:
        return "test" if number <= 4 else "validation"
    return "train"
