"""Our agents as OpenSpiel's policies and bots."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyspiel
from open_spiel.python import policy

from .. import checks
from .._core.state import Array
from ..agents.base import BatchAgent, UserAgent
from ..agents.bots import Bot
from ..agents.loading import AgentLike, batch_agent
from ..agents.mixture import Mixture
from ..agents.policy import Policy
from ..agents.search import Search
from ..errors import IllegalActionError, InputError
from ..game import seeds
from ..game.view import View
from ..game.words import why_illegal
from .game import LostCitiesGame, LostCitiesState, checked_game
from .history import BY_CHANCE, Event, numbering

_REPEATS = 12  # of each question, to an agent that may sample


def as_policy(agent: AgentLike, game: LostCitiesGame, *, trust_code: bool = False) -> Any:
    """One of our agents as an OpenSpiel `Policy` for both players.

    The probabilities are exact for a saved policy at any temperature, for `random` and for a
    `Mixture`. Any other agent's move counts as certain, and one that is seen to sample is refused.
    """
    return _AgentPolicy(batch_agent(agent, 0, trust_code=trust_code), checked_game(game))


def as_bot(
    agent: AgentLike, game: LostCitiesGame, seed: int | None = None, *, trust_code: bool = False
) -> Any:
    """One of our agents as an OpenSpiel `Bot`, for either seat. `seed` makes it repeatable."""
    seed = seeds.resolve(seed)
    played = _AgentPolicy(batch_agent(agent, seed, trust_code=trust_code), checked_game(game))
    return _PolicyBot(played, np.random.default_rng(seeds.derive(seed, "bot")))


class _AgentPolicy(policy.Policy):  # type: ignore[misc]
    def __init__(self, agent: BatchAgent, game: LostCitiesGame) -> None:
        super().__init__(game, [0, 1])
        self._agent = agent
        self._may_sample = not all(isinstance(p, Policy | Bot | Search) for p in agent.parts())

    def action_probabilities(self, state: Any, player_id: int | None = None) -> dict[int, float]:
        chances = self.ask(state, player_id)
        if not self._may_sample:
            return chances
        for _ in range(_REPEATS):
            if self.ask(state, player_id) != chances:
                raise InputError(
                    f"agent '{self._agent.name}' samples its moves, and cannot say with what "
                    "probabilities. Make it deterministic, or play it through as_bot"
                )
        return chances

    def ask(self, state: Any, player_id: int | None = None) -> dict[int, float]:
        """The probabilities, with one answer of an agent that has none taken as certain."""
        if not state.is_player_node() or player_id not in (None, state.current_player()):
            raise InputError("a policy gives probabilities only for the player who is to move")
        if not isinstance(state, LostCitiesState):  # a wrapper's, such as that of `cached_tree`
            state = self._own_state(state.history())
        agent = self._agent
        remembers = isinstance(agent, UserAgent) or agent.has_memory or agent.may_keep_state
        views, taken = self._own_decisions(state) if remembers else ([], [])
        chances = _chances(self._agent, [*views, state.view()], taken)[-1]
        return {action: float(chances[action]) for action in state.legal_actions()}

    def _own_state(self, actions: Sequence[int]) -> LostCitiesState:
        state: LostCitiesState = self.game.new_initial_state()
        for action in actions:
            state.apply_action(action)
        return state

    def _own_decisions(self, state: Any) -> tuple[list[View], list[int]]:
        """The mover's earlier views and actions, which an agent with memory is shown again."""
        position = self.game.new_initial_state().position
        views = []
        taken = []
        for event, action in zip(state.position.history, state.history(), strict=True):
            if event.seat == state.current_player() and event.kind not in BY_CHANCE:
                views.append(position.view)
                taken.append(action)
            position = position.after(action)
        return views, taken


def _chances(agent: BatchAgent, views: Sequence[View], taken: Sequence[int]) -> Array:
    """For each of one seat's views in turn, the probability of each of OpenSpiel's actions."""
    if not isinstance(agent, Mixture):
        player = agent.new_game()
        return np.array([_chances_at(player, view) for view in views])
    # A mixture keeps one member for a game, so the actions taken so far say which one it is.
    by_member = np.array([_chances(member, views, taken) for member in agent.members])
    weights = [agent.shares]
    for step, action in enumerate(taken):
        likelihoods = weights[-1] * by_member[:, step, action]
        weights.append(likelihoods / likelihoods.sum() if likelihoods.any() else weights[-1])
    return np.einsum("sm,msa->sa", weights, by_member)


@np.errstate(under="ignore")
def _chances_at(player: Any, view: View) -> Array:
    """The probability of each of OpenSpiel's actions, at one view."""
    if isinstance(player, Policy) and player.temperature:
        log_p = player.prior(view).log_probabilities[list(view.legal_actions)]
        tempered = np.exp((log_p - log_p.max()) / player.temperature)
        weights = dict(zip(view.legal_actions, tempered, strict=True))
    elif isinstance(player, Bot) and player.is_uniform:
        weights = dict.fromkeys(view.legal_actions, 1.0)
    else:
        action = checks.action_index(player.act(view))
        if action not in view.legal_actions:
            raise IllegalActionError(why_illegal(view, action, view.legal_actions))
        weights = {action: 1.0}
    numbers = numbering(view.rules)
    actions = [numbers.action_of(Event.of_move(view, action)) for action in weights]
    chances = np.bincount(actions, list(weights.values()), len(numbers.names))
    return chances / chances.sum()


class _PolicyBot(pyspiel.Bot):  # type: ignore[misc]
    """A bot that samples from a policy.

    Unlike OpenSpiel's own `PolicyBot`, it can take either seat.
    """

    def __init__(self, played: _AgentPolicy, rng: np.random.Generator) -> None:
        super().__init__()
        self._policy = played
        self._rng = rng

    def restart_at(self, state: Any) -> None:
        """Do nothing, since this bot keeps no state from one step to the next."""

    def provides_policy(self) -> bool:
        return True

    def get_policy(self, state: Any) -> list[tuple[int, float]]:
        return list(self._policy.action_probabilities(state).items())

    def step_with_policy(self, state: Any) -> tuple[list[tuple[int, float]], int]:
        return self.get_policy(state), self.step(state)

    def step(self, state: Any) -> int:
        chances = self._policy.ask(state)
        return int(self._rng.choice(list(chances), p=list(chances.values())))
