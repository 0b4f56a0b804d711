"""Spend the deals on close decisions: after each stage, moves that can hardly win drop out."""

import numpy as np

from ..._core.state import Array

_STAGES = 4  # each doubles the deals
_FEWEST_DEALS = 8
_Z_SCORE = 1.5  # standard errors by which a move may be better than it looks
_MINIMUM_GAIN = 0.1  # points; less is not worth more deals
_LEAST_NOISE = 0.1  # a variance that more rollouts cannot remove, since the other hand is a guess


def stages(deals: int) -> list[int]:
    """The new deals in each stage."""
    totals = [deals >> halvings for halvings in reversed(range(1, _STAGES))]
    large_enough = [total for total in totals if total >= _FEWEST_DEALS]
    return np.diff([0, *large_enough, deals]).tolist()


def contenders(outcomes: Array, prior: Array) -> Array:
    """The best move so far, and then those that more deals may yet show to be better."""
    means = outcomes.mean(axis=1)
    deals = outcomes.shape[1]
    noise = (outcomes - outcomes[means.argmax()]).var(axis=1, ddof=1) / deals
    # The noisier the means, the more the base agent's opinion counts.
    worth = means + prior * (_LEAST_NOISE + noise.sum() / (len(noise) - 1))
    best, *others = np.argsort(-worth, kind="stable")
    errors = (outcomes - outcomes[best]).std(axis=1, ddof=1) / deals**0.5
    upper_bounds = worth + _Z_SCORE * errors
    rivals = [move for move in others if upper_bounds[move] > worth[best] + _MINIMUM_GAIN]
    return np.array([best, *rivals])
