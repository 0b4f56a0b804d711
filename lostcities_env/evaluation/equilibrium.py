"""The Nash equilibrium of the game in which each side picks one agent of a ladder."""

import numpy as np

from .._core.state import Array


def equilibrium(payoffs: Array) -> Array:
    """The mixture of rows that wins at least half against every column.

    The game is symmetric and zero-sum, so its value is one half and such a mixture exists.
    """
    from scipy.optimize import linprog  # importing it takes longer than importing all the rest

    count = len(payoffs)
    solution = linprog(
        c=np.zeros(count),
        A_ub=0.5 - payoffs.T,
        b_ub=np.zeros(count),
        A_eq=np.ones((1, count)),
        b_eq=[1],
    )
    shares = solution.x.clip(min=0)
    return shares / shares.sum()
