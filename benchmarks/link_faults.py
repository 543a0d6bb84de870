"""Seeded faults on the virtual board's link, then random bytes at the packet parsers of both ends.

python benchmarks/link_faults.py [SESSIONS]

A wrong result or a hang stops the run with an AssertionError that names the seed.
"""

import logging
import random
import sys
from collections import Counter
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "sim/benches"))

from doc_tables import write_table
from faulty_link import CLEAR_ERROR, FAULTS, RIGHT, Trials
from lipvox_hw.contract.protocol import END, ESCAPE, MIN_CLOCKS_PER_BYTE, RESET, AnswerReader, Kind, seal

SEVERAL = "2 to 6 of these together"
FUZZ_PACKETS = 40


def fuzz(rng: random.Random) -> bytes:
    """Noise, and packets with a good CRC around any kind, length, number and payload."""
    wire = bytearray(RESET)
    for number in range(FUZZ_PACKETS):
        payload = rng.randbytes(rng.choice([1, 4, 26, 256, rng.randrange(300)]))
        header = [rng.choice([*Kind, rng.randrange(256)]), len(payload) % 256, number]
        if header[0] == Kind.RESET:
            header[0] = Kind.IMAGE
        if rng.random() < 0.3:
            wire += bytes(rng.choice([END, ESCAPE, byte]) for byte in payload) + bytes([END])
        if rng.random() < 0.3:
            wire += seal(rng.randbytes(3)[: rng.randrange(4)] + payload)
        wire += seal(bytes(header) + (payload or b"\0"))
    return bytes(wire[: rng.randrange(len(wire))])


def main(sessions: int = 10_000) -> None:
    logging.disable(logging.WARNING)
    trials, outcomes, faults, fuzzed = Trials(), Counter(), 0, 0
    try:
        for seed in range(sessions + sessions // 5):
            struck, outcome = trials.run(seed, faults=1 if seed < sessions else 2 + seed % 5)
            faults += len(struck)
            outcomes[SEVERAL if len(struck) > 1 else struck[0] if struck else None, outcome] += 1
        for seed in range(sessions // 10):
            wire = fuzz(random.Random(seed))
            fuzzed += len(wire)
            AnswerReader().feed(wire)
            trials.port.chip.write(wire)
            trials.port.chip.settle(len(wire) * MIN_CLOCKS_PER_BYTE)
            assert trials.run(seed, faults=0) == ([], RIGHT)
    except AssertionError as error:
        error.add_note(f"seed {seed}")
        raise
    counts = {fault: (outcomes[fault, RIGHT], outcomes[fault, CLEAR_ERROR]) for fault in (*FAULTS, SEVERAL)}
    rows = (
        [fault.capitalize(), *(f"{count:,}" for count in (sum(both), *both))]
        for fault, both in counts.items()
    )
    write_table("protocol", "faults", ["Fault", "Sessions", "Right answer", "Clear error"], rows)
    print(f"\n{faults} faults struck, with no wrong result and no hang.")
    print(f"After each of {sessions // 10} runs of random packets ({fuzzed} bytes) a session was right.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
