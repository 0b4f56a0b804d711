"""What an agent is, and how one is made to play many games at once."""

import copy
import warnings
from abc import ABC, abstractmethod
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from .._core.state import Array
from ..errors import AgentError, IllegalActionError, IllegalAgentActionError, InputError
from ..game import checks, seeds
from ..game.batch import Batch
from ..game.rules import Rules
from ..game.view import View


class Agent(Protocol):
    """Any object with `act(view)`, which returns a legal action in either phase.

    An agent with memory defines `new_game()` instead, or as well. It returns the object whose `act`
    plays one seat of one game.
    """

    def act(self, view: View) -> int:
        """One of `view.legal_actions`."""


class Prior(NamedTuple):
    """What an agent tells a search before it starts."""

    log_probabilities: Array  # of each action
    belief: Array | None  # as `Policy.belief`


class BatchAgent(ABC):
    """An agent that can also move in many games at a time."""

    has_critic = has_memory = False
    digest: str | None = None  # of its weights, if it has any
    _trained_on: Rules | None = None  # None for an agent that knows all rules alike

    def __init__(self, name: str, seed: int | None = None) -> None:
        self.name = name
        self.rng = np.random.default_rng(seeds.resolve(seed))
        self._noted_rules: set[Rules] = set()  # its seeded copies share this set

    @abstractmethod
    def act(self, view: View) -> int:
        """An action for the mover's view, in either phase."""

    def new_game(self) -> Agent:
        """The object that plays one seat of one game, through views."""
        return self

    def actions(self, batch: Batch, rows: Array) -> Array:
        """The mover's next action in each of these games, whichever phase it is in."""
        self._note_rules(batch.rules)
        return np.array([self._checked_action(batch, row) for row in rows], np.int64)

    def play(self, batch: Batch, rows: Array) -> None:
        """Take one whole turn in each of these games, from what the mover can see."""
        for game in rows[:, None]:
            for _phase in ("card", "draw"):
                batch.step(game, self.actions(batch, game), whole_turn=False)

    def turns(self, batch: Batch, rows: Array) -> Array:
        """The whole-turn actions that `play` would take. The cards stay where they are."""
        self._note_rules(batch.rules)
        return batch.trial_turns(rows, self.play)

    def play_seats(self, batch: Batch, seats: Array, rows: Array) -> int:
        """Play `seats` until the other side is to move, and return the turns taken."""
        self._note_rules(batch.rules)
        turns = 0
        # A seat moves twice if it ends one round and starts the next.
        while len(rows := batch.waiting_on(seats, rows)):
            self.play(batch, rows)
            turns += len(rows)
        return turns

    def prior(self, view: View) -> Prior | None:
        """The agent's probabilities for a search to start from, or None if it has none."""
        return None

    def seeded(self, seed: int) -> Self:
        """The same agent with a random stream of its own."""
        twin = copy.copy(self)
        twin.rng = np.random.default_rng(seed)
        return twin

    def named(self, name: str) -> Self:
        twin = copy.copy(self)
        twin.name = name
        return twin

    def failure(self, batch: Batch, row: int, cause: Exception | str) -> AgentError:
        """The error for what this agent raised, or for the reason that its action is illegal."""
        view = batch.view(row)
        place = f"turn {view.turn} of round {view.round}, in seat {view.player}"
        if batch.deal_seeds is not None:
            place += f" of the deal with seed {batch.deal_seeds[row]}"
        if isinstance(cause, str | IllegalActionError):
            return IllegalAgentActionError(f"agent '{self.name}' at {place}: {cause}")
        return AgentError(f"agent '{self.name}' at {place}: raised {type(cause).__name__}: {cause}")

    def _caution(self, rules: Rules) -> str | None:
        """What a user should know before they trust its play under these rules."""
        if self._trained_on is None or rules._is_like(self._trained_on):
            return None
        return f"{self.name} was trained on the rules {self._trained_on}, and not on {rules}"

    def _note_rules(self, rules: Rules) -> None:
        """Give the caution for these rules as a warning, once."""
        # An agent from the pickle of an earlier release has no set yet.
        if self._trained_on and rules not in (
            noted := vars(self).setdefault("_noted_rules", set())
        ):
            noted.add(rules)
            if caution := self._caution(rules):
                warnings.warn(caution, stacklevel=3)

    def _player(self, batch: Batch, row: int) -> Any:
        """The object that plays the mover's seat of that game."""
        return self

    def _checked_action(self, batch: Batch, row: int) -> int:
        view = batch.view(row)
        try:
            action = checks.action_index(self._player(batch, row).act(view))
        except Exception as error:
            raise self.failure(batch, row, error) from error
        if action not in view.legal_actions:
            raise self.failure(batch, row, batch.why_illegal(row, action, whole_turn=False))
        return action

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}>"


def require_move(view: View) -> None:
    if not len(view.legal_actions):
        raise IllegalActionError("this view has no legal action: it is not that player's move")


def needs_new_game(name: str) -> InputError:
    return InputError(
        f"agent '{name}' has to know which game it is in: call new_game() for each seat of each "
        "game, and act(view) on what that returns"
    )


class UserAgent(BatchAgent):
    """A user's own agent: it is given views alone, and each action is checked."""

    def __init__(self, agent: Any, name: str) -> None:
        super().__init__(name)
        self.agent = agent
        self.has_memory = callable(getattr(agent, "new_game", None))

    def act(self, view: View) -> int:
        if self.has_memory:
            raise needs_new_game(self.name)
        return self.agent.act(view)

    def new_game(self) -> Agent:
        player = self.agent.new_game() if self.has_memory else self.agent
        if not callable(getattr(player, "act", None)):
            raise InputError(
                f"new_game() must return an object with act(view), not {type(player).__name__}"
            )
        return player

    def _player(self, batch: Batch, row: int) -> Any:
        return batch.remembered(self.agent, row, self.new_game) if self.has_memory else self.agent
