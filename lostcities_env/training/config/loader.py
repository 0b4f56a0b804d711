"""From a file, a packaged name or a mapping, with overrides, to a validated `Config`."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from pydantic import ValidationError

from ... import literals
from ...errors import ConfigError, blaming
from ...game.checks import suggestion
from ...game.rules import stated
from . import advice, yaml_file
from .model import KEYS, OPTION_KEYS, RULES_KEY, SECTIONS, Config
from .yaml_file import Plain

ConfigLike: TypeAlias = Config | Mapping[str, Any] | str | os.PathLike[str]
Overrides: TypeAlias = Mapping[str, Any] | Iterable[str]

MAX_BASES = 16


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
    """Read and validate a config. It imports none of the code that the config names.

    Args:
        config: A YAML file, the name of a packaged one, or a mapping.
        overrides: A mapping of dotted keys, or a list of "KEY=VALUE".
    """
    source, entries = _layers(config)
    entries = _updated(entries, _overriding(overrides))
    _warn_of_two_budgets(entries)
    return _validate(_with_whole_rules(entries), source)


def dump_config(config: Config, given_only: bool = False) -> str:
    return yaml_file.dump(config.model_dump(exclude_unset=given_only))


def _layers(config: Any, above: tuple[Path, ...] = ()) -> tuple[str, dict[str, Entry]]:
    """The config's name for messages, and its entries merged over those that it extends."""
    if isinstance(config, Config):
        config = config.model_dump(exclude_unset=True)
    if isinstance(config, Mapping):
        source, folder, settings = "config", Path(), dict(config)
    else:
        path = _find(config)
        source, folder, settings = str(path), path.parent, _read(path)
        if path.resolve() in above or len(above) > MAX_BASES:
            chain = " extends ".join(file.name for file in (*above, path))
            problem = "in a circle" if path.resolve() in above else f"past the limit of {MAX_BASES}"
            raise ConfigError(f"configs extend each other {problem}: {chain}")
        above += (path.resolve(),)
    inherited: dict[str, Entry] = {}
    if not yaml_file.is_null(base := settings.pop("extends", None)):
        try:
            base = _find(base, folder)
        except ConfigError as error:
            raise ConfigError(f"{source}: extends: {error}") from None
        _, inherited = _layers(base, above)
    return source, _updated(inherited, _entries(settings, source))


def _find(config: Any, folder: Path = Path()) -> Path:
    if not config or not isinstance(config, str | os.PathLike):
        raise ConfigError(f"a config is a file, a packaged name or a mapping, not {config!r}")
    path, packaged = folder / os.path.expanduser(config), packaged_configs()
    if config in packaged and not os.path.isfile(path):
        return packaged[str(config)]
    if not os.path.exists(path):
        raise ConfigError(
            f"{path}: no such file, and no packaged config of that name."
            f"{suggestion(path.stem, packaged)} The packaged ones are {', '.join(packaged)}"
        )
    return path


def _read(path: Path) -> dict[str, Any]:
    if (settings := yaml_file.read_file(path)) is None:
        raise ConfigError(f"{path}: the file has no settings; write {{}} to take every default")
    if not isinstance(settings, dict):
        raise ConfigError(f"{path}: expected lines of 'key: value', with a space after the colon")
    return settings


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
        value = None if yaml_file.is_null(value) else literals.without_numpy(value)
        opens = key in SECTIONS or key in OPTION_KEYS
        if opens and isinstance(value, Mapping) and value:
            yield from _entries(value, source, f"{key}.")
        elif opens and not (blank or value in (None, {})):
            keys = advice.keys_in(key) or "your own"
            raise ConfigError(
                f"{origin}: {key} is a section and takes no value. Indent its keys below it as "
                f"'key: value', with a space after the colon: {keys}"
            )
        elif key in OPTION_KEYS or (opens and value is None):
            yield Entry(key, {}, origin)
        elif key == "extends":
            raise ConfigError(f"{origin}: extends belongs in the config itself")
        elif not opens:
            if key not in KEYS and key.rpartition(".")[0] not in (*OPTION_KEYS, RULES_KEY):
                raise ConfigError(f"{origin}: {advice.unknown_key(key)}")
            if blank:
                raise ConfigError(f"{origin}: {key} is empty; give a value, or null to unset it")
            yield Entry(key, value, origin)


def _updated(older: dict[str, Entry], entries: Iterable[Entry]) -> dict[str, Entry]:
    """Merge newer entries over older ones, key by key. A null for a section clears all its keys."""
    newer: dict[str, Entry] = {}
    for entry in entries:
        if (first := newer.setdefault(entry.key, entry)) is not entry:
            raise ConfigError(f"{entry.origin}: {entry.key} is repeated; see {first.origin}")
    cleared = tuple(f"{key}." for key in newer)
    return {key: entry for key, entry in older.items() if not key.startswith(cleared)} | newer


def _with_whole_rules(entries: dict[str, Entry]) -> dict[str, Entry]:
    """Fold keys such as `env.rules.cost` into the one value of `env.rules`."""
    merged = {key: entry for key, entry in entries.items() if not key.startswith(f"{RULES_KEY}.")}
    for key, value, origin in (entry for key, entry in entries.items() if key not in merged):
        base = merged[RULES_KEY].value if RULES_KEY in merged else None
        with blaming(RULES_KEY):
            keys = dict(base) if isinstance(base, Mapping) else stated(base)
        merged[RULES_KEY] = Entry(RULES_KEY, keys | {key.rpartition(".")[2]: value}, origin)
    return merged


def _warn_of_two_budgets(entries: dict[str, Entry]) -> None:
    budgets = [e for key, e in entries.items() if key.startswith("budget.") and e.value is not None]
    packaged = tuple(map(str, packaged_configs().values()))
    standing = [entry for entry in budgets if entry.origin.startswith(packaged)]
    if len(budgets) == 2 and len(standing) == 1:
        key, value, _ = standing[0]
        warnings.warn(
            f"the packaged config's {key} of {value} still stands, and may end the run first. "
            f"Set {key}=null to train for the whole of the other budget",
            stacklevel=3,
        )


def _validate(entries: dict[str, Entry], source: str) -> Config:
    nested: dict[str, Any] = {}
    for key, value, _ in entries.values():
        *sections, name = key.split(".")
        section = reduce(lambda outer, inner: outer.setdefault(inner, {}), sections, nested)
        section.setdefault(name, {} if key in OPTION_KEYS or key in SECTIONS else value)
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
                key = ".".join(map(str, problem["loc"]))
                problems.append(": ".join(filter(None, (source, key, cause))))
        raise ConfigError("\n".join(problems)) from None
