"""What an agent is, and how one is made to play many games at once."""

import copy
import weakref
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from .. import checks
from .._core.state import Array
from ..errors import AgentError, IllegalActionError, IllegalAgentActionError, InputError
from ..game import seeds
from ..game.batch import Batch, Observation
from ..game.rules import Rules
from ..game.view import View, stage_text


class Agent(Protocol):
    """Any object with `act(view)`, which returns a legal action in either phase.

    To be in several games at once, it also defines `new_game()`, which returns the object whose
    `act` plays one seat of one game: a new one, or the agent itself if it keeps nothing.
    """

    def act(self, view: View) -> int:
        """One of `view.legal_actions`."""


class Prior(NamedTuple):
    """What an agent tells a search before it starts."""

    log_probabilities: Array  # of each action
    belief: Array | None  # as `Policy.belief`


@dataclass(frozen=True)
class Fallbacks:
    """In how many of a language model's turns it named no legal move."""

    count: int = 0
    turns: int = 0

    def __add__(self, other: "Fallbacks") -> "Fallbacks":
        return Fallbacks(self.count + other.count, self.turns + other.turns)

    def __str__(self) -> str:
        share = self.count / max(self.turns, 1)
        return f"{self.count:,} of {self.turns:,} turns ({share:.1%}) had no legal reply"


class Seat:
    """One seat of one game, as it is played by an agent that may keep state."""

    was_left = False  # whether that agent has moved elsewhere since


_ASKED_AGAIN_EVERY = 8  # games
# Where each agent that may keep state has last moved, by the `id` of its `state_holder`.
_LAST_SEATS: weakref.WeakValueDictionary[int, Seat] = weakref.WeakValueDictionary()


