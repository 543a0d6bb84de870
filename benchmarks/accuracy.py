"""Accuracy on the test lists, with 95% intervals, beside PocketSphinx and hmmlearn on the same takes.

LIPVOX_DATA=FOLDER python benchmarks/accuracy.py [commands] [streams] [arabic] [digits] [sentences] [phones]
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

import lipvox
from corpora import ARABIC, FSDD, GRID, RESTAURANT, SPEAKERS, Row, print_tables, share, trained
from lipvox.apps.evaluate.figures import Trial, word_errors
from lipvox.apps.evaluate.noise import WHITE, Noise
from lipvox.frontend.clips import Clip, LipExtractor
from lipvox.frontend.encoder import STREAMS
from lipvox.media.chunks import Chunk, Picture
from lipvox.media.files import read_media, read_sound
from peers import Hmmlearn, Peer, PocketSphinx

NOISES = {"restaurant": RESTAURANT, "white": WHITE}
GRAMMAR, LEXICON = (Path(__file__).with_name(name) for name in ("grid.jsgf", "grid.lexicon"))
HEADER = "Percent", "lipvox", "PocketSphinx", "hmmlearn"


def scored(takes: Sequence[lipvox.Take], heard: Sequence[Sequence[str]]) -> str:
    """Takes that are right or, for sentences, words that are wrong."""
    pairs = list(zip(takes, heard, strict=True))
    if takes[0].is_sentence:
        return share(sum(word_errors(t.words, words) for t, words in pairs), sum(len(t.words) for t in takes))
    return share(sum(take.label == " ".join(words) for take, words in pairs), len(takes))


def ours(trials: Sequence[Trial]) -> str:
    return scored([trial.take for trial in trials], [trial.heard for trial in trials])


def by_peer(
    peer: Peer, takes: Sequence[lipvox.Take], noise: str = "white", snr: float | None = None
) -> list[list[str]]:
    source, heard = Noise(NOISES[noise]), []
    for take in takes:
        samples = read_sound(take.path, take.start, take.end)
        heard.append(
            peer(samples if snr is None else source.added(samples, snr, is_sentence=take.is_sentence))
        )
    return heard


def in_noise(
    name: str,
    model: lipvox.Model,
    test: Path,
    levels: Sequence[tuple[str, float | None]],
    peers: Sequence[Peer | None],
) -> Iterator[Row]:
    takes = lipvox.read_takes(test)
    for noise, snr in levels:
        (run,) = lipvox.evaluate(model, takes, noise=NOISES[noise], snrs=[snr])
        theirs = [scored(takes, by_peer(peer, takes, noise, snr)) if peer else "" for peer in peers]
        yield f"{name}, {'clean' if snr is None else f'{noise} {snr} dB'}", ours(run.trials), *theirs
    if len(model.streams) > 1:
        yield f"{name}, lips only", ours(lipvox.evaluate(model, takes, streams="video")[0].trials), "", ""


def commands() -> Iterator[Row]:
    yield HEADER
    levels = [("white", None), ("restaurant", 0), ("white", 0), ("restaurant", -5), ("white", -5)]
    for takes, name, count in (10, "commands-train.csv", 5), (3, "commands-train-3.csv", 2):
        model = trained(GRID / name)
        peers = PocketSphinx.of_words(model.labels), Hmmlearn(lipvox.read_takes(GRID / name))
        yield from in_noise(
            f"GRID commands, {takes} takes", model, GRID / "commands-test.csv", levels[:count], peers
        )
    cpu, sim = (
        lipvox.evaluate(trained(GRID / "commands-train.csv"), GRID / "commands-test.csv", board=board)[
            0
        ].trials
        for board in ("cpu", "sim")
    )
    yield "GRID commands, `sim` equal to `cpu`", share(sum(map(Trial.__eq__, cpu, sim)), len(cpu)), "", ""


def streams() -> Iterator[Row]:
    """Both streams against each alone, and with one of them spoilt."""
    yield "Percent", "Both", "Sound", "Lips"
    model, takes = trained(GRID / "commands-train.csv"), lipvox.read_takes(GRID / "commands-test.csv")
    snrs = [None, 20, 10, 5, 0, -5, -10, -15, -20, -30]
    for name, noise in NOISES.items():
        runs = lipvox.evaluate(model, takes, streams=["both", "audio", "video"], noise=noise, snrs=snrs)
        both, *alone = np.reshape([100 * run.accuracy for run in runs], (3, -1))
        yield f"{name}, {snrs} dB", *(" ".join(f"{value:.1f}" for value in row) for row in (both, *alone))
    for name, spoil in ("mouth covered", _covered), ("microphone muted", _muted):
        yield name, *(_spoilt(model, takes, spoil, streams) for streams in ("both", "audio", "video"))
    everything = [
        take for name in ("train", "dev", "test") for take in lipvox.read_takes(GRID / f"commands-{name}.csv")
    ]
    yellow = [take for take in everything if _is_yellow(take.path)]
    model = lipvox.train([take for take in everything[:360] if not _is_yellow(take.path)])
    runs = lipvox.evaluate(
        model, yellow, streams=["both", "audio", "video"], noise=NOISES["restaurant"], snrs=[0]
    )
    yield (
        f"{len(yellow)} takes in yellow light, not trained on, restaurant 0 dB",
        *(ours(run.trials) for run in runs),
    )


def _covered(chunk: Chunk) -> Chunk:
    if not isinstance(chunk, Picture):
        return chunk
    grey = chunk.grey.copy()
    grey[len(grey) * 5 // 8 :] = 150
    return replace(chunk, grey=grey)


def _muted(chunk: Chunk) -> Chunk:
    return chunk if isinstance(chunk, Picture) else replace(chunk, samples=0 * chunk.samples)


def _spoilt(
    model: lipvox.Model, takes: Sequence[lipvox.Take], spoil: Callable[[Chunk], Chunk], name: str
) -> str:
    recogniser, trials = lipvox.Recogniser(model, streams=name), []
    for take in takes:
        extractor = LipExtractor(model.front_end.config, STREAMS, recogniser.board)
        clip = Clip.of(map(spoil, read_media(take.path, take.start, take.end)), extractor, take.name)
        trials.append(
            Trial.of(take, recogniser.decide(clip.encoded(model.front_end, recogniser.streams)), model)
        )
    return ours(trials)


@cache
def _is_yellow(path: Path) -> bool:
    picture = next(chunk for chunk in read_media(path, 0.5) if isinstance(chunk, Picture))
    blue, green, _ = picture.bgr().mean(axis=(0, 1))
    return bool(blue < 0.85 * green)


def arabic() -> Iterator[Row]:
    yield HEADER
    for takes, name in (5, "train.csv"), (3, "train-3.csv"):
        trials, heard = [], []
        for speaker in SPEAKERS:
            trials += lipvox.evaluate(trained(speaker / name), speaker / "test.csv")[0].trials
            heard += by_peer(
                Hmmlearn(lipvox.read_takes(speaker / name)), lipvox.read_takes(speaker / "test.csv")
            )
        yield (
            f"Arabic, each speaker, {takes} takes",
            ours(trials),
            "",
            scored([t.take for t in trials], heard),
        )
    (run,) = lipvox.evaluate(
        trained(ARABIC / "train.csv", per_speaker=True), ARABIC / "test.csv", board="sim"
    )
    yield "Arabic, five speakers at once on `sim`, word", ours(run.trials), "", ""
    yield (
        "Arabic, five speakers at once on `sim`, speaker",
        share(round(run.speaker_accuracy * run.count), run.count),
        "",
        "",
    )


def digits() -> Iterator[Row]:
    yield HEADER
    model = trained(FSDD / "train.csv")
    peers = PocketSphinx.of_words(model.labels), Hmmlearn(lipvox.read_takes(FSDD / "train.csv"))
    yield from in_noise("FSDD", model, FSDD / "test.csv", [("white", None)], peers)


def sentences() -> Iterator[Row]:
    yield HEADER
    model, levels = (
        trained(GRID / "sentences-train.csv", grammar=GRAMMAR),
        [("white", None), ("restaurant", 0)],
    )
    peers = PocketSphinx(GRAMMAR.read_text()), None
    yield from in_noise("GRID sentences, word errors", model, GRID / "sentences-test.csv", levels, peers)


def phones() -> Iterator[Row]:
    """No sentence with one of these words is trained on. Their phones all occur in other words."""
    yield "Percent", "lipvox"
    for word in "nine", "red", "soon":
        taught = [take for take in lipvox.read_takes(GRID / "sentences-train.csv") if word not in take.words]
        model = lipvox.train(taught, lipvox.Options(grammar=GRAMMAR, lexicon=LEXICON))
        trials = lipvox.evaluate(model, GRID / "sentences-test.csv")[0].trials
        found = [word in trial.heard for trial in trials if word in trial.said]
        yield f"GRID, {word!r} from its pronunciation alone", share(sum(found), len(found))
        yield f"GRID sentences from phones without {word!r}, word errors", ours(trials)


if __name__ == "__main__":
    print_tables(commands, arabic, digits, sentences, phones, streams)
