"""What training tells its user. Each fault is logged as it is found, in case training cannot go on."""

import logging
from dataclasses import dataclass, field

from lipvox.data.takes import Take

log = logging.getLogger(__name__)


@dataclass
class Report:
    left_out: dict[Take, str] = field(default_factory=dict)  #: each with its reason
    alike: list[tuple[str, str]] = field(default_factory=list)  #: words that pass for each other
    short: list[str] = field(default_factory=list)  #: words that will pass by chance
    warnings: list[str] = field(default_factory=list)  #: those and all else, as sentences
    #: Cross-validated: takes whose best word is right; that are accepted too; of untaught words that pass.
    accuracy: float | None = None
    hit_rate: float | None = None
    far: float | None = None
    hit_rates: dict[str, float] = field(default_factory=dict)  #: `hit_rate`, for each command

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)
            log.warning("%s", message)

    def leave_out(self, take: Take, reason: str) -> None:
        self.left_out[take] = reason
        self.warn(f"left out {take.name}: {reason}")

    def confuse(self, first: str, second: str) -> None:
        self.alike.append((first, second))
        self.warn(
            f"{first!r} and {second!r} are too alike to be told apart reliably; say one of them differently"
        )
