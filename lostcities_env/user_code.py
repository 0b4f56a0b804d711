"""Import and call what a user names as `module:callable`."""

import contextlib
import importlib
import inspect
import os
import re
import sys
from collections.abc import Callable, Iterator
from typing import Any

from .errors import InputError, LostCitiesError

SPEC = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")


@contextlib.contextmanager
def running(what: str) -> Iterator[None]:
    """Report an error in the user's code with their traceback as its cause."""
    try:
        yield
    except LostCitiesError:
        raise
    except Exception as error:
        raise InputError(f"{what} raised {type(error).__name__}: {error}") from error


def resolve(spec: str) -> Callable[..., Any]:
    module, _, attributes = spec.partition(":")
    if os.getcwd() not in sys.path:  # an installed command does not look there by itself
        sys.path.append(os.getcwd())
    with running(f"importing '{spec}'"):
        try:
            importlib.invalidate_caches()
            found: Any = importlib.import_module(module)
        except ModuleNotFoundError as error:
            if not f"{module}.".startswith(f"{error.name}."):
                raise
            raise InputError(
                f"cannot import '{spec}': {error}. Put it in the working folder or on PYTHONPATH"
            ) from None
    for attribute in attributes.split("."):
        if not hasattr(found, attribute):
            raise InputError(f"cannot import '{spec}': there is no '{attribute}' in {module}")
        found = getattr(found, attribute)
    if not callable(found):
        raise InputError(f"'{spec}' should be a class or a function, not {type(found).__name__}")
    return found


def require_accepts(spec: str, /, *args: Any, **options: Any) -> None:
    try:
        signature = inspect.signature(resolve(spec))
    except InputError:
        raise
    except ValueError:  # a built-in function may have no signature
        return
    try:
        # An unknown option is reported before a missing one.
        signature.bind_partial(*args, **options)
        signature.bind(*args, **options)
    except TypeError as error:
        takes = ", ".join(signature.parameters) or "no arguments"
        raise InputError(f"cannot call '{spec}': {error}. It takes {takes}") from None


def call(spec: str, /, *args: Any, **options: Any) -> Any:
    require_accepts(spec, *args, **options)
    with running(f"'{spec}'"):
        return resolve(spec)(*args, **options)
