"""The user's code that a run rests on. Our own is known by its release.

Code in a file is known by its source, without comments and layout. Code with no file, as in a
notebook, is the same only while it is the same object.
"""

import ast
import importlib.util
import sys
import sysconfig
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from .. import user_code
from ..agents.policy.stored import digest_of

_THIS_PROCESS = uuid.uuid4().hex
# Each object that a spec of a script or a notebook has stood for, in the order they were seen.
_DEFINITIONS: dict[str, list[object]] = defaultdict(list)
# For each module's name: its `__spec__`, which a reload replaces, and its source when first seen.
_IMPORTED: dict[str, tuple[object, bytes]] = {}


class Code(NamedTuple):
    digest: str | None  # of all of it; None if there is none
    files: dict[str, str]  # the digest of each file, by the name that messages give it


def code_of(specs: Iterable[str], *, on_disk: bool = False) -> Code:
    """The modules that these specs name, and the user's modules that those import.

    They count as this process has imported them, since a later edit does not change what runs
    here. With `on_disk`, they count as a new process would find them.
    """
    sources = _Sources(on_disk)
    for spec in specs:
        sources.add_spec(spec)
    if not sources.by_module:
        return Code(None, {})
    every_source = repr(sorted(sources.by_module.items()))
    return Code(digest_of(every_source.encode()), sources.files)


class _Sources:
    def __init__(self, on_disk: bool) -> None:
        self.by_module: dict[str, str] = {}
        self.files: dict[str, str] = {}
        self._on_disk = on_disk

    def add_spec(self, spec: str) -> None:
        found = user_code.resolve(spec)
        name = spec.partition(":")[0]
        if user_code.is_ours(name):
            return
        file = Path(getattr(sys.modules[name], "__file__", None) or "")
        if not file.is_file():
            self._add(spec, spec, f"object {_number_of(spec, found)} of process {_THIS_PROCESS}")
            return
        self._add_module(name, file)
        if name == "__main__":  # a script can define one name several times, as in a loop
            self._add(spec, spec, f"object {_number_of(spec, found)}")

    def _add(self, name: str, label: str, source: str) -> None:
        self.by_module[name] = source
        self.files[label] = digest_of(source.encode())

    def _add_module(self, name: str, file: Path) -> None:
        if name in self.by_module:
            return
        is_package = file.name == "__init__.py"
        package = name if is_package else name.rpartition(".")[0]
        label = Path(*package.split("."), file.name).as_posix()
        content = file.read_bytes() if self._on_disk else _as_imported(name, file)
        if file.suffix != ".py":  # a compiled module
            self._add(name, label, content.hex())
            return
        with user_code.running(f"reading {label}"):
            tree = ast.parse(content)
        self._add(name, label, ast.unparse(tree))
        for imported in _imports(tree, package):
            if imported_file := _users_file(imported):
                self._add_module(imported, imported_file)


def _number_of(spec: str, found: object) -> int:
    """How many other objects had this name before this one."""
    earlier = _DEFINITIONS[spec]
    for number, known in enumerate(earlier):
        if known is found:
            return number
    earlier.append(found)
    return len(earlier) - 1


def _as_imported(name: str, file: Path) -> bytes:
    if name not in sys.modules:
        return file.read_bytes()
    module = sys.modules[name]
    this_import = module.__spec__ or module  # a script has no spec
    if name not in _IMPORTED or _IMPORTED[name][0] is not this_import:
        _IMPORTED[name] = (this_import, file.read_bytes())
    return _IMPORTED[name][1]


def _imports(tree: ast.Module, package: str) -> Iterator[str]:
    """Every name that the source imports. Some are not modules."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield alias.name
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield base
            for alias in node.names:
                yield f"{base}.{alias.name}"


def _users_file(name: str) -> Path | None:
    """The module's source, unless it is ours, Python's or installed. This imports nothing."""
    top, *inner = name.split(".")
    if top == "__main__" or user_code.is_ours(top):
        return None
    try:
        spec = importlib.util.find_spec(top)
    except ValueError:  # a module that was made in memory
        return None
    if spec is None:
        return None

    candidates = [] if inner else [Path(spec.origin or "")]
    for folder in spec.submodule_search_locations or ():
        stem = Path(folder, *inner)
        candidates.append(stem / "__init__.py")
        if inner:
            candidates.append(stem.with_suffix(".py"))
    for file in candidates:
        if file.suffix == ".py" and file.is_file():
            is_installed = {"site-packages", "dist-packages"} & set(file.parts)
            is_pythons = file.is_relative_to(sysconfig.get_path("stdlib"))
            return None if is_installed or is_pythons else file
    return None
