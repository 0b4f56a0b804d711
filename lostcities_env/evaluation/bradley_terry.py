"""Ratings from a round robin, with intervals from a Bayesian bootstrap over the deals.

A rating is far from linear in a win rate near 0, and a clean sweep bounds it on one side only. So,
as in Clopper and Pearson's interval, each end is found with one more game that pulls that way.
"""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np

from .._core.state import Array

_ELO_PER_LOGIT = 400 / math.log(10)
_RESAMPLES, _MOST_BLOCKS = 1000, 1000
_LEAST_RATE = 1e-7  # keeps the interval finite when one agent wins every game
_ADDED_DEALS = 0.5  # one game


class Estimate(NamedTuple):
    elo: float
    interval: tuple[float, float]


class Fit:
    """The Bradley-Terry ratings that fit a round robin.

    `points` [deals, pairings] holds the share of each deal that a pairing's first agent won. The
    pairings are in the order of `itertools.combinations`.
    """

    def __init__(self, agents: int, points: Array) -> None:
        first, second = np.array(list(combinations(range(agents), 2))).T
        self._design = np.eye(agents)[first] - np.eye(agents)[second]
        # As for a win rate, each pairing gets one more won pair and one more lost.
        rates = (points.sum(axis=0) + 1) / (len(points) + 2)
        self._logits = self._solve(rates[None], np.zeros(agents))[0]
        self._response = np.linalg.solve(self._curvature(self._logits[None])[0], self._design.T)

        # Pairings share their deals, so the bootstrap weights whole deals, or blocks of them if
        # many.
        blocks = np.array_split(points, min(len(points), _MOST_BLOCKS))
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

    def _estimate(self, contrast: Array) -> Estimate:
        raises = contrast @ self._response > 0
        ends = []
        for added_result, quantile in ((~raises, 0.025), (raises, 0.975)):
            rates = (self._points + self._added * added_result) / (self._deals + self._added)
            logits = self._solve(rates.clip(_LEAST_RATE, 1 - _LEAST_RATE), self._logits)
            ends.append(_ELO_PER_LOGIT * float(np.quantile(logits @ contrast, quantile)))
        elo = _ELO_PER_LOGIT * float(self._logits @ contrast)
        return Estimate(elo, (min(*ends, elo), max(*ends, elo)))

    def _solve(self, rates: Array, start: Array) -> Array:
        """Fit the ratings to each row of win rates, by Newton's method."""
        logits = np.tile(start, (len(rates), 1))
        for _ in range(100):
            gradient = (rates - self._expected(logits)) @ self._design
            step = np.linalg.solve(self._curvature(logits), gradient[..., None])[..., 0]
            logits += step / np.abs(step).max(axis=1, keepdims=True).clip(min=1)
            if np.abs(step).max() < 1e-4:
                break
        return logits - logits.mean(axis=1, keepdims=True)

    def _expected(self, logits: Array) -> Array:
        return 1 / (1 + np.exp(-logits @ self._design.T))

    def _curvature(self, logits: Array) -> Array:
        """The negated Hessian of the log-likelihood.

        Games fix only the differences between ratings, so adding 1 to every entry acts as a
        constraint that keeps their mean at 0.
        """
        expected = self._expected(logits)
        return self._design.T * (expected * (1 - expected))[:, None] @ self._design + 1
