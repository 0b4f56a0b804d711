"""Lambda-returns for two seats that share one stream of turns."""

import numpy as np

from .._core.state import Array


def lambda_returns(
    rewards: Array, values: Array, players: Array, goes_on: Array, gae_lambda: float
) -> Array:
    """Each mover's return, which leans on the values of that same seat's later turns.

    `rewards` and `goes_on` are [steps, games, channels]; `values` and `players` have one more
    step. Rewards and values are the mover's. The turns need not alternate.
    """
    returns = np.empty_like(rewards)
    mover, waiting = values[-1], -values[-1]
    for t in reversed(range(len(rewards))):
        passed = (players[t] != players[t + 1])[:, None]
        mover, waiting = np.where(passed, waiting, mover), np.where(passed, mover, waiting)
        returns[t] = rewards[t] + goes_on[t] * mover
        mover = (1 - gae_lambda) * values[t] + gae_lambda * returns[t]
        waiting = goes_on[t] * waiting - rewards[t]
    return returns
