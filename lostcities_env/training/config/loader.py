"""From a file, a packaged name or a mapping, with overrides, to a validated `Config`."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import yaml
from pydantic import ValidationError

from ...errors import ConfigError
from ...game.checks import suggestion
from . import yaml_file
from .model import KEYS, SECTIONS, Config
from .yaml_file import Plain

ConfigLike: TypeAlias = Config | Mapping[str, Any] | str | os.PathLike[str]
Overrides: TypeAlias = Mapping[str, Any] | Iterable[str]


class Entry(NamedTuple):
    key: str  # dotted
    value: Any
    origin: str  # where a message should point


def packaged_configs() -> dict[str, Path]:
    package = Path(__file__).parents[2]
    # The wheel carries them inside the package; a checkout has them at its top.
    folder = package / "configs" if (package / "configs").is_dir() else package.parent / "configs"
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def load_config(config: ConfigLike, overrides: Overrides | None = None) -> Config:
    source, settings = _read(config)
    return _validate(_by_key(_entries(settings, source)) | _by_key(_overriding(overrides)), source)


def dump_config(config: Config) -> str:
    return yaml.safe_dump(config.model_dump(), sort_keys=False, allow_unicode=True)


def _read(config: Any) -> tuple[str, Mapping[str, Any]]:
    if isinstance(config, Config):
        return "config", config.model_dump(exclude_unset=True)
    if isinstance(config, Mapping):
        return "config", config
    if not isinstance(config, str | os.PathLike):
        raise ConfigError(f"a config is a file, a packaged name or a mapping, not {config!r}")
    name, packaged = os.path.expanduser(config), packaged_configs()
    path = packaged[name] if name in packaged and not os.path.isfile(name) else Path(name)
    if not os.path.exists(path):
        raise ConfigError(
            f"{config}: no such file, and no packaged config of that name."
            f"{suggestion(path.stem, packaged)} The packaged ones are {', '.join(packaged)}"
        )
    if (settings := yaml_file.read_file(path)) is None:
        raise ConfigError(f"{path}: the file has no settings; write {{}} to take every default")
    if not isinstance(settings, dict):
        raise ConfigError(f"{path}: expected lines of 'key: value', with a space after the colon")
    return str(path), settings


def _overriding(overrides: Overrides | None) -> Iterator[Entry]:
    if isinstance(overrides, Mapping):
        yield from _entries(overrides, "overrides")
        return
    for text in map(str, [overrides] if isinstance(overrides, str) else overrides or []):
        source = f"override '{text[:80]}'"
        key, _, value = (part.strip() for part in text.partition("="))
        if not key or not value or len(text) > yaml_file.MAX_BYTES:
            raise ConfigError(f"{source}: expected KEY=VALUE, such as seed=3; null unsets a key")
        # An unquoted value is taken whole, so that a path may hold '#' or ': '.
        parsed = yaml_file.parse(value, source) if value[0] in "\"'{[!&*" else Plain(value)
        yield from _entries({key: parsed}, source)


def _entries(settings: Mapping[str, Any], source: str, prefix: str = "") -> Iterator[Entry]:
    for name, value in settings.items():
        key = f"{prefix}{name}"
        origin = f"{source}, line {name.line}" if isinstance(name, yaml_file.Key) else source
        blank = isinstance(value, Plain) and not value
        if isinstance(value, Plain) and value in ("~", "null", "Null", "NULL"):
            value = None
        if key in SECTIONS and isinstance(value, Mapping):
            yield from _entries(value, source, f"{key}.")
        elif key in SECTIONS and not (blank or value is None):
            raise ConfigError(
                f"{origin}: {key} is a section and takes no value. Indent its keys below it as "
                f"'key: value', with a space after the colon: {_keys_in(key)}"
            )
        elif key not in SECTIONS:
            if key not in KEYS:
                raise ConfigError(f"{origin}: {_unknown(key)}")
            if blank:
                raise ConfigError(f"{origin}: {key} is empty; give a value, or null to unset it")
            yield Entry(key, value, origin)


def _by_key(entries: Iterable[Entry]) -> dict[str, Entry]:
    found: dict[str, Entry] = {}
    for entry in entries:
        if (first := found.setdefault(entry.key, entry)) is not entry:
            raise ConfigError(f"{entry.origin}: {entry.key} is repeated; see {first.origin}")
    return found


def _keys_in(section: str) -> str:
    return ", ".join(key.partition(".")[2] for key in KEYS if key.startswith(f"{section}."))


def _unknown(key: str) -> str:
    section, name = key.partition(".")[0], key.rpartition(".")[2]
    message = f"unknown key {key[:80]!r}."
    namesakes = [known for known in KEYS if known.rpartition(".")[2] == name]
    if len(namesakes) == 1 and (section in SECTIONS or section == key):
        return f"{message} Did you mean '{namesakes[0]}'? Check its indentation"
    message += suggestion(key[:80], [*KEYS, *SECTIONS])
    if section in SECTIONS:
        return f"{message} The keys of {section} are {_keys_in(section)}"
    return f"{message} The keys at the top are {', '.join(Config.model_fields)}"


def _validate(entries: dict[str, Entry], source: str) -> Config:
    nested: dict[str, Any] = {}
    for key, value, _ in entries.values():
        section, _, name = key.rpartition(".")
        (nested.setdefault(section, {}) if section else nested)[name] = value
    try:
        return Config.model_validate(nested)
    except ValidationError as error:
        problems = []
        for problem in error.errors():
            cause = (
                problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
            )
            if entry := entries.get(".".join(map(str, problem["loc"][:2]))):
                shown = "null" if entry.value is None else repr(entry.value)[:80]
                problems.append(f"{entry.origin}: {entry.key} is {shown}: {cause}")
            else:
                problems.append(f"{source}: {cause}")
        raise ConfigError("\n".join(problems)) from None
