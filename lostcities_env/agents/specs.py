"""Agents by name: `NAME`, `NAME[key=value,...]`, and either behind `search:` or `search[...]:`."""

import json
import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from .. import user_code
from ..errors import InputError
from ..text import literals
from .bots import BOTS
from .policy import Stored
from .policy.file import policy_path, read_policy
from .policy.stored import digest_of

ALIASES = {
    name: f"{name}-v1" for name in ("random", "greedy", "heuristic", "champion", "champion-small")
}
CHAMPIONS = {path.stem: path for path in (Path(__file__).parent / "policy").glob("*.safetensors")}
BUILT_IN = {name: name for name in (*BOTS, *CHAMPIONS)} | ALIASES
_SEARCH = re.compile(r"search(\[.*?\])?:(.*)", re.DOTALL)


@dataclass(frozen=True)
class Spec:
    """An agent's name in its parts. `find` adds the policy that it names, and runs no code."""

    name: str
    brackets: str = ""
    search: str | None = None  # the brackets of a search, if there is one
    built_in: str | None = None  # the frozen name of a bot or a champion
    policy: Stored | None = field(default=None, repr=False)
    digest: str | None = None  # of the policy's file

    @classmethod
    def parse(cls, spec: str | os.PathLike[str]) -> Self:
        """Split a spec, without looking at the disk. A path object is never a built-in's name."""
        text = os.fspath(spec)
        search = None
        match = _SEARCH.fullmatch(text)
        if match and isinstance(spec, str):
            search = match[1] or ""
            text = match[2]
        name = _without_brackets(text)
        built_in = BUILT_IN.get(name) if isinstance(spec, str) else None
        return cls(name, text[len(name) :], search, built_in)

    @property
    def is_code(self) -> bool:
        return self.policy is None and bool(user_code.SPEC.fullmatch(self.name))

    @property
    def as_files(self) -> tuple[Self, Self]:
        """The two ways to read it as a file, whose own name may end in brackets."""
        return replace(self, name=self.name + self.brackets, brackets=""), self

    @property
    def meaning(self) -> str:
        """The spec with a frozen name for a built-in agent, and a digest for a file's path."""
        if self.policy and not self.built_in:
            return self.by_digest(self.policy.digest())
        return self._with_name(self.built_in or self.name)

    def by_digest(self, digest: str) -> str:
        return self._with_name(f"policy {digest}")

    def _with_name(self, name: str) -> str:
        search = "" if self.search is None else f"search{self.search}:"
        return search + name + self.brackets

    def label(self, options: dict[str, Any]) -> str:
        """What results call the agent, given these options beside those in its brackets."""
        if not options:
            return (self.built_in or self.name) + self.brackets
        every_option = options_in(self.brackets) | options
        settings = ",".join(f"{key}={_as_text(value)}" for key, value in every_option.items())
        return f"{self.built_in or self.name}[{settings}]"


def find(agent: str | os.PathLike[str], copies: Path | None = None) -> Spec:
    """Parse a spec, and read the policy that it names. A run's own `copies` come first."""
    parsed = Spec.parse(agent)
    for spec in parsed.as_files:
        if copies and (copies / copy_name(spec.name)).exists():
            return _with_policy(replace(spec, built_in=None), copies / copy_name(spec.name))
    for spec in parsed.as_files:
        path = os.path.expanduser(spec.name)
        if parsed.built_in and spec.name == parsed.name:
            if os.path.isfile(policy_path(path)):
                other = f", or {spec.built_in} for ours" if spec.name in ALIASES else ""
                raise InputError(
                    f"'{spec.name}' is both a built-in agent and a file or run here. "
                    f"Write ./{spec.name} for yours{other}"
                )
        elif os.path.isfile(path) or os.path.isdir(path):
            return _with_policy(replace(spec, built_in=None), path)
    shipped = CHAMPIONS.get(parsed.built_in or "")
    return _with_policy(parsed, shipped) if shipped else parsed


def copy_name(name: str) -> str:
    """The file name under which a run keeps its copy of the policy with this name."""
    return f"{digest_of(name.encode(errors='replace'))}.safetensors"


def options_in(brackets: str) -> dict[str, Any]:
    """The options in text such as "[temperature=1]", each with the type that it looks like."""
    options: dict[str, Any] = {}
    for setting in filter(None, literals.split_commas(brackets[1:-1])):
        key, text = literals.key_and_value(setting)
        if not (key.isidentifier() and text) or key in options:
            raise InputError(
                f"{brackets}: expected each option once, as key=value, such as temperature=1 or "
                f"deals=16, and not '{setting}'"
            )
        is_quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "\"'"
        options[key] = text[1:-1] if is_quoted else literals.typed(text)
    return options


def _without_brackets(text: str) -> str:
    """The text before the brackets at its end, which may hold quotes and brackets of their own."""
    if not text.endswith("]"):
        return text
    depth = 0
    place = len(text)
    for piece in reversed(literals.pieces(text)):
        if piece == "]":
            depth += 1
        elif piece == "[":
            depth -= 1
        place -= len(piece)
        if depth == 0:
            return text[:place]
    return text


def _with_policy(spec: Spec, path: str | Path) -> Spec:
    policy, digest = read_policy(path)
    return replace(spec, policy=policy, digest=digest)


def _as_text(value: Any) -> str:
    """An option's value, written so that `options_in` reads it back."""
    if isinstance(value, str):
        is_plain = literals.typed(value) == value and re.fullmatch(r"[^\s,\[\]{}'\"]+", value)
        return value if is_plain else f"'{value}'"
    return json.dumps(value) if isinstance(value, bool | None) else str(value)
