"""What a run's result rests on beside its config: its user's code, and the processor."""

import ast
import contextlib
import hashlib
import importlib.util
import inspect
import platform
import re
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from .. import user_code

_PACKAGE = __name__.partition(".")[0]


def processor() -> str:
    with contextlib.suppress(OSError):  # only Linux has this file
        if named := re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text("utf-8")):
            return named[1]
    return platform.processor() or platform.machine()


def code_digest(specs: Iterable[str]) -> str | None:
    """A hash of the modules that these specs name, and of the user's modules that those import.

    Comments and layout do not count. Our own code is known by its release, and gives None.
    """
    sources: dict[str, str] = {}
    for spec in specs:
        found, name = user_code.resolve(spec), spec.partition(":")[0]
        if name == "__main__":  # a notebook has no source, and a script also holds the seed
            sources[spec] = _compiled(found)
        elif name.partition(".")[0] != _PACKAGE:
            _add_sources(sys.modules[name], sources)
    if not sources:
        return None
    return hashlib.sha256(repr(sorted(sources.items())).encode()).hexdigest()[:16]


def _add_sources(module: ModuleType, sources: dict[str, str]) -> None:
    if module.__name__ in sources:
        return
    tree = _tree_of(module)
    sources[module.__name__] = ast.unparse(tree)
    for name in _imports(tree, module.__package__):
        if (other := sys.modules.get(name)) and _is_the_users(other):
            _add_sources(other, sources)


def _tree_of(module: ModuleType) -> ast.Module:
    """The module's source as it was first seen, since a later edit does not change what runs."""
    file = getattr(module, "__file__", None) or ""
    if not (module.__spec__ and file.endswith(".py")):
        return ast.parse("")
    kept = vars(module.__spec__)
    if "lostcities_tree" not in kept:
        kept["lostcities_tree"] = ast.parse(Path(file).read_bytes())
    return kept["lostcities_tree"]


def _imports(tree: ast.Module, package: str | None) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (base, *(f"{base}.{alias.name}" for alias in node.names))


def _is_the_users(module: ModuleType) -> bool:
    file = Path(getattr(module, "__file__", None) or "")
    is_installed = {"site-packages", "dist-packages"} & set(file.parts)
    is_pythons = file.is_relative_to(sysconfig.get_path("stdlib"))
    is_ours = module.__name__.partition(".")[0] in (_PACKAGE, "__main__")
    return file.suffix == ".py" and not (is_installed or is_pythons or is_ours)


def _compiled(thing: Any) -> str:
    """The bytecode of a function, or of a class's methods."""
    functions = vars(thing).values() if inspect.isclass(thing) else [thing]
    codes = [function.__code__ for function in functions if inspect.isfunction(function)]
    parts = []
    for code in codes:
        codes += filter(inspect.iscode, code.co_consts)
        constants = [value for value in code.co_consts if not inspect.iscode(value)]
        parts.append((code.co_code, code.co_names, constants))
    return repr(parts)
