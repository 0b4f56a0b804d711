"""Three ways to value a move on determinizations of the hidden cards."""

import math
from typing import Any, Protocol

import numpy as np

from ..._core import endgame
from ..._core.actions import DRAW_DECK
from ..._core.state import Array
from ...game.batch import Batch
from ...game.observing import observe
from ...game.view import View
from ..base import BatchAgent
from ..policy.agent import CHUNK, seat_0_expects
from ..policy.architecture import POINTS_PER_UNIT
from .utility import Utility

_LONGEST_ROLLOUT = 120  # turns; two bots can pass cards to and fro until the piles close
_CRITIC_TURNS = 16
_TD_LAMBDA = 0.95


class Evaluator(Protocol):
    def outcomes(self, deals: Batch, actions: Array) -> Array:
        """The mover's utility after each action on each deal, [actions, deals]."""


class Rollouts:
    """The base agent plays both seats to the end of the round."""

    def __init__(self, utility: Utility, base: BatchAgent) -> None:
        self.utility = utility
        self.view = utility.view
        self.base = base
        self._turns = _WholeTurns(base)

    def outcomes(self, deals: Batch, actions: Array) -> Array:
        batch = self._turns.after(deals, actions)
        for _ in range(_LONGEST_ROLLOUT):
            rows = _in_round(self.view, batch)
            if not len(rows):
                break
            self.base.play(batch, rows)
        return self.utility.of_games(batch).value.reshape(len(actions), -1)


class CriticRollouts:
    """A policy plays a few turns. The result is their lambda-return, less the luck of the draws."""

    def __init__(self, utility: Utility, policy: Any) -> None:
        self.utility = utility
        self.view = utility.view
        self.policy = policy
        self._turns = _WholeTurns(policy)
        observation = observe(self.view, whole_turn=True)["observation"]
        self._root = policy.network.encode(observation[None])

    def outcomes(self, deals: Batch, actions: Array) -> Array:
        batch = self._turns.after(deals, actions)
        privileged = deals.privileged()
        margins, critic_features = self.policy.network.critic(self._root, privileged)
        slope = self.utility.of_games(deals, seat_0_expects(deals, margins)).slope
        returns = []
        for rows in np.array_split(batch.rows, math.ceil(len(batch.rows) / CHUNK)):
            part = batch.take(rows)
            deal = rows % len(privileged)
            luck = self._luck(critic_features[:, deal], privileged[deal], part.games)
            returns.append(self._lambda_return(part, slope[deal] * luck))
        return np.hstack(returns).reshape(len(actions), -1)

    def _lambda_return(self, batch: Batch, luck: Array) -> Array:
        values = []
        for _ in range(_CRITIC_TURNS):
            rows = _in_round(self.view, batch)
            if not len(rows):
                values.append(self.utility.of_games(batch).value - luck)
                break
            observations, masks = batch.observe(rows, whole_turn=True).values()
            privileged = batch.privileged()[rows]
            leads = batch.leads().astype(float)
            outputs = self.policy.outputs(observations, masks, privileged)
            signs = np.where(batch.players[rows] == self.view.player, 1, -1)
            leads[rows] = seat_0_expects(batch, outputs.margins, rows)
            value, slope = self.utility.of_games(batch, leads)
            values.append(value - luck)
            batch.step(rows, self.policy.choose(outputs, masks), whole_turn=True)
            drawn = self._luck(outputs.critic_features, privileged, batch.take(rows).games)
            luck[rows] += signs * slope[rows] * drawn
        result = values.pop()
        for value in reversed(values):
            result = value + _TD_LAMBDA * (result - value)
        return result

    def _luck(self, critic_features: Array, privileged: Array, after: Array) -> Array:
        return POINTS_PER_UNIT * self.policy.network.draw_luck(critic_features, privileged, after)


class Solver:
    """Both sides see all the cards, and play perfectly."""

    def __init__(self, utility: Utility) -> None:
        self.utility = utility
        self.view = utility.view

    def outcomes(self, deals: Batch, actions: Array) -> Array:
        view = self.view
        leads = endgame.solved_leads(_after(deals, actions).games, view.round)
        rounds_left = view.rounds - view.round - 1
        value = self.utility.of_leads(leads * (1 - 2 * view.player), rounds_left).value
        return value.reshape(len(actions), -1)


def _after(deals: Batch, actions: Array) -> Batch:
    """All the deals after the first action, then all after the second, and so on."""
    batch = deals.take(np.tile(deals.rows, len(actions)))
    batch.step(batch.rows, actions.repeat(len(deals.rows)), whole_turn=False)
    return batch


class _WholeTurns:
    """Completes a card action with the draw of `base`.

    The draw depends on the view alone, so `base` is asked once for all the sampled deals.
    """

    def __init__(self, base: BatchAgent) -> None:
        self._base = base
        self._draws: dict[int, int] = {}

    def after(self, deals: Batch, actions: Array) -> Batch:
        batch = _after(deals, actions)
        count = len(deals.rows)
        if actions[0] < DRAW_DECK:
            for action, row in zip(actions.tolist(), batch.rows[::count], strict=True):
                if action not in self._draws:
                    self._draws[action] = self._base.act(batch.view(row))
            draws = [self._draws[action] for action in actions.tolist()]
            batch.step(batch.rows, np.repeat(draws, count), whole_turn=False)
        return batch


def _in_round(view: View, batch: Batch) -> Array:
    return np.flatnonzero(~batch.done & (batch.round == view.round))
