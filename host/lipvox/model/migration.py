"""From model format 1 to format 2. Release 0.1.0 kept these numbers in its code; they must never change."""

from lipvox.model.schema import Document

_DECODER = {
    **{"filler_cost": 55, "word_cost": 120, "hesitation_cost": 10, "start_cost": 400},
    **{"hold": 3, "long_hold": 45, "settled_cost": 60, "progress_cost": 15, "shared_frames": 10},
    **{"longest_command": 2000, "surroundings": 20, "chance_gain": 25, "tie_margin": 0.03},
    "scorer_lead_share": 0.3,
    **{"breath_frames": 30, "breath_odds": 0.0},
    **{"doubts_lips": False, "other_lags": (), "view_lead": 1.0, "view_wait": 12},
    **{"audible_snr_db": 6.0, "drowning_db": -45.0, "drowning_margin_db": 20.0},
}
_RULE = {
    **{"kind": "linear", "weights": (5.0, 3.3, 0.8, 2.7), "steadying": 2.0, "least_overhang": 0.03},
    **{"brevity_frames": (20, 100), "sentence_frames": 30, "longest_state": 5, "scale": 2.0},
    **{"wary_snr_db": (5, 12), "wariness": (3.5, 1.3), "vouching_db": 22.0},
}


def from_format_1(old: Document) -> Document:
    def with_kind(part: Document | None) -> Document | None:
        return part and part | {"kind": part["part"].lower()}

    front_end, grammar, rejection = old["front_end"], old["grammar"], old["rejection"]
    senses = front_end["senses"]
    weights = {"snr_db": senses["weights"]["clarity_db"], "weight": senses["weights"]["weight"]}
    if grammar:
        arcs = [(arc["source"], arc["target"], arc["word"]) for arc in grammar["arcs"]]
        grammar = grammar | {"arcs": arcs, "finals": grammar["finals"]["set"], "tags": ()}
    thresholds = [(t["streams"], t["clarity_db"], t["misfit"], t["gap"]) for t in rejection["thresholds"]]
    return {
        "features": senses | {"weights": weights, "bridged": 0.25},
        "audio_coder": with_kind(front_end["audio"]),
        "video_coder": with_kind(front_end["video"]),
        "states": old["states"] | {"emissions": with_kind(old["states"]["emissions"])},
        "background": with_kind(old["background"]),
        "words": [
            word | {"takes": 0, "threshold": 0.0, "template": None, "spread": 0.0} for word in old["words"]
        ],
        "indices": (),
        "phones": old["phones"],
        "grammar": grammar,
        "training": old["settings"],
        "accuracy": rejection["accuracy"],
        "decoder": _DECODER,
        "confidence": _RULE | {"thresholds": thresholds},
        "alone": None,
    }
