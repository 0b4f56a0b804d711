"""The benchmark's tasks. A task never changes under its name; a change gets a new version."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import resources
from types import MappingProxyType
from typing import Any

from ..checks import suggestion
from ..errors import InputError
from ..game.rules import STANDARD, Rules

OPPONENT = "heuristic-v1"  # of every task's win rate


@dataclass(frozen=True)
class Task:
    """What a method trains on, for how long, and how its final policy is scored."""

    name: str
    rules: Rules | tuple[Rules, ...]  # to train on; a tuple shares the games evenly
    turns: int  # of training, both seats counted
    test_rules: tuple[Rules, ...]  # the score is the mean over these
    reference_player: str  # the opponent of the margin
    allows_shaping: bool = True
    deals: int = 4000  # for each of the test rules and each opponent

    @property
    def training_rules(self) -> tuple[Rules, ...]:
        """`rules`, always as a tuple."""
        return self.rules if isinstance(self.rules, tuple) else (self.rules,)

    @property
    def references(self) -> dict[str, dict[str, Any]]:
        """Our results by method, each in the form of a task's entry in `results.json`."""
        return _shipped("references.json").get(self.name, {})

    @property
    def players(self) -> dict[str, dict[str, Any]]:
        """The scores of `greedy-v1`, `heuristic-v1` and the reference player, for scale."""
        return _shipped("players.json")[self.name]


def _shipped(name: str) -> dict[str, Any]:
    return json.loads(resources.files(__package__).joinpath(name).read_bytes())


_SMALL = Rules.of("small")
# All have five colours, so that a network with a fixed size of input can enter.
_SEEN = ("standard", "cost=10,max_value=8", "cost=25,hand_size=6", "cost=15,wager_cards=1")
_UNSEEN = ("cost=30", "max_value=8", "cost=10,hand_size=5", "cost=15,max_value=9,wager_cards=2")
_TASKS = (
    Task("small-300k-v1", _SMALL, 300_000, (_SMALL,), "champion-small-v1"),
    Task("standard-50k-v1", STANDARD, 50_000, (STANDARD,), "champion-v2"),
    Task("standard-300k-v1", STANDARD, 300_000, (STANDARD,), "champion-v2"),
    Task("standard-4m-v1", STANDARD, 4_000_000, (STANDARD,), "champion-v2"),
    Task("unshaped-300k-v1", STANDARD, 300_000, (STANDARD,), "champion-v2", allows_shaping=False),
    Task("unshaped-2m-v1", STANDARD, 2_000_000, (STANDARD,), "champion-v2", allows_shaping=False),
    Task(
        "transfer-2m-v1",
        rules=tuple(map(Rules.of, _SEEN)),
        turns=2_000_000,
        test_rules=tuple(map(Rules.of, _UNSEEN)),
        reference_player=OPPONENT,
    ),
)
TASKS: Mapping[str, Task] = MappingProxyType({task.name: task for task in _TASKS})


def task_named(task: Task | str) -> Task:
    """The frozen task. One that was made or changed by hand cannot pass for it."""
    for frozen in TASKS.values():
        if task in (frozen, frozen.name):
            return frozen
    raise InputError(
        f"unknown task {task!r:.80}.{suggestion(str(task), TASKS)} The tasks are {', '.join(TASKS)}"
    )
