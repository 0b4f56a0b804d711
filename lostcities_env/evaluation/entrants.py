"""Who plays in a ladder, under which names, and who had to be left out."""

import os
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from ..agents.base import BatchAgent
from ..agents.loading import AgentLike, batch_agent
from ..agents.specs import ALIASES
from ..errors import InputError, LostCitiesError, cause_of

Entrants: TypeAlias = Mapping[str, AgentLike] | Sequence[AgentLike | tuple[str, AgentLike]]
Named: TypeAlias = tuple[str | None, AgentLike]  # without a name, the agent has its own


def named_entrants(agents: Entrants | AgentLike) -> list[Named]:
    """The agents as (name, agent), from any of the forms that a ladder takes."""
    listed: Any = agents
    if isinstance(agents, str | os.PathLike):
        listed = [agents]
    elif isinstance(agents, Mapping):
        listed = agents.items()
    entrants = [one if type(one) is tuple else (None, one) for one in listed]
    names = [name for name, _ in entrants if name is not None]
    for name in names:
        if not (isinstance(name, str) and name) or names.count(name) > 1:
            raise InputError(f"each agent needs a name of its own, as text; {name!r} will not do")
    return entrants


class Entries:
    """A ladder's players by name, and the causes for those that were left out."""

    def __init__(self, entrants: list[Named], trust_code: bool) -> None:
        self.players: dict[str, BatchAgent] = {}
        self.left_out: dict[str, str] = {}
        self._given: dict[str, AgentLike] = {}
        self._count = len(entrants)
        self._reserved = {name for name, _ in entrants}
        for name, agent in entrants:
            try:
                player = batch_agent(agent, trust_code=trust_code)
            except LostCitiesError as error:
                label = os.fspath(agent) if isinstance(agent, str | os.PathLike) else repr(agent)
                self.leave_out(self._enter(name or self._unused(label), agent), error)
            else:
                name = self._enter(name or self._unused(player.name), agent)
                self.players[name] = player.named(name)

    def leave_out(self, name: str, error: LostCitiesError) -> None:
        """Go on without an agent, or raise its error if that leaves nobody a game."""
        others = self._count - len(self.left_out) - 1
        if others < 2:
            raise error
        self.players.pop(name, None)
        self.left_out[name] = cause_of(error)
        warnings.warn(f"{name} is left out: {self.left_out[name]}", stacklevel=3)

    def name_of(self, reference: Any) -> str | None:
        """The name of the reference; by default, that of the heuristic if it plays."""
        wanted = "heuristic" if reference is None else reference
        if isinstance(wanted, str) and wanted in self._given:
            return wanted
        for name, agent in self._given.items():
            if wanted == agent or ALIASES.get(str(wanted), wanted) in (name, agent):
                return name
        if reference is not None:
            names = ", ".join(self._given)
            raise InputError(f"the reference {reference!r} is not among the agents: {names}")
        return None

    def _enter(self, name: str, agent: AgentLike) -> str:
        self._given[name] = agent
        return name

    def _unused(self, name: str) -> str:
        """The name, with a number after it if it is taken."""
        candidate = name
        number = 1
        while candidate in self._given or candidate in self._reserved:
            number += 1
            candidate = f"{name} ({number})"
        return candidate
