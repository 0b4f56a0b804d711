"""The types of a config's values, which read text as people type it."""

import math
import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, JsonValue

from ... import literals, user_code
from ...game.rules import NAMED, as_text, stated
from .yaml_file import Plain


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


def _text(value: Any) -> Any:
    return value.__fspath__() if hasattr(value, "__fspath__") else value


def _specs(value: Any) -> Any:
    specs = [_text(spec) for spec in (value if isinstance(value, list | tuple) else [value])]
    if not specs or not all(isinstance(spec, str) and spec for spec in specs):
        raise ValueError("expected an agent, such as heuristic, or a list of at least one")
    return specs if len(specs) > 1 else specs[0]


def _specs_or_weights(value: Any) -> Any:
    if not isinstance(value, Mapping):
        return _specs(value)
    weights = {}
    for spec, weight in value.items():
        if not (isinstance(name := _text(spec), str) and name):
            raise ValueError(f"expected self, past or an agent as each key, not {spec!r}")
        try:
            weights[str(name)] = float(_decimal(weight))
        except ValueError as error:
            raise ValueError(f"the weight of {name} is {weight!r}: {error}") from None
        if not 0 <= weights[name] < math.inf:
            raise ValueError(f"the weight of {name} is {weight}: expected a number from 0")
    if not any(weights.values()):
        raise ValueError("expected at least one weight above 0, as in {self: 1, past: 1}")
    return weights


def _with_types(value: Any) -> Any:
    """Give each option the type that its text looks like, since no model converts options."""
    if isinstance(value, Mapping):
        return {str(key): _with_types(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_types(item) for item in value]
    value = literals.typed(value) if isinstance(value, Plain) else _text(value)
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("expected a finite number")
    return value


def _rules(value: Any) -> str | dict[str, int] | None:
    """Validate `env.rules`.

    Keys that mostly match a name are saved as that name and the changes.
    """
    if isinstance(value, Mapping):
        value = {str(key): _whole(number) for key, number in value.items()}
    keys = dict(sorted(stated(value).items()))
    for name, named in NAMED.items():
        changes = {key: number for key, number in keys.items() if named.get(key) != number}
        if named.keys() <= keys.keys() and len(changes) < len(named) / 2:
            return as_text(name, changes)
    return keys or None


def importable(*built_in: str) -> BeforeValidator:
    def check(spec: Any) -> str:
        if callable(spec):
            raise ValueError(
                "a config is text, so name it as 'module:callable', such as 'mine:Net'"
            )
        if not (isinstance(spec, str) and (spec in built_in or user_code.SPEC.fullmatch(spec))):
            raise ValueError(f"expected {', '.join([*built_in, 'module:callable'])}")
        return spec

    return BeforeValidator(check)


WHOLE = BeforeValidator(_whole)
Text = Annotated[str, Field(min_length=1), BeforeValidator(_text)]
Agents = Annotated[str | list[str], BeforeValidator(_specs)]
Opponents = Annotated[str | list[str] | dict[str, float], BeforeValidator(_specs_or_weights)]
Options = Annotated[dict[str, JsonValue], BeforeValidator(_with_types)]
Real = Annotated[float, BeforeValidator(lambda value: float(_decimal(value)))]
StatedRules = Annotated[str | dict[str, int] | None, BeforeValidator(_rules)]
Whole = Annotated[int, WHOLE]


def setting(default: Any, description: str, alias: str | None = None, **limits: Any) -> Any:
    extra = _as_schema(limits)
    return Field(default, alias=alias, description=description, json_schema_extra=extra, **limits)


def _as_schema(limits: dict[str, Any]) -> dict[str, Any]:
    names = {"ge": "minimum", "gt": "exclusiveMinimum", "le": "maximum", "lt": "exclusiveMaximum"}
    return {names[name]: limit for name, limit in limits.items()}


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
