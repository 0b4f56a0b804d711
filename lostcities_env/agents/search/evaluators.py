"""Three ways to value a move on determinizations of the hidden cards."""

import math
from functools import reduce
from typing import Any, Protocol

import numpy as np

from ..._core import endgame
from ..._core.state import Array
from ...game.batch import Batch
from ...game.observing import observe
from ...game.view import View
from ..base import BatchAgent
from ..policy.agent import CHUNK
from ..policy.architecture import POINTS_PER_UNIT
from .utility import utility, utility_of_games

_LONGEST_ROLLOUT = 120  # turns; two bots can pass cards to and fro until the piles close
_CRITIC_TURNS = 16
_TD_LAMBDA = 0.95


class Evaluator(Protocol):
    def outcomes(self, view: View, deals: Batch, actions: Array) -> Array:
        """The mover's utility after each action on each deal, [actions, deals]."""


class Rollouts:
    """The base agent plays both seats to the end of the round."""

    def __init__(self, base: BatchAgent) -> None:
        self.base = base

    def outcomes(self, view: View, deals: Batch, actions: Array) -> Array:
        batch = _after_turn(view, deals, actions, self.base)
        for _ in range(_LONGEST_ROLLOUT):
            if not len(rows := _in_round(view, batch)):
                break
            self.base.play(batch, rows)
        return utility_of_games(view, batch).value.reshape(len(actions), -1)


class CriticRollouts:
    """A policy plays a few turns. The result is their lambda-return, less the luck of the draws."""

    def __init__(self, policy: Any) -> None:
        self.policy = policy

    def outcomes(self, view: View, deals: Batch, actions: Array) -> Array:
        batch, privileged = _after_turn(view, deals, actions, self.policy), deals.hidden()
        observation, mask = observe(view, whole_turn=True).values()
        root = self.policy.outputs(observation[None], mask[None], privileged)
        slope = utility_of_games(view, deals, POINTS_PER_UNIT * root.margins.sum(axis=1)).slope
        returns = []
        for rows in np.array_split(batch.rows, math.ceil(len(batch.rows) / CHUNK)):
            part, deal = batch.take(rows), rows % len(privileged)
            luck = self._luck(root.critic_features[:, deal], privileged[deal], part.games)
            returns.append(self._lambda_return(view, part, slope[deal] * luck))
        return np.hstack(returns).reshape(len(actions), -1)

    def _lambda_return(self, view: View, batch: Batch, luck: Array) -> Array:
        values = []
        for _ in range(_CRITIC_TURNS):
            if not len(rows := _in_round(view, batch)):
                values.append(utility_of_games(view, batch).value - luck)
                break
            observations, masks = batch.observe(rows, whole_turn=True).values()
            privileged, to_come = batch.hidden()[rows], np.zeros_like(luck)
            outputs = self.policy.outputs(observations, masks, privileged)
            signs = np.where(batch.games["player"][rows] == view.player, 1, -1)
            to_come[rows] = signs * POINTS_PER_UNIT * outputs.margins.sum(axis=1)
            value, slope = utility_of_games(view, batch, to_come)
            values.append(value - luck)
            batch.step(rows, self.policy.choose(outputs, masks), whole_turn=True)
            drawn = self._luck(outputs.critic_features, privileged, batch.take(rows).games)
            luck[rows] += signs * slope[rows] * drawn
        return reduce(lambda later, now: now + _TD_LAMBDA * (later - now), reversed(values))

    def _luck(self, critic_features: Array, privileged: Array, after: Array) -> Array:
        return POINTS_PER_UNIT * self.policy.network.draw_luck(critic_features, privileged, after)


class Solver:
    """Both sides see all the cards, and play perfectly."""

    def outcomes(self, view: View, deals: Batch, actions: Array) -> Array:
        leads = endgame.solved_leads(_after(deals, actions).games, view.round)
        rounds_left = view.rounds - view.round - 1
        value = utility(view, leads * (1 - 2 * view.player), rounds_left).value
        return value.reshape(len(actions), -1)


def _after(deals: Batch, actions: Array) -> Batch:
    batch = deals.take(np.tile(deals.rows, len(actions)))
    batch.step(batch.rows, actions.repeat(len(deals.rows)), whole_turn=False)
    return batch


def _after_turn(view: View, deals: Batch, actions: Array, base: BatchAgent) -> Batch:
    """After a card action, `base` draws. That depends on the view alone, so one deal will do."""
    batch, count = _after(deals, actions), len(deals.rows)
    if view.phase == "card":
        draws = [base.act(batch.view(row)) for row in batch.rows[::count]]
        batch.step(batch.rows, np.repeat(draws, count), whole_turn=False)
    return batch


def _in_round(view: View, batch: Batch) -> Array:
    return np.flatnonzero(~batch.games["done"] & (batch.games["round"] == view.round))
