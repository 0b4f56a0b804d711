"""Several agents as one."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np

from .. import checks
from .._core.state import Array
from ..errors import InputError
from ..game import seeds
from ..game.batch import Batch
from ..game.view import View
from .base import Agent, BatchAgent, needs_new_game
from .loading import AgentLike, batch_agent

Opponent: TypeAlias = AgentLike | Sequence[AgentLike]


class Delegating(BatchAgent):
    """An agent that hands each game to another."""

    has_memory = True

    def act(self, view: View) -> int:
        raise needs_new_game(self.name)

    def actions(self, batch: Batch, rows: Array) -> Array:
        actions = np.empty(len(rows), np.int64)
        for member, own in self._games_of_members(batch, rows):
            actions[own] = member.actions(batch, rows[own])
        return actions

    def play(self, batch: Batch, rows: Array) -> None:
        for member, own in self._games_of_members(batch, rows):
            member.play(batch, rows[own])

    def part_in(self, batch: Batch, row: int) -> BatchAgent:
        ((member, _),) = self._games_of_members(batch, np.array([row]))
        return member.part_in(batch, row)

    @abstractmethod
    def _games_of_members(self, batch: Batch, rows: Array) -> Iterator[tuple[BatchAgent, Array]]:
        """Yield each member that plays some of the games in `rows`, with a mask of those games."""


class Mixture(Delegating):
    """An agent that draws one of its members for each game, who then plays all of that game.

    Args:
        agents: Agents or specs. Those that play in batches still do.
        weights: How often each is drawn, in any unit. By default, all are drawn alike.
    """

    _fixed = ("members", "shares")
    _salts: Array

    def __init__(self, agents: Sequence[AgentLike], weights: Sequence[float] | None = None) -> None:
        if not isinstance(agents, list | tuple) or not agents:
            raise InputError(f"a mixture needs a list of at least one agent, not {agents!r}")
        self.members = [batch_agent(agent) for agent in agents]
        self.shares = _shares(weights, len(agents))
        names = [member.name for member in self.members]
        if weights is not None:
            names = [f"{share:.3g} {name}" for share, name in zip(self.shares, names, strict=True)]
        super().__init__(f"mixture({', '.join(names)})")
        # A mixture inside another must draw apart from it, so the salts follow from the members'.
        inner = [member._salts.tolist() for member in self.members if isinstance(member, Mixture)]
        salts = [seeds.derive(seat, f"mixture of {inner}") | 1 for seat in (0, 1)]
        self._salts = np.array(salts, np.uint64)
        self.trained_on = tuple(rules for member in self.members for rules in member.trained_on)
        self.champion_of = tuple(rules for member in self.members for rules in member.champion_of)

    def reseed(self, seed: int) -> None:
        super().reseed(seed)
        members = [member.seeded(int(self.rng.integers(2**63))) for member in self.members]
        object.__setattr__(self, "members", members)  # they are the same agents, so it is allowed

    def parts(self) -> list[BatchAgent]:
        return [part for member in self.members for part in member.parts()]

    def new_game(self) -> Agent:
        return self.members[self.rng.choice(len(self.members), p=self.shares)].new_game()

    def _games_of_members(self, batch: Batch, rows: Array) -> Iterator[tuple[BatchAgent, Array]]:
        choices = self._choices(batch.deal_keys[rows], batch.players[rows])
        for index, member in enumerate(self.members):
            own = choices == index
            if own.any():
                yield member, own

    def _choices(self, deal_keys: Array, seats: Array) -> Array:
        """The member that plays each of these seats.

        A hash of the deal picks it, so none is stored.
        """
        words = deal_keys * self._salts[seats]
        mixed = (words ^ (words >> 32)) * self._salts[0]
        uniforms = (mixed >> 11) / 2**53  # the top 53 bits, as a number from 0 to 1
        return np.searchsorted(self.shares.cumsum()[:-1], uniforms, side="right")


def as_opponent(opponent: Opponent, seed: int | None = None) -> BatchAgent:
    """Load an agent as `batch_agent` does. A list of agents becomes an even mixture."""
    agent: Any = Mixture(opponent) if isinstance(opponent, list | tuple) else opponent
    return batch_agent(agent, seed)


def _shares(weights: Any, count: int) -> Array:
    """The weights as probabilities."""
    if weights is None:
        return np.full(count, 1 / count)
    if np.shape(weights) != (count,):
        raise InputError(f"weights must be {count} numbers, one for each agent, not {weights!r}")
    checked = np.array([checks.number("each of the weights", w, low=0) for w in weights])
    if not checked.any():
        raise InputError("at least one of the weights must be above 0")
    checked /= checked.max()  # so that the sum cannot overflow
    return checked / checked.sum()
