"""Import and call what a user names as `module:callable`."""

import contextlib
import importlib
import inspect
import os
import pkgutil
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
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
    except (Exception, SystemExit) as error:
        raise InputError(f"{what} raised {type(error).__name__}: {error}") from error


def resolve(spec: str) -> Callable[..., Any]:
    """The class or the function that a spec names. It is looked for in the working folder first."""
    module, _, attributes = spec.partition(":")
    with running(f"importing '{spec}'"), _working_folder_first():
        try:
            found = pkgutil.resolve_name(spec)
        except (ModuleNotFoundError, AttributeError) as error:
            # Either the spec names something that is missing, or the module itself has failed.
            if error.name in attributes.split("."):
                cause = f"there is no '{error.name}' in {module}"
            elif f"{module}.".startswith(f"{error.name}."):
                cause = f"{error}. Put it in the working folder or on PYTHONPATH"
            else:
                raise
            raise InputError(f"cannot import '{spec}': {cause}") from None
    _require_unhidden(module)
    if not callable(found):
        raise InputError(f"'{spec}' should be a class or a function, not {type(found).__name__}")
    return found


def spec_of(thing: Any) -> str:
    """The `module:callable` of a class or a function, such as one from a notebook's cell."""
    module = getattr(thing, "__module__", "")
    name = getattr(thing, "__qualname__", "")
    if name and getattr(sys.modules.get(module), name, None) is thing:
        return f"{module}:{name}"
    raise InputError(
        "a run stores its code by name, so give a class or a function from the top level of a "
        "file or a cell, as it is defined now, and not an instance; or its name, as in 'mine:Net'"
    )


@contextlib.contextmanager
def _working_folder_first() -> Iterator[None]:
    """Look there first, as Python does for a script. Later imports still look there, last."""
    folder = os.getcwd()
    if folder not in sys.path:
        sys.path.append(folder)
    sys.path.insert(0, folder)
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.path.remove(folder)


def is_ours(module: str) -> bool:
    """Whether a module's name lies in this package."""
    return module.partition(".")[0] == __package__


def _require_unhidden(name: str) -> None:
    """Refuse a module from elsewhere, if the working folder has one of the same name."""
    # A clone holds a second copy of this package, and the installed one is the one that is meant.
    if name == "__main__" or is_ours(name):
        return
    imported = getattr(sys.modules.get(name), "__file__", None)
    stem = Path(*name.split("."))
    own = [file for file in (stem / "__init__.py", stem.with_suffix(".py")) if file.is_file()]
    if own and own[0].resolve() != Path(imported or "").resolve():
        raise InputError(
            f"{own[0]} is hidden by another module called {name}, from {imported or 'Python'}. "
            "Rename your file, or start a new process if that one is no longer wanted"
        )


def require_accepts(spec: str, /, *args: Any, **options: Any) -> None:
    """Refuse arguments that the spec's callable does not take."""
    function = resolve(spec)
    try:
        signature = inspect.signature(function)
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
