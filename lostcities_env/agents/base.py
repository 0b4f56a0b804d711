"""What an agent is, and how one is made to play many games at once."""

import copy
from abc import ABC, abstractmethod
from typing import NamedTuple, Protocol, Self

import numpy as np

from .._core.state import Array
from ..errors import AgentError, IllegalActionError, IllegalAgentActionError
from ..game import checks, seeds
from ..game.batch import Batch
from ..game.view import View


class Agent(Protocol):
    """Any object with this method is an agent."""

    def act(self, view: View) -> int: ...


class Prior(NamedTuple):
    """What an agent tells a search before it starts."""

    log_probabilities: Array  # of each action
    belief: Array  # as `Policy.belief`


class BatchAgent(ABC):
    """An agent that can also take a turn in many games at a time."""

    has_critic = False

    def __init__(self, name: str, seed: int | None = None) -> None:
        self.name = name
        self.rng = np.random.default_rng(seeds.resolve(seed))

    @abstractmethod
    def act(self, view: View) -> int:
        """An action for the mover's view, in either phase."""

    @abstractmethod
    def play(self, batch: Batch, rows: Array) -> None:
        """Take one whole turn in each of these games, from what the mover can see."""

    def prior(self, view: View) -> Prior | None:
        """None for an agent that makes a move and ranks no others."""
        return None

    def seeded(self, seed: int) -> Self:
        """The same agent with a random stream of its own."""
        twin = copy.copy(self)
        twin.rng = np.random.default_rng(seed)
        return twin

    def turns(self, batch: Batch, rows: Array) -> Array:
        """The whole-turn actions that `play` would take. Only the random streams move on."""
        trial = batch.take(rows)
        self.play(trial, trial.rows)
        batch.games["agent_rng"][rows] = trial.games["agent_rng"]
        return trial.games["last_action"].astype(np.int64)

    def play_seats(self, batch: Batch, seats: Array, rows: Array) -> int:
        """Play `seats` until the other side is to move, and return the turns taken."""
        turns = 0
        while len(rows := batch.waiting_on(seats, rows)):  # twice, if a seat starts the next round
            self.play(batch, rows)
            turns += len(rows)
        return turns

    def failure(self, batch: Batch, row: int, cause: Exception | str) -> AgentError:
        """The error for what this agent raised, or for the reason that its action is illegal."""
        game = batch.games[row]
        place = f"turn {game['turn']} of round {game['round']}, in seat {game['player']}"
        if batch.deal_seeds is not None:
            place += f" of the deal with seed {batch.deal_seeds[row]}"
        if isinstance(cause, str | IllegalActionError):
            return IllegalAgentActionError(f"agent '{self.name}' at {place}: {cause}")
        return AgentError(f"agent '{self.name}' at {place}: raised {type(cause).__name__}: {cause}")

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}>"


def require_move(view: View) -> None:
    if not len(view.legal_actions):
        raise IllegalActionError("this view has no legal action: it is not that player's move")


class UserAgent(BatchAgent):
    """A user's own agent: it is given views alone, and each action is checked."""

    def __init__(self, agent: Agent, name: str) -> None:
        super().__init__(name)
        self.agent = agent

    def act(self, view: View) -> int:
        return self.agent.act(view)

    def play(self, batch: Batch, rows: Array) -> None:
        for i, row in enumerate(rows):
            for _phase in ("card", "draw"):
                action = self.checked_action(batch, row)
                batch.step(rows[i : i + 1], np.array([action]), whole_turn=False)

    def checked_action(self, batch: Batch, row: int) -> int:
        view = batch.view(row)
        try:
            action = checks.action_index(self.agent.act(view))
        except Exception as error:
            raise self.failure(batch, row, error) from error
        if action not in view.legal_actions:
            raise self.failure(batch, row, batch.why_illegal(row, action, whole_turn=False))
        return action
