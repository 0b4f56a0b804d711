"""How the core is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

from ..errors import LostCitiesError
from . import numba_internals

if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
    raise LostCitiesError(
        "NUMBA_DISABLE_JIT is set, but the game's core runs only when it is compiled. Unset it; to "
        "debug a Numba function of your own, call its .py_func"
    )

F = TypeVar("F", bound=Callable[..., Any])

# The core never allocates, so it can do without Numba's reference counting (`_nrt`).
_OPTIONS: dict[str, Any] = {"error_model": "numpy"} | numba_internals.supported(
    {"_nrt": False, "no_cfunc_wrapper": True}
)
_HELPER_OPTIONS = _OPTIONS | numba_internals.supported(
    {"no_cpython_wrapper": True, "forceinline": True}
)


def helper(function: F) -> F:
    """Compile a function that only other compiled functions call."""
    return cast(F, numba.njit(**_HELPER_OPTIONS)(function))


def inlined(function: F) -> F:
    """As `helper`, for one that returns part of an array, which only an inlined function may."""
    return cast(F, numba.njit(inline="always", **_HELPER_OPTIONS)(function))


def shared(function: F) -> F:
    """Leave a function as plain Python, and let compiled functions call it too."""
    return register_jitable(**_HELPER_OPTIONS)(function)


def kernel(function: F) -> F:
    """Compile a function that Python calls, and cache it on disk where that is possible."""
    dispatcher: Any = numba.njit(nogil=True, **_OPTIONS)(function)
    numba_internals.cache_on_disk(dispatcher, function)
    return cast(F, dispatcher)
