import librosa
import numpy as np
import pytest

from mdt_a2g import Speech
from mdt_a2g.model.encoders import filter_banks
from mdt_a2g.speech import features
from mdt_a2g.speech.audio import SAMPLE_RATE
from mdt_a2g.text.script import Word
from mdt_a2g.text.vectors import WordTable, text_features


def test_mel_and_cepstra_are_librosas(speech):
    ours = features.cepstra_and_mel(speech, filter_banks())[
        ::3
    ]  # every third frame is 1600 samples
    power = librosa.feature.melspectrogram(
        y=speech.samples, sr=SAMPLE_RATE, n_fft=4096, hop_length=1600, n_mels=64
    )
    log_mel = np.log(power + 1e-10)
    expected = np.vstack([librosa.feature.mfcc(S=log_mel, n_mfcc=40), log_mel]).T
    np.testing.assert_allclose(ours[8:170], expected[8:170], atol=0.05)


def test_pitch_is_heard():
    tone = (np.arange(SAMPLE_RATE) * 200 / SAMPLE_RATE % 1 - 0.5).astype(np.float32)
    prosody, _ = features.prosody_and_onsets(Speech(tone))
    np.testing.assert_allclose(prosody[3:-3, 2], np.log(201) - 4, atol=0.02)


def test_nothing_drifts_in_ten_minutes():
    frame = 600 * 30 - 47
    samples = np.zeros(600 * SAMPLE_RATE, np.float32)
    centre = round(frame * SAMPLE_RATE / 30)
    samples[centre - 100 : centre + 100] = np.random.default_rng(0).normal(size=200) * np.hanning(
        200
    )

    def energy_encoder(chunk):
        """Framed as WavLM frames its input."""
        return (
            np.square(librosa.util.frame(chunk[0], frame_length=400, hop_length=320)).sum(0)[
                None, :, None
            ]
            / 99
        )

    audio = features.audio_features(Speech(samples), filter_banks(), energy_encoder)
    mel, energy, encoded, onset = audio[:, 80], audio[:, 104], audio[:, 108], audio[:, 109]
    assert len(audio) == 600 * 30
    assert [track.argmax() for track in (energy, encoded, onset)] == [frame] * 3
    assert abs(float(mel[frame - 1]) - float(mel[frame + 1])) < 0.5 * (mel[frame] - mel[frame + 1])


def test_words_are_held_over_their_frames():
    table = WordTable(["yes"], np.array([[2.0, 3.0]]))
    track = text_features([Word("yes", 0.1, 0.2), Word("zorblax", 0.2, 0.3)], table, 10)
    assert track[[2, 3, 5, 6, 9]].tolist() == [
        [0, 0, 1],
        [2, 3, 0],
        [2, 3, 0],
        [0, 0, 0],
        [0, 0, 1],
    ]


def test_the_quiet_around_a_line_is_not_raised_to_the_level_of_speech(speech):
    hiss = 1e-4 * np.random.default_rng(0).standard_normal(200_000, np.float32)
    levels = []

    def encoder(samples):
        levels.append(samples.std())
        return np.zeros((1, 249, 1), np.float32)

    features.encoded(Speech(np.concatenate([speech.samples[:60_000], hiss])), encoder)
    assert levels[0] == pytest.approx(1, abs=0.01)
    assert levels[-1] < 0.02
