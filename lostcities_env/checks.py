"""Checks at the boundary between users' values and our code."""

import difflib
import math
import numbers
import operator
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ValidationError

from .errors import ActionTypeError, InputError

T = TypeVar("T")
Model = TypeVar("Model", bound=BaseModel)

_HUGE = 2**62


def suggestion(word: object, choices: Iterable[str]) -> str:
    """A sentence that offers the closest choice, with a space before it; or nothing."""
    close = difflib.get_close_matches(str(word).lower(), list(choices), n=1)
    return f" Did you mean '{close[0]}'?" if close else ""


def integer(name: str, value: Any, low: int, high: int | None = None) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise InputError(f"{name} must be an integer, not {value!r}")
    is_too_high = high is not None and int(value) > high
    if int(value) < low or is_too_high:
        span = f"at least {low}" if high is None else f"from {low} to {high:,}"
        raise InputError(f"{name} must be {span}, not {value}")
    return int(value)


def number(name: str, value: Any, low: float = -math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not math.isfinite(value):
        raise InputError(f"{name} must be a finite number, not {value!r}")
    if float(value) < low:
        raise InputError(f"{name} must be at least {low}, not {value}")
    return float(value)


def one_of(name: str, value: Any, choices: Sequence[T]) -> T:
    """Return the choice that equals `value`, or raise. Neither True nor 1.0 passes for 1."""
    plain = value.item() if isinstance(value, np.generic) else value
    for choice in choices:
        if type(plain) is type(choice) and plain == choice:
            return choice
    raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")


def flag(name: str, value: Any) -> bool:
    return one_of(name, value, (False, True))


def validated(model: type[Model], data: Any) -> Model:
    """What a file holds, as a pydantic model. The first fault in it is raised."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(map(str, fault["loc"]))
        raise InputError(f"{key}: {fault['msg'].lower()}") from None


def version(name: str, value: Any, newest: int, oldest: int = 1) -> None:
    """Refuse a stored version that this release cannot read."""
    is_whole = type(value) in (int, float) and value % 1 == 0
    if not is_whole or value < oldest:
        raise InputError(f"{name} should be a whole number such as {oldest}, not {value!r}")
    if value > newest:
        raise InputError(
            f"{name} {value} is newer than the {newest} that this release reads; "
            "upgrade lostcities-env"
        )


def known_options(options: Iterable[str], valid: Sequence[str]) -> None:
    for name in options:
        if name not in valid:
            raise InputError(
                f"unknown option '{name}'.{suggestion(name, valid)} "
                f"The options are {', '.join(valid)}"
            )


def action_index(action: Any) -> int:
    try:
        if not isinstance(action, bool | np.bool_):
            return operator.index(action)
    except TypeError:
        pass
    raise ActionTypeError(f"an action must be an integer, not {action!r} ({type(action).__name__})")


def action_array(actions: Any, count: int) -> NDArray[np.int64]:
    """The actions as int64. One that is too large for int64 stays out of range, and cannot wrap."""
    try:
        array = np.asarray(actions)
    except (ValueError, TypeError, RuntimeError) as error:
        raise ActionTypeError(f"actions must be {count} integers: {error}") from error
    if array.shape != (count,):
        raise InputError(f"expected {count} actions, one for each game, not shape {array.shape}")
    if array.dtype.kind == "O" or isinstance(actions, (list, tuple)):
        indices = [action_index(action) for action in actions]
        return np.array([min(max(index, -_HUGE), _HUGE) for index in indices], np.int64)
    if array.dtype.kind not in "iu":
        raise ActionTypeError(f"actions must be integers, not {array.dtype}")
    return array.astype(np.int64)  # a copy, so it is contiguous and writable, as Numba expects
