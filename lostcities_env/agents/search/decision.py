"""One decision: the moves worth trying, and where each leads on fresh determinizations."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ... import checks
from ..._core import endgame
from ..._core.state import Array
from ...game.sampling import sample_games
from ...game.view import View
from ...game.words import distinct_actions, first_identical
from ..base import BatchAgent
from . import racing
from .evaluators import CriticRollouts, Evaluator, Rollouts, Solver
from .utility import Utility

_UNLIKELY = 7.0  # a move this far below the best in log-probability is not tried
_LATE_DECK = 20
_EARLY_SAVING = 4
_FEWEST_EARLY_DEALS = 48
_BOT_DEALS = 4  # a bot gets this many times the deals: its rollouts are fast but noisy
_BOT_LOG_PROBABILITY = -2.0  # the prior of every move but the one that the bot would make


@dataclass(frozen=True)
class Effort:
    """How hard a search works. Its fields are the options of `search[...]:`."""

    deals: int = 192  # the most deals, which only close decisions use
    moves: int = 4
    prior: float = 0.2  # the weight of the base agent's log-probability, for each unit of noise
    solve: int = 2  # with a deck this small, each deal is solved instead of played out

    def __post_init__(self) -> None:
        checks.integer("deals", self.deals, 2, 10_000)
        checks.integer("moves", self.moves, 1, 16)
        checks.number("prior", self.prior, low=0)
        checks.integer("solve", self.solve, 0, endgame.MAX_DECK)

    def deals_at(self, deck_size: int) -> int:
        """The deals to sample: fewer early in a round, when rollouts are long and find little."""
        early = max(self.deals // _EARLY_SAVING, min(self.deals, _FEWEST_EARLY_DEALS))
        return early if deck_size > _LATE_DECK else self.deals


class Decision:
    def __init__(
        self, view: View, base: BatchAgent, effort: Effort, rng: np.random.Generator, for_win: bool
    ) -> None:
        self.view = view
        self.base = base
        self.effort = effort
        self.rng = rng
        self.solves = view.deck_size <= effort.solve
        self.prior = base.prior(view)
        utility = Utility(view, for_win)
        rollouts = CriticRollouts if base.has_critic else Rollouts
        self.evaluator: Evaluator = Solver(utility) if self.solves else rollouts(utility, base)

    def best(self, deals: int, also: Sequence[int] = ()) -> int:
        """The winner of a race between the candidates, on at most this many deals."""
        actions, log_p = self.candidates(also)
        outcomes = np.empty((len(actions), 0))
        for new_deals in racing.stages(deals):
            if len(actions) == 1:
                break
            outcomes = np.hstack([outcomes, self.outcomes(actions, new_deals)])
            left = racing.contenders(outcomes, self.effort.prior * log_p)
            actions = actions[left]
            log_p = log_p[left]
            outcomes = outcomes[left]
        return int(actions[0])

    def candidates(self, also: Sequence[int] = ()) -> tuple[Array, Array]:
        """The moves to try, the base agent's favourite first, and their log-probabilities."""
        view = self.view
        actions = np.array(distinct_actions(self.view))
        if self.prior is None:
            own = first_identical(view, self.base.act(view))
            log_p = np.where(actions == own, 0, _BOT_LOG_PROBABILITY)
        else:
            log_p = self.prior.log_probabilities[actions]
        log_p = np.maximum(log_p - log_p.max(), -_UNLIKELY)
        order = np.argsort(-log_p, kind="stable")
        if self.prior and not self.solves:  # solving is cheap enough for every move
            likely = (log_p[order] > -_UNLIKELY) & (np.arange(len(order)) < self.effort.moves)
            order = order[likely | np.isin(actions[order], also)]
        return actions[order], log_p[order]

    def outcomes(self, actions: Array, deals: int) -> Array:
        """The mover's utility after each action on the same new deals, [actions, deals]."""
        if self.prior is None:
            sampled = sample_games(self.view, deals * _BOT_DEALS, self.rng)
        else:
            sampled = sample_games(self.view, deals, self.rng, self.prior.belief)
        return self.evaluator.outcomes(sampled, actions)
