"""From a file, a packaged name or a mapping, with overrides, to a validated `Config`."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import yaml
from pydantic import ValidationError

from ..errors import ConfigError
from ..game.checks import suggestion
from . import yaml_reader
from .config import Config
from .yaml_reader import Entry

ConfigLike: TypeAlias = Config | Mapping[str, Any] | str | os.PathLike[str]
Overrides: TypeAlias = Mapping[str, Any] | Iterable[str]

KEYS = tuple(Config().flat())
_SECTIONS = {key.partition(".")[0] for key in KEYS if "." in key}


def packaged_configs() -> dict[str, Path]:
    package = Path(__file__).parents[1]
    # The wheel carries them inside the package; a checkout has them at its top.
    folder = package / "configs" if (package / "configs").is_dir() else package.parent / "configs"
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def load_config(config: ConfigLike, overrides: Overrides | None = None) -> Config:
    if isinstance(config, Config):
        config = config.model_dump(exclude_unset=True)
    if isinstance(config, Mapping):
        source, entries = "config", list(_mapping_entries(config, "config"))
    else:
        path = _find(config)
        source, entries = str(path), yaml_reader.read_file(path)
    return _validate(_by_key(entries) | _by_key(_override_entries(overrides)), source)


def dump_config(config: Config) -> str:
    return yaml.safe_dump(config.model_dump(), sort_keys=False, allow_unicode=True)


def _find(config: Any) -> Path:
    if not isinstance(config, str | os.PathLike):
        raise ConfigError(f"a config is a file, a packaged name or a mapping, not {config!r}")
    path, packaged = os.path.expanduser(config), packaged_configs()
    if path in packaged and not os.path.isfile(path):
        return packaged[path]
    if not os.path.exists(path):
        raise ConfigError(
            f"{config}: no such file, and no packaged config of that name."
            f"{suggestion(Path(path).stem, packaged)} The packaged ones are {', '.join(packaged)}"
        )
    return Path(path)


def _mapping_entries(mapping: Mapping[str, Any], origin: str, prefix: str = "") -> Iterator[Entry]:
    for name, value in mapping.items():
        if isinstance(value, Mapping) and value and not prefix:
            yield from _mapping_entries(value, origin, f"{name}.")
        else:
            yield Entry(f"{prefix}{name}", value, origin)


def _override_entries(overrides: Overrides | None) -> list[Entry]:
    if isinstance(overrides, Mapping):
        return list(_mapping_entries(overrides, "overrides"))
    texts = [overrides] if isinstance(overrides, str) else overrides or []
    return [entry for text in texts for entry in yaml_reader.read_override(str(text))]


def _by_key(entries: list[Entry]) -> dict[str, Entry]:
    found: dict[str, Entry] = {}
    for entry in entries:
        key, value, origin, blank = entry
        if key in _SECTIONS:
            if value is None or (isinstance(value, Mapping) and not value):
                continue
            raise ConfigError(
                f"{origin}: {key} is a section and takes no value. Indent its keys below it as "
                f"'key: value', with a space after the colon: {_keys_in(key)}"
            )
        if key not in KEYS:
            raise ConfigError(f"{origin}: {_unknown(key)}")
        if key in found:
            raise ConfigError(f"{origin}: {key} is repeated; it was set by {found[key].origin}")
        if blank:
            raise ConfigError(f"{origin}: {key} is empty; give a value, or null to unset it")
        found[key] = entry
    return found


def _keys_in(section: str) -> str:
    return ", ".join(key.partition(".")[2] for key in KEYS if key.startswith(f"{section}."))


def _unknown(key: str) -> str:
    section, name = key.partition(".")[0], key.rpartition(".")[2]
    message = f"unknown key {key[:80]!r}."
    namesakes = [known for known in KEYS if known.rpartition(".")[2] == name]
    if len(namesakes) == 1 and (section in _SECTIONS or section == key):
        return f"{message} Did you mean '{namesakes[0]}'? Check its indentation"
    message += suggestion(key[:80], [*KEYS, *_SECTIONS])
    if section in _SECTIONS:
        return f"{message} The keys of {section} are {_keys_in(section)}"
    return f"{message} The keys at the top are {', '.join(Config.model_fields)}"


def _validate(entries: dict[str, Entry], source: str) -> Config:
    nested: dict[str, Any] = {}
    for key, value, *_ in entries.values():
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
