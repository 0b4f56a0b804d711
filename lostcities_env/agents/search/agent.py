"""An agent that tries its base agent's best few moves on the same determinizations."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from ... import checks
from ...errors import IllegalActionError, InputError
from ...game import seeds
from ...game.sampling import rng_of_view
from ...game.view import View
from ...game.words import why_illegal
from ..base import BatchAgent, require_move
from .decision import Decision, Effort


class ActionValue(NamedTuple):
    """The final margin, in points, that a search expects after an action."""

    margin: float
    standard_error: float


class Search(BatchAgent):
    """An agent improved by search. Its move depends on the view and the seed alone."""

    _fixed = ("base", "effort")

    def __init__(self, base: BatchAgent, effort: Effort, seed: int | None = None) -> None:
        if base.has_memory:
            raise InputError(
                f"search cannot use '{base.name}', which has memory: its rollouts start in the "
                "middle of a game"
            )
        changed = [f"{k}={v:g}" for k, v in vars(effort).items() if v != getattr(Effort, k)]
        settings = f"[{','.join(changed)}]" if changed else ""
        super().__init__(f"search{settings}:{base.name}", seed)
        self.base, self.effort, self._seed = base, effort, seeds.resolve(seed)
        self.trained_on = base.trained_on

    def seeded(self, seed: int) -> Self:
        return super().seeded(seed).changed(_seed=seed)

    def act(self, view: View) -> int:
        """The best move that the search finds for the mover's view."""
        decision = self.decision(view, for_win=view.rounds != 1)
        return decision.best(self.effort.deals_at(view.deck_size))

    def action_values(self, view: View, also: Iterable[int] = ()) -> dict[int, ActionValue]:
        """The mover's expected final margin after each move tried, and its standard error.

        All the moves are tried on the same deals, so their differences are surer than their values.

        Args:
            view: The mover's, in either phase.
            also: Legal actions to try beside the base agent's best few.
        """
        decision, also = self.decision(view, for_win=False), list(map(checks.action_index, also))
        if illegal := set(also) - set(view.legal_actions):
            raise IllegalActionError(why_illegal(view, illegal.pop(), view.legal_actions))
        actions = list(dict.fromkeys([*decision.candidates()[0].tolist(), *also]))
        outcomes = decision.outcomes(np.array(actions), self.effort.deals)
        means, errors = outcomes.mean(axis=1), outcomes.std(axis=1, ddof=1) / len(outcomes.T) ** 0.5
        return dict(zip(actions, map(ActionValue, means.tolist(), errors.tolist()), strict=True))

    def decision(self, view: View, for_win: bool) -> Decision:
        rng = rng_of_view(view, self._seed)
        require_move(view)
        base = self.base.seeded(int(rng.integers(2**63)))
        return Decision(view, base, self.effort, rng, for_win)
