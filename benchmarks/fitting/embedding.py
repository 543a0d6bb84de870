"""The projection of Whisper's layers: LDA on pairs of positions that hold the same sound.

A pair is the same talk in two scenes and at two speeds, or the same word by two people. Half of the Arabic
words, and all digits, are kept out, so that the confidence rule meets words that this has not seen.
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


def word_windows(take: np.ndarray, scene: str, rng: np.random.Generator) -> tuple[np.ndarray, slice]:
    """The window that ends just after the word, and the word's positions in it."""
    spoken, length = recordings.spoken_part(take), WORD_POSITIONS * STEP
    end = spoken.stop + HOP * rng.integers(6, 18)
    window = np.pad(take * (1.3 * LEVEL / take[spoken].std()), (length, length))[end : end + length]
    first, last = ((length - end + edge) // STEP for edge in (spoken.start, spoken.stop))
    return encoded(window, scene, rng), slice(max(first - 1, 0), last + 2)


def word_pairs(
    offsets: np.ndarray, rough: np.ndarray, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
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
                        clean.append((speaker, *word_windows(take, rng.choice(["dry", "quiet"]), rng)))
                    altered.append(
                        (
                            speaker,
                            *word_windows(faster(take, rng.uniform(0.85, 1.2)), rng.choice(SCENES), rng),
                        )
                    )
            for speaker, window, span in 2 * (clean + altered):
                others = [other for other in clean if other[0] != speaker] or clean
                _, other, its = others[rng.integers(len(others))]
                first = (other - offsets[:WORD_POSITIONS])[its]
                second = (window - offsets[:WORD_POSITIONS])[max(span.start - 3, 0) : span.stop + 3]
                yield first, second[matched(unit(first @ rough), unit(second @ rough), STEPS)]


def scatters(pairs: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """Within the pairs, and between them."""
    first, second = map(np.concatenate, zip(*pairs, strict=True))
    within, total = (part.T @ part / (2 * len(part)) for part in (first - second, first + second))
    return np.float64([within, (total - within) / 2])


def directions(within: np.ndarray, between: np.ndarray) -> np.ndarray:
    size = len(within)
    within = within + SHRINKAGE * np.trace(within) / size * np.eye(size)
    ratios, vectors = linalg.eigh(between, within, subset_by_index=[size - DIMENSIONS, size - 1])
    return np.float32(vectors * np.sqrt(ratios / (1 + ratios)))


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
    of_words = scatters(list(word_pairs(offsets, directions(*of_talk), rng)))
    projection = directions(of_talk[0] * 0.5 + of_words[0] * 0.5, of_talk[1] * 0.7 + of_words[1] * 0.3)
    centres = unit(
        cluster_means(unit(np.concatenate([first for first, _ in pairs]) @ projection), CENTRES, rng)
    )
    arrays = {"projection": projection, "offsets": offsets @ projection, "centres": centres}
    return {name: array.astype(np.float16) for name, array in arrays.items()} | {"steps": np.array(STEPS)}
