"""The players that a record names. A record is data, so it never chooses code to run."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Self

from ..agents.base import BatchAgent
from ..agents.loading import batch_agent
from ..agents.policy import Policy, Weights
from ..agents.specs import Spec, find
from ..errors import InputError
from ..files import write_new
from ..game.game import Game, Record

PERSON = "you"  # the name of a human player
TAKEN_OVER_BY = ", then "  # joins the names of the players who have had one seat


class RecordedPlayer(NamedTuple):
    name: str
    digest: str | None  # of its policy; "" for another agent, and None if the record has none

    @classmethod
    def of(cls, record: Record, seat: int) -> Self:
        name = record.agents[seat] if record.agents else PERSON
        digest = record.digests[seat] if record.digests else None
        return cls(name, digest)

    def policy(self) -> Policy | None:
        """The policy that played, or None for a person, a bot or a search.

        It raises if the policy is gone, has changed, or has code of its own.
        """
        if self.digest == "" or self.name == PERSON:
            return None
        spec = find(self.name)
        is_bot = spec.built_in and not spec.policy
        if is_bot or spec.search is not None:
            return None
        if not isinstance(spec.policy, Weights) or spec.policy.code:
            raise InputError("it is not a policy file in this folder, or it has code of its own")
        if self.digest and self.digest != spec.digest:
            raise InputError("its weights have changed since this game")
        return Policy(spec.policy, spec.name)

    def last_agent(self, trust_code: bool) -> BatchAgent:
        """The agent that last had the seat, as it is now."""
        name = self.name.rpartition(TAKEN_OVER_BY)[2]
        if runs_code(name):
            raise InputError(f"the opponent, {name}, runs code")
        return batch_agent(name, trust_code=trust_code)


def runs_code(spec: str) -> bool:
    """Whether a spec names code, or gives consent to a file's."""
    return "trust_code" in spec or Spec.parse(spec).is_code


def recorded_players(*records: Record) -> Iterator[Policy]:
    """The policies that played these games, if their files are unchanged and name no code."""
    players = [RecordedPlayer.of(record, seat) for record in records for seat in (0, 1)]
    for player in dict.fromkeys(players):
        with contextlib.suppress(InputError):
            policy = player.policy() if player.digest else None
            if policy:
                yield policy


def record_of(game: Game, first: BatchAgent | None, second: BatchAgent | None) -> Record:
    """The game's record, with each seat's name and policy digest. None stands for a person."""
    names = (_name_of(first), _name_of(second))
    digests = (_digest_of(first), _digest_of(second))
    return game.record(names, digests if any(digests) else None)


def record_as_new_file(record: Record, path: Path) -> Path:
    """Save a record as `path`, or under the next free name if that is taken. Returns the name."""
    return write_new(path, lambda file: file.write(f"{record.to_json()}\n".encode()))


def _name_of(player: BatchAgent | None) -> str:
    return player.name if player else PERSON


def _digest_of(player: BatchAgent | None) -> str:
    return player.digest if player and player.digest else ""
