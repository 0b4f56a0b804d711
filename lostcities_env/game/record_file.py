"""The game record's format: a small, versioned JSON object."""

import json
from dataclasses import asdict
from typing import Annotated, Any

from pydantic import BaseModel, Field, StrictInt

from .. import checks
from ..errors import InputError
from . import codec
from .cards import CARDS
from .rules import BASIC_KEYS, Rules

FORMAT = "lostcities-record"
VERSION = 3
MAX_BYTES = 2**20


class _Content(BaseModel):
    colors: Any
    rounds: Any
    piles_close_after: Any
    rules: Any = None
    decks: Any
    actions: list[Any]
    scores: tuple[StrictInt, StrictInt] | None = None
    forfeiter: Annotated[StrictInt, Field(ge=0, le=1)] | None = None
    agents: tuple[str, str] | None = None
    digests: tuple[str, str] | None = None


def encode(fields: dict[str, Any], rules: Rules) -> str:
    """The record as JSON, in the lowest version that holds it: 2 adds `digests`, 3 `rules`."""
    header: dict[str, Any] = {"format": FORMAT, "version": 1}
    left_out = {"variant"}
    if fields["digests"]:
        header["version"] = 2
    else:
        left_out.add("digests")
    if not rules.is_standard:
        header["version"] = 3
        header["rules"] = asdict(rules)
    fields = {key: value for key, value in fields.items() if key not in left_out}
    return json.dumps(header | fields, separators=(",", ":"))


def decode(text: str | bytes) -> dict[str, Any]:
    """The validated fields of a `Record`."""
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"not a game record: it is not valid JSON ({error})") from None
    if not isinstance(fields, dict) or fields.pop("format", None) != FORMAT:
        raise InputError(f'not a game record: it lacks "format": "{FORMAT}"')
    checks.version("the record's version", fields.pop("version", None), VERSION)
    checks.known_options(fields, list(_Content.model_fields))
    content = dict(checks.validated(_Content, fields))
    rules = Rules.of(content.pop("rules"), **{key: content[key] for key in BASIC_KEYS})
    decks = codec.encode_decks(content["decks"], rules)
    content["decks"] = tuple(tuple(CARDS[code] for code in deck) for deck in decks)
    return content | rules.as_fields() | {"actions": tuple(content["actions"])}
