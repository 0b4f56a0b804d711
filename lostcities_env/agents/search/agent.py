"""An agent that tries its base agent's best few moves on the same determinizations."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ... import checks
from ...errors import IllegalActionError, InputError
from ...game import seeds
from ...game.sampling import rng_of_view
from ...game.view import View
from ...game.words import why_illegal
from ..base import BatchAgent, require_move
from ..one_game import require_many_games
from .decision import Decision, Effort


class ActionValue(NamedTuple):
    """The final margin, in points, that a search expects after an action."""

    margin: float
    standard_error: float


class Search(BatchAgent):
    """An agent improved by search. Its move depends on the view and the seed alone."""

    searches = True
    _fixed = ("base", "effort")

    def __init__(self, base: BatchAgent, effort: Effort, seed: int | None = None) -> None:
        if base.has_memory:
            raise InputError(
                f"search cannot use '{base.name}', which has memory: its rollouts start in the "
                "middle of a game"
            )
        if base.asks_a_model:
            raise InputError(
                f"search cannot use '{base.name}', since one move would take thousands of calls"
            )
        require_many_games(base, "a search")
        super().__init__(f"search{_brackets_of(effort)}:{base.name}", seed)
        self.base = base
        self.effort = effort
        self.trained_on = base.trained_on
        self.champion_of = base.champion_of
        self._seed = seeds.resolve(seed)

    def reseed(self, seed: int) -> None:
        super().reseed(seed)
        self._seed = seed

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
        decision = self.decision(view, for_win=False)
        extra = [checks.action_index(action) for action in also]
        for action in extra:
            if action not in view.legal_actions:
                raise IllegalActionError(why_illegal(view, action, view.legal_actions))
        candidates, _ = decision.candidates()
        actions = list(dict.fromkeys([*candidates.tolist(), *extra]))

        outcomes = decision.outcomes(np.array(actions), self.effort.deals)
        means = outcomes.mean(axis=1)
        errors = outcomes.std(axis=1, ddof=1) / outcomes.shape[1] ** 0.5
        return {
            action: ActionValue(float(mean), float(error))
            for action, mean, error in zip(actions, means, errors, strict=True)
        }

    def decision(self, view: View, for_win: bool) -> Decision:
        """The decision at this view, with random streams that depend on the view alone."""
        rng = rng_of_view(view, self._seed)
        require_move(view)
        base = self.base.seeded(int(rng.integers(2**63)))
        return Decision(view, base, self.effort, rng, for_win)


def _brackets_of(effort: Effort) -> str:
    """The brackets of a search's name, which hold the options that are not the defaults."""
    defaults = vars(Effort())
    changed = [f"{key}={value:g}" for key, value in vars(effort).items() if value != defaults[key]]
    return f"[{','.join(changed)}]" if changed else ""
