"""A model in plain facts."""

from collections import defaultdict
from typing import Any

from lipvox.apps.evaluate.tables import STREAM_NAMES, percent
from lipvox.frontend.sliding import FRAME_RATE
from lipvox.model.model import Model
from lipvox_hw.contract.image import rows_needed
from lipvox_hw.contract.network import Tables
from lipvox_hw.contract.numbers import BOARD_BAND
from lipvox_hw.contract.sizes import SIZES


def describe(model: Model) -> dict[str, Any]:
    """Values that JSON can hold. None stands for what the model does not have."""
    front_end, emissions = model.front_end, model.states.emissions
    config, networks = front_end.config, [model.network(listening=listening) for listening in (False, True)]
    centres = codebooks = None
    if isinstance(emissions, Tables):
        codebooks = {stream: getattr(emissions, stream).shape[1] for stream in model.streams}
    else:
        centres = emissions.symbols.shape[1]
    ways = defaultdict(list)
    for word in model.words:
        ways[word.label].append(list(word.states))
    return {
        "preset": model.settings.preset,
        "streams": model.streams,
        "sound": config.sound if front_end.audio else None,
        "lips": config.lips if front_end.video else None,
        "finder": config.finder if front_end.video else None,
        "lag": config.lag,
        "band": model.states.band,
        "centres": centres,
        "codebooks": codebooks,
        "trainer": model.settings.trainer,
        "sentences": bool(model.settings.sentences or model.grammar),
        "nodes": networks[0].nodes,
        "phones": len({phone.name for phone in model.phones}),
        "speakers": model.speakers,
        "ignored": len(ways) - len(model.labels),
        "accuracy": model.accuracy,
        "boards": {
            name: {
                "fits": model.fits(name),
                "rows": max(rows_needed(network, sizes) for network in networks),
                "capacity": sizes.rows,
            }
            for name, sizes in SIZES.items()
        },
        "words": [
            {
                "index": index,
                "label": label,
                "states": max(map(len, ways[label])),
                "seconds": round(
                    float(max(model.states.frames[s].sum() for s in ways[label])) / FRAME_RATE, 2
                ),
            }
            for label, index in model.indices.items()
        ],
    }


def description_lines(model: Model) -> list[str]:
    facts = describe(model)
    codebooks = [f"{size} {stream} symbols" for stream, size in (facts["codebooks"] or {}).items()]
    rows = {
        "preset": f"{facts['preset']}, by {STREAM_NAMES[model.streams]}",
        "sound": facts["sound"],
        "lips": facts["lips"] and f"{facts['lips']}, mouth found by {facts['finder']}",
        "picture lag": facts["lag"] and f"{facts['lag'] * 1000:.0f} ms",
        "emission": f"tables of {' and '.join(codebooks)}, trainer {facts['trainer']}"
        if codebooks
        else f"by distance, centres a state: {facts['centres']}",
        "band": str(facts["band"]),
        "hears": f"sentences, {facts['nodes']} grammar nodes" if facts["sentences"] else "one word at a time",
        "phones": facts["phones"],
        "speakers": ", ".join(facts["speakers"]),
        "ignored words": facts["ignored"],
        "accuracy": facts["accuracy"] is not None and f"{percent(facts['accuracy'])}, cross-validated",
        **{name: _fit(board, facts, SIZES[name].nodes) for name, board in facts["boards"].items()},
    }
    return [
        *(f"{name:<14}{value}" for name, value in rows.items() if value),
        "",
        "index  states  seconds  word",
        *("{index:>5}  {states:>6}  {seconds:>7.2f}  {label}".format(**word) for word in facts["words"]),
    ]


def _fit(board: dict[str, int], facts: dict[str, Any], most_nodes: int) -> str:
    needs = f"{board['rows']:,} of {board['capacity']:,} rows"
    if facts["band"] > BOARD_BAND:
        needs = f"its band is {BOARD_BAND}"
    elif facts["nodes"] > most_nodes:
        needs = f"it holds {most_nodes} grammar nodes"
    return f"{'fits' if board['fits'] else 'does not fit'}: {needs}"
