"""95% intervals whose unit is the deal, played once from each seat."""

import math

import numpy as np

from .._core.state import Array


def t_quantile(freedom: int) -> float:
    """The 97.5% quantile of Student's t."""
    from scipy.special import stdtrit  # imported late, so that the environments start sooner

    return float(stdtrit(freedom, 0.975))


def mean_interval(values: Array, low: float, high: float) -> tuple[float, float]:
    """Student's interval for the mean of values that lie between `low` and `high`."""
    if len(values) < 2:
        return low, high
    mean = float(values.mean())
    reach = t_quantile(len(values) - 1) * float(values.std(ddof=1)) / math.sqrt(len(values))
    return min(max(mean - reach, low), high), max(min(mean + reach, high), low)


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
