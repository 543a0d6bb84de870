"""Recognising a list of takes under several conditions, reading each take once."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from threadpoolctl import threadpool_limits

from lipvox.apps.evaluate.figures import Evaluation, Trial
from lipvox.apps.evaluate.noise import WHITE, Noise
from lipvox.data.reading import Recordings, read_takes
from lipvox.data.takes import Take
from lipvox.decoder.recogniser import Recogniser
from lipvox.decoder.sensitivity import Sensitivity
from lipvox.frontend.clips import Clip, read_clips
from lipvox.frontend.encoder import AUDIO, VIDEO, Encoded, Streams
from lipvox.model.model import Model
from lipvox.progress import Progress, quietly
from lipvox.scorer.interface import Scorer
from lipvox.storage import PathLike
from lipvox_hw.errors import LipvoxError

_Condition = tuple[Streams, float | None]


@threadpool_limits.wrap(1)  # the cores are shared out by take
def evaluate(
    model: Model,
    recordings: Recordings,
    *,
    board: str | Scorer = "cpu",
    streams: str | Sequence[str] = "both",
    noise: PathLike = WHITE,
    snrs: Sequence[float | None] = (None,),
    sensitivity: Sensitivity | float | None = None,
    progress: Progress = quietly,
) -> list[Evaluation]:
    """One evaluation for each choice of streams and each SNR in dB, where None or infinity adds no noise."""
    takes, source, front_end = read_takes(recordings), Noise(noise), model.front_end
    snrs = [None if snr == math.inf else snr for snr in snrs]
    choices = [front_end.usable(name) for name in ([streams] if isinstance(streams, str) else streams)]
    wanted = [(choice, snr) for choice in choices for snr in snrs]
    trials: dict[_Condition, dict[Take, Trial]] = {_as_heard(condition): {} for condition in wanted}
    watched = (AUDIO, VIDEO) if any(VIDEO in choice for choice in choices) else (AUDIO,)

    def encoded(take: Take, clip: Clip) -> list[tuple[Encoded | None, Iterator[Encoded]]]:
        noisy = {
            snr: clip
            if snr is None
            else replace(clip, samples=source.added(clip.samples, snr, is_sentence=take.is_sentence))
            for snr in {snr for _, snr in trials}
        }
        return [
            (
                noisy[snr].encoded(front_end, choice),
                noisy[snr].other_views(front_end, choice, model.decoder.other_lags),
            )
            for choice, snr in trials
        ]

    with Recogniser(model, board, sensitivity=sensitivity) as recogniser:
        clips = read_clips(takes, front_end.config, watched, recogniser.board, encoded)
        for done, (take, runs) in enumerate(clips, start=1):
            if isinstance(runs, LipvoxError):
                raise runs
            for results, (frames, others) in zip(trials.values(), runs, strict=True):
                result = recogniser.decide(frames, take.start or 0.0, others=others)
                results[take] = Trial.of(take, result, model)
            progress("recognising", done, len(takes))
    return [
        Evaluation(snr, choice, tuple(trials[_as_heard((choice, snr))][take] for take in takes))
        for choice, snr in wanted
    ]


def _as_heard(condition: _Condition) -> _Condition:
    """Lips alone are the same in any noise."""
    return condition if AUDIO in condition[0] else (condition[0], None)
