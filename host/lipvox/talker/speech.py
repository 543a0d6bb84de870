"""A formant synthesiser: a buzz and a hiss, each shaped by a filter that changes every step."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from lipvox.media.chunks import SAMPLE_RATE, Samples
from lipvox.talker.gestures import STEP, Gestures
from lipvox.talker.phones import Articulation
from lipvox.talker.voices import Voice

HOP = round(STEP * SAMPLE_RATE)
OVERLAP = 4
HERTZ = np.fft.rfftfreq(HOP * OVERLAP, 1 / SAMPLE_RATE).astype(np.float32)
BANDWIDTHS = (90, 120, 170, 300)
FOURTH_FORMANT = 3500
ROOM_TONE = 4e-4


def synthesise(gestures: Gestures, voice: Voice, random: np.random.Generator) -> Samples:
    track = Articulation(*gestures.T.astype(np.float32)[:, :, None])
    count = len(gestures) * HOP
    times = np.arange(count) / SAMPLE_RATE
    melody = 0.08 * np.sin(random.uniform(3, 6) * times + random.uniform(0, 2 * np.pi))
    pitch = voice.pitch * (random.normal(1, 0.05) + melody)
    buzz = np.cumsum(pitch / SAMPLE_RATE) % 1 - 0.5

    tract = np.ones((len(gestures), len(HERTZ)), np.float32)
    for formant, bandwidth in zip((track.f1, track.f2, track.f3, FOURTH_FORMANT), BANDWIDTHS, strict=True):
        peak = formant * voice.formant_scale
        tract *= peak**2 / np.sqrt((peak**2 - HERTZ**2) ** 2 + (bandwidth * HERTZ) ** 2)
    hiss_band = 1 / (1 + ((HERTZ - track.hiss_hz) / (0.25 * track.hiss_hz)) ** 2)

    spectra = _spectra(buzz) * (tract * track.voicing)
    spectra += _spectra(random.standard_normal(count)) * (hiss_band * track.hiss)
    speech = _overlap_add(np.fft.irfft(spectra)) * random.uniform(0.07, 0.11)
    return (speech + random.normal(0, ROOM_TONE, count)).astype(np.float32)


def _spectra(source: NDArray[np.float64]) -> NDArray[np.complexfloating]:
    size = HOP * OVERLAP
    frames = sliding_window_view(np.pad(source, size // 2), size)[:-1:HOP]
    return np.fft.rfft((frames * np.hanning(size)).astype(np.float32))


def _overlap_add(frames: NDArray[np.floating]) -> NDArray[np.float64]:
    hops = (frames * np.hanning(HOP * OVERLAP)).reshape(len(frames), OVERLAP, HOP)
    total = np.zeros((len(frames) + OVERLAP, HOP))
    for offset in range(OVERLAP):
        total[offset : offset + len(frames)] += hops[:, offset]
    return total[OVERLAP // 2 : -OVERLAP // 2].ravel()
