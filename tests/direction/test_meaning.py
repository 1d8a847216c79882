"""Which words get which gesture, and how tags are read."""

import warnings

import numpy as np
import pytest

import mdt_a2g
from mdt_a2g import Notice, Speech, Transcript
from mdt_a2g.direction.lexicon import lexicon_of
from mdt_a2g.direction.targets import Sighting
from mdt_a2g.gestures.library import shipped_library
from mdt_a2g.text.transcript import Passage


@pytest.fixture(scope="module")
def gestures_in(speech):
    """Of a text whose words take 0.3 s each, with a pause at punctuation."""

    def plan(text, **options):
        passages, clock, tags = [], 0.7, ""
        for word in text.split():
            if tags.count("[") > tags.count("]") or word.startswith("["):
                tags += f"{word} "
                continue
            passages.append(Passage(tags + word, (clock, clock + 0.3)))
            clock, tags = clock + 0.3 + 0.25 * (word[-1] in ",.!?"), ""
        sound = Speech(np.resize(speech.samples[10_000:], int((clock + 0.3) * 16_000)))
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The transcript seems")
            made = mdt_a2g.plan(sound, Transcript(tuple(passages)), **options)
        return [gesture for gesture in made.gestures if gesture.name != "beat"], made.words

    return plan


def names(gestures_in, text, **options):
    return [gesture.name for gesture in gestures_in(text, **options)[0]]


def test_each_gesture_lands_on_its_word(gestures_in):
    gestures, words = gestures_in("First, it was huge. Second, I told you to stop.")
    expected = ["one first", "big huge", "two second", "me i", "you you", "stop stop"]
    assert [f"{gesture.name} {gesture.word}" for gesture in gestures] == expected
    starts = {word.text: word.start for word in words}
    assert all(0 <= gesture.time - starts[gesture.word] <= 0.25 for gesture in gestures)


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("Stop!", "stop"), ("Over there!", "point"), ("Come here.", "beckon"), ("No!", "shake"),
        ("Hello there.", "wave"), ("Yes.", "nod"), ("I don't know.", "shrug"), ("Wait!", "stop"),
        ("Good job!", "thumbs-up"), ("Who, me?", "me"), ("No way!", "refuse"),
        ("Of course not.", "refuse"), ("It was a tiny thing.", "tiny"), ("Calm down.", "calm-down"),
    ],
)  # fmt: skip
def test_a_short_line_reads_at_a_glance(gestures_in, line, name):
    assert names(gestures_in, line) == [name]


@pytest.mark.parametrize(
    ("line", "wrong"),
    [
        ("It was not big.", "big"), ("It isn't very huge.", "big"), ("That is a big deal.", "big"),
        ("No one came.", "one"), ("No one came.", "shake"), ("The one who left.", "one"),
        ("The one who left.", "point"), ("You saw it, right?", "point"), ("All right.", "all"),
        ("All right.", "point"), ("Back in 1990.", "behind"), ("Don't stop.", "stop"),
        ("It never stops.", "stop"), ("Far from perfect.", "perfect"), ("Two hundred men.", "two"),
        ("Twenty three men.", "three"), ("Wait a second.", "two"), ("It turns out fine.", "flip"),
        ("Prices did not rise.", "rise"), ("Yes or no?", "nod"), ("Not a good job.", "thumbs-up"),
        ("As long as it works.", "long"), ("At the bus stop.", "stop"), ("Not at all.", "all"),
        ("There is no way out.", "refuse"), ("They never came together.", "together"),
        ("I don't think that it was very big.", "big"), ("It was not, in fact, huge.", "big"),
        ("Do not, ever, come here.", "beckon"), ("Prices failed to rise.", "rise"),
        ("It was less big.", "big"), ("It was a little too big.", "tiny"), ("Not so big.", "big"),
        ("Quite a few.", "tiny"), ("I lost a good job.", "thumbs-up"), ("No kidding!", "shake"),
        ("My father passed away.", "dismiss"), ("There is a heat wave.", "wave"),
        ("It costs 2 million.", "two"), ("Close the door.", "small"), ("Hold on tight!", "stop"),
    ],
)  # fmt: skip
def test_a_gesture_never_contradicts_its_sentence(gestures_in, line, wrong):
    assert wrong not in names(gestures_in, line)