class BatchAgent(ABC):
    """An agent that can also move in many games at a time."""

    has_critic = False
    has_memory = False
    searches = False
    asks_a_model = False  # each of its turns then takes long, and may cost money
    fallbacks = Fallbacks()
    _remedy = ""  # how its user says that it can be in several games at once
    _fixed: tuple[str, ...] = ()  # attributes that its name states, or that it was built from
    digest: str | None = None  # of its weights, if it has any
    trained_on: tuple[Rules, ...] = ()  # the games that it brings; a bot brings none
    # A shipped champion brings these in place of `trained_on`, and joins any game like them.
    champion_of: tuple[Rules, ...] = ()

    def __init__(self, name: str, seed: int | None = None) -> None:
        self.name = name
        self.rng = np.random.default_rng(seeds.resolve(seed))

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self._fixed and name in vars(self):
            raise InputError(
                f"the {name} of agent '{self.name}' cannot change, since its results would be "
                "those of another agent. Make a new one, as with lc.load_agent(spec, temperature=1)"
            )
        super().__setattr__(name, value)

    @property
    def state_holder(self) -> object | None:
        """The user's object or function, unless it has said that it can be in several games."""
        return None

    @property
    def may_keep_state(self) -> bool:
        """Whether it has to play one seat of one game at a time."""
        return self.state_holder is not None

    @abstractmethod
    def act(self, view: View) -> int:
        """An action for the mover's view, in either phase."""

    def new_game(self) -> Agent:
        """The object that plays one seat of one game, through views."""
        return self

    def actions(self, batch: Batch, rows: Array) -> Array:
        """The mover's next action in each of these games, whichever phase it is in."""
        return np.array([self._checked_action(batch, row) for row in rows], np.int64)

    def play(self, batch: Batch, rows: Array) -> None:
        """Take one whole turn in each of these games, from what the mover can see."""
        for game in rows[:, None]:
            for _phase in ("card", "draw"):
                batch.step(game, self.actions(batch, game), whole_turn=False)

    def play_logged(self, batch: Batch, rows: Array, seen: Observation) -> Array:
        """As `play`, given what the movers see. Returns each turn's log-probability, or NaN."""
        self.play(batch, rows)
        return np.full(len(rows), np.nan)

    def turns(self, batch: Batch, rows: Array) -> Array:
        """The whole-turn actions that `play` would take. The cards stay where they are."""
        return batch.trial_turns(rows, self.play)

    def turn_probabilities(self, batch: Batch) -> Array:
        """The chance of each whole turn in each game, [games, turns]. The cards stay as they are.

        An agent that cannot tell its chances is taken to be sure of its move. It is asked again in
        some of the games, and refused if it is not.
        """
        turns = self.turns(batch, batch.rows)
        again = batch.rows[::_ASKED_AGAIN_EVERY].copy()
        if not np.array_equal(self.turns(batch, again), turns[again]):
            raise InputError(
                f"agent '{self.name}' has made two different moves at one view, so it samples or "
                "keeps state, and its probabilities are unknown. Let it play its likeliest move"
            )
        return np.eye(batch.rules.action_count(whole_turn=True), dtype=np.float32)[turns]

    def play_seats(self, batch: Batch, seats: Array, rows: Array) -> int:
        """Play `seats` until the other side is to move, and return the turns taken."""
        turns = 0
        # A seat moves twice if it ends one round and starts the next.
        while True:
            rows = batch.waiting_on(seats, rows)
            if not len(rows):
                return turns
            self.play(batch, rows)
            turns += len(rows)

    def prior(self, view: View) -> Prior | None:
        """The agent's probabilities for a search to start from, or None if it has none."""
        return None

    def reseed(self, seed: int) -> None:
        """Replace the agent's random streams."""
        self.rng = np.random.default_rng(seed)

    def seeded(self, seed: int) -> Self:
        """The same agent with random streams of its own."""
        agent = copy.copy(self)
        agent.reseed(seed)
        return agent

    def parts(self) -> list["BatchAgent"]:
        """The agents that make its moves: itself, or the members of a mixture."""
        return [self]

    def part_in(self, batch: Batch, row: int) -> "BatchAgent":
        """The one of its parts that plays the mover's seat of that game."""
        return self

    def named(self, name: str) -> Self:
        return self.changed(name=name)

    def changed(self, **attributes: Any) -> Self:
        """A shallow copy, with these attributes replaced."""
        agent = copy.copy(self)
        for name, value in attributes.items():
            setattr(agent, name, value)
        return agent

    def not_for_many_games(self, problem: str) -> InputError:
        """The error for an agent that may keep state, with the line that its user should add."""
        return InputError(
            f"agent '{self.name}' plays one game at a time, but {problem}. {self._remedy}"
        )

    def failure(self, batch: Batch, row: int, cause: BaseException | str) -> AgentError:
        """The error for what this agent raised, or for the reason that its action is illegal."""
        view = batch.view(row)
        place = f"{stage_text(view).lower()}, in seat {view.player}"
        if batch.deal_seeds is not None:
            place += f" of the deal with seed {batch.deal_seeds[row]}"
        if isinstance(cause, str | IllegalActionError):
            return IllegalAgentActionError(f"agent '{self.name}' at {place}: {cause}")
        return AgentError(f"agent '{self.name}' at {place}: raised {type(cause).__name__}: {cause}")

    def _ask(self, batch: Batch, row: int, view: View) -> Any:
        """The answer of the object that plays the mover's seat of that game."""
        return self.act(view)

    def _take_seat(self, batch: Batch, row: int) -> None:
        """Refuse to return to a game that was left for another, if the agent may keep state.

        That happens when two environments share one opponent, as those of a `sync` vector do.
        """
        holder = self.state_holder
        if holder is None:
            return
        seat = batch.remembered(holder, row, Seat)
        if seat.was_left:
            raise self.not_for_many_games("it has moved in another since its last move in this one")
        last_seat = _LAST_SEATS.get(id(holder))
        if last_seat is not seat:
            if last_seat is not None:
                last_seat.was_left = True
            _LAST_SEATS[id(holder)] = seat

    def _checked_action(self, batch: Batch, row: int) -> int:
        self._take_seat(batch, row)
        view = batch.view(row)
        try:
            action = checks.action_index(self._ask(batch, row, view))
        except (Exception, SystemExit) as error:
            raise self.failure(batch, row, error) from error
        if action not in view.legal_actions:
            raise self.failure(batch, row, batch.why_illegal(row, action, whole_turn=False))
        return action

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}>"


def fallbacks_of(agent: BatchAgent) -> Fallbacks:
    """Those of all the agent's parts, since it was last seeded."""
    return sum((part.fallbacks for part in agent.parts()), Fallbacks())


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

    LABEL = "_lostcities_label"  # on an object that we loaded: its name, digest and rules
    _remedy = (
        "If it keeps nothing between its moves, add `def new_game(self): return self` to its "
        "class. Otherwise let new_game() return a new object for each game"
    )

    def __init__(self, agent: Any) -> None:
        super().__init__(str(getattr(agent, "name", None) or type(agent).__name__))
        self.agent = agent
        label = getattr(agent, "__dict__", {}).get(self.LABEL, {})
        for name, value in label.items():
            setattr(self, name, value)

    @property
    def state_holder(self) -> object | None:
        says_so = callable(getattr(self.agent, "new_game", None))
        return None if says_so else self.agent

    @cached_property
    def has_memory(self) -> bool:  # type: ignore[override]
        """Whether each game gets an object of its own."""
        return self.new_game() is not self.agent

    def act(self, view: View) -> int:
        if self.has_memory:
            raise needs_new_game(self.name)
        return self.agent.act(view)

    def new_game(self) -> Agent:
        if self.may_keep_state:
            return self.agent
        player = self.agent.new_game()
        if not callable(getattr(player, "act", None)):
            raise InputError(
                f"new_game() must return an object with act(view), not {type(player).__name__}"
            )
        return player

    def _ask(self, batch: Batch, row: int, view: View) -> Any:
        if self.may_keep_state:
            return self.agent.act(view)
        player = batch.remembered(self.agent, row, self.new_game)
        return player.act(view)
