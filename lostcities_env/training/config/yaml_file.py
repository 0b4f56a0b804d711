"""YAML as people save it, read into mappings, lists and text.

YAML's own guesses at types are skipped (it reads 3e-4 as text and 010 as 8): the config's model
knows each key's type, and converts.
"""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from ... import literals
from ...errors import ConfigError, InputError
from ...files import read_limited

MAX_BYTES, MAX_DEPTH, MAX_ENTRIES = 64 * 1024, 16, 2000

_TAGS = {None, *(f"tag:yaml.org,2002:{tag}" for tag in ("str", "int", "float", "bool", "map"))}
_ADVICE = {
    "mapping values": "check the indentation, and that each colon has a space after it",
    "block end": "check the indentation",
    "escape": "put a path with backslashes in single quotes",
}


class Plain(str):
    """Text that was written without quotes, and so may stand for a number, a boolean or null."""


class Key(str):
    line: int


_MERGE = Key("<<")


def read_file(path: Path) -> Any:
    try:
        data = read_limited(path, MAX_BYTES)
    except InputError as error:
        raise ConfigError(f"{path}: {error}") from None
    # A legacy encoding does no harm in a comment. The loader refuses it anywhere else.
    return parse(data.decode(json.detect_encoding(data), errors="replace").rstrip("\x1a"), path)


def parse(text: str, source: object) -> Any:
    try:
        documents = [found for found in yaml.load_all(text, _Loader) if found != ""]
    except yaml.MarkedYAMLError as error:
        unclosed = error.context in (
            "while scanning a simple key",
            "while scanning a quoted scalar",
        )
        mark = error.context_mark if unclosed else error.problem_mark
        problem = " ".join(filter(None, (error.context, error.problem)))
        problem += "".join(f"; {advice}" for cue, advice in _ADVICE.items() if cue in problem)
        raise ConfigError(f"{source}, line {mark.line + 1 if mark else 1}: {problem}") from None
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        raise ConfigError(f"{source}: not plain YAML text: {error}") from None
    return documents[0] if documents else None


def is_null(value: Any) -> bool:
    return value is None or (isinstance(value, Plain) and value in ("~", "null", "Null", "NULL"))


def dump(settings: dict[str, Any]) -> str:
    return yaml.dump(settings, Dumper=_Dumper, sort_keys=False, allow_unicode=True)


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> Any:
        """Write text in quotes if it would otherwise be read back as a number, as "3e-4" would."""
        style = None if isinstance(literals.typed(text), str) else "'"
        return self.represent_scalar("tag:yaml.org,2002:str", str(text), style)


_Dumper.add_multi_representer(str, _Dumper.represent_text)
_Dumper.add_representer(str, _Dumper.represent_text)


def _refusal(problem: str, mark: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=mark)


class _Loader(yaml.BaseLoader):
    depth = entries = documents = 0

    def peek(self, index: int = 0) -> str:
        """Read tabs and no-break spaces between values as spaces. Inside a value they are kept."""
        character: str = super().peek(index)
        return " " if character in "\t\u00a0" else character

    def scan_to_next_token(self) -> None:
        super().scan_to_next_token()
        indent = self.buffer[self.pointer - self.column : self.pointer]
        if "\t" in indent and indent.isspace() and not self.flow_level and self.peek() != "\0":
            raise _refusal("a tab is not allowed here; indent with spaces", self.get_mark())

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.peek_event()
        if (tag := getattr(event, "tag", None)) not in _TAGS:
            raise _refusal(f"the tag {tag} is not allowed; write a plain value", event.start_mark)
        with self._deeper("nested deeper", event.start_mark):
            node: Any = super().compose_node(parent, index)
        if tag == "tag:yaml.org,2002:str":
            node.style = "'"
        return node

    def construct_document(self, node: Any) -> Any:
        self.documents += node.value != ""
        if self.documents > 1:
            raise _refusal("a second document starts; remove the '---'", node.start_mark)
        return self._value(node)

    def _value(self, node: Any) -> Any:
        with self._deeper("with its aliases expanded, it is larger", node.start_mark):
            if isinstance(node, yaml.MappingNode):
                return self._mapping(node)
            if isinstance(node, yaml.SequenceNode):
                return [self._value(item) for item in node.value]
        if "\ufffd" in node.value:
            raise _refusal("the text is not in UTF-8; save the file as UTF-8", node.start_mark)
        return node.value if node.style else Plain(node.value)

    def _mapping(self, node: Any) -> Any:
        mapping: dict[Key, Any] = {}
        for name, value in node.value:
            if not isinstance(text := self._value(name), str):
                raise _refusal("a key must be a plain name", name.start_mark)
            key = Key(text)
            key.line = name.start_mark.line + 1
            if key in mapping:
                first = next(earlier.line for earlier in mapping if earlier == key)
                raise _refusal(f"{key} is repeated; it is on line {first} too", name.start_mark)
            mapping[key] = self._value(value)
        if isinstance(mapping.get(_MERGE), dict):
            return _merged(mapping.pop(_MERGE), mapping)
        return mapping

    @contextlib.contextmanager
    def _deeper(self, problem: str, mark: Any) -> Iterator[None]:
        self.depth, self.entries = self.depth + 1, self.entries + 1
        # Each entry is counted four times: its key and its value, in two passes.
        if self.depth > MAX_DEPTH + 1 or self.entries > 4 * MAX_ENTRIES:
            limit = f"{MAX_DEPTH} levels or {MAX_ENTRIES} entries"
            raise _refusal(f"{problem} than the limit of {limit}", mark)
        yield
        self.depth -= 1


def _merged(base: Any, own: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(own, dict)):
        return own
    return base | {key: _merged(base.get(key), value) for key, value in own.items()}
