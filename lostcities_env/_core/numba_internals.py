"""The one place that uses Numba's private names. Without them, the core is only slower."""

import contextlib
import functools
import hashlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba


def supported(options: dict[str, Any]) -> dict[str, Any]:
    """Those of Numba's undocumented options that this version has."""
    try:
        from numba.core.cpu import CPUTargetOptions
    except ImportError:
        return {}
    return {name: value for name, value in options.items() if hasattr(CPUTargetOptions, name)}


def cache_on_disk(dispatcher: Any, function: Callable[..., Any]) -> None:
    """Cache a compiled function under a hash of all the core's sources.

    Numba's `cache=True` watches only the function's own file, and so misses a change to a callee.
    """
    try:
        dispatcher._cache = _cache_class()(function)
    except (ImportError, AttributeError, TypeError, RuntimeError):  # or no folder can be written
        _announce_compiling()


@functools.cache
def _cache_class() -> Any:
    from numba.core.caching import FunctionCache

    index_key = FunctionCache._index_key
    sources = sorted(Path(__file__).parent.glob("*.py"))
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()

    class CoreCache(FunctionCache):
        def _index_key(self, sig: Any, codegen: Any) -> Any:
            checked = bool(numba.config.BOUNDSCHECK)  # type: ignore[attr-defined]
            return index_key(self, sig, codegen), digest, checked

        def load_overload(self, sig: Any, target_context: Any) -> Any:
            try:
                compiled = super().load_overload(sig, target_context)
                if compiled is not None:
                    return compiled
            except Exception:  # unpickling a damaged file can raise anything
                with contextlib.suppress(OSError):
                    self.flush()
            _announce_compiling()
            return None

        def save_overload(self, sig: Any, data: Any) -> None:
            with contextlib.suppress(Exception):  # the index may be damaged and read-only
                super().save_overload(sig, data)

    return CoreCache


@functools.cache
def _announce_compiling() -> None:
    print("lostcities: compiling the game core, which takes a few seconds", file=sys.stderr)
