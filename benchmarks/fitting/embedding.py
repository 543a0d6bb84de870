"""The projection of Whisper's layers: for each of the embedding's parts, LDA on pairs of vectors.

A pair is the same talk in two scenes, the same word said twice, or two stretches of one reader. Half of the
Arabic words, and all digits, are kept out, so that the confidence rule meets words that this has not seen.
"""

from collections.abc import Iterator

import numpy as np
from scipy import linalg

import recordings
from lipvox.frontend.embedding import matched, unit
from lipvox.frontend.spectrum import HOP
from lipvox.frontend.whisper import FRAMES_A_POSITION, layer_outputs
from lipvox.training.kmeans import cluster_means
from recordings import LEVEL, faster, in_scene, levelled

DIMENSIONS, CENTRES, SHRINKAGE = 128, 256, 0.02
SPEAKER_DIMENSIONS, SPEAKER_SHRINKAGE = 40, 0.1
STEPS = 0.12, 0.0, 0.04, 0.15
POSITIONS, WORD_POSITIONS = 90, 60
SCENES = "dry", "quiet", "room", "room", "music", "talker", "talker", "noise", "babble"
STEP = FRAMES_A_POSITION * HOP


def encoded(samples: np.ndarray, scene: str, rng: np.random.Generator) -> np.ndarray:
    return np.hstack(layer_outputs(in_scene(samples, scene, rng).astype(np.float32)))


def talk_pairs(rng: np.random.Generator) -> Iterator[tuple[np.ndarray, np.ndarray, float]]:
    for _ in range(800):
        length, speed = rng.choice([55, 60, 70, POSITIONS]) * STEP, 50 / rng.integers(42, 60)
        sound = levelled(recordings.stretch(recordings.talk(), 2 * length, rng))
        yield (
            encoded(sound[:length], "dry", rng),
            encoded(faster(sound, 1 / speed)[:length], rng.choice(SCENES), rng),
            speed,
        )


def scene_pairs(offsets: np.ndarray, rng: np.random.Generator) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """At one speed, so that both have the same voice."""
    length, offsets = WORD_POSITIONS * STEP, offsets[:WORD_POSITIONS]
    for _ in range(1200):
        sound = faster(recordings.stretch(recordings.talk(), 2 * length, rng), rng.uniform(0.85, 1.15))
        first, second = (
            encoded(levelled(sound)[:length], scene, rng) for scene in ("dry", rng.choice(SCENES[1:]))
        )
        yield (first - offsets)[2:-2], (second - offsets)[2:-2]


def word_windows(take: np.ndarray, scene: str, rng: np.random.Generator) -> tuple[np.ndarray, slice]:
    """The window that ends just after the word, and the word's positions in it."""
    spoken, length = recordings.spoken_part(take), WORD_POSITIONS * STEP
    end = spoken.stop + HOP * rng.integers(6, 18)
    window = np.pad(take * (1.3 * LEVEL / take[spoken].std()), (length, length))[end : end + length]
    first, last = ((length - end + edge) // STEP for edge in (spoken.start, spoken.stop))
    return encoded(window, scene, rng), slice(max(first - 1, 0), last + 2)


def word_pairs(
    offsets: np.ndarray, rough: np.ndarray, rng: np.random.Generator, *, personal: bool
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Takes of one word, aligned by the `rough` projection: one person's, or two people's."""
    arabic, english = recordings.corpus("arabic"), recordings.corpus("words")
    for corpus, words in (
        (arabic, recordings.arabic_words()[0]),
        (english, [w for w in english["s1"] if len(w) > 1]),
    ):
        for word in words:
            clean, altered = [], []
            for speaker, own in corpus.items():
                for number, take in enumerate(own.get(word, [])[:5]):
                    if number < 2:
                        clean.append(
                            (speaker, number, *word_windows(take, rng.choice(["dry", "quiet"]), rng))
                        )
                    take = take if personal else faster(take, rng.uniform(0.85, 1.2))
                    altered.append((speaker, number, *word_windows(take, rng.choice(SCENES), rng)))
            for speaker, number, window, span in 2 * (clean + altered):
                others = [
                    one for one in clean if (one[0] == speaker) == personal and one[:2] != (speaker, number)
                ]
                if others:
                    *_, other, its = others[rng.integers(len(others))]
                    first = (other - offsets[:WORD_POSITIONS])[its]
                    second = (window - offsets[:WORD_POSITIONS])[max(span.start - 3, 0) : span.stop + 3]
                    yield first, second[matched(unit(first @ rough), unit(second @ rough), STEPS)]


def scatters(pairs: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """Within the pairs, and between them."""
    first, second = map(np.concatenate, zip(*pairs, strict=True))
    within, total = (part.T @ part / (2 * len(part)) for part in (first - second, first + second))
    return np.float64([within, (total - within) / 2])


def directions(
    within: np.ndarray, between: np.ndarray, count: int = DIMENSIONS, shrinkage: float = SHRINKAGE
) -> np.ndarray:
    size = len(within)
    within = within + shrinkage * np.trace(within) / size * np.eye(size)
    ratios, vectors = linalg.eigh(between, within, subset_by_index=[size - count, size - 1])
    return np.float32(vectors * np.sqrt(ratios / (1 + ratios)))


def blended(of_talk: np.ndarray, of_words: np.ndarray) -> np.ndarray:
    return directions(of_talk[0] * 0.5 + of_words[0] * 0.5, of_talk[1] * 0.7 + of_words[1] * 0.3)


def speaker_directions(pairs: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """From the mean of one half of a window, against that of its other half in another scene."""
    halves = np.array(pairs).reshape(len(pairs), 2, 2, WORD_POSITIONS // 2 - 2, -1).mean(axis=3)
    return directions(
        *scatters([(first, second[::-1]) for first, second in halves]), SPEAKER_DIMENSIONS, SPEAKER_SHRINKAGE
    )


def fit() -> dict[str, np.ndarray]:
    rng = np.random.default_rng(0)
    talk = list(talk_pairs(rng))
    windows = [window for pair in talk for window in pair[:2]]
    offsets = np.array(
        [np.mean([w[place] for w in windows if place < len(w)], axis=0) for place in range(POSITIONS)]
    )
    pairs = []
    for first, second, speed in talk:
        here = np.arange(2, len(first) - 2)
        there = np.rint((here + 0.5) * speed - 0.5).astype(int)
        here, there = here[there < len(second) - 2], there[there < len(second) - 2]
        pairs.append((first[here] - offsets[here], second[there] - offsets[there]))
    of_talk = scatters(pairs)
    phonetic = blended(
        of_talk, scatters(list(word_pairs(offsets, directions(*of_talk), rng, personal=False)))
    )
    centres = unit(
        cluster_means(unit(np.concatenate([first for first, _ in pairs]) @ phonetic), CENTRES, rng)
    )
    pairs = list(scene_pairs(offsets, rng))
    personal = blended(scatters(pairs), scatters(list(word_pairs(offsets, phonetic, rng, personal=True))))
    projection = np.hstack([phonetic, personal, speaker_directions(pairs)])
    arrays = {"projection": projection, "offsets": offsets @ projection, "centres": centres}
    layout = {"splits": np.array([DIMENSIONS, 2 * DIMENSIONS]), "steps": np.array(STEPS)}
    return {name: array.astype(np.float16) for name, array in arrays.items()} | layout
