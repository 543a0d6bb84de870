"""The coupled Viterbi step for the three cells of one row."""

from dataclasses import dataclass
from operator import ne, or_, sub

from amaranth import Cat, Mux, Value
from amaranth.lib import data

from lipvox_hw.contract.layouts import WAYS
from lipvox_hw.contract.network import Move, origin
from lipvox_hw.contract.numbers import AGE_BITS, AGE_MAX, DEAD, SCORE_BITS, TRANSITION_BITS, TRANSITION_SHIFT
from lipvox_hw.core.pipeline import Pipeline, Timed
from lipvox_hw.core.records import Cells, FirstWays

# A live sum is never negative, as no score is below the offset, and never reaches twice DEAD.
_SUM_BITS = SCORE_BITS + 1
_LEADS = 0, 1, -1


@dataclass(frozen=True)
class Row:
    """What the step needs to know of a row."""

    scored: Timed  #: it has cells
    first: Timed  #: it is the first state of a word
    filler: Timed
    ways: Timed
    scores: Timed
    ages: Timed
    source_score: Timed  #: for a first state, the score of its word's source node
    audio: Timed
    video: Timed
    filler_cost: Value


def next_cells(p: Pipeline, command: data.View, row: Row) -> Timed:
    """The row's `Cells` after this frame. Latency: 4 cycles from the emissions, or 5 at six a row."""
    emissions = _emissions(p, command, row)
    behind = [p.previous("behind", field, row.scored) for field in (row.scores, row.ages)]
    closed = p.light("closed", or_, row.first, ~command.settings.band)
    scores, ages = [], []
    for lead in _LEADS:
        ways = [_way_in(p, row, behind, lead, move) for way_lead, move in WAYS if way_lead == lead]
        arrival, age = _best_way(p, ways)
        total = p.stage("total", _plus_emission, arrival, emissions[lead])
        scores.append(p.stage("score", _saturated, total, *[closed] * abs(lead), inverted=bool(lead)))
        age = p.cut("old_age", age)
        young = p.light("young", ne, age, AGE_MAX)
        ages.append(p.sum("age", age, young, AGE_BITS))
    return p.wire(Cat, *scores, *ages).through(Cells)


def _emissions(p: Pipeline, command: data.View, row: Row) -> dict[int, Timed]:
    """Each cell's emission less the frame's offset, modulo 2**_SUM_BITS."""
    audio = p.light("audio", Mux, row.filler, row.filler_cost, row.audio)
    audio = p.register("audio_less_offset", p.wire(sub, audio, command.offset)[:_SUM_BITS])
    video = p.stage("video", Mux, row.filler, 0, row.video)
    pairs = {
        0: (audio, video),
        1: (audio, p.previous("video_behind", video, row.scored)),
        -1: (p.previous("audio_behind", audio, row.scored), video),
    }
    return {lead: p.sum("emission", *pairs[lead], _SUM_BITS) for lead in _LEADS}


def _way_in(p: Pipeline, row: Row, behind: list[Timed], lead: int, move: Move) -> list[Timed]:
    """The score and age with which one move arrives. A top bit, set if its origin is dead, makes it lose."""
    rows_back, from_lead = origin(lead, move)
    score, age = (field[from_lead] for field in (behind if rows_back else [row.scores, row.ages]))
    steps = row.ways[WAYS.index((lead, move)) * TRANSITION_BITS :][:TRANSITION_BITS]
    cost = steps.through(Value.shift_left, TRANSITION_SHIFT)
    if (lead, move) == (0, Move.BOTH):
        entry = row.ways[: FirstWays.size].through(FirstWays)["entry"]
        score = p.light("entering", Mux, row.first, row.source_score, score)
        cost = p.light("entry", Mux, row.first, entry, cost)
        age = p.wire(Mux, row.first, 0, age)
    barred = [row.filler] if (lead, move) == (0, Move.STAY) else []
    return [p.wire(_plus_transition, score, cost, *barred), age]


def _best_way(p: Pipeline, ways: list[list[Timed]], *, inverted: bool = False) -> list[Timed]:
    if len(ways) == 1:
        [[score, age]] = ways
        return [p.register("way", score, inverted=inverted), age]
    half = -(-len(ways) // 2)
    first, second = _best_way(p, ways[:half]), _best_way(p, ways[half:], inverted=True)
    return p.lesser("arrival", first, second, inverted=inverted)


def _plus_transition(score: Value, cost: Value, *barred: Value) -> Value:
    return Cat(score + cost, Cat(score == DEAD, *barred).any())


def _plus_emission(arrival: Value, emission: Value) -> Value:
    return Cat((arrival[:_SUM_BITS] + emission)[:_SUM_BITS], arrival[-1])


def _saturated(total: Value, *closed: Value) -> Value:
    return Mux(Cat(total[SCORE_BITS:], *closed).any(), DEAD, total[:SCORE_BITS])
