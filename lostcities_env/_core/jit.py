"""How the core is compiled and cached."""

import contextlib
import functools
import hashlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])

# The core never allocates, so it can do without Numba's reference counting (`_nrt`).
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_HELPER_OPTIONS: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True, "forceinline": True}


@functools.cache
def _sources_digest() -> str:
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


@functools.cache
def _announce_compiling() -> None:
    print("lostcities: compiling the game core, which takes a few seconds", file=sys.stderr)


class _CoreCache(FunctionCache):
    """Numba watches only a function's own file, so it misses a change to a callee in another."""

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        checked = bool(numba.config.BOUNDSCHECK)  # type: ignore[attr-defined]
        return super()._index_key(sig, codegen), _sources_digest(), checked

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with contextlib.suppress(OSError):
            if (compiled := super().load_overload(sig, target_context)) is not None:
                return compiled
        _announce_compiling()
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError):
            super().save_overload(sig, data)


def helper(function: F) -> F:
    """Compile a function that only other compiled functions call."""
    return cast(F, numba.njit(**_HELPER_OPTIONS)(function))


def shared(function: F) -> F:
    """Leave a function as plain Python, and let compiled functions call it too."""
    return register_jitable(**_HELPER_OPTIONS)(function)


def kernel(function: F) -> F:
    """Compile a function that Python calls, and cache it on disk where that is possible."""
    dispatcher: Any = numba.njit(nogil=True, **_OPTIONS)(function)
    try:
        dispatcher._cache = _CoreCache(function)
    except RuntimeError:  # no folder can be written, so every process compiles
        _announce_compiling()
    return cast(F, dispatcher)
