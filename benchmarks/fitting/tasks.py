"""Vocabularies to teach, and streams to try them on, in which it is known what is said when."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import signal

import lipvox
import recordings
from lipvox.media.chunks import SAMPLE_RATE, Samples
from lipvox.talker.phones import WORDS
from lipvox.talker.takes import say
from lipvox.talker.voices import VOICES
from recordings import LEVEL, Corpus, faster, in_scene, spoken_part

TALK_MINUTES = 18
#: Or the rule would learn that a command is what soon follows another.
LONG_PAUSES = 0.35


class Task(NamedTuple):
    corpus: str
    words: int
    speakers: int
    takes: int  #: of each word, by each speaker


TASKS = [
    *[Task("arabic", 20, 1, 4)] * 5,
    *[Task("arabic", 20, 1, 3), Task("arabic", 8, 1, 3), Task("arabic", 4, 1, 4), Task("arabic", 20, 3, 3)]
    * 2,
    *[Task("arabic", 12, 1, 1), Task("arabic", 3, 1, 2), Task("arabic", 10, 3, 2), Task("arabic", 1, 1, 3)],
    *[Task("arabic", 1, 3, 2), Task("arabic", 1, 4, 1)] * 2,
    *[Task("digits", 7, 1, 5), Task("digits", 7, 3, 3), Task("digits", 8, 3, 4), Task("digits", 1, 4, 1)],
    *[Task("digits", 8, 5, 10), Task("words", 10, 2, 3), Task("words", 6, 1, 8)],
    *[
        Task("commands", 3, 1, 10),
        Task("commands", 3, 1, 5),
        Task("commands", 24, 1, 10),
        Task("commands", 1, 1, 5),
    ],
    *[Task("commands", 12, 1, 3), Task("commands", 3, 1, 5)],
    *[
        Task("generated", 6, 1, 5),
        Task("generated", 3, 1, 3),
        Task("generated", 2, 1, 1),
        Task("generated", 1, 1, 4),
    ],
    *[Task("digits", 8, 3, 5), Task("generated", 8, 1, 5)],
]


class Said(NamedTuple):
    #: "own" and "guest" say a taught word, "untaught" and "stranger" another; "near" is partly a taught one.
    kind: str
    label: str | None
    samples: Samples


class Stream(NamedTuple):
    scene: str
    samples: Samples
    said: list[tuple[str, str | None, float, float]]  #: kind, label, start and end
    is_take: bool = False


def _corpus(name: str) -> Corpus:
    if name == "generated":
        return {
            voice: {w: [say(w, seed, voice=voice).samples for seed in range(8)] for w in WORDS}
            for voice in VOICES
        }
    return {speaker: dict(words) for speaker, words in recordings.corpus(name).items()}


class Lesson:
    def __init__(self, number: int) -> None:
        self.task = task = TASKS[number]
        self._rng = rng = np.random.default_rng(number)
        self._corpus = corpus = _corpus(task.corpus)
        speakers = sorted(corpus, key=lambda speaker: -len(corpus[speaker]))
        speakers = np.roll(speakers, 0 if task.corpus == "words" else number).tolist()
        self._teachers, self._guests = speakers[: task.speakers], speakers[task.speakers :]
        choice = recordings.arabic_words()[1] if task.corpus == "arabic" else sorted(corpus[speakers[0]])
        choice = [word for word in choice if len(word) > 2 or task.corpus != "words"]
        if task.words == 1:  # a wake word is long
            choice = sorted(choice, key=lambda w: -len(_cut(corpus[speakers[0]][w][0])))[: len(choice) // 3]
        self.words = rng.permutation(choice)[: task.words].tolist()
        self._speed = 1 if number % 2 else rng.uniform(0.88, 1.15)  # more voices than were recorded
        self._room_seed = number if number % 5 == 3 else None

    def takes(self) -> list[tuple[str, str, Samples]]:
        """Each with its word and speaker. Some lessons are recorded in a little noise."""
        scene = "dry" if self._room_seed is None else "quiet"
        return [
            (word, speaker, in_scene(self._voiced(take), scene, self._rng))
            for speaker in self._teachers
            for word in self.words
            for take in self._corpus[speaker].get(word, [])[: self.task.takes]
        ]

    def streams(self) -> Iterator[Stream]:
        rng, untaught = self._rng, sorted(set(self._corpus[self._teachers[0]]) - set(self.words))
        own = self._said("own", self._teachers, self.words, self.task.takes)
        guests = self._said("guest", self._guests, self.words)
        others = self._said("untaught", self._teachers, untaught)
        strangers = self._said("stranger", self._guests, untaught)
        taught = self._said("own", self._teachers, self.words)
        count = 1.0 if self.task.words > 4 else 0.6

        def some(pool: list[Said], most: float) -> list[Said]:
            places = np.resize(rng.permutation(len(pool)), min(round(most * count), 3 * len(pool)))
            return [pool[place] for place in places]

        for scene in (
            "quiet",
            "room",
            "room",
            "music",
            "music",
            "talker",
            "talker",
            "talker",
            "noise",
            "babble",
        ):
            share = 2.5 if scene == "quiet" else 1
            said = some(own, 10 * share) + some(guests, 7 * share**1.5) + some(others, 4 * share**2.5)
            said += some(strangers, 2 * share**2) + [
                self._near(one, taught + others) for one in some(own, 2 * share**2)
            ]
            yield self._stream(scene, [said[place] for place in rng.permutation(len(said))])
        yield self._stream("quiet", some(own, 24), joined=True)
        phrases = [self._phrase(one, others) for one in some(others, 12)]
        halves = [self._near(one, taught + others) for one in some(own, 8)]
        for one in some(own, 24) + some(others, 24) + some(guests, 6) + phrases + halves:
            scene = rng.choice(["dry", "dry", "quiet", "noise", "noise", "babble"])
            samples = self._narrowed(in_scene(one.samples, scene, rng, louder=rng.uniform(0, 8)))
            yield Stream(scene, samples, [(one.kind, one.label, 0, len(samples) / SAMPLE_RATE)], is_take=True)
        for minutes, scene in (TALK_MINUTES - 5, "dry"), (2, "room"), (1.5, "music"), (1.5, "noise"):
            talk = recordings.stretch(recordings.talk(), round(minutes * 60 * SAMPLE_RATE), rng)
            yield Stream("talk", self._narrowed(in_scene(recordings.levelled(talk), scene, rng)), [])
        yield Stream("no speech", recordings.stretch(recordings.music(), 90 * SAMPLE_RATE, rng), [])
        yield Stream("no speech", _clatter(30, rng), [])
        yield from self.chat()

    def chat(self) -> Iterator[Stream]:
        """The teachers' other talk, the likeliest to pass: their untaught words, and real near misses."""
        rng, own = self._rng, self._corpus[self._teachers[0]]
        others = self._said("untaught", self._teachers, sorted(set(own) - set(self.words)))
        pauses = (rng.random(120) < 0.2) * rng.integers(3000, 9000, 120)
        phrases = [np.pad(_cut(others[rng.integers(len(others))].samples), (0, pause)) for pause in pauses]
        if self.task.corpus in ("commands", "words"):
            takes = lipvox.read_takes(recordings.DATA / "grid/sentences-train.csv")
            free = [
                take for take in takes if not any(f" {word} " in f" {take.label} " for word in self.words)
            ]
            phrases += [self._voiced(recordings.sound_of(take.path)) for take in free[:40]]
        yield Stream("chat", self._narrowed(in_scene(np.concatenate(phrases), "quiet", rng)), [])
        if self.task.corpus == "commands":
            shared = {part for word in self.words for part in word.split()}
            near = self._said(
                "untaught",
                self._teachers,
                [w for w in own if w not in self.words and shared & set(w.split())],
                6,
            )
            halves = [
                Said("untaught", None, self._voiced(take))
                for part in sorted(shared)
                for take in recordings.corpus("words")["s1"][part][:4]
            ]
            right = self._said("own", self._teachers, self.words, self.task.takes)[:30]
            for scene in "dry", "quiet":
                yield self._stream(scene, near[:60] + halves[:24] + right)

    def _said(self, kind: str, speakers: list[str], words: list[str], skipped: int = 0) -> list[Said]:
        return [
            Said(
                kind,
                word if kind in ("own", "guest") else None,
                self._voiced(take, kind in ("guest", "stranger")),
            )
            for speaker in speakers
            for word in words
            for take in self._corpus[speaker].get(word, [])[skipped : skipped + 6]
        ]

    def _voiced(self, take: Samples, is_guest: bool = False) -> Samples:
        speed = self._rng.uniform(0.92, 1.1) if is_guest else self._speed
        take = take if speed == 1 else faster(take, speed)
        if is_guest and self._rng.random() < 0.5:  # from another place in the room
            take = recordings.coloured(take, 4, self._rng)
        return recordings.levelled(take, LEVEL)

    def _near(self, said: Said, pool: list[Said]) -> Said:
        """Half of a command: alone, or spliced to the other half of another word."""
        rng, word = self._rng, _cut(said.samples)
        different = [one for one in pool if one.label != said.label]
        other = _cut(different[rng.integers(len(different))].samples) * (rng.random() < 0.75)
        first, second = (word, other) if rng.random() < 0.6 else (other, word)
        share = rng.uniform(0.35, 0.5) if first is word else rng.uniform(0.5, 0.65)
        first, second = first[: int(share * len(first))], second[int(share * len(second)) :]
        fade = np.linspace(0, 1, 160, dtype=np.float32)
        joined = np.concatenate([first[:-160], first[-160:] * (1 - fade) + second[:160] * fade, second[160:]])
        return Said("near", None, np.pad(joined, 1600))

    def _phrase(self, said: Said, pool: list[Said]) -> Said:
        """Two untaught words in one breath, either of which may be like a taught one."""
        other = pool[self._rng.integers(len(pool))]
        return Said("untaught", None, np.pad(np.concatenate([_cut(said.samples), _cut(other.samples)]), 3200))

    def _stream(self, scene: str, said: list[Said], *, joined: bool = False) -> Stream:
        """With `joined`, in pairs that are said in one breath."""
        parts, times, length = [np.zeros(SAMPLE_RATE, np.float32)], [], SAMPLE_RATE
        for number, one in enumerate(said):
            samples = _cut(one.samples) if joined else one.samples * self._rng.lognormal(0, 0.15)
            pause = self._rng.uniform(0, 0.08) if joined and number % 2 == 0 else self._rng.uniform(0.4, 1.0)
            if not joined and self._rng.random() < LONG_PAUSES:
                pause = self._rng.uniform(1.5, 4)
            spoken = spoken_part(samples)
            kind = ("first", "second")[number % 2] if joined else one.kind
            times.append(
                (kind, one.label, *((length + edge) / SAMPLE_RATE for edge in (spoken.start, spoken.stop)))
            )
            parts.append(np.pad(samples, (0, int(pause * SAMPLE_RATE))))
            length += len(parts[-1])
        return Stream(scene, self._narrowed(in_scene(np.concatenate(parts), scene, self._rng)), times)

    def _narrowed(self, sound: Samples) -> Samples:
        """The digits were recorded at 8 kHz, so whatever is heard beside them must be as dull."""
        if self.task.corpus == "digits":
            sound = signal.sosfilt(signal.ellip(8, 1, 60, 3800, fs=SAMPLE_RATE, output="sos"), sound)
        return sound.astype(np.float32)


def _cut(take: Samples) -> Samples:
    spoken = spoken_part(take)
    return take[max(spoken.start - 480, 0) : spoken.stop + 480]


def _clatter(seconds: int, rng: np.random.Generator) -> Samples:
    """Knocks, beeps and bursts of hiss in a quiet room."""
    sound, times = 3e-4 * rng.standard_normal(seconds * SAMPLE_RATE), np.arange(SAMPLE_RATE) / SAMPLE_RATE
    for start in rng.integers((seconds - 1) * SAMPLE_RATE, size=seconds):
        tone = sum(np.sin(2 * np.pi * hz * times) for hz in rng.uniform(80, 2500, rng.integers(1, 5)))
        hiss = recordings.levelled(recordings.coloured(rng.standard_normal(len(times)), 10, rng), 1)
        envelope = (
            np.exp(-times / rng.uniform(0.01, 0.3)) if rng.random() < 0.6 else times < rng.uniform(0.1, 0.8)
        )
        sound[start : start + len(times)] += (
            rng.uniform(0.01, 0.1) * (tone if rng.random() < 0.5 else hiss) * envelope
        )
    return sound.astype(np.float32)
