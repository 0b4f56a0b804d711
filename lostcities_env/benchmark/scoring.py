"""Score any agent on a task's test deals."""

from dataclasses import dataclass, field

import numpy as np

from .._core.cards import widest_margin
from ..agents.loading import AgentLike, batch_agent
from ..agents.specs import CHAMPIONS
from ..evaluation import statistics
from ..evaluation.judges import shipped
from ..evaluation.paired import play_pairs
from ..evaluation.result import Result, mean_win_rate
from .tasks import OPPONENT, Task, task_named

_TEST_DEALS_TO_A_CURVE_DEAL = 8


@dataclass(frozen=True)
class Score:
    """One agent's result on a task. Intervals are 95%, and cover the luck of the deals."""

    task: str
    win_rate: float  # against `heuristic-v1`
    win_rate_ci: tuple[float, float]
    margin: float  # points a game, against the task's reference player
    margin_ci: tuple[float, float]
    results: tuple[Result, ...] = field(repr=False)  # for each opponent and each of the test rules
    fallbacks: int = 0  # turns in which a `TextAgent` named no legal move


def score(agent: AgentLike, task: Task | str, *, trust_code: bool = False) -> Score:
    """Play an agent on a task's test deals, which no training or other evaluation sees.

    Args:
        agent: Any agent or spec. How it was trained is not checked.
        task: One of `TASKS`, or its name.
        trust_code: Lets the agent's policy file import the code that it names.
    """
    task = task_named(task)
    agent = batch_agent(agent, trust_code=trust_code)
    results = {
        opponent: _play(agent, opponent, task)
        for opponent in dict.fromkeys([OPPONENT, task.reference_player])
    }
    # The test rules share their deals' seeds, so each seed is one sample.
    margins = np.mean([result.margins for result in results[task.reference_player]], axis=0)
    widest = max(float(widest_margin(rules)) for rules in task.test_rules)
    win_rate, win_rate_ci = mean_win_rate(results[OPPONENT])
    every_result = tuple(result for played in results.values() for result in played)
    return Score(
        task=task.name,
        win_rate=win_rate,
        win_rate_ci=win_rate_ci,
        margin=float(margins.mean()),
        margin_ci=statistics.margin_interval(margins.mean(axis=1), margins, widest),
        results=every_result,
        fallbacks=sum(result.fallbacks for result in every_result),
    )


def curve_win_rate(agent: AgentLike, task: Task, seed: int) -> float:
    """A point of a seed's curve: a win rate as in `score`, but on deals that are no test deals."""
    deals = _curve_deals(task)
    purpose = f"curve of {task.name}"
    results = [
        play_pairs(agent, OPPONENT, deals, rules, seed, purpose) for rules in task.test_rules
    ]
    win_rate, _ = mean_win_rate(results)
    return win_rate


def curve_deals_in_words(task: Task) -> str:
    return f"{_curve_deals(task):,} deals for each seed, which are not the test deals"


def _curve_deals(task: Task) -> int:
    return task.deals // _TEST_DEALS_TO_A_CURVE_DEAL


def _play(agent: AgentLike, name: str, task: Task) -> list[Result]:
    opponent = shipped(name) if name in CHAMPIONS else name
    purpose = f"benchmark {task.name}"
    return [play_pairs(agent, opponent, task.deals, rules, 0, purpose) for rules in task.test_rules]
