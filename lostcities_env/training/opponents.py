"""The opponents of a learner: itself as it is now, its earlier selves, and fixed agents."""

import copy
import os
import weakref
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NoReturn, Self

import numpy as np

from .._core.state import Array
from ..agents.base import Agent, BatchAgent
from ..agents.loading import batch_agent, learners_agent, require_known_game
from ..agents.mixture import Delegating, Mixture
from ..agents.one_game import require_many_games
from ..agents.policy import Stored
from ..agents.policy.file import parse_policy
from ..agents.specs import Spec, find
from ..errors import InputError, LostCitiesError, config_key
from ..game import seeds
from ..game.batch import Batch
from ..game.rules import Rules
from .config.model import PAST, SELF, Config


def find_opponents(config: Config, copies: Path | None, trust_code: bool) -> dict[str, Spec]:
    """Read the opponents and the baselines that a config names, and try to load each."""
    baselines = config.evaluation.baselines if config.evaluation.deals else []
    rules = config.env.real_rules[0]
    is_game_unstated = "rules" not in config.env.given and rules.is_standard
    specs = {}
    for key, texts in (("opponent", config.opponents), ("evaluation.against", baselines)):
        for text in texts:
            with config_key(key):
                specs[text] = find(text, copies)
                if text in (SELF, PAST) and not specs[text].policy:
                    raise InputError(
                        f"unknown agent '{text}'. It means the learner only as a key of the "
                        f"opponent's mapping, as in 'opponent={{{text}: 1, heuristic: 1}}'"
                    )
                agent = batch_agent(specs[text], trust_code=trust_code)
                if key == "opponent":
                    require_many_games(agent, "training")
                if is_game_unstated and (key == "opponent" or not config.evaluation.rules):
                    require_known_game(agent, rules, "env.rules")
                games = config.env.games if key == "opponent" else config.evaluation_rules
                _require_can_play(agent, games, config)
    return specs


def _require_can_play(agent: BatchAgent, games: Iterable[Rules], config: Config) -> None:
    """Ask an agent that was made for some rules for a move in each game that has others."""
    for rules in games:
        if not agent.trained_on or rules in agent.trained_on:
            continue
        batch = Batch.dealt(rules, seeds.series(0, "trial of an opponent", 1))
        try:
            agent.play(batch, batch.rows)
        except LostCitiesError as error:
            problem = f"it cannot play the rules {rules}: {error}"
            if rules not in (*config.env.real_rules, *config.evaluation_rules):
                problem += ". In training, env.piles_close_after says when the piles close"
            raise InputError(problem) from error.__cause__


def needs_whole_games(opponent: BatchAgent | None) -> bool:
    """Whether a resume must begin the games again, since no checkpoint holds an agent's memory."""
    return opponent is not None and any(part.has_memory for part in opponent.parts())


