"""A wake word and its command in one breath, and near misses of a few commands.

LIPVOX_DATA=FOLDER python benchmarks/wake_words.py

Piper's voices need `pip install '.[peers]'`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
from huggingface_hub import hf_hub_download
from scipy import signal
from threadpoolctl import threadpool_limits

import lipvox
from corpora import GRID, share
from doc_tables import write_table
from lipvox.apps.evaluate.joined import Piece, Stream
from lipvox.apps.evaluate.streams import candidates_in
from lipvox.apps.listen.wake import WakeGate
from lipvox.media.chunks import SAMPLE_RATE, Samples

BY_SOUND, TAKES = lipvox.Options(streams="audio"), 5
VOICES = "en_US/ljspeech/medium", "en_US/john/medium", "en_GB/cori/high"
WAKE, COMMANDS = "computer", ("lights on", "lights off", "open the door", "fan", "louder", "stop")
VERBS, COLOURS = ("bin", "lay", "place", "set"), ("blue", "green", "red", "white")


def woken(takes: Sequence[lipvox.Take], wake: str, pieces: Sequence[Piece]) -> np.ndarray:
    """How many pieces give their command and no other, as in `listen --wake`, and how many there are."""
    model, stream = lipvox.train(takes, BY_SOUND), Stream(pieces, pauses=(3.2, 4))
    gate = WakeGate(wake, 3.0, model.indices)
    events, seconds = candidates_in(lipvox.Session(model, wake=wake), stream.chunks())
    commands = [event for event in events if event.candidate.accepted and gate.admit(event.heard)]
    run = lipvox.ListeningEvaluation()
    run.count_in(model, stream.spoken, commands, seconds)
    return np.array([sum(run.known), len(run.known)])


def by_piper(name: str) -> np.ndarray:
    from piper_tts import PiperVoice, SynthesisConfig

    stem = f"en/{name}/{name.replace('/', '-')}.onnx"
    voice = PiperVoice.load(
        *(hf_hub_download("rhasspy/piper-voices", file) for file in (stem, f"{stem}.json"))
    )

    def said(text: str, take: int) -> Samples:
        [chunk] = voice.synthesize(f"{text}.", SynthesisConfig(length_scale=0.9 + 0.06 * take))
        return signal.resample_poly(chunk.audio_float_array, SAMPLE_RATE, chunk.sample_rate).astype(
            np.float32
        )

    takes = [
        lipvox.Take.from_samples(np.pad(said(word, take), SAMPLE_RATE // 5) / 2, word)
        for word, take in product((WAKE, *COMMANDS), range(TAKES))
    ]
    return woken(
        takes,
        WAKE,
        [Piece(word, said(f"{WAKE} {word}", take)) for take, word in product(range(TAKES), COMMANDS)],
    )


def by_grid(verb: str, tested: Sequence[lipvox.Take]) -> np.ndarray:
    """The verb that opens a sentence is the wake word, and the colour after it the command."""
    words = lipvox.read_takes(GRID / "words-train.csv")
    takes = [
        take for word in (verb, *COLOURS) for take in [one for one in words if one.label == word][:TAKES]
    ]
    pieces = [
        Piece.of(replace(take, words=(take.label.split()[1],)), pictures=False)
        for take in tested
        if take.label.split()[0] == verb
    ]
    return woken(takes, verb, pieces)


def near_misses(tested: Sequence[lipvox.Take]) -> lipvox.ListeningEvaluation:
    """Eight models of three commands each hear theirs, and the commands that share a word with them."""
    trained, total = lipvox.read_takes(GRID / "commands-train.csv"), lipvox.ListeningEvaluation()
    labels = np.random.default_rng(0).permutation(sorted({take.label for take in trained}))
    for three in labels[:24].reshape(-1, 3).tolist():
        model = lipvox.train([take for take in trained if take.label in three], BY_SOUND)
        words = set(" ".join(three).split())
        [run] = lipvox.evaluate_listening(model, [take for take in tested if words & set(take.label.split())])
        total.known += run.known
        total.unknown += run.unknown
    return total


def rows() -> Iterator[tuple[str, str]]:
    commands = lipvox.read_takes(GRID / "commands-test.csv")
    yield "Wake word and command in one breath: Piper's three voices", share(*sum(map(by_piper, VOICES)))
    yield (
        "... GRID's verb and colour, cut after the colour",
        share(*sum(by_grid(verb, commands) for verb in VERBS)),
    )
    run = near_misses(commands)
    yield "Three of GRID's commands taught: heard", share(sum(run.known), len(run.known))
    yield "... commands that share a word with them accepted", share(sum(run.unknown), len(run.unknown))


if __name__ == "__main__":
    threadpool_limits(1)
    write_table("results", "wake", ["", "Percent"], rows())
