"""What a learner is given, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lipvox.frontend.encoder import AUDIO, VIDEO, FrontEnd, FrontEndConfig, Streams, seen_throughout
from lipvox.frontend.registry import lip_feature, sound_feature
from lipvox.frontend.sliding import Floats
from lipvox.model.learnt_rule import Cohort
from lipvox.model.parts import States
from lipvox.model.settings import Settings
from lipvox.training.examples import Example
from lipvox.training.lattice import Indices, Script, Segment
from lipvox_hw.contract.network import Centres, Tables

#: The state of every pause. No word uses it.
PAUSE = 0


class Said(NamedTuple):
    """One word in one take: its states, and a first guess at its frames."""

    states: tuple[int, ...]
    frames: slice
    path: Indices | None = None  #: each frame's place among the states, if better is known than equal parts


@dataclass(frozen=True, eq=False)
class TrainingSet:
    examples: Sequence[Example]
    said: Sequence[Sequence[Said]]  #: for each example
    states: int  #: in the pool, PAUSE included
    config: FrontEndConfig
    streams: Streams
    settings: Settings
    seed: int = 0
    room: Floats | None = None  #: mel power of the user's own noise
    front_end: FrontEnd | None = None  #: when words are added to a model: to be used as it is

    @cached_property
    def scripts(self) -> list[Script]:
        pause = Segment((PAUSE,), optional=True)
        scripts = []
        for example, words in zip(self.examples, self.said, strict=True):
            script = [segment for word in words for segment in (pause, Segment(word.states))] + [pause]
            # A lone word that is cut close fills its take. Around a sentence, such a sound may be a breath.
            alone = len(words) == 1
            opens, closes = alone and example.speech.start == 0, alone and example.speech.stop == len(example)
            scripts.append(tuple(script[opens : len(script) - closes]))
        return scripts

    @cached_property
    def bounds(self) -> Indices:
        """Where each take starts among the frames of all, and where the last one ends."""
        return np.cumsum([0, *map(len, self.examples)])

    @cached_property
    def first_guess(self) -> Indices:
        """Each frame's state, with every word cut into equal parts."""
        states = np.full(self.bounds[-1], PAUSE)
        for first, words in zip(self.bounds, self.said, strict=False):
            for word in words:
                frames = states[first:][word.frames]
                equal = np.arange(len(frames)) * len(word.states) // len(frames)
                frames[:] = np.take(word.states, equal if word.path is None else word.path)
        return states

    @cached_property
    def seen(self) -> np.ndarray:
        """Whether each frame's lips count, as in the encoder."""
        context = lip_feature(self.config.lips).context
        return np.concatenate([seen_throughout(context, context.padded(e.seen)) for e in self.examples])

    @property
    def lip_measurements(self) -> list[Floats]:
        """For each take; zeros where it shows no face."""
        size = lip_feature(self.config.lips).size
        return [np.zeros((len(e), size), np.float32) if e.lips is None else e.lips for e in self.examples]

    @cached_property
    def features(self) -> tuple[Floats | None, Floats | None]:
        """The audio and the video feature vectors of all takes."""
        audio = video = None
        if AUDIO in self.streams:
            sound = sound_feature(self.config.sound)
            audio = np.concatenate(
                [sound.context(sound.measured(e.clip.samples, e.power)) for e in self.examples]
            )
        if VIDEO in self.streams:
            video = np.concatenate(list(map(lip_feature(self.config.lips).context, self.lip_measurements)))
        return audio, video


class Learnt(NamedTuple):
    front_end: FrontEnd
    states: States
    background: Centres | Tables  #: one state
    cohort: Cohort | None = None  #: where the learnt confidence rule can serve


#: Learns from the lesson's takes that a mask keeps. It is called once a fold and then for all takes, so
#: whatever the folds can share is done when it is made.
Learner = Callable[[np.ndarray], Learnt]
