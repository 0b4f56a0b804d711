"""95% intervals and tests, over deals that are played from both seats, or over seeds."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._core.state import Array

FALSE_ALARMS = 0.05  # the chance that any test of a family finds a difference where none is
_BOOTSTRAP_SAMPLES = 10_000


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

    def __str__(self) -> str:
        if self.interval is None or self.p is None:
            return f"{self.mean:+.1f}"
        low, high = self.interval
        digits = 2 if self.p >= 0.1 else 4
        p_text = "p < 0.0001" if self.p < 0.0001 else f"p = {self.p:.{digits}f}"
        return f"{self.mean:+.1f} ({low:+.1f} to {high:+.1f}), {p_text}"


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
    """The share of each deal's two games that was won, a tie counting half."""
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


def win_rate_interval_of_seeds(points: Array) -> tuple[float, float]:
    """The interval of a method's win rate, from its seeds' points on the same deals."""
    parts = _variances([points], by_deal=points.mean(axis=0))
    # Each part has its own quantile here. A pooled one would cover only 89% with two seeds.
    reach = math.sqrt(sum(t_quantile(part.freedom) ** 2 * part.value for part in parts))
    mean = float(points.mean())
    return max(mean - reach, 0.0), min(mean + reach, 1.0)


def interquartile_mean(scores: Array) -> tuple[float, tuple[float, float] | None]:
    """The mean of the middle half of all scores, [tasks, seeds], and its interval.

    The interval is the percentile bootstrap's, with the seeds drawn anew within each task, as in
    rliable (Agarwal et al., 2021). One seed gives none.
    """
    from scipy.stats import trim_mean

    tasks, seeds = scores.shape
    mean = float(trim_mean(scores, 0.25, axis=None))
    if seeds < 2:
        return mean, None
    drawn = np.random.default_rng(0).integers(seeds, size=(_BOOTSTRAP_SAMPLES, tasks, seeds))
    samples = np.take_along_axis(scores[None], drawn, axis=2)
    means = trim_mean(samples.reshape(_BOOTSTRAP_SAMPLES, -1), 0.25, axis=1)
    low, high = np.quantile(means, [FALSE_ALARMS / 2, 1 - FALSE_ALARMS / 2])
    return mean, (float(low), float(high))


def differences(rivals: Sequence[ArrayLike], baseline: ArrayLike) -> list[Difference]:
    """Each rival's mean less the baseline's, by Welch's test, with Bonferroni's correction.

    A method has a score for each seed, or if all played the same deals, points [seeds, deals].
    """
    methods = [np.asarray(rival) for rival in rivals]
    tests = sum(len(method) > 1 for method in methods)
    return [_welch(method, np.asarray(baseline), tests) for method in methods]


def _welch(first: Array, second: Array, tests: int) -> Difference:
    from scipy.special import stdtr

    gap = float(first.mean() - second.mean())
    if min(len(first), len(second)) < 2:
        return Difference(gap)
    if first.ndim == 2:
        by_deal = first.mean(axis=0) - second.mean(axis=0)
        error, freedom = _summed(_variances([first, second], by_deal))
    elif np.ptp(first) or np.ptp(second):
        error, freedom = _summed([_variance_of_mean(first), _variance_of_mean(second)])
    else:  # seeds that all agree exactly say nothing of how much seeds vary
        return Difference(gap)
    reach = t_quantile(freedom, FALSE_ALARMS / tests) * error
    p = 2 * float(stdtr(freedom, -abs(gap) / error))
    return Difference(gap, (gap - reach, gap + reach), min(p * tests, 1.0))


class _Variance(NamedTuple):
    value: float
    freedom: float  # the degrees of freedom of its estimate


def _variances(methods: list[Array], by_deal: Array) -> list[_Variance]:
    """The parts of the variance of the mean of `by_deal`: the deals', and each method's seeds'.

    All the seeds met the same deals, so the spread of their scores shows none of those deals' luck:

        variance = var(by_deal) / deals + sum over the methods of var(a seed's score) / seeds

    Both terms hold the noise of single games. Counting it twice errs on the wide side, which makes
    up for estimating a variance from as few as two seeds.
    """
    # Two deals are added, one game either way, since deals that agree do not prove that all would.
    padded = np.append(by_deal, by_deal.mean() + np.array([-0.5, 0.5]))
    over_seeds = [_variance_of_mean(points.mean(axis=1)) for points in methods]
    return [_variance_of_mean(padded), *over_seeds]


def _variance_of_mean(values: Array) -> _Variance:
    return _Variance(float(values.var(ddof=1)) / len(values), freedom=len(values) - 1)


def _summed(parts: list[_Variance]) -> tuple[float, float]:
    """The root of a sum of variances, and its degrees of freedom by Satterthwaite's formula."""
    total = sum(part.value for part in parts)
    freedom = total**2 / sum(part.value**2 / part.freedom for part in parts)
    return math.sqrt(total), freedom
