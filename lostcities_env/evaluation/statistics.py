"""95% intervals whose unit is the deal, played once from each seat."""

import math

import numpy as np

from .._core.state import Array

_Z = 1.959964
_SMALL_T = (12.706, 4.303, 3.182, 2.776)


def t_quantile(freedom: int) -> float:
    """The 97.5% quantile of Student's t, from a table or a series that is right to 0.001."""
    if freedom <= len(_SMALL_T):
        return _SMALL_T[freedom - 1]
    return _Z + 2.37227 / freedom + 2.8225 / freedom**2 + 2.5558 / freedom**3 + 1.59 / freedom**4


def mean_interval(values: Array, low: float, high: float) -> tuple[float, float]:
    """Student's interval for the mean of values that lie between `low` and `high`."""
    if len(values) < 2:
        return low, high
    mean = float(values.mean())
    reach = t_quantile(len(values) - 1) * float(values.std(ddof=1)) / math.sqrt(len(values))
    return min(max(mean - reach, low), high), max(min(mean + reach, high), low)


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
