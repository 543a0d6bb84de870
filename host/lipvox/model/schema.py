"""Model format 2: which key of the document holds what. docs/model-format.md describes each.

The file never names a class. Where it has a choice, a `kind` listed here says which.
"""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from lipvox.frontend.coders import Codebook, Projection
from lipvox.frontend.embedding import Embedding
from lipvox.frontend.encoder import FrontEnd, FrontEndConfig
from lipvox.frontend.snr_estimate import WeightCurve
from lipvox.language.graph import WordArc, WordGraph
from lipvox.language.tags import Step, TagGraph
from lipvox.model.board_rule import BoardRule
from lipvox.model.learnt_rule import PERCEPTRONS, Cohort, LearntRule, Perceptron
from lipvox.model.linear_rule import LinearRule, Threshold
from lipvox.model.parts import Phone, States, Word
from lipvox.model.settings import DecoderSettings, Settings
from lipvox_hw.contract.network import Centres, Tables

VERSION = 2
Document = dict[str, Any]

_CODERS = {"projection": Projection, "codebook": Codebook}
_EMISSIONS = {"centres": Centres, "tables": Tables}


def document_of(parts: Mapping[str, Any]) -> Document:
    """From a model's fields."""
    front_end, states, grammar = parts["front_end"], parts["states"], parts["grammar"]
    return {
        "features": _keys(front_end.config) | {"weights": _keys(front_end.config.weights)},
        "audio_coder": _with_kind(front_end.audio, _CODERS),
        "video_coder": _with_kind(front_end.video, _CODERS),
        "states": _keys(states) | {"emissions": _with_kind(states.emissions, _EMISSIONS)},
        "background": _with_kind(parts["background"], _EMISSIONS),
        "words": list(map(_keys, parts["words"])),
        "indices": parts["numbered"],
        "phones": list(map(_keys, parts["phones"])),
        "grammar": grammar
        and _keys(grammar) | {"finals": sorted(grammar.finals), "tags": grammar.tags.steps},
        "training": _keys(parts["settings"]),
        "accuracy": parts["accuracy"],
        "decoder": _keys(parts["decoder"]),
        "confidence": _rule_keys(parts["rule"]),
        "alone": parts["board_rule"] and _keys(parts["board_rule"]),
    }


def parts_of(document: Document) -> dict[str, Any]:
    """A model's fields."""
    features, states, grammar = document["features"], document["states"], document["grammar"]
    config = _whole(FrontEndConfig, features | {"weights": _whole(WeightCurve, features["weights"])})
    coders = (_of_kind(document[key], _CODERS) for key in ("audio_coder", "video_coder"))
    if grammar:
        arcs, steps = tuple(map(WordArc._make, grammar["arcs"])), tuple(map(Step._make, grammar["tags"]))
        grammar = WordGraph(grammar["nodes"], arcs, frozenset(grammar["finals"]), TagGraph(steps))
    return {
        "front_end": FrontEnd(config, *coders),
        "states": _whole(States, states | {"emissions": _of_kind(states["emissions"], _EMISSIONS)}),
        "background": _of_kind(document["background"], _EMISSIONS),
        "words": tuple(_whole(Word, word) for word in document["words"]),
        "numbered": document["indices"],
        "phones": tuple(_whole(Phone, phone) for phone in document["phones"]),
        "grammar": grammar,
        "settings": _whole(Settings, document["training"]),
        "accuracy": document["accuracy"],
        "decoder": _whole(DecoderSettings, document["decoder"]),
        "rule": _rule(document["confidence"]),
        "board_rule": document["alone"] and _whole(BoardRule, document["alone"]),
    }


def _rule_keys(rule: LinearRule | LearntRule) -> Document:
    if isinstance(rule, LinearRule):
        return {"kind": "linear"} | _keys(rule)
    return (
        {"kind": "learnt"}
        | _keys(rule)
        | {
            "cohort": _keys(rule.cohort) | {"centres": _keys(rule.cohort.centres)},
            **{name: _keys(getattr(rule, name)) for name in PERCEPTRONS},
            "embedding": rule.embedding and _keys(rule.embedding),
            "lips": rule.lips and _rule_keys(rule.lips),
            "joint": rule.joint and _keys(rule.joint),
        }
    )


def _rule(keys: Document) -> LinearRule | LearntRule:
    if keys["kind"] == "linear":
        return _whole(LinearRule, keys | {"thresholds": tuple(map(Threshold._make, keys["thresholds"]))})
    parts = {
        "cohort": _whole(Cohort, keys["cohort"] | {"centres": _whole(Centres, keys["cohort"]["centres"])}),
        **{name: _whole(Perceptron, keys[name]) for name in PERCEPTRONS},
        "embedding": keys["embedding"] and _whole(Embedding, keys["embedding"]),
        "lips": keys["lips"] and _rule(keys["lips"]),
        "joint": keys["joint"] and _whole(Perceptron, keys["joint"]),
    }
    return _whole({"learnt": LearntRule}[keys["kind"]], keys | parts)


def _keys(part: Any) -> Document:
    return {field.name: getattr(part, field.name) for field in fields(part)}


def _whole(make: Any, keys: Document) -> Any:
    """Every field must be in the file: a default from the code would let the code change a saved model."""
    values = {field.name: keys[field.name] for field in fields(make)}
    if any(isinstance(value, dict) for value in values.values()):
        raise TypeError("an object stands where a number or an array belongs")
    return make(**values)


def _with_kind(part: Any, kinds: Mapping[str, type]) -> Document | None:
    return next(({"kind": kind} | _keys(part) for kind, make in kinds.items() if type(part) is make), None)


def _of_kind(keys: Document | None, kinds: Mapping[str, type]) -> Any:
    return keys and _whole(kinds[keys["kind"]], keys)
