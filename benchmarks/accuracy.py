"""Accuracy on the test lists, with 95% intervals, beside PocketSphinx and hmmlearn on the same takes.

LIPVOX_DATA=FOLDER python benchmarks/accuracy.py [commands] [by_sound] [sentences] [phones] [streams] [spoilt]

Each part writes its table in docs/results.md.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import lipvox
from corpora import ARABIC, FSDD, GRID, RESTAURANT, SPEAKERS, Row, share
from doc_tables import write_tables
from lipvox.apps.evaluate.figures import Trial, word_errors
from lipvox.apps.evaluate.joined import Piece
from lipvox.apps.evaluate.noise import Noise
from lipvox.media.files import read_media, read_sound
from peers import Hmmlearn, Peer, PocketSphinx
from runs import (
    COMMANDS,
    COMMANDS_TEST,
    NOISES,
    Recipe,
    evaluated,
    model_of,
    takes_in,
    trained_from,
    with_mouths,
)

GRAMMAR, LEXICON = (Path(__file__).with_name(name) for name in ("grid.jsgf", "grid.lexicon"))
SENTENCES, SENTENCES_TEST = GRID / "sentences-train.csv", GRID / "sentences-test.csv"
STREAMS = {"both": "Both", "audio": "Sound", "video": "Lips"}
SNRS = 10, 0, -5, -10, -20

#: A noise and its SNR.
Level = tuple[str, float] | tuple[()]


def scored(takes: Sequence[lipvox.Take], heard: Sequence[Sequence[str]]) -> str:
    """Takes that are right or, for sentences, words that are wrong."""
    pairs = list(zip(takes, heard, strict=True))
    if takes[0].is_sentence:
        return share(sum(word_errors(t.words, words) for t, words in pairs), sum(len(t.words) for t in takes))
    return share(sum(take.label == " ".join(words) for take, words in pairs), len(takes))


def ours(trials: Sequence[Trial]) -> str:
    return scored([trial.take for trial in trials], [trial.heard for trial in trials])


def by_peer(peer: Peer, takes: Sequence[lipvox.Take], level: Level = ()) -> list[list[str]]:
    noise, heard = level and Noise(NOISES[level[0]]), []
    for take in takes:
        samples = take.chunks[0].samples if take.chunks else read_sound(take.path, take.start, take.end)
        heard.append(peer(noise.added(samples, level[1], is_sentence=take.is_sentence) if noise else samples))
    return heard


def in_noise(recipe: Recipe, test: Path, levels: Sequence[Level], peers: Sequence[Peer]) -> Iterator[Row]:
    for level in levels:
        yield (
            "{} noise, {} dB".format(*level) if level else "clean",
            *(ours(evaluated(recipe, test, streams, *level).trials) for streams in ("both", "audio")),
            *(scored(takes_in(test), by_peer(peer, takes_in(test), level)) for peer in peers),
        )
    yield "lips alone", ours(evaluated(recipe, test, "video").trials), *[""] * (1 + len(peers))


def commands() -> Iterator[Row]:
    yield "Takes", "Percent right", "lipvox", "lipvox, sound alone", "PocketSphinx", "hmmlearn"
    levels = [(), ("restaurant", 0), ("white", 0), ("restaurant", -5), ("white", -5)]
    for takes, recipe, count in ("10", COMMANDS, 5), ("3", Recipe(GRID / "commands-train-3.csv"), 2):
        peers = PocketSphinx.of_words(model_of(recipe).labels), Hmmlearn(lipvox.read_takes(recipe.recordings))
        yield from ((takes, *row) for row in in_noise(recipe, COMMANDS_TEST, levels[:count], peers))


def by_sound() -> Iterator[Row]:
    yield "Percent right", "lipvox", "PocketSphinx", "hmmlearn"
    for count, name in (5, "train.csv"), (3, "train-3.csv"):
        trials, heard = [], []
        for speaker in SPEAKERS:
            trials += evaluated(Recipe(speaker / name), speaker / "test.csv").trials
            heard += by_peer(Hmmlearn(takes_in(speaker / name)), takes_in(speaker / "test.csv"))
        theirs = scored([trial.take for trial in trials], heard)
        yield f"Arabic, a model for each speaker, {count} takes", ours(trials), "", theirs
    run = evaluated(Recipe(ARABIC / "train.csv", lipvox.Options(per_speaker=True)), ARABIC / "test.csv")
    yield "Arabic, five speakers in one model: the word", ours(run.trials), "", ""
    speakers = share(round(run.speaker_accuracy * run.count), run.count)
    yield "Arabic, five speakers in one model: the speaker", speakers, "", ""
    digits, test = Recipe(FSDD / "train.csv"), FSDD / "test.csv"
    peers = PocketSphinx.of_words(model_of(digits).labels), Hmmlearn(takes_in(digits.recordings))
    yield (
        "English digits (FSDD)",
        ours(evaluated(digits, test).trials),
        *(scored(takes_in(test), by_peer(peer, takes_in(test))) for peer in peers),
    )


def sentences() -> Iterator[Row]:
    yield "Percent of words wrong", "lipvox", "lipvox, sound alone", "PocketSphinx"
    recipe = Recipe(SENTENCES, lipvox.Options(grammar=GRAMMAR))
    yield from in_noise(recipe, SENTENCES_TEST, [(), ("restaurant", 0)], [PocketSphinx(GRAMMAR.read_text())])


def phones() -> Iterator[Row]:
    """No sentence with one of these words is trained on. Their phones all occur in other words."""
    yield "Word left out", "That word recognised, percent", "All words wrong, percent"
    options = lipvox.Options(grammar=GRAMMAR, lexicon=LEXICON)
    for word in "nine", "red", "soon":
        trials = evaluated(Recipe(SENTENCES, options, (word,)), SENTENCES_TEST).trials
        found = [word in trial.heard for trial in trials if word in trial.said]
        yield word, share(sum(found), len(found)), ours(trials)


def streams() -> Iterator[Row]:
    yield "Noise", "Streams", "clean", *(f"{snr} dB" for snr in SNRS)
    for noise in NOISES:
        for choice, name in STREAMS.items():
            levels = [(), *(() if choice == "video" else (noise, snr) for snr in SNRS)]
            runs = (evaluated(COMMANDS, COMMANDS_TEST, choice, *level) for level in levels)
            yield noise, name, *(f"{100 * run.accuracy:.1f}" for run in runs)


def spoilt() -> Iterator[Row]:
    def row(model: lipvox.Model, takes: Sequence[lipvox.Take], snr: float | None = None) -> Row:
        runs = lipvox.evaluate(model, takes, streams=list(STREAMS), noise=RESTAURANT, snrs=[snr])
        return [ours(run.trials) for run in runs]

    yield "Percent right", *STREAMS.values()
    covered = with_mouths(lipvox.read_takes(COMMANDS_TEST), "covered", _covered)
    yield "Mouth covered", *row(model_of(COMMANDS), covered)
    yield "Microphone muted", *row(model_of(COMMANDS), list(map(_muted, takes_in(COMMANDS_TEST))))
    everything = lipvox.read_takes([COMMANDS.recordings, GRID / "commands-dev.csv", COMMANDS_TEST])
    yellow = with_mouths([take for take in everything if _is_yellow(take.path)], "plain")
    model = trained_from(
        [t for t in takes_in(COMMANDS.recordings) if not _is_yellow(t.path)], COMMANDS.options
    )
    yield f"Untaught yellow light, restaurant noise at 0 dB ({len(yellow)} takes)", *row(model, yellow, 0)


def _covered(take: lipvox.Take) -> Piece:
    """In colour too, which is what the face mesh sees."""

    def cover(picture: lipvox.Picture) -> lipvox.Picture:
        grey, bgr = picture.grey.copy(), picture.bgr().copy()
        grey[len(grey) * 5 // 8 :] = bgr[len(grey) * 5 // 8 :] = 150
        return lipvox.Picture(picture.time, grey, lambda: bgr)

    piece = Piece.of(take)
    return piece._replace(pictures=list(map(cover, piece.pictures)))


def _muted(take: lipvox.Take) -> lipvox.Take:
    sound, *pictures = take.chunks
    return replace(take, chunks=(replace(sound, samples=0 * sound.samples), *pictures))


@cache
def _is_yellow(path: Path) -> bool:
    picture = next(chunk for chunk in read_media(path, 0.5) if isinstance(chunk, lipvox.Picture))
    blue, green, _ = picture.bgr().mean(axis=(0, 1))
    return bool(blue < 0.85 * green)


if __name__ == "__main__":
    write_tables("results", commands, by_sound, sentences, phones, streams, spoilt)
