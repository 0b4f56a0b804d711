"""The types of a config's values, which read text as people type it."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from decimal import Decimal
from itertools import pairwise
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, PlainValidator

from ... import user_code
from ...game.rules import Rules, stated
from ...text import literals, yaml_file

MAX_LISTED_RULES = 64


def _decimal(value: Any) -> Decimal:
    """Numbers as people type them: 3e-4, 2_000_000, "6", and 010 for ten."""
    text = str(value).strip()
    if len(text) <= 64 and literals.NUMBER.fullmatch(text):
        return Decimal(text)
    if re.fullmatch(r"[-+]?[0-9][0-9.]*(?:[,' \u00a0\u202f.][0-9.eE-]+)+", text):
        raise ValueError("write a decimal point, and group digits only with _ (0.0003, 2_000_000)")
    raise ValueError("expected a finite number, such as 512, 0.003 or 2e6")


def _whole(value: Any) -> int:
    number = _decimal(value)
    if number != number.to_integral_value():
        raise ValueError("expected a whole number")
    if re.fullmatch(r"[1-9][0-9]{0,2}\.000", str(value).strip()):
        raise ValueError("this could be thousands or a decimal; write it without the point")
    return int(number)


def _specs(value: Any) -> Any:
    specs = value if isinstance(value, list) else [value]
    if not specs or not all(isinstance(spec, str) and spec for spec in specs):
        raise ValueError("expected an agent, such as heuristic, or a list of at least one")
    return specs if len(specs) > 1 else specs[0]


def _specs_or_weights(value: Any) -> Any:
    if not isinstance(value, Mapping):
        return _specs(value)
    weights = {}
    for spec, weight in value.items():
        if not literals.NUMBER.fullmatch(str(weight)) or float(weight) < 0:
            raise ValueError(f"the weight of {spec} is {weight!r}: expected a number from 0")
        weights[os.fspath(spec) if isinstance(spec, os.PathLike) else spec] = float(weight)
    if not any(weights.values()):
        raise ValueError("expected at least one weight above 0, as in {self: 1, past: 1}")
    return weights


def _stated_rules(value: Any) -> dict[str, int]:
    if isinstance(value, Mapping):
        value = {str(key): _whole(number) for key, number in value.items()}
    return stated(value)


def _listed_rules(value: Any) -> list[dict[str, int]]:
    if value == []:
        raise ValueError("the list is empty; name at least one game, as in [standard, small]")
    entries = value if isinstance(value, list) else [value]
    if len(entries) > MAX_LISTED_RULES:
        raise ValueError(f"the list has {len(entries):,} rules; the limit is {MAX_LISTED_RULES}")
    for before, entry in pairwise(entries):
        if isinstance(entry, yaml_file.Unspaced) and may_be_one_game(before, entry, len(entries)):
            raise ValueError(
                f"{before},{entry} may be one game or two. For two, put a space after the comma. "
                "For one, put it in quotes, and on a command line put the whole setting in other "
                f"quotes: \"KEY=[standard, '{before},{entry}']\""
            )
    return list(map(_stated_rules, entries))


def may_be_one_game(first: str, second: str, listed: int) -> bool:
    """Whether two neighbours among so many listed rules could be one, such as "small,cost=5"."""
    first_key, _ = literals.key_and_value(first)
    key, value = literals.key_and_value(second)
    # The standard game needs no name, so beside one change it is there for comparison.
    is_comparison = first == "standard" and listed == 2
    return bool(value) and key != first_key and not is_comparison


def _whole_rules(value: Any) -> tuple[Rules, ...] | None:
    return None if value is None else distinct(Rules(**keys) for keys in _listed_rules(value))


def distinct(listed: Iterable[Rules]) -> tuple[Rules, ...]:
    """The rules of a list, which is refused if two of its entries are the same game."""
    counts = Counter(listed)
    for rules, count in counts.items():
        if count > 1:
            raise ValueError(f"the rules {rules} are listed {count} times; list each game once")
    return tuple(counts)


def importable(*built_in: str) -> BeforeValidator:
    def check(spec: Any) -> str:
        if callable(spec):
            spec = user_code.spec_of(spec)
        if not (isinstance(spec, str) and (spec in built_in or user_code.SPEC.fullmatch(spec))):
            raise ValueError(f"expected {', '.join([*built_in, 'module:callable'])}")
        return spec

    return BeforeValidator(check)


WHOLE = BeforeValidator(_whole)
Whole = Annotated[int, WHOLE]
Real = Annotated[float, BeforeValidator(lambda value: float(_decimal(value)))]
Text = Annotated[str, Field(min_length=1)]
Agents = Annotated[str | list[str], BeforeValidator(_specs)]
Opponents = Annotated[str | list[str] | dict[str, float], BeforeValidator(_specs_or_weights)]
Options = Annotated[dict[str, JsonValue], BeforeValidator(yaml_file.typed)]
_RULES_INPUT = str | dict[str, int] | list[str | dict[str, int]] | None
# This gives the keys that each entry states, which the section then makes into whole `Rules`.
StatedRules = Annotated[Any, PlainValidator(_listed_rules, _RULES_INPUT)]
ListedRules = Annotated[tuple[Rules, ...] | None, PlainValidator(_whole_rules, _RULES_INPUT)]


def setting(default: Any, description: str, **limits: Any) -> Any:
    names = {"ge": "minimum", "gt": "exclusiveMinimum", "le": "maximum"}
    in_schema = {names[name]: limit for name, limit in limits.items()}
    return Field(default, description=description, json_schema_extra=in_schema, **limits)


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