def test_a_denial_ends_with_its_clause(gestures_in):
    assert names(gestures_in, "It was not big, it was tiny.") == ["tiny"]
    assert names(gestures_in, "It was not big but very tiny.") == ["tiny"]
    assert names(gestures_in, "Why not? Huge!") == ["big"]


def test_a_wordy_talk_is_not_mimed_word_by_word(gestures_in):
    text = "we push and pull the huge round thing and lift it high and throw it down together " * 12
    gestures, words = gestures_in(text)
    assert 3.5 < words[-1].end / len(gestures) < 8
    assert all(a.name != b.name for a, b in zip(gestures, gestures[1:], strict=False))  # noqa: RUF007


def test_real_talk_gets_a_human_rate(shared_data):
    take = shared_data / "speech" / "2_scott_0_4_4.wav"
    plan = mdt_a2g.plan(take, take.with_suffix(".TextGrid"))
    assert 4 < plan.seconds / sum(gesture.name != "beat" for gesture in plan.gestures) < 8


def test_every_word_of_the_lexicon_names_a_gesture():
    library = shipped_library()
    patterns = [p for found in lexicon_of(library)._by_word.values() for p in found if p.urge]
    assert {pattern.tag.split()[0] for pattern in patterns} <= set(library.names)
    assert len(patterns) > 500


def test_users_add_words_in_any_language(gestures_in, tmp_path):
    words = 'format = 1\n[often]\n"big 1.2" = ["riesig", "巨大"]\nwave = ["Grüß Gott"]'
    (tmp_path / "words.toml").write_text(words, "utf-8-sig")
    assert names(gestures_in, "Grüß Gott! Das war riesig.", gestures=tmp_path) == ["wave", "big"]
    assert names(gestures_in, "とても 巨大 です", gestures=tmp_path) == ["big"]


@pytest.mark.parametrize(
    ("tag", "expected"),
    [
        ("[big 1.3]", ("big", "both", 1.3, None)),
        ("[Thumbs Up left 0,8]", ("thumbs-up", "left", 0.8, None)),
        ("[point left Door 2]", ("point", "left", 1, "Door 2")),
        ("[points at the door 1.2]", ("point", "right", 1.2, "Door")),
        ("[point Door (1)]", ("point", "left", 1, "Door (1)")),
        ("[point left]", ("point", "left", 1, "left")),
        ("[point up right]", ("point", "right", 1, "up")),
    ],
)
def test_a_tag_takes_a_hand_a_size_and_a_target_in_any_order(gestures_in, tag, expected):
    targets = {"Door": [Sighting(0, (-2, 0, 1))], "Door 2": [Sighting(0, (2, 0, 1))]}
    targets["Door (1)"] = targets["Door 2"]
    (gesture,), _ = gestures_in(f"Well {tag} then.", targets=targets)
    assert (gesture.name, gesture.hand, gesture.size, gesture.target) == expected


@pytest.mark.parametrize(
    ("tag", "notice"),
    [
        ("[shrugg]", r"\[shrugg\] is not known.* are shrug"),
        ("".join(f"[odd{n}] " for n in range(11)), r"from \[odd8\] on .* 3 in all"),
        ("[angrey]", "are angry"),
        ("[point lefft]", "no 'lefft'; the nearest names are left"),
        ("[wave Door]", "wave takes a hand and a size"),
        ("[laugh] " * 8, r"no time left for \[laugh\]"),
    ],
)
def test_a_tag_that_cannot_be_followed_gets_a_notice(gestures_in, tag, notice):
    with pytest.warns(Notice, match=notice):
        gestures_in(f"Well {tag} then.")
