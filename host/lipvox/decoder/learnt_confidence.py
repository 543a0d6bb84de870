"""The learnt confidence rule: small networks weigh the scorer's fit, the surroundings and the verifier."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lipvox.decoder.alignment import Aligned, Aligner, Rating, Window
from lipvox.decoder.confidence_features import Loudness, confidence_features, prominence
from lipvox.decoder.joint_confidence import rating_with_lips
from lipvox.decoder.verifier import Matches, Verifier, VerifierFeatures
from lipvox.frontend.encoder import AUDIO, VIDEO
from lipvox.model.learnt_rule import LearntRule
from lipvox.model.parts import Word
from lipvox_sim.emissions import emission_costs


class Hypothesis(NamedTuple):
    """That one word was said."""

    word: Aligned
    features: list[float]
    gains: np.ndarray | None = None


class LearntConfidence:
    def __init__(self, rule: LearntRule, aligner: Aligner) -> None:
        self._rule, self._cohort = rule, emission_costs([rule.cohort.centres])
        self._verifier = rule.embedding and Verifier(rule, rule.embedding, aligner.words)
        graph, self._hears_sentences = aligner.model.graph, aligner.model.hears_sentences
        self._sentences = {arc.word for arc in graph.arcs if arc.source == 0 and arc.target in graph.finals}

    def __call__(self, window: Window, path: Sequence[Aligned], *, wary: bool) -> Rating:
        spoken = window.frames.part(slice(path[0].frames[0], path[-1].frames[-1] + 1))
        streams, snr = spoken.streams, float(spoken.snr.max())
        if VIDEO not in streams or not self._rule.lips:
            return self._by_sound(window, path, snr, wary)._replace(streams=streams)
        by_lips, is_clear = rating_with_lips(self._rule, window, path, wary=wary), snr >= self._rule.clear_db
        if AUDIO not in streams or (by_lips.odds >= 0 and not is_clear):
            return by_lips
        by_sound = self._by_sound(window, path, snr, wary)._replace(
            misfit=by_lips.misfit, joint=by_lips.joint
        )
        return by_sound._replace(streams=streams) if is_clear else by_sound if by_sound.odds >= 0 else by_lips

    def _by_sound(self, watched: Window, path: Sequence[Aligned], snr: float, wary: bool) -> Rating:
        rule, window = self._rule, watched.by_sound()
        path = path if window is watched else list(map(window.again, path))
        hypotheses = self.proposed(window, path)
        odds, voice = rule.command([hypothesis.features for hypothesis in hypotheses]), rule.voice
        if self._verifier:
            promise = rule.gate([h.features for h in hypotheses]).min()
            if wary and promise < 0:
                odds = np.minimum(odds, promise) - rule.unverified_odds
            else:
                choices = [list(self.verified(window, hypotheses, place)) for place in range(len(path))]
                hypotheses = [
                    max(choice, key=lambda h: float(rule.verified(h.features))) for choice in choices
                ]
                odds, voice = rule.verified([h.features for h in hypotheses]), rule.verified_voice
        least = float(odds.min()) + rule.sentence_odds * (len(path) > 1)
        gains = hypotheses[-1].gains if self._is_free(path, len(path) - 1) else None
        found = [hypothesis.word for hypothesis in hypotheses]
        knows_voice = bool(voice([hypothesis.features for hypothesis in hypotheses]).mean() >= 0)
        return Rating(least / rule.scale, found, (AUDIO,), snr, None, True, knows_voice, gains)

    def proposed(
        self, window: Window, path: Sequence[Aligned], found: Sequence[Aligned] = ()
    ) -> list[Hypothesis]:
        """These words, each with the whole command's surroundings. The scorer `found` them, or others."""
        edges = path[0].spoken(window)[0], path[-1].spoken(window)[1]
        loudness, found = Loudness(window, self._rule.following), found or path
        around = loudness.around(*edges)
        around += loudness.long_before(found[0].frames[0], found[-1].frames[-1] + 1, around[0])
        around += prominence(window, *edges, self._rule.following)
        return [
            Hypothesis(word, [*confidence_features(self._rule, self._cohort, window, word, edges), *around])
            for word in path
        ]

    def verified(self, window: Window, proposed: Sequence[Hypothesis], place: int) -> Iterator[Hypothesis]:
        """One of the scorer's words with the verifier's features, and the verifier's word if that differs."""
        assert self._verifier
        aligner, own, loudness = window.aligner, proposed[place], Loudness(window, self._rule.following)
        free_from = proposed[place - 1].word.frames[-1] if place else -window.free
        matches = Matches(
            self._verifier, window, *own.word.spoken(window), free_from - aligner.model.decoder.shared_frames
        )

        def matched(word: Word) -> tuple[VerifierFeatures, tuple[int, int]]:
            # The scorer tells speakers apart better than the templates' phonetic part, which ignores them.
            variants = np.flatnonzero(
                [(w.label, w.speaker) == (word.label, word.speaker) for w in aligner.words]
            )
            return matches.features(variants[matches.scores[variants].argmin()])

        def rated(hypothesis: Hypothesis, features: VerifierFeatures, edges: tuple[int, int]) -> Hypothesis:
            if len(proposed) > 1:
                edges = proposed[0].word.spoken(window)[0], proposed[-1].word.spoken(window)[1]
            more = [*features, *loudness.around(*edges), hypothesis is not own]
            return Hypothesis(hypothesis.word, hypothesis.features + more, 1 - matches.scores)

        yield rated(own, *matched(own.word.word))
        label = aligner.labels[matches.scores.argmin()]
        if label == own.word.word.label or label not in self._sentences or not self._is_free(proposed, place):
            return
        variants = np.flatnonzero(aligner.labels == label)
        word = aligner.words[variants[window.gains()[variants].argmax()]]
        features, edges = matched(word)
        first = max(min(edges[0], edges[1] - len(word.states)), 0)
        if (last := max(edges[1], first + len(word.states))) <= len(window.least):
            found = [hypothesis.word for hypothesis in proposed]
            other = self.proposed(window, [*found[:-1], window.aligned(word, first, last)], found)[-1]
            yield rated(other, features, edges)

    def _is_free(self, path: Sequence[object], place: int) -> bool:
        """Whether any word could stand there: it is alone, or follows a wake word rather than a grammar."""
        return len(path) == 1 or (place == len(path) - 1 and not self._hears_sentences)
