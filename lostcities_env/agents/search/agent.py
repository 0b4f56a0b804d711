"""An agent that tries its base agent's best few moves on the same determinizations."""

import hashlib
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..._core import endgame
from ..._core.state import Array
from ...game import checks, seeds
from ...game.batch import Batch
from ...game.observing import observe
from ...game.sampling import sample_games
from ...game.view import View
from ...game.words import distinct_actions, first_twin
from ..base import BatchAgent, Prior, UserAgent, require_move
from . import racing
from .evaluators import CriticRollouts, Evaluator, Rollouts, Solver

_UNLIKELY = 7.0  # a move this far below the best in log-probability is not tried
_BOT_DEALS = 4  # times as many: a bot plays out quickly, and gives little to go by
_BOT_LOG_PROBABILITY = -2.0  # stands in for that of a move that a bot would not make


@dataclass(frozen=True)
class Effort:
    deals: int = 144  # for the closest decisions
    moves: int = 4
    prior: float = 0.2  # the weight of the base agent's log-probability, for each unit of noise
    solve: int = 2  # with a deck this small, each deal is solved instead of played out

    def __post_init__(self) -> None:
        checks.integer("deals", self.deals, 2, 10_000)
        checks.integer("moves", self.moves, 1, 16)
        checks.number("prior", self.prior, low=0)
        checks.integer("solve", self.solve, 0, endgame.MAX_DECK)


class Search(BatchAgent):
    """Its move depends only on the view and the seed, never on what it was asked before."""

    def __init__(self, base: BatchAgent, effort: Effort, seed: int | None = None) -> None:
        changed = [f"{k}={v:g}" for k, v in vars(effort).items() if v != getattr(Effort, k)]
        settings = f"[{','.join(changed)}]" if changed else ""
        super().__init__(f"search{settings}:{base.name}", seed)
        self.base, self.effort, self._seed = base, effort, seeds.resolve(seed)

    def seeded(self, seed: int) -> Self:
        return type(self)(self.base, self.effort, seed)

    def play(self, batch: Batch, rows: Array) -> None:
        UserAgent(self, self.name).play(batch, rows)  # through views, so no hidden card can leak

    def act(self, view: View) -> int:
        digest = hashlib.blake2b(observe(view)["observation"].tobytes()).hexdigest()
        require_move(view)
        rng = np.random.default_rng(seeds.derive(self._seed, digest))
        base = self.base.seeded(int(rng.integers(2**63)))
        prior = base.prior(view)
        actions, log_p = self._candidates(view, base, prior)
        evaluator = self._evaluator(view, base)

        outcomes = np.empty((len(actions), 0))
        for count in racing.stages(self.effort.deals):
            if len(actions) == 1:
                break
            deals = sample_games(
                view, count if prior else count * _BOT_DEALS, rng, prior and prior.belief
            )
            outcomes = np.hstack([outcomes, evaluator.outcomes(view, deals, actions)])
            left = racing.contenders(outcomes, self.effort.prior * log_p)
            actions, log_p, outcomes = actions[left], log_p[left], outcomes[left]
        return int(actions[0])

    def _evaluator(self, view: View, base: BatchAgent) -> Evaluator:
        if view.deck_size <= self.effort.solve:
            return Solver()
        return CriticRollouts(base) if base.has_critic else Rollouts(base)

    def _candidates(self, view: View, base: BatchAgent, prior: Prior | None) -> tuple[Array, Array]:
        """The moves to try, the base agent's favourite first, and their log-probabilities."""
        actions = np.array(distinct_actions(view))
        if prior is None:
            log_p = np.where(actions == first_twin(view, base.act(view)), 0, _BOT_LOG_PROBABILITY)
        else:
            log_p = prior.log_probabilities[actions]
        log_p = np.maximum(log_p - log_p.max(), -_UNLIKELY)
        order = np.argsort(-log_p, kind="stable")
        if prior and view.deck_size > self.effort.solve:  # solving is cheap enough for every move
            order = order[log_p[order] > -_UNLIKELY][: self.effort.moves]
        return actions[order], log_p[order]
