"""The ways in which PPO goes wrong on this game, as its metrics show them."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from ..game.averages import heuristic_averages
from ..game.rules import STANDARD, Rules
from .config import Config
from .metrics import PLAY_METRICS, Row

WINDOW = 10  # rows
_FEWEST_TURNS = 300_000  # from random weights, before a run can be judged


class Symptom(NamedTuple):
    name: str
    metric: str
    cure: str
    low: float = -math.inf
    high: float = math.inf

    def seen_in(self, rows: Sequence[Row]) -> str | None:
        """A description, if the mean of the last few values is out of bounds."""
        values = [row[self.metric] for row in rows if self.metric in row][-WINDOW:]
        if not values:
            return None
        mean = fmean(values)
        if self.low <= mean <= self.high:
            return None
        return f"{self.name}: {self.metric} at {mean:.2f}; {self.cure}"


_STALL_CURE = "raise ppo.stall_penalty"
_TRAP_CURE = "unset any shaping keys, so that it paces itself; if none is set, train for longer"


def _traps(rules: Rules, suffix: str) -> list[Symptom]:
    """The two habits, each at a small share of what the heuristic has under these rules."""
    usual = heuristic_averages(rules)
    if not usual.repays:
        return []
    return [
        Symptom("never playing", f"expeditions{suffix}", _TRAP_CURE, low=usual.expeditions / 8),
        Symptom("never wagering", f"wagers{suffix}", _TRAP_CURE, low=usual.wagers / 30),
    ]


def health(rows: Sequence[Row], config: Config) -> list[str]:
    """What is amiss at the end of a run's metrics."""
    symptoms = []
    needed = []
    for suffix, rules in config.env.listed_rules.items():
        most_closed = heuristic_averages(rules).piles_closed + 0.25
        symptoms += [
            *_traps(rules, suffix),
            Symptom("playing at a loss", f"score{suffix}", _TRAP_CURE, low=-rules.cost / 4),
            Symptom("stalling", f"piles_closed{suffix}", _STALL_CURE, high=most_closed),
        ]
        needed += [name + suffix for name in PLAY_METRICS]
    symptoms.append(Symptom("KL too high", "kl", "lower ppo.learning_rate", high=0.1))
    seen = [symptom.seen_in(rows) for symptom in symptoms]
    found = [text for text in seen if text]
    missing = [name for name in needed if not any(name in row for row in rows)]
    turns = rows[-1]["turns"] if rows else 0
    if len(rows) < WINDOW or (turns < _FEWEST_TURNS and not config.init_from):
        found.append(f"too short to judge: {turns:,} turns")
    elif missing:
        found.append(f"not judged: its learner does not log {', '.join(missing)}")
    return found


class TrapWatch:
    """Notices, while a run goes on, the two habits that PPO falls into and does not leave."""

    def __init__(self, rules: Rules = STANDARD, suffix: str = "") -> None:
        self._recent: deque[Row] = deque(maxlen=WINDOW)
        self._waiting = _traps(rules, suffix)

    def warnings(self, row: Row) -> Iterator[str]:
        """Take in a row, and yield a warning the first time that each trap is seen."""
        if all(trap.metric in row for trap in self._waiting):
            self._recent.append(row)
        if len(self._recent) < WINDOW:
            return
        for trap in list(self._waiting):
            if text := trap.seen_in(self._recent):
                self._waiting.remove(trap)
                yield f"at {row['turns']:,} turns the policy has fallen into {text}"
