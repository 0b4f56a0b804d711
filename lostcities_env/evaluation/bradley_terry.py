"""Ratings from a round robin, with intervals from a Bayesian bootstrap over the deals.

A 100% win rate gives an infinite rating. So, as in Clopper and Pearson's interval, each end is
found with one virtual game in each pairing, whose result pulls that way.
"""

import math
from collections.abc import Iterable
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from .._core.state import Array
from ..agents.policy.blas import one_thread

_ELO_PER_LOGIT = 400 / math.log(10)
_RESAMPLES = 1000
_MOST_BLOCKS = 1000
_LEAST_RATE = 1e-7  # keeps the interval finite when one agent wins every game
_ADDED_DEALS = 0.5  # one game
_TAIL = _RESAMPLES // 40  # the resamples beyond each end of a 95% interval
_EFFORT = 100_000  # resamples fitted for one end, times the square of the number of agents


class Estimate(NamedTuple):
    elo: float
    interval: tuple[float, float]


class Fit:
    """The Bradley-Terry ratings that fit a round robin.

    `points` holds, for each pairing, the share of each deal that its first agent won. The pairings
    are in the order of `itertools.combinations`. The fit needs only each agent's sum of win rates.
    """

    def __init__(self, agents: int, points: Iterable[Array]) -> None:
        totals: list[Any] = [0.0] * agents
        for (first, second), won in zip(combinations(range(agents), 2), points, strict=True):
            totals[first] = totals[first] + won
            totals[second] = totals[second] + 1 - won
        by_deal = np.transpose(totals)
        # As for a win rate, each pairing gets one more won pair and one more lost.
        sums = (by_deal.sum(axis=0) + agents - 1) / (len(by_deal) + 2)
        self._logits = _solve(sums[None], np.zeros(agents))[0]
        (curvature,) = _curvature(_expected(self._logits[None]))
        self._response = np.linalg.inv(curvature)  # of the ratings to a change in the sums

        # Pairings share their deals, so the bootstrap weights whole deals, or blocks of them.
        blocks = np.array_split(by_deal, min(len(by_deal), _MOST_BLOCKS))
        rng = np.random.default_rng(0)
        weights = rng.exponential(size=(_RESAMPLES, len(blocks)))
        self._points = weights @ np.array([block.sum(axis=0) for block in blocks])
        self._deals = weights @ np.array([[len(block)] for block in blocks])
        self._added = _ADDED_DEALS * rng.exponential(size=(_RESAMPLES, 1))

    def rating(self, agent: int) -> Estimate:
        """An agent's rating, on a scale where the mean of all the ratings is 0."""
        return self._estimate(np.eye(len(self._logits))[agent])

    def difference(self, agent: int, reference: int) -> Estimate:
        identity = np.eye(len(self._logits))
        return self._estimate(identity[agent] - identity[reference])

    @one_thread
    def _estimate(self, contrast: Array) -> Estimate:
        logit = float(self._logits @ contrast)
        low = min(self._lower_end(contrast), logit)
        high = max(-self._lower_end(-contrast), logit)
        return Estimate(_ELO_PER_LOGIT * logit, (_ELO_PER_LOGIT * low, _ELO_PER_LOGIT * high))

    def _lower_end(self, contrast: Array) -> float:
        """The 2.5% quantile of a contrast over the resamples.

        With many agents, only the resamples that a linear estimate ranks near it are fitted.
        """
        agents = len(contrast)
        slopes = self._response @ contrast
        virtual_wins = (np.sign(slopes - slopes[:, None]).sum(axis=1) + agents - 1) / 2
        sums = (self._points + self._added * virtual_wins) / (self._deals + self._added)
        sums = (1 - 2 * _LEAST_RATE) * sums + _LEAST_RATE * (agents - 1)
        count = max(_EFFORT // agents**2, 1)
        skipped = max(_TAIL - count // 2, 0)
        near = np.argsort(sums @ slopes)[skipped : skipped + count]
        contrasts = np.sort(_solve(sums[near], self._logits) @ contrast)
        return float(contrasts[_TAIL - skipped])


def _solve(sums: Array, start: Array) -> Array:
    """Fit the ratings to each row of sums of win rates, by Newton's method."""
    logits = np.tile(start, (len(sums), 1))
    for _ in range(100):
        expected = _expected(logits)
        gradient = sums - (expected.sum(axis=2) - 0.5)  # an agent does not play itself
        step = np.linalg.solve(_curvature(expected), gradient[..., None])[..., 0]
        logits += step / np.abs(step).max(axis=1, keepdims=True).clip(min=1)
        if np.abs(step).max() < 1e-4:
            break
    return logits - logits.mean(axis=1, keepdims=True)


def _expected(logits: Array) -> Array:
    """Each agent's win rate against each, [rows, agents, agents]."""
    strengths = np.exp(logits)[..., None]
    return strengths / (strengths + strengths.swapaxes(1, 2))


def _curvature(expected: Array) -> Array:
    """The negated Hessian of the log-likelihood.

    Games fix only the differences between ratings, so adding 1 to every entry acts as a constraint
    that keeps their mean at 0.
    """
    variances = expected * (1 - expected)
    return np.eye(expected.shape[1]) * variances.sum(axis=2, keepdims=True) - variances + 1