class Pool(Delegating):
    """A learner's last `size` selves, of which one is added `every` turns. They sample their moves.

    A game draws one of them, and keeps it to its end even if it leaves the pool meanwhile. The
    copies that `seeded` makes share the dicts below, so these are only ever changed in place.
    """

    def __init__(self, name: str, first: Stored, size: int, every: int) -> None:
        super().__init__(name)
        self.size = size
        self.every = every
        self._selves = {0: first}  # by the turns that each had trained, oldest first
        self._agents: dict[int, BatchAgent] = {}  # those of the selves that have played
        self._drawn: dict[int, int] = {}  # the self that each game plays, by its deal's key
        self._batches: weakref.WeakSet[Batch] = weakref.WeakSet()
        # Keys of games from a checkpoint, kept until their batch is seen.
        self._restored: set[int] = set()
        self._home = os.getpid()

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))  # the usual way goes through `__reduce__`, which refuses
        twin.__dict__ = dict(self.__dict__)
        return twin

    def __reduce__(self) -> NoReturn:
        self._refuse_to_leave_home()

    def _refuse_to_leave_home(self) -> NoReturn:
        raise InputError(
            f"'{self.name}' follows the learner only in its own process, and would stay as it "
            "was in another or in a pickle. Use the native vector environment, or a sync one"
        )

    def __deepcopy__(self, memo: Any) -> Self:
        return self.changed(rng=copy.deepcopy(self.rng))  # so that a copy follows the learner too

    def parts(self) -> list[BatchAgent]:
        return []  # they come and go

    def follow(self, turns: int, weights: Stored) -> None:
        """Add the learner's weights to the pool if they are due, and drop unused selves."""
        live = self._restored.union(*(batch.deal_keys.tolist() for batch in self._batches))
        for key in list(self._drawn):
            if key not in live or not self._keeps(key):
                del self._drawn[key]
        if not turns or turns // self.every > max(self._selves) // self.every:
            self._selves[turns] = weights
            self._agents.pop(turns, None)
            self._restored.clear()
        for unused in self._selves.keys() - {*self._members, *self._drawn.values()}:
            del self._selves[unused]
            self._agents.pop(unused, None)

    def state(self) -> dict[str, Any]:
        selves = {turns: stored.to_bytes() for turns, stored in self._selves.items()}
        return {"selves": selves, "drawn": dict(self._drawn)}

    def restore(self, state: dict[str, Any]) -> None:
        for held in (self._selves, self._agents, self._drawn):
            held.clear()
        self._selves |= {turns: parse_policy(data) for turns, data in state["selves"].items()}
        self._drawn |= state["drawn"]
        self._restored |= self._drawn.keys()

    def new_game(self) -> Agent:
        return self._agent(int(self.rng.choice(self._members))).new_game()

    @property
    def _members(self) -> list[int]:
        return list(self._selves)[-self.size :]

    def _keeps(self, key: int) -> bool:
        """Whether a game stays with the self that it drew.

        Under `past` it always does. Under `self` it moves on to the newest weights, unless the
        agent has a memory of the game, which would be lost.
        """
        return self.name == PAST or self._agent_of(self._drawn[key]).has_memory

    def _agent_of(self, turns: int) -> BatchAgent:
        if turns not in self._agents:
            agent = learners_agent(self._selves[turns], self.name, samples=True)
            require_many_games(agent, "training against it")
            self._agents[turns] = agent
        return self._agents[turns]

    def _agent(self, turns: int) -> BatchAgent:
        if self._home != os.getpid():  # a fork makes a copy without pickling
            self._refuse_to_leave_home()
        return self._agent_of(turns).seeded(int(self.rng.integers(2**63)))

    def _games_of_members(self, batch: Batch, rows: Array) -> Iterator[tuple[BatchAgent, Array]]:
        self._batches.add(batch)
        keys = batch.deal_keys[rows].tolist()
        members = self._members
        for key in set(keys) - self._drawn.keys():
            self._drawn[key] = members[seeds.derive(key, PAST) % len(members)]
        drawn = np.array([self._drawn[key] for key in keys])
        for turns in np.unique(drawn).tolist():
            yield self._agent(turns), drawn == turns


class Population(Mixture):
    """A mixture with pools in it, which a run keeps up with its learner.

    Args:
        shares: The weight of each member, by its name: `self`, `past`, or a key of `fixed`.
        fixed: The agents that do not change.
        first: The learner before its first update.
        size: How many selves `past` draws from.
        every: The turns between them.
    """

    def __init__(
        self,
        shares: Mapping[str, float],
        fixed: Mapping[str, BatchAgent],
        first: Stored,
        size: int,
        every: int,
    ) -> None:
        pools = {SELF: Pool(SELF, first, size=1, every=1), PAST: Pool(PAST, first, size, every)}
        # Neither the order of a config's keys nor the names of its files may change a game.
        order = {name: agent.digest or name for name, agent in fixed.items()}
        names = [name for name, share in shares.items() if share]
        names.sort(key=lambda name: order.get(name, name))
        self._pools = {name: pools[name] for name in names if name in pools}
        self._is_self = np.array([name == SELF for name in names])
        agents = {**fixed, **pools}
        super().__init__([agents[name] for name in names], [shares[name] for name in names])

    def is_self(self, batch: Batch, seats: Array) -> Array:
        """Whether it is `self` that plays each game's entry of `seats`."""
        return self._is_self[self._choices(batch.deal_keys, seats)]

    def follow(self, turns: int, weights: Stored) -> None:
        for pool in self._pools.values():
            pool.follow(turns, weights)

    def state(self) -> dict[str, Any]:
        return {name: pool.state() for name, pool in self._pools.items()}

    def restore(self, state: dict[str, Any]) -> None:
        for name, pool in self._pools.items():
            pool.restore(state[name])
