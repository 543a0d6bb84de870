"""A second look at a candidate: every word's template, matched to Whisper's view of the sound.

Stored models hold weights for its features in this order, so what they compute never changes.
"""

from typing import NamedTuple

import numpy as np

from lipvox.decoder.alignment import Window
from lipvox.decoder.confidence_features import stretch_means
from lipvox.frontend.embedding import Embedding, unit, warped_costs, warped_path
from lipvox.frontend.sliding import Floats
from lipvox.frontend.whisper import FRAMES_A_POSITION, load_weights
from lipvox.model.learnt_rule import LearntRule
from lipvox.model.parts import Word

_LEAD_IN = 40  # frames that a window has before a command, at least
_CLEAR_MARGIN = 0.15


class VerifierFeatures(NamedTuple):
    """Cosine distances along a template's best match. A relative one is less that to general speech."""

    distance: float
    relative: float
    worst_distance: float  #: in any third of the word
    worst_relative: float
    first_relative: float
    last_relative: float
    best_distance: float
    warping: float  #: what the match's steps cost
    margin: float  #: over the next word
    pace: float
    start_shift: float  #: against the scorer's word, as a share of its length
    end_shift: float
    spread: float  #: of the word's own takes
    generality: float  #: of the template
    narrow_margin: float
    off_pace: float
    off_start: float
    off_end: float
    movement: float  #: how alike match and template change over time, which a held note does not
    #: Likenesses in the personal part: of the match, of its movement, and among the word's own takes.
    personal: float
    personal_movement: float
    personal_agreement: float
    #: Likenesses in the speaker part. Talk has one voice before and in a match, and seldom the teacher's.
    voice_as_word: float
    voice_as_taught: float
    voice_as_before: float
    voice_as_after: float
    before_as_taught: float


class Verifier:
    def __init__(self, rule: LearntRule, embedding: Embedding, words: tuple[Word, ...]) -> None:
        load_weights()  # a missing file is reported now, not at the first word
        self.rule, self.embedding, self.words = rule, embedding, words
        self.parts = [embedding.parts(np.asarray(word.template, np.float32)) for word in words]
        templates = [unit(parts.phonetic) for parts in self.parts]
        self.lengths = np.array(list(map(len, templates)))
        self.templates = np.zeros((self.lengths.max(), len(words), templates[0].shape[1]), np.float32)
        for number, template in enumerate(templates):
            self.templates[: len(template), number] = template
        self.generality = [float(embedding.generality(template).mean()) for template in templates]
        self.voices = np.array([_pooled(parts.speaker) for parts in self.parts])
        self.taught = {
            speaker: _pooled(self.voices[[word.speaker == speaker for word in words]])
            for speaker in {word.speaker for word in words}
        }


class Matches:
    """Of all templates, to the sound that ends just after a word of the scorer's."""

    def __init__(self, verifier: Verifier, window: Window, start: int, end: int, free_from: int) -> None:
        """No match begins before the window's frame `free_from`, which may be negative."""
        self._verifier, self._labels, self._start, self._end = verifier, window.aligner.labels, start, end
        embedding, last = verifier.embedding, min(end + verifier.rule.following, len(window.least))
        sound = np.concatenate([window.earlier, window.frames.sound[:last]]).ravel()
        self._parts = embedding.parts(embedding(sound, last - start + _LEAD_IN))
        vectors = self._parts.phonetic
        self._frames = last - FRAMES_A_POSITION * np.arange(len(vectors), 0, -1)  # each position's first
        self._general = embedding.generality(vectors)
        shape = *verifier.templates.shape[:2], len(vectors)
        self._distances = 1 - (verifier.templates.reshape(-1, vectors.shape[1]) @ vectors.T).reshape(shape)
        costs = self._distances - np.float32(verifier.rule.generality_share) * self._general
        costs[0, :, self._frames < free_from] += len(costs)
        self._sums = warped_costs(costs, embedding.steps)
        ends = verifier.lengths - 1, np.arange(len(verifier.lengths))
        self._sums[ends] += np.where(
            self._frames < (start + end) // 2, len(costs), 0
        )  # or it is another word's
        self.scores = self._sums[ends].min(axis=1) / verifier.lengths

    def features(self, number: int) -> tuple[VerifierFeatures, tuple[int, int]]:
        """Of one word, with the frames between which it matches."""
        verifier, length = self._verifier, self._verifier.lengths[number]
        path = warped_path(self._sums[:length, number], verifier.embedding.steps)
        distances = self._distances[np.arange(length), number, path]
        distance, relative = stretch_means(
            np.array([distances, distances - self._general[path]]), np.ones(length)
        )
        start, end = int(self._frames[path[0]]), int(self._frames[path[-1]]) + FRAMES_A_POSITION
        rival = self.scores[self._labels != self._labels[number]].min(initial=0.4)
        margin, pace = rival - self.scores[number], np.log((end - start) / (length * FRAMES_A_POSITION))
        shifts = np.array([start - self._start, end - self._end]) / (self._end - self._start)
        features = VerifierFeatures._make([
            distance[0], relative[0], distance[1:].max(), relative[1:].max(), relative[1], relative[-1],
            distance[1:].min(),
            np.take(verifier.embedding.steps, np.diff(path)).sum() / length,
            margin, pace, *shifts,
            verifier.words[number].spread,
            verifier.generality[number],
            min(margin, _CLEAR_MARGIN), abs(pace), *np.abs(shifts),
            *self._likenesses(number, path),
        ])  # fmt: skip
        return features, (start, end)

    def _likenesses(self, number: int, path: np.ndarray) -> list[Floats | np.float32]:
        verifier, (phonetic, personal, speaker) = self._verifier, self._parts
        template, taught = verifier.parts[number], verifier.taught[verifier.words[number].speaker]
        voice = _pooled(speaker[path])
        before, after = (
            _pooled(speaker[: max(path[0] - 2, 1)]),
            _pooled(speaker[min(path[-1] + 1, len(speaker) - 1) :]),
        )
        return [
            _movement(template.phonetic) @ _movement(phonetic[path]),
            np.vecdot(unit(template.personal), personal[path]).mean(),
            _movement(template.personal) @ _movement(personal[path]),
            np.linalg.norm(template.personal, axis=1).mean(),
            *np.array([verifier.voices[number], taught, before, after]) @ voice,
            before @ taught,
        ]


def _pooled(vectors: Floats) -> Floats:
    return unit(vectors.mean(axis=0))


def _movement(vectors: Floats) -> Floats:
    return unit((vectors - vectors.mean(axis=0)).ravel())
