"""What the service offers, and the work on one stream of sound."""

import logging
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

import numpy as np
from wyoming.asr import Transcript
from wyoming.event import Event
from wyoming.info import AsrModel, AsrProgram, Attribution, Info, WakeModel, WakeProgram
from wyoming.wake import Detection, NotDetected

from lipvox import limits
from lipvox.apps.listen.vocabulary import Commands
from lipvox.apps.listen.wake import WakeGate
from lipvox.apps.listen.watching import ModelFile, keep_old_model
from lipvox.data.words import normalise_word
from lipvox.decoder.recogniser import Recogniser
from lipvox.decoder.results import Candidate
from lipvox.decoder.sensitivity import Sensitivity
from lipvox.decoder.session import Session
from lipvox.media.chunks import SAMPLE_RATE, Sound
from lipvox.media.mono import NO_SAMPLES
from lipvox.model.model import Model
from lipvox_hw.errors import LipvoxError

log = logging.getLogger(__name__)

_STREAMS = "audio"  # no event of the protocol carries pictures


class Service:
    """Without `wake` words, any command can serve as one."""

    def __init__(
        self, file: ModelFile, wake: Sequence[str], languages: Sequence[str], sensitivity: Sensitivity
    ) -> None:
        self._file, self._languages, self._sensitivity = file, list(languages), sensitivity
        self._wake = [normalise_word(word) for word in wake]
        self._adopt(file.model)

    def info(self) -> Info:
        self._refresh()

        def about(name: str, description: str) -> dict[str, Any]:
            credit = {"attribution": Attribution("lipvox", ""), "version": version("lipvox")}
            return {"name": name, "description": description, "installed": True, **credit}

        words = AsrModel(**about(self._file.path.stem, "Your own commands"), languages=self._languages)
        wakes = [WakeModel(**about(w, w), languages=self._languages, phrase=w) for w in self._wake_words]
        program = about("lipvox", "Commands that you teach")
        # The model allows for level and noise itself, and was not taught on sound that others have cleaned.
        asr = AsrProgram(
            **program, models=[words], prefers_auto_gain_enabled=False, prefers_noise_reduction_enabled=False
        )
        return Info(asr=[asr], wake=[WakeProgram(**program, models=wakes)] if wakes else [])

    def detector(self, names: Sequence[str] | None) -> Detector:
        self._refresh()
        words = [word for word in self._wake_words if not names or word in names]
        if names and not words:
            raise LipvoxError(f"there is no wake word {names[0]!r:.60}; choose one that is offered")
        return Detector(Session(self._model, sensitivity=self._sensitivity, streams=_STREAMS), words)

    def transcriber(self) -> Transcriber:
        self._refresh()
        return Transcriber(self._model, self._sensitivity, self._wake)

    def _refresh(self) -> None:
        if self._file.changed():
            try:
                self._adopt(self._file.model)
                log.info("%s: serving the new model", self._file.path)
            except LipvoxError as fault:
                keep_old_model(fault)

    def _adopt(self, model: Model) -> None:
        Session(model, sensitivity=self._sensitivity, streams=_STREAMS)  # refuses what cannot work
        commands = Commands(model)
        named = [commands.named(word, "--wake") for word in self._wake]
        self._model, self._wake_words = model, named or list(filter(commands.is_whole, model.labels))


class Detector:
    def __init__(self, session: Session, words: Sequence[str]) -> None:
        self._session, self._words, self._has_detected = session, words, False

    def push(self, sound: Sound) -> list[Event]:
        return self._detections(self._session.push(sound))

    def finish(self) -> list[Event]:
        events = self._detections(self._session.finish())
        return events if self._has_detected else [NotDetected().event()]

    def _detections(self, candidates: list[Candidate]) -> list[Event]:
        found = [each.heard for each in candidates if each.accepted and each.heard.label in self._words]
        self._has_detected |= bool(found)
        return [Detection(heard.label, round(heard.end * 1000), heard.speaker).event() for heard in found]


class Transcriber:
    """The client says where the speech ends, so it is recognised as one take."""

    def __init__(self, model: Model, sensitivity: Sensitivity, wake: Sequence[str]) -> None:
        self._model, self._sensitivity, self._wake, self._parts = model, sensitivity, wake, [NO_SAMPLES]

    def push(self, sound: Sound) -> list[Event]:
        limits.TAKE_SECONDS.check(np.ceil(sound.time + len(sound.samples) / SAMPLE_RATE), "the speech")
        self._parts += [sound.samples] if len(sound.samples) else []
        return []

    def finish(self) -> list[Event]:
        with Recogniser(self._model, streams=_STREAMS, sensitivity=self._sensitivity) as recogniser:
            commands = recogniser.recognise_samples(np.concatenate(self._parts)).commands
        for word in self._wake:  # a satellite's sound may begin with it
            gate = WakeGate(word, 0, self._model.indices, [heard.label for heard in commands])
            commands = tuple(filter(None, map(gate.admit, commands)))
        return [Transcript(" ".join(heard.label for heard in commands)).event()]
