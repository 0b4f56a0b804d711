"""YAML, read into mappings, lists and text.

YAML's own guesses at types are skipped, since it reads 3e-4 as text and 010 as 8.
"""

import math
import re
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

import yaml

from ..errors import ConfigError, InputError
from ..files import read_limited
from . import literals

MAX_BYTES = 64 * 1024
MAX_DEPTH = 16
MAX_ENTRIES = 2000

_ADVICE = {
    "mapping values": "check the indentation, and that each colon has a plain space after it",
    "expected key": "check the indentation",
    "escape": "put a path with backslashes in single quotes",
    "cannot start any token": "indent with spaces, and put a value that starts with @ in quotes",
    "tab character": "indent with spaces",
    "nesting depth": f"it is nested deeper than the limit of {MAX_DEPTH} levels",
}


class Plain(str):
    """Text that was written without quotes, and so may stand for a number, a boolean or null."""


class Unspaced(Plain):
    """An entry of a list in brackets, with only a comma between it and an unquoted one before."""


def read(path: Path) -> Any:
    try:
        data = read_limited(path, MAX_BYTES)
    except InputError as error:
        raise ConfigError(f"{path}: {error}") from None
    return parse(data, path)


def parse(content: bytes | str, source: object) -> Any:
    """The one document in the text, or None. Errors name `source`."""
    try:
        _require_limits(content)
        documents = [found for found in yaml.load_all(content, _Loader) if found != ""]
    except yaml.MarkedYAMLError as error:
        problem = " ".join(filter(None, (error.context, error.problem)))
        is_unclosed = "simple key" in problem or "quoted scalar" in problem
        mark = error.context_mark if is_unclosed else error.problem_mark
        line = mark.line + 1 if mark else 1
        remedies = [advice for cue, advice in _ADVICE.items() if cue in problem]
        raise ConfigError(f"{source}, line {line}: {'; '.join([problem, *remedies])}") from None
    except (yaml.YAMLError, UnicodeError) as error:
        cause = getattr(error, "reason", error)
        raise ConfigError(f"{source}: the text is not in UTF-8 ({cause}); save it so") from None
    if len(documents) > 1:
        raise ConfigError(f"{source}: it holds a second document; remove the '---' before it")
    return documents[0] if documents else None


def typed(value: Any) -> Any:
    """The same value, or nest of them, with the type that each unquoted text looks like."""
    if isinstance(value, Mapping):
        return {str(key): typed(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [typed(item) for item in value]
    return literals.typed(value) if isinstance(value, Plain) else value


def dump(settings: dict[str, Any]) -> str:
    return yaml.dump(settings, Dumper=_Dumper, sort_keys=False, allow_unicode=True)


def _require_limits(content: bytes | str) -> None:
    """Measure the text before it is loaded, since deep nesting crashes the loader.

    An alias counts as all that it stands for, since a few lines of them can fill the memory.
    """
    sizes: dict[str | None, float] = {}  # by anchor
    opened: list[tuple[str | None, float]] = []  # each open collection's anchor and start
    count = 0.0
    for event in yaml.parse(content, _Loader):
        if isinstance(event, yaml.AliasEvent):
            count += sizes.get(event.anchor, 1)
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, count))
            sizes[event.anchor] = math.inf  # an alias inside its own anchor has no end
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = count - start
        if isinstance(event, yaml.ScalarEvent | yaml.CollectionStartEvent):
            count += 1
        if len(opened) > MAX_DEPTH:
            raise _refusal(f"it is nested deeper than the limit of {MAX_DEPTH} levels", event)
        if count > 2 * MAX_ENTRIES + 1:  # an entry is a key and a value
            raise _refusal(f"with its aliases expanded, it has over {MAX_ENTRIES} entries", event)


def _refusal(problem: str, place: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=place.start_mark)


# Where PyYAML has libyaml, that parser is used, since it also takes a tab after a colon.
class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    yaml_implicit_resolvers = {
        "<": [("tag:yaml.org,2002:merge", re.compile("<<$"))],
        None: [("plain", re.compile(""))],
    }

    def construct_plain(self, node: Any) -> Plain:
        return Plain(self.construct_scalar(node))

    def construct_list(self, node: Any) -> list[Any]:
        entries = self.construct_sequence(node)
        for place, (before, entry) in enumerate(pairwise(node.value), start=1):
            are_plain = before.tag == entry.tag == "plain"
            if are_plain and entry.start_mark.index == before.end_mark.index + len(","):
                entries[place] = Unspaced(entries[place])
        return entries

    def construct_unique_keys(self, node: Any) -> Any:
        keys = [key for key, _ in node.value] if isinstance(node, yaml.MappingNode) else []
        for place, key in enumerate(keys):
            if any(key.value == earlier.value for earlier in keys[:place]):
                raise _refusal(f"{key.value} is repeated", key)
        return self.construct_mapping(node)

    def refuse_tag(self, node: Any) -> None:
        raise _refusal(f"the tag {node.tag} is not allowed; write a plain value", node)

    yaml_constructors = {
        "plain": construct_plain,
        "tag:yaml.org,2002:bool": construct_plain,
        "tag:yaml.org,2002:int": construct_plain,
        "tag:yaml.org,2002:float": construct_plain,
        "tag:yaml.org,2002:str": yaml.SafeLoader.construct_scalar,
        "tag:yaml.org,2002:seq": construct_list,
        "tag:yaml.org,2002:map": construct_unique_keys,
        None: refuse_tag,
    }


class _Dumper(yaml.SafeDumper):
    """Puts text in quotes if it would otherwise be read back as another type, as "3e-4" would."""

    def represent_text(self, text: str) -> Any:
        style = None if isinstance(literals.typed(text), str) else "'"
        return self.represent_scalar("tag:yaml.org,2002:str", str(text), style)


_Dumper.add_multi_representer(str, _Dumper.represent_text)
_Dumper.add_representer(str, _Dumper.represent_text)
