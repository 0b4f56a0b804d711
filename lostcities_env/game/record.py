"""The game record: a small, versioned JSON file that replays exactly."""

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import InputError, RecordError
from ..files import read_limited, write_atomically
from . import checks, codec
from .options import Rules
from .view import Card

if TYPE_CHECKING:
    from .game import Game

FORMAT, VERSION = "lostcities-record", 1
MAX_BYTES = 2**20


@dataclass(frozen=True)
class Record:
    colors: int
    rounds: int
    piles_close_after: int
    decks: tuple[tuple[Card, ...], ...]
    actions: tuple[int, ...]  # two for each turn
    scores: tuple[int, int] | None = None  # after the last action, as a check
    forfeiter: int | None = None
    agents: tuple[str, str] | None = None

    def replay(self, steps: int | None = None) -> "Game":
        """The game after the first `steps` actions; by default, all of them."""
        from .game import Game  # it needs this module

        return Game.from_record(self, steps)

    def to_json(self) -> str:
        fields = {"format": FORMAT, "version": VERSION, **asdict(self)}
        return json.dumps(fields, separators=(",", ":"))

    def save(self, path: str | os.PathLike[str]) -> None:
        write_atomically(Path(path), f"{self.to_json()}\n".encode())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Record":
        try:
            return cls.from_json(read_limited(Path(path), MAX_BYTES))
        except InputError as error:
            raise RecordError(f"{path}: {error}") from None

    @classmethod
    def from_json(cls, text: str | bytes) -> "Record":
        """Read a record, and replay it to be sure that it is whole."""
        try:
            fields = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise RecordError(f"not a game record: it is not valid JSON ({error})") from None
        if not isinstance(fields, dict) or fields.pop("format", None) != FORMAT:
            raise RecordError(f'not a game record: it lacks "format": "{FORMAT}"')
        if (version := fields.pop("version", None)) != VERSION:
            raise RecordError(
                f"the record has version {version!r}, and this release reads version {VERSION}; "
                "upgrade lostcities-env"
            )
        try:
            record = _validated(fields)
        except KeyError as error:
            raise RecordError(f"the record lacks {error}") from None
        except InputError as error:
            raise RecordError(str(error)) from None
        record.replay()
        return record


def _validated(fields: dict[str, Any]) -> Record:
    checks.known_options(fields, list(Record.__dataclass_fields__))
    rules = Rules(fields["colors"], fields["rounds"], fields["piles_close_after"])
    decks = codec.encode_decks(fields["decks"], rules)
    if not isinstance(fields["actions"], list):
        raise InputError("actions must be a list of integers")
    return Record(
        **asdict(rules),
        decks=tuple(tuple(codec.CARDS[code] for code in deck) for deck in decks),
        actions=tuple(fields["actions"]),
        scores=_pair(fields, "scores", int),
        forfeiter=checks.one_of("forfeiter", fields.get("forfeiter"), (None, 0, 1)),
        agents=_pair(fields, "agents", str),
    )


def _pair(fields: dict[str, Any], name: str, kind: type) -> Any:
    if (pair := fields.get(name)) is None:
        return None
    if not isinstance(pair, list) or [type(item) for item in pair] != [kind, kind]:
        raise InputError(f"{name} must be a list of two {kind.__name__} values, one for each seat")
    return tuple(pair)
