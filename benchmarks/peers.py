"""Other recognisers, set up as their users would. Each turns 16 kHz sound into words."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Self

import numpy as np
from hmmlearn.hmm import GaussianHMM
from pocketsphinx import Decoder

import lipvox
from lipvox.frontend.sliding import dct_matrix
from lipvox.frontend.spectrum import MelBands, decibels
from lipvox.media.chunks import SAMPLE_RATE, Samples
from lipvox.media.files import read_sound

Peer = Callable[[Samples], list[str]]

_STATES = 10
_BANDS = MelBands(26)


class PocketSphinx:
    """Its stock English model, held to a JSGF grammar."""

    def __init__(self, grammar: str) -> None:
        self._decoder = Decoder(lm=None, loglevel="FATAL")
        self._decoder.add_jsgf_string("grammar", grammar)
        self._decoder.activate_search("grammar")

    @classmethod
    def of_words(cls, labels: Iterable[str]) -> Self:
        return cls(f"#JSGF V1.0; grammar words; public <word> = {' | '.join(labels)};")

    def __call__(self, samples: Samples) -> list[str]:
        self._decoder.start_utt()
        self._decoder.process_raw((np.clip(samples, -1, 1) * 32767).astype(np.int16).tobytes(), full_utt=True)
        self._decoder.end_utt()
        return found.hypstr.split() if (found := self._decoder.hyp()) else []


class WhisperTiny:
    """The whole model, as the Transformers library runs it. It needs the extra `peers`."""

    def __init__(self) -> None:
        from transformers import WhisperForConditionalGeneration, WhisperProcessor

        self._processor = WhisperProcessor.from_pretrained("openai/whisper-tiny")
        self._model = WhisperForConditionalGeneration.from_pretrained("openai/whisper-tiny")

    def __call__(self, samples: Samples) -> list[str]:
        return self.transcripts([samples], 8)[0].split()

    def transcripts(self, sounds: list[Samples], most_tokens: int) -> list[str]:
        features = self._processor(sounds, sampling_rate=SAMPLE_RATE, return_tensors="pt").input_features
        tokens = self._model.generate(features, language="en", max_new_tokens=most_tokens)
        return self._processor.batch_decode(tokens, skip_special_tokens=True)


class Hmmlearn:
    """A left-to-right Gaussian model a word, on 13 MFCC less their mean and their deltas, trained clean."""

    def __init__(self, takes: Iterable[lipvox.Take]) -> None:
        logging.getLogger("hmmlearn").setLevel(logging.ERROR)
        by_word = defaultdict(list)
        for take in takes:
            by_word[take.label].append(_mfcc(read_sound(take.path, take.start, take.end)))
        self._models = {label: _fitted(features) for label, features in by_word.items()}

    def __call__(self, samples: Samples) -> list[str]:
        features = _mfcc(samples)
        return [max(self._models, key=lambda label: self._models[label].score(features))]


def _mfcc(samples: Samples) -> np.ndarray:
    cepstra = decibels(_BANDS.of(samples)) @ dct_matrix(_BANDS.count)[:13].T
    return np.hstack([cepstra - cepstra.mean(axis=0), np.gradient(cepstra, axis=0)])


def _fitted(takes: list[np.ndarray]) -> GaussianHMM:
    frames = np.concatenate(takes)
    parts = np.concatenate([np.arange(len(take)) * _STATES // len(take) for take in takes])
    model = GaussianHMM(
        _STATES, init_params="", params="mc", covars_prior=5 * frames.var(axis=0), covars_weight=6
    )
    model.startprob_ = np.eye(_STATES)[0]
    model.transmat_ = (
        0.8 * np.eye(_STATES) + 0.2 * np.eye(_STATES)[np.minimum(np.arange(_STATES) + 1, _STATES - 1)]
    )
    model.means_ = np.array([frames[parts == state].mean(axis=0) for state in range(_STATES)])
    model.covars_ = np.tile(frames.var(axis=0), (_STATES, 1))
    return model.fit(frames, list(map(len, takes)))
