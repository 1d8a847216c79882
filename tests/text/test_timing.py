from difflib import SequenceMatcher

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mdt_a2g import Notice, Speech, Transcript, align
from mdt_a2g.speech.audio import SAMPLE_RATE
from mdt_a2g.speech.prosody import analyse
from mdt_a2g.text.pronunciation import dictionary_lines, spoken_form
from mdt_a2g.text.transcript import Passage

pytestmark = pytest.mark.filterwarnings("error::mdt_a2g.Notice")


def start_errors(words, reference):
    texts = [[word.text for word in each] for each in (words, reference)]
    blocks = SequenceMatcher(None, *texts, autojunk=False).get_matching_blocks()
    return np.array(
        [
            abs(words[a + n].start - reference[b + n].start)
            for a, b, size in blocks
            for n in range(size)
        ]
    )


@pytest.fixture(scope="module")
def timed(speech, words):
    return align(speech, Transcript.from_text(words)).words


def test_sentences_start_where_the_voice_does(speech, timed):
    talking = analyse(speech).talking
    onsets = np.flatnonzero(np.diff(talking.astype(int)) > 0) / 30
    starts = [word.start for word in timed if word.text in ("hello", "give", "my", "there")]
    assert len(timed) == 51
    assert np.abs(np.subtract.outer(starts, onsets)).min(1).max() < 0.15


def test_a_script_that_differs_from_the_take(speech, words, timed):
    edited = words.replace("a few words", "Zorblax").replace(
        "do the rest.", "do the rest. This was cut in 1984."
    )
    errors = start_errors(align(speech, Transcript.from_text(edited)).words, timed)
    assert len(errors) >= 47
    assert (errors < 0.2).mean() > 0.9


def test_a_trimmed_take_finds_its_part_of_the_script(speech, words, timed):
    start = next(word.start for word in timed if word.text == "my") - 0.2
    part = Speech(speech.samples[int(start * SAMPLE_RATE) :][: 5 * SAMPLE_RATE])
    found = align(part, Transcript.from_text(f"[sad] {words}").excerpt(start))
    hands = next(word for word in found.words if word.text == "hands")
    assert hands.start + start == pytest.approx(
        next(w.start for w in timed if w.text == "hands"), abs=0.1
    )
    assert [direction.name for direction in found.directions] == ["sad"]


@pytest.mark.parametrize(
    ("text", "notice"),
    [
        (
            "The weather in Paris is lovely this time of the year, my dear friend.",
            "another recording",
        ),
        ("Guten Morgen, wir müssen heute unbedingt über diese Sache sprechen.", "Only English"),
        ("真っ昼間なのにキャンプの外れの電柱に電球がともっていた", "Only English"),
    ],
)
def test_what_cannot_be_aligned_is_reported_and_spread_over_the_voice(speech, text, notice):
    with pytest.warns(Notice, match=notice):
        found = align(speech, Transcript.from_text(text)).words
    assert 0.5 < found[0].start < 1
    assert speech.seconds - 1.5 < found[-1].end < speech.seconds - 0.5


def test_times_from_another_recording_are_reported(speech):
    with pytest.warns(Notice, match="another recording"):
        align(speech, Transcript((Passage("late", (100, 101)),)))


def test_numbers_are_spoken():
    assert spoken_form("1984") == ["nineteen", "eighty", "four"]
    assert spoken_form("21st") == ["twenty", "first"]
    assert spoken_form("2,000.5") == ["two", "thousand", "point", "five"]


@given(st.text() | st.text("0123456789.,stnd'xq"))
def test_any_word_gets_a_pronunciation(word):
    lines = dictionary_lines(spoken_form(word)).strip().splitlines()
    assert all(len(line.split()) > 1 for line in lines)


@pytest.mark.parametrize("name", ["2_scott_0_4_4", "mfa_spontaneous"])
def test_alignment_against_textgrids(shared_data, name):
    speech = Speech.load(shared_data / "speech" / f"{name}.wav")
    reference = align(speech, shared_data / "speech" / f"{name}.TextGrid").words
    text = Transcript.from_text(" ".join(word.text for word in reference))
    errors = start_errors(align(speech, text).words, reference)
    assert len(errors) > 0.97 * len(reference)
    assert np.median(errors) <= 0.06
    assert (errors <= 0.2).mean() >= 0.9
