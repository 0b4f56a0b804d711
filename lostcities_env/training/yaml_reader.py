"""YAML as people save it, read into dotted keys whose values are still text.

YAML's own guesses at types are skipped (it reads 3e-4 as text and 010 as 8): the config's model
knows each key's type, and converts.
"""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from ..errors import ConfigError, InputError
from ..files import read_limited

MAX_BYTES, MAX_DEPTH, MAX_ENTRIES = 64 * 1024, 16, 2000

_NULLS = ("", "~", "null", "Null", "NULL")
_PLAIN_TAGS = {None, *(f"tag:yaml.org,2002:{t}" for t in ("str", "int", "float", "bool", "map"))}
_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


class Entry(NamedTuple):
    key: str
    value: Any
    origin: str  # where a message should point
    blank: bool = False  # nothing was written after the colon


def read_file(path: Path) -> list[Entry]:
    try:
        text = _decode(read_limited(path, MAX_BYTES))
    except InputError as error:
        raise ConfigError(f"{path}: {error}") from None
    root = _compose(text, str(path))
    if root is None:
        raise ConfigError(f"{path}: the file has no settings; write {{}} to take every default")
    if not isinstance(root, yaml.MappingNode):
        raise ConfigError(
            f"{path}, line {root.start_mark.line + 1}: expected lines of 'key: value', "
            "with a space after the colon"
        )
    return _Flattener(str(path), numbered=True).entries(root, "")


def read_override(text: str) -> list[Entry]:
    origin = f"override '{text[:80]}'"
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals or not key or not value or len(text) > MAX_BYTES:
        raise ConfigError(f"{origin}: expected KEY=VALUE, such as seed=3; null unsets a key")
    # An unquoted value is taken whole, so that a path may hold '#' or ': '.
    node = _compose(value, origin) if value[0] in "\"'{[!&*" else yaml.ScalarNode("", value)
    return _Flattener(origin, numbered=False).entries(node, key)


def _decode(data: bytes) -> str:
    encoding = next((name for bom, name in _BOMS if data.startswith(bom)), "utf-8-sig")
    if encoding == "utf-8-sig" and 0 in data[:2]:  # UTF-16 without its mark
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    text = data.decode(encoding, errors="replace")
    # A legacy encoding does no harm in a comment. `_Flattener` refuses it anywhere else.
    text = re.sub(r"\r\n?", "\n", text).rstrip("\x1a")
    return re.sub(r"[ \t\u00a0]+", _plain_spaces, text)


def _plain_spaces(gap: re.Match[str]) -> str:
    """Tabs and no-break spaces become spaces wherever their width cannot change the meaning."""
    text, start, end = gap.string, gap.start(), gap.end()
    before, after = text[start - 1 : start] if start else "\n", text[end : end + 1]
    indents = before == "\n" and ("\t" not in gap[0] or text.lstrip().startswith("{"))
    return " " * len(gap[0]) if indents or before == ":" or after in ("#", "\n", "") else gap[0]


def _compose(text: str, source: str) -> Any:
    try:
        depth = 0
        for event in yaml.parse(text, yaml.BaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            where = f"{source}, line {event.start_mark.line + 1 if event.start_mark else 1}"
            if depth > MAX_DEPTH:
                raise ConfigError(f"{where}: nested deeper than the limit of {MAX_DEPTH} levels")
            if (tag := getattr(event, "tag", None)) not in _PLAIN_TAGS:
                raise ConfigError(f"{where}: the tag {tag} is not allowed; write a plain value")
        documents = list(yaml.compose_all(text, yaml.BaseLoader))
    except yaml.MarkedYAMLError as error:
        raise ConfigError(_syntax_message(error, source)) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise ConfigError(
            f"{source}, line {line}: the character U+{error.character:04X} is not allowed; "
            "save the file as plain text in UTF-8"
        ) from None
    except (ValueError, OverflowError) as error:  # an escape such as "\UFFFFFFFF"
        raise ConfigError(f"{source}: not valid YAML: {error}") from None
    filled = [document for document in documents if document.value != ""]
    if len(filled) > 1:
        line = filled[1].start_mark.line + 1
        raise ConfigError(f"{source}, line {line}: a second document starts; remove the '---'")
    return filled[0] if filled else None


def _syntax_message(error: yaml.MarkedYAMLError, source: str) -> str:
    mark = error.problem_mark or error.context_mark
    if error.context_mark and error.context in (
        "while scanning a simple key",
        "while scanning a quoted scalar",
    ):
        mark = error.context_mark
    problem = " ".join(filter(None, (error.context, error.problem)))
    if "'\\t'" in problem:
        problem = "a tab is not allowed here; indent with spaces"
    elif "mapping values are not allowed" in problem or "block end" in problem:
        problem += "; check the indentation, and that each colon has a space after it"
    elif "escape" in problem:
        problem += "; put a path with backslashes in single quotes"
    return f"{source}, line {mark.line + 1 if mark else 1}: not valid YAML: {problem}"


class _Flattener:
    def __init__(self, source: str, numbered: bool) -> None:
        self._source, self._numbered, self._visits = source, numbered, 0

    def entries(self, node: yaml.Node, key: str) -> list[Entry]:
        return list(self._walk(node, key, self._origin(node), 0))

    def _origin(self, node: yaml.Node) -> str:
        return (
            f"{self._source}, line {node.start_mark.line + 1}" if self._numbered else self._source
        )

    def _walk(self, node: yaml.Node, key: str, origin: str, depth: int) -> Iterator[Entry]:
        self._visits += 1
        if self._visits > MAX_ENTRIES or depth > MAX_DEPTH:
            raise ConfigError(
                f"{origin}: with its aliases expanded, the config is past the limit of "
                f"{MAX_ENTRIES} entries or {MAX_DEPTH} levels"
            )
        if isinstance(node, yaml.SequenceNode):
            raise ConfigError(f"{origin}: {key} holds a list, and no key takes one")
        if isinstance(node, yaml.ScalarNode):
            if "\ufffd" in key + node.value:
                raise ConfigError(f"{origin}: the text is not in UTF-8; save the file as UTF-8")
            is_null = not node.style and node.value in _NULLS
            yield Entry(key, None if is_null else node.value, origin, is_null and not node.value)
            return
        if key and not node.value:
            yield Entry(key, {}, origin)

        own: list[Entry] = []
        merged: list[Entry] = []
        seen: dict[str, int] = {}
        for name, value in node.value:
            origin = self._origin(name)
            if not isinstance(name, yaml.ScalarNode):
                raise ConfigError(f"{origin}: a key must be a plain name")
            inner = f"{key}.{name.value}" if key else name.value
            if name.value in seen:
                raise ConfigError(
                    f"{origin}: {inner} is repeated; it is on line {seen[name.value]} too"
                )
            seen[name.value] = name.start_mark.line + 1
            if name.value == "<<":
                merged += self._walk(value, key, origin, depth + 1)
            else:
                own += self._walk(value, inner, origin, depth + 1)
        own_keys = {entry.key for entry in own}
        yield from (entry for entry in merged if entry.key not in own_keys)
        yield from own
