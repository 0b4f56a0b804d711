"""The ways in which PPO goes wrong on this game, as its metrics show them."""

from collections import deque
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from ..game.par import par
from ..game.rules import STANDARD, Rules
from .config import Config
from .metrics import Row

WINDOW = 10  # rows
_FEWEST_TURNS = 300_000  # from random weights, before a run can be judged


class Symptom(NamedTuple):
    name: str
    metric: str
    low: float
    high: float
    cure: str

    def seen_in(self, rows: Sequence[Row]) -> str | None:
        """A description, if the mean of the last few values is out of bounds."""
        values = [row[self.metric] for row in rows if self.metric in row][-WINDOW:]
        if not values or self.low <= (mean := fmean(values)) <= self.high:
            return None
        return f"{self.name}: {self.metric} at {mean:.2f}; {self.cure}"


_NO_LIMIT = float("inf")
_TRAP_CURE = "unset any shaping keys, so that it paces itself; if none is set, train for longer"


def _traps(rules: Rules) -> list[Symptom]:
    """The two habits, each at a small share of what sound play of these rules has."""
    if not (sound := par(rules)).repays:
        return []
    return [
        Symptom("never playing", "expeditions", sound.expeditions / 8, _NO_LIMIT, _TRAP_CURE),
        Symptom("never wagering", "wagers", sound.wagers / 30, _NO_LIMIT, _TRAP_CURE),
    ]


def health(rows: Sequence[Row], config: Config) -> list[str]:
    """What is amiss at the end of a run's metrics."""
    rules = config.env.rules
    symptoms = [
        *_traps(rules),
        Symptom("playing at a loss", "score", -rules.cost / 4, _NO_LIMIT, _TRAP_CURE),
        Symptom(
            "stalling", "piles_closed", 0, par(rules).piles_closed + 0.25, "raise ppo.stall_penalty"
        ),
        Symptom("KL too high", "kl", -_NO_LIMIT, 0.1, "lower ppo.learning_rate"),
    ]
    found = [text for symptom in symptoms if (text := symptom.seen_in(rows))]
    turns = rows[-1]["turns"] if rows else 0
    if len(rows) < WINDOW or (turns < _FEWEST_TURNS and not config.init_from):
        found.append(f"too short to judge: {turns:,} turns")
    elif not all(any(name in row for row in rows) for name in ("score", "expeditions", "wagers")):
        found.append("not judged: its learner does not log score, expeditions and wagers")
    return found


class TrapWatch:
    """Notices, while a run goes on, the two habits that PPO falls into and does not leave."""

    def __init__(self, rules: Rules = STANDARD) -> None:
        self._recent: deque[Row] = deque(maxlen=WINDOW)
        self._waiting = _traps(rules)

    def warnings(self, row: Row) -> Iterator[str]:
        """Take in a row, and yield a warning the first time that each trap is seen."""
        if all(trap.metric in row for trap in self._waiting):
            self._recent.append(row)
        for trap in list(self._waiting) if len(self._recent) == WINDOW else []:
            if text := trap.seen_in(self._recent):
                self._waiting.remove(trap)
                yield f"at {row['turns']:,} turns the policy has fallen into {text}"
