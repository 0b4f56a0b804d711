"""95% intervals and tests, over deals that are played from both seats, or over seeds."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._core.state import Array

FALSE_ALARMS = 0.05  # the chance that any test of a family finds a difference where none is


class Difference(NamedTuple):
    """One mean less another. Without enough seeds for a verdict, the interval and p are None."""

    mean: float
    interval: tuple[float, float] | None = None
    p: float | None = None

    def times(self, factor: float) -> "Difference":
        if self.interval is None:
            return self._replace(mean=factor * self.mean)
        low, high = self.interval
        return Difference(factor * self.mean, (factor * low, factor * high), self.p)


def t_quantile(freedom: float, outside: float = FALSE_ALARMS) -> float:
    """The value of Student's t beyond which, on both sides, lies this share."""
    from scipy.special import stdtrit  # imported late, so that the environments start sooner

    return float(stdtrit(freedom, 1 - outside / 2))


def mean_interval(values: Array, low: float, high: float) -> tuple[float, float]:
    """Student's interval for the mean of values that lie between `low` and `high`."""
    if len(values) < 2:
        return low, high
    mean = float(values.mean())
    reach = t_quantile(len(values) - 1) * float(values.std(ddof=1)) / math.sqrt(len(values))
    lower_end = min(max(mean - reach, low), high)
    upper_end = min(max(mean + reach, low), high)
    return lower_end, upper_end


def margin_interval(leads: Array, margins: Array, widest: float) -> tuple[float, float]:
    """The interval for the mean of each deal's lead.

    Equal leads do not prove that all are, so two deals are then added, a game's spread either way.
    """
    if len(leads) > 1 and not np.ptp(leads):
        spread = max(float(margins.std()), 1.0)
        leads = np.append(leads, [leads[0] - spread, leads[0] + spread])
    return mean_interval(leads, -widest, widest)


def pair_points(margins: Array) -> Array:
    """The share of each deal's two games that was won, a draw counting half."""
    return (np.sign(margins).mean(axis=1) + 1) / 2


def win_rate_interval(points: Array) -> tuple[float, float]:
    """The win rate's interval.

    One won and one lost pair are added, so that it never has no width.
    """
    return mean_interval(np.append(points, [0.0, 1.0]), 0.0, 1.0)


def p_value_of_winning(margins: Array) -> float:
    """Student's one-sided test that the win rate is above one half, on the same added pairs."""
    from scipy.stats import ttest_1samp

    points = np.append(pair_points(margins), [0.0, 1.0])
    return float(ttest_1samp(points, 0.5, alternative="greater").pvalue)


def differences(rivals: Sequence[Sequence[float]], baseline: Sequence[float]) -> list[Difference]:
    """Each rival's mean less the baseline's, by Welch's test, with Bonferroni's correction."""
    tests = sum(len(rival) > 1 for rival in rivals)
    return [_welch(np.array(rival), np.array(baseline), tests) for rival in rivals]


def _welch(first: Array, second: Array, tests: int) -> Difference:
    from scipy.special import stdtr

    gap = float(first.mean() - second.mean())
    sizes = np.array([len(first), len(second)])
    # Seeds that all agree exactly say nothing of how much seeds vary.
    if sizes.min() < 2 or not (np.ptp(first) or np.ptp(second)):
        return Difference(gap)
    variances = np.array([first.var(ddof=1), second.var(ddof=1)]) / sizes
    error = math.sqrt(variances.sum())
    freedom = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()
    reach = t_quantile(freedom, FALSE_ALARMS / tests) * error
    p = 2 * float(stdtr(freedom, -abs(gap) / error))
    return Difference(gap, (gap - reach, gap + reach), min(p * tests, 1.0))
