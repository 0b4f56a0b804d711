"""The game record's format: a small, versioned JSON object."""

import json
from dataclasses import asdict
from typing import Any

from ..errors import InputError
from . import checks, codec
from .cards import CARDS
from .rules import BASIC_KEYS, Rules

FORMAT, VERSION = "lostcities-record", 3
MAX_BYTES = 2**20
_KEYS = (*BASIC_KEYS, "rules", "decks", "actions", "scores", "forfeiter", "agents", "digests")


def encode(fields: dict[str, Any], rules: Rules) -> str:
    """The record as JSON, in the lowest version that holds it: 2 adds `digests`, 3 `rules`."""
    version = 3 if not rules.is_standard else 2 if fields["digests"] else 1
    left_out = {"variant"} if fields["digests"] else {"variant", "digests"}
    fields = {key: value for key, value in fields.items() if key not in left_out}
    header = {"format": FORMAT, "version": version}
    header |= {} if rules.is_standard else {"rules": asdict(rules)}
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
    try:
        return _validated(fields)
    except KeyError as error:
        raise InputError(f"the record lacks {error}") from None


def _validated(fields: dict[str, Any]) -> dict[str, Any]:
    checks.known_options(fields, _KEYS)
    rules = Rules.of(fields.get("rules"), **{key: fields[key] for key in BASIC_KEYS})
    decks = codec.encode_decks(fields["decks"], rules)
    if not isinstance(fields["actions"], list):
        raise InputError("actions must be a list of integers")
    return rules._as_fields() | {
        "decks": tuple(tuple(CARDS[code] for code in deck) for deck in decks),
        "actions": tuple(fields["actions"]),
        "scores": _pair(fields, "scores", int),
        "forfeiter": checks.one_of("forfeiter", fields.get("forfeiter"), (None, 0, 1)),
        "agents": _pair(fields, "agents", str),
        "digests": _pair(fields, "digests", str),
    }


def _pair(fields: dict[str, Any], name: str, kind: type) -> Any:
    if (pair := fields.get(name)) is None:
        return None
    if not isinstance(pair, list) or [type(item) for item in pair] != [kind, kind]:
        raise InputError(f"{name} must be a list of two {kind.__name__} values, one for each seat")
    return tuple(pair)
