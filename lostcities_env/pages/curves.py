"""A metric over the turns of training, as the mean of a group's seeds."""

from typing import NamedTuple

import numpy as np

from .._core.state import Array
from ..evaluation.statistics import t_quantile
from ..training.config import Config
from ..training.experiments.groups import Group
from ..training.experiments.logs import Log

_MAX_POINTS = 160
_NEVER_NEGATIVE = (
    "win_rate",
    "expeditions",
    "wagers",
    "length",
    "expedition_cost",
    "entropy",
    "kl",
    "value_loss",
    "grad_norm",
    "turns_per_second",
)


class Curve(NamedTuple):
    turns: Array
    mean: Array
    band: tuple[Array, Array] | None


def curve_of(group: Group, metric: str) -> Curve | None:
    """The mean over seeds and its 95% interval, only where every seed has been measured.

    It has the points of the seed with the fewest, and ends with the mean of each seed's last.
    """
    logs = [log for log in group.logs if metric in log.curves]
    if not logs:
        return None
    if len(logs) == 1:
        return _lone_curve(logs[0], metric)
    curves = [_binned(log, metric) for log in logs]
    first = max(turns[0] for turns, _ in curves)
    last = min(turns[-1] for turns, _ in curves)
    shared_turns = [turns[(first <= turns) & (turns < last)] for turns, _ in curves]
    grid = min(shared_turns, key=len)
    values = np.array([[*np.interp(grid, turns, own), own[-1]] for turns, own in curves])
    grid = np.append(grid, np.mean([turns[-1] for turns, _ in curves]))
    mean = values.mean(axis=0)
    reach = t_quantile(len(logs) - 1) * values.std(axis=0, ddof=1) / len(logs) ** 0.5
    low, high = np.clip([mean - reach, mean + reach], *_possible_range(metric, logs[0].config))
    return Curve(grid, mean, (np.minimum(low, mean), np.maximum(high, mean)))


def _possible_range(metric: str, config: Config) -> tuple[float, float]:
    games = config.env.games
    highest = {
        "win_rate": 1,
        "explained_variance": 1,
        "expeditions": max(rules.colors for rules in games),
        "wagers": max(rules.colors * rules.wager_cards for rules in games),
        "expedition_cost": max(rules.cost for rules in games),
    }
    lowest = 0 if metric in _NEVER_NEGATIVE else -np.inf
    return lowest, highest.get(metric, np.inf)


def _lone_curve(log: Log, metric: str) -> Curve:
    """One run's curve, with the interval over deals as its band if the run logged one."""
    turns, values = _binned(log, metric)
    if f"{metric}_low" not in log.curves or f"{metric}_high" not in log.curves:
        return Curve(turns, values, band=None)
    _, low = _binned(log, f"{metric}_low")
    _, high = _binned(log, f"{metric}_high")
    return Curve(turns, values, band=(low, high))


def _binned(log: Log, metric: str) -> tuple[Array, Array]:
    """A metric's turns and values, with neighbours averaged where there are too many to draw."""
    points = log.curves[metric]
    bins = np.array_split(points, min(len(points), _MAX_POINTS))
    turns, values = np.array([part.mean(axis=0) for part in bins]).T
    return turns, values
