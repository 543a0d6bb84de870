"""Takes as training sees them: measured, screened, and cut to their speech with a little of the room."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from lipvox.data.takes import Take
from lipvox.frontend.clips import Clip
from lipvox.frontend.encoder import AUDIO, STREAMS, VIDEO, Encoded, FrontEnd, FrontEndConfig, Streams
from lipvox.frontend.lip_track import LipTrack
from lipvox.frontend.registry import lip_feature, sound_feature
from lipvox.frontend.sliding import Floats
from lipvox.frontend.snr_estimate import CLARITY, with_hindsight
from lipvox.frontend.vad import active_frames, is_audible, loud_frames
from lipvox_hw.errors import LipvoxError

log = logging.getLogger(__name__)

SHORTEST_FRAMES = 8
_OVERDRIVE = 6
_LEAST_SEEN = 0.7
_LONGEST_GAP = 40  # frames of quiet beyond which a small sound is no part of the command
_KEPT_MARGIN, _GAP_MARGIN = 30, 4
_SHORTEST_PAUSE = 12  # a take cut closer than this may open on a silent closure, which the lips can see

#: A label, and its speaker if speakers are kept apart.
Key = tuple[str, str | None]


@dataclass(frozen=True, eq=False)
class Example:
    take: Take
    power: Floats  #: [frames, bands]
    clipped: Floats  #: the same through an overdriven microphone, which no change to the power can imitate
    lips: Floats | None  #: [frames, measurements]; None without a face
    audible: bool
    speech: slice  #: the frames that hold the word or sentence

    def __len__(self) -> int:
        return len(self.power)

    @staticmethod
    def of(take: Take, clip: Clip, config: FrontEndConfig) -> "Example":
        bands = sound_feature(config.sound).bands
        power = bands.of(clip.samples)
        if len(power) < SHORTEST_FRAMES:
            raise LipvoxError(f"{take.name}: lasts {len(power) * 10} ms, too short to hold a word")
        lips = None
        if clip.lips:
            track = LipTrack(lip_feature(config.lips), config.lag)
            for sample in clip.lips:
                track.add(sample)
            frames = track.drain(len(power), last=True)
            lips = frames[:, :-1] if frames[:, -1].mean() >= _LEAST_SEEN else None
        ceiling = np.abs(clip.samples).max() / _OVERDRIVE
        clipped = bands.of(clip.samples.clip(-ceiling, ceiling))
        return Example(take, power, clipped, lips, is_audible(power), slice(0, len(power)))

    @property
    def keys(self) -> list[Key]:
        return [(word, self.take.speaker) for word in self.take.words]

    @property
    def level(self) -> float:
        """The mean power of the speech."""
        return float(self.power[self.speech].sum(axis=1).mean())

    def has(self, stream: str) -> bool:
        return self.audible if stream == AUDIO else self.lips is not None

    def trimmed(self) -> "Example":
        start, end = self._extent()
        first, last = max(start - _KEPT_MARGIN, 0), min(end + _KEPT_MARGIN, len(self))
        start = first if start - first < _SHORTEST_PAUSE else start
        end = last if last - end < _SHORTEST_PAUSE else end
        lips = None if self.lips is None else self.lips[first:last]
        return replace(
            self,
            power=self.power[first:last],
            clipped=self.clipped[first:last],
            lips=lips,
            speech=slice(start - first, end - first),
        )

    def gaps(self) -> np.ndarray:
        """Whether each frame lies in a quiet stretch inside a sentence, too long to be part of a word."""
        found = np.zeros(len(self), bool)
        if self.audible and len(self.take.words) > 1:
            loud = loud_frames(self.power)
            for last, first in pairwise(
                loud[(loud >= self.speech.start) & (loud < self.speech.stop)].tolist()
            ):
                found[last + _GAP_MARGIN : max(first - _GAP_MARGIN, 0)] = first - last > _SHORTEST_PAUSE
        return found

    def backwards(self, word: slice) -> "Example":
        """The same voice and face, with these frames saying no word."""
        order = np.arange(len(self))
        order[word] = order[word][::-1]
        return replace(self, power=self.power[order], lips=None if self.lips is None else self.lips[order])

    def _extent(self) -> tuple[int, int]:
        """Where the sound is loud or, in a take without sound, where the lips move."""
        energy = self.power
        if not self.audible and self.lips is not None:
            movement = ((self.lips[4:] - self.lips[:-4]) ** 2).sum(axis=1, keepdims=True)
            energy = np.pad(movement, ((2, 2), (0, 0)), mode="edge")
        # A click or a breath well away from a word is not part of it.
        active = active_frames(energy, None if self.take.is_sentence else _LONGEST_GAP)
        return active.start, active.stop

    def encoded(self, front_end: FrontEnd, streams: Streams) -> Encoded:
        """The frames that `Clip.encoded` would make of it."""
        config, audio, video = front_end.config, None, None
        if front_end.audio and AUDIO in streams:
            audio = front_end.audio(sound_feature(config.sound).context(self.power))
        if front_end.video and VIDEO in streams and self.lips is not None:
            video = front_end.video(lip_feature(config.lips).context(self.lips))
        clarity = with_hindsight(CLARITY(self.power))
        return front_end.frames(audio, video, clarity, np.full(len(self), video is not None))

    def order(self) -> tuple[str, str, int, float, bytes]:
        """Sorts by content, so that neither file names nor their order change the model."""
        digest = hashlib.sha256(self.power.tobytes() + (b"" if self.lips is None else self.lips.tobytes()))
        # The digest only breaks ties: it would change with the last bit of another processor's sums.
        return self.take.label, self.take.speaker or "", len(self), self.level, digest.digest()


def streams_shown(examples: Sequence[Example], wanted: Streams) -> Streams:
    """Those of the wanted streams in which every word can be learnt."""
    said = {word for example in examples if any(map(example.has, wanted)) for word in example.take.words}
    lacking = {
        stream: sorted(
            said - {word for example in examples if example.has(stream) for word in example.take.words}
        )
        for stream in wanted
    }
    streams = tuple(stream for stream in wanted if not lacking[stream])
    if wanted == STREAMS and streams == (AUDIO,) and len(lacking[VIDEO]) < len(said):
        log.warning("training on sound alone: no take shows a face for %s", listed(lacking[VIDEO]))
    if wanted == STREAMS and streams == (VIDEO,):
        if len(lacking[AUDIO]) < len(said):
            return STREAMS  # a few silent takes are left out, rather than every word losing its sound
        log.warning("training on lips alone: the takes are silent")
    return streams or wanted


def usable(examples: Sequence[Example], streams: Streams) -> list[Example]:
    """The takes that can be learnt from, trimmed and sorted. Each of the others is named."""
    kept = []
    for example in examples:
        if not example.has(streams[0]):
            fault = "is silent, or holds only steady noise" if streams[0] == AUDIO else "shows no face"
            log.warning("left out %s: %s", example.take.name, fault)
            continue
        if not example.has(streams[-1]):
            log.warning("%s: shows no face, so only its sound is learnt", example.take.name)
        trimmed = example.trimmed()
        if trimmed.speech.stop - trimmed.speech.start < SHORTEST_FRAMES * len(example.take.words):
            log.warning("left out %s: what it holds is too short for its words", example.take.name)
        else:
            kept.append(trimmed if VIDEO in streams else replace(trimmed, lips=None))
    return sorted(kept, key=Example.order)


def listed(words: Sequence[str], most: int = 8) -> str:
    more = f" and {len(words) - most} more" if len(words) > most else ""
    return ", ".join(map(repr, words[:most])) + more
