"""Takes as training sees them: measured, screened, and cut to their speech with a little of the room."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from lipvox.data.takes import Take
from lipvox.frontend.clips import Clip
from lipvox.frontend.encoder import AUDIO, STREAMS, VIDEO, FrontEndConfig, Streams
from lipvox.frontend.lip_track import LipSample
from lipvox.frontend.registry import sound_feature
from lipvox.frontend.sliding import FRAME_RATE, Floats
from lipvox.frontend.spectrum import HOP
from lipvox.frontend.vad import active_frames, is_audible, loud_frames
from lipvox.model.report import Report
from lipvox_hw.errors import LipvoxError

SHORTEST_FRAMES = 8
_LEAST_SEEN = 0.7
_LONGEST_GAP = 40  # frames of quiet beyond which a small sound is no part of the command
_KEPT_MARGIN, _GAP_MARGIN = 30, 4
_SHORTEST_PAUSE = 12  # a take cut closer than this may open on a silent closure, which the lips can see
#: Starts the label of whatever is taught in order to be ignored. No command has a label with a tab.
IGNORED = "ignored\t"

#: A label, and its speaker if speakers are kept apart.
Key = tuple[str, str | None]


def is_command(label: str) -> bool:
    return not label.startswith(IGNORED)


@dataclass(frozen=True, eq=False)
class Example:
    take: Take
    clip: Clip
    power: Floats  #: [frames, bands]
    lips: Floats | None  #: [frames, measurements]; None without a face
    seen: np.ndarray  #: whether each frame's lips were measured
    audible: bool
    speech: slice  #: the frames that hold the word or sentence

    def __len__(self) -> int:
        return len(self.power)

    @staticmethod
    def of(take: Take, clip: Clip, config: FrontEndConfig) -> Example:
        power = sound_feature(config.sound).bands.of(clip.samples)
        if len(power) < SHORTEST_FRAMES:
            raise LipvoxError(f"{take.name}: lasts {len(power) * 10} ms, too short to hold a word")
        example = Example(
            take, clip, power, None, np.zeros(len(power), bool), is_audible(power), slice(0, len(power))
        )
        return example.watched(config)

    def watched(self, config: FrontEndConfig) -> Example:
        """With its lips brought to the frames, as the encoder brings them."""
        if not self.clip.lips:
            return self
        track = config.lip_track()
        for sample in self.clip.lips:
            track.add(sample)
        frames = track.drain(len(self), last=True)
        seen = frames[:, -1] > 0
        return replace(self, lips=frames[:, :-1], seen=seen) if seen.mean() >= _LEAST_SEEN else self

    @property
    def keys(self) -> list[Key]:
        return [(word, self.take.speaker) for word in self.take.words]

    @property
    def level(self) -> float:
        """The mean power of the speech."""
        return float(self.power[self.speech].sum(axis=1).mean())

    def has(self, stream: str) -> bool:
        return self.audible if stream == AUDIO else self.lips is not None

    def part(self, first: int, last: int) -> Example:
        lips = None if self.lips is None else self.lips[first:last]
        clip, power, seen = self.clip.between(first, last), self.power[first:last], self.seen[first:last]
        return Example(self.take, clip, power, lips, seen, self.audible, slice(0, len(power)))

    def trimmed(self) -> Example:
        start, end = self._extent()
        first, last = max(start - _KEPT_MARGIN, 0), min(end + _KEPT_MARGIN, len(self))
        start = first if start - first < _SHORTEST_PAUSE else start
        end = last if last - end < _SHORTEST_PAUSE else end
        return replace(self.part(first, last), speech=slice(start - first, end - first))

    def gaps(self) -> np.ndarray:
        """Whether each frame lies in a quiet stretch inside a sentence, too long to be part of a word."""
        found = np.zeros(len(self), bool)
        if self.audible and self.take.is_sentence:
            loud = loud_frames(self.power)
            for last, first in pairwise(
                loud[(loud >= self.speech.start) & (loud < self.speech.stop)].tolist()
            ):
                found[last + _GAP_MARGIN : max(first - _GAP_MARGIN, 0)] = first - last > _SHORTEST_PAUSE
        return found

    def backwards(self, word: slice) -> Clip:
        """The same voice and face, with these frames saying no word."""
        samples, inside = self.clip.samples.copy(), slice(word.start * HOP, word.stop * HOP)
        samples[inside] = self.clip.samples[inside][::-1]
        start, end = word.start / FRAME_RATE, word.stop / FRAME_RATE
        lips = (
            LipSample(start + end - s.time, s.values) if start <= s.time < end else s for s in self.clip.lips
        )
        return Clip(samples, sorted(lips, key=lambda sample: sample.time))

    def _extent(self) -> tuple[int, int]:
        """Where the sound is loud or, in a take without sound, where the lips move."""
        energy = self.power
        if not self.audible and self.lips is not None:
            movement = ((self.lips[4:] - self.lips[:-4]) ** 2).sum(axis=1, keepdims=True)
            energy = np.pad(movement, ((2, 2), (0, 0)), mode="edge")
        # A click or a breath well away from a word is not part of it.
        active = active_frames(energy, None if self.take.is_sentence else _LONGEST_GAP)
        return active.start, active.stop

    def order(self) -> tuple[str, str, int, float, bytes]:
        """Sorts by content, so that neither file names nor their order change the model."""
        digest = hashlib.sha256(self.power.tobytes() + (b"" if self.lips is None else self.lips.tobytes()))
        # The digest only breaks ties: it would change with the last bit of another processor's sums.
        return self.take.label, self.take.speaker or "", len(self), self.level, digest.digest()


def streams_shown(examples: Sequence[Example], wanted: Streams, report: Report) -> Streams:
    """Those of the wanted streams in which every command can be learnt."""
    commands = [example for example in examples if is_command(example.take.label)]
    taught = {stream: {word for e in commands if e.has(stream) for word in e.take.words} for stream in wanted}
    said = set().union(*taught.values())
    streams = tuple(stream for stream in wanted if taught[stream] == said)
    if wanted == STREAMS and streams == (AUDIO,) and taught[VIDEO]:
        report.warn(
            f"training on sound alone: no take shows a face for {listed(sorted(said - taught[VIDEO]))}"
        )
    if wanted == STREAMS and streams == (VIDEO,):
        if taught[AUDIO]:
            return STREAMS  # a few silent takes are left out, rather than every word losing its sound
        report.warn("training on lips alone: the takes are silent")
    return streams or wanted


def usable(examples: Sequence[Example], streams: Streams, report: Report) -> list[Example]:
    """The takes that can be learnt from, trimmed and sorted. Each of the others is named."""
    kept = []
    for example in examples:
        if not example.has(streams[0]):
            report.leave_out(example.take, _lack(example, streams))
            continue
        if not example.has(streams[-1]):
            report.warn(f"{example.take.name}: shows no face, so only its sound is learnt")
        trimmed = example.trimmed()
        if trimmed.speech.stop - trimmed.speech.start < SHORTEST_FRAMES * len(example.take.words):
            report.leave_out(example.take, "what it holds is too short for its words")
        else:
            kept.append(trimmed)
    taught = {word for example in kept for word in example.take.words if is_command(word)}
    lost = sorted({word for take in report.left_out for word in take.words if is_command(word)} - taught)
    if not taught:
        raise LipvoxError(
            f"no take can be used; record {listed(lost) or 'each word'} again, clearly and whole"
        )
    if lost:
        report.warn(f"not learnt, for want of a usable take: {listed(lost)}; record and add them")
    return sorted(kept, key=Example.order)


def _lack(example: Example, streams: Streams) -> str:
    if AUDIO not in streams:
        return "shows no face"
    if example.clip.samples.any():
        return "is silent, or holds only a steady noise or tone"
    if VIDEO in streams and example.lips is None:
        return "has no sound, and shows no whole face whose lips could be read"
    return "has no sound"


def listed(words: Sequence[str], most: int = 8) -> str:
    more = f" and {len(words) - most} more" if len(words) > most else ""
    return ", ".join(map(repr, words[:most])) + more
