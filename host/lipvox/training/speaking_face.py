"""Which of the faces in a take speaks, judged before there is a model to ask."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lipvox.frontend.encoder import FrontEndConfig
from lipvox.frontend.lip_track import LipSample
from lipvox.model.report import Report
from lipvox.training.examples import Example
from lipvox.training.lag import explained_loudness, measured_lag

_CLEAR_LEAD = 0.15  # in the share of a take's loudness that a mouth explains
_STILL = 0.25  # a mouth that moves less than this share of another's is not speaking


def with_speaking_faces(examples: Sequence[Example], config: FrontEndConfig, report: Report) -> list[Example]:
    """Each take with its speaker's lips alone. Where that is unclear, it has none, and the report says so."""
    choices = {
        place: _faces(example, config) for place, example in enumerate(examples) if example.clip.others
    }
    chosen = [choices[place][0] if choices.get(place) else example for place, example in enumerate(examples)]
    crowded = {place: faces for place, faces in choices.items() if len(faces) > 1}
    heard = {place: faces for place, faces in crowded.items() if examples[place].audible}
    speakers = _speakers(heard, chosen) if heard else {}
    for place in crowded:
        example = examples[place]
        if place in speakers:
            chosen[place] = speakers[place]
        else:
            chosen[place] = _with_face(example, [], config)
            report.warn(f"{example.take.name}: it is unclear which face speaks; film the speaker alone")
    return chosen


def _with_face(example: Example, lips: list[LipSample], config: FrontEndConfig) -> Example:
    clip = replace(example.clip, lips=lips, others=())
    return replace(example, clip=clip, lips=None, seen=np.zeros(len(example), bool)).watched(config)


def _faces(example: Example, config: FrontEndConfig) -> list[Example]:
    """The take with each face that is seen for long enough, and moves."""
    faces = [_with_face(example, lips, config) for lips in (example.clip.lips, *example.clip.others)]
    movements = [0.0 if face.lips is None else float(face.lips.var(axis=0).sum()) for face in faces]
    return [face for face, moved in zip(faces, movements, strict=True) if moved > _STILL * max(movements)]


def _speakers(crowded: dict[int, list[Example]], examples: Sequence[Example]) -> dict[int, Example]:
    """The mouth that best explains the loudness or, in a close call, the one like other takes' speakers."""
    alone = [example for place, example in enumerate(examples) if place not in crowded]
    everyone = [face for faces in crowded.values() for face in faces]
    taught, clear = alone + everyone, {}
    lag = measured_lag(taught)
    for _ in range(3):  # bystanders blur what is learnt, so learn again from the winners
        shares = iter(explained_loudness(taught, everyone, lag))
        ranked = {
            place: sorted(((next(shares), face) for face in faces), key=lambda pair: -pair[0])
            for place, faces in crowded.items()
        }
        taught = alone + [faces[0][1] for faces in ranked.values()]
        clear = {place: faces for place, faces in ranked.items() if faces[0][0] - faces[1][0] > _CLEAR_LEAD}
    if not clear:
        return {}
    looks = np.array([_look(face) for faces in clear.values() for _, face in faces])
    speaks = np.array([rank == 0 for faces in clear.values() for rank in range(len(faces))])
    speakers = {}
    for place, faces in crowded.items():
        nearest = [
            np.square(looks - _look(face)).sum(axis=1).argsort()[: min(7, len(clear))] for face in faces
        ]
        voted = [face for face, alike in zip(faces, nearest, strict=True) if speaks[alike].mean() > 0.7]
        if len(voted) == 1 or place in clear:
            speakers[place] = voted[0] if len(voted) == 1 else clear[place][0][1]
    return speakers


def _look(face: Example) -> np.ndarray:
    return np.mean([sample.values for sample in face.clip.lips], axis=0)
