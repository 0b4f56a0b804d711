"""From a file, a packaged name or a mapping, with overrides, to a validated `Config`."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from pydantic import ValidationError

from ...checks import suggestion
from ...errors import ConfigError, config_key
from ...game.rules import stated
from ...text import literals, yaml_file
from ...text.yaml_file import Plain
from . import advice
from .model import BUDGET_KEYS, KEYS, OPTION_KEYS, RULES_KEY, SECTIONS, Config

ConfigLike: TypeAlias = Config | Mapping[str, Any] | str | os.PathLike[str]
Overrides: TypeAlias = Mapping[str, Any] | Iterable[str]
Layer: TypeAlias = tuple[str, dict[str, Any]]  # where it comes from, and its values by dotted key

MAX_BASES = 16
_NULLS = ("~", "null", "Null", "NULL")
# Each of these keys takes the place of what a packaged config says about the network.
_REPLACES = {
    "init_from": ("network.width", "network.blocks", "network.gated", "network.critic_blocks"),
    "network.encoder": ("network.blocks", "network.gated"),
}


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
    layers = _layers(config)
    own_source, _ = layers[-1]
    merged, sources = _merged([*layers, _layer("overrides", _overriding(overrides))])
    try:
        return Config.model_validate(_nested(merged))
    except ValidationError as error:
        lines = []
        for problem in error.errors():
            key = _key_at(problem["loc"], merged)
            shown = f"{key} is {merged[key]!r:.80}" if key in merged else key
            cause = problem["msg"].removeprefix("Value error, ")
            cause = cause.replace("Input should", "it should")
            parts = [sources.get(key, own_source), shown, cause]
            lines.append(": ".join(part for part in parts if part))
        raise ConfigError("\n".join(lines)) from None


def overridden_keys(overrides: Overrides | None) -> set[str]:
    """The dotted keys that overrides give a value."""
    _, values = _layer("overrides", _overriding(overrides))
    return {key for key, value in values.items() if value is not None}


def own_keys(config: ConfigLike, overrides: Overrides | None = None) -> set[str]:
    """The dotted keys whose values the user wrote, and did not take from a packaged config."""
    merged, sources = _merged([*_layers(config), _layer("overrides", _overriding(overrides))])
    return {key for key in merged if not _is_packaged(sources[key])}


def dump_config(config: Config, given_only: bool = False) -> str:
    return yaml_file.dump(config.model_dump(exclude_unset=given_only))


def _key_at(location: tuple[int | str, ...], given: Collection[str]) -> str:
    """The key or the section at which pydantic has found a problem."""
    key = ".".join(map(str, location[:2]))
    return key if key in KEYS or key in given else key.partition(".")[0]


def _merged(layers: list[Layer]) -> tuple[dict[str, Any], dict[str, str]]:
    """The last value of each dotted key, and where it comes from."""
    merged: dict[str, Any] = {}
    sources: dict[str, str] = {}
    for source, values in layers:
        cleared = tuple(f"{key}." for key in values)  # a null for a section clears all its keys
        merged = {key: value for key, value in merged.items() if not key.startswith(cleared)}
        if any(values.get(key) is not None for key in BUDGET_KEYS):
            merged = {key: value for key, value in merged.items() if key not in BUDGET_KEYS}
        for key in _replaced_by(values):
            if key in merged and _is_packaged(sources[key]):
                del merged[key]
        merged |= values
        sources |= dict.fromkeys(values, source)
    return merged, sources


def _replaced_by(values: dict[str, Any]) -> Iterator[str]:
    for key, replaced in _REPLACES.items():
        if values.get(key) is not None:
            yield from replaced


def _is_packaged(source: str) -> bool:
    return Path(source).resolve() in (path.resolve() for path in packaged_configs().values())


def _layers(config: Any, above: tuple[Path, ...] = ()) -> list[Layer]:
    """The configs that this one extends, the first base first, and then its own values."""
    if isinstance(config, Config):
        config = config.model_dump(exclude_unset=True)
    if isinstance(config, Mapping):
        source = "config"
        folder = Path()
        settings = dict(config)
    else:
        path = _find(config)
        source = str(path)
        folder = path.parent
        settings = yaml_file.read(path)
        if settings is None:
            raise ConfigError(f"{path}: the file has no settings; write {{}} to take every default")
        if not isinstance(settings, dict):
            raise ConfigError(
                f"{path}: expected lines of 'key: value', with a space after the colon"
            )
        if path.resolve() in above or len(above) > MAX_BASES:
            chain = " extends ".join(file.name for file in (*above, path))
            problem = "in a circle" if path.resolve() in above else f"past the limit of {MAX_BASES}"
            raise ConfigError(f"configs extend each other {problem}: {chain}")
        above += (path.resolve(),)
    base = settings.pop("extends", None)
    if _is_null(base):
        return [_layer(source, settings.items())]
    with config_key(f"{source}: extends"):
        base = _find(base, folder)
    return [*_layers(base, above), _layer(source, settings.items())]


def _find(config: Any, folder: Path = Path()) -> Path:
    if not config or not isinstance(config, str | os.PathLike):
        raise ConfigError(f"a config is a file, a packaged name or a mapping, not {config!r}")
    path = folder / os.path.expanduser(config)
    packaged = packaged_configs()
    if config in packaged and not os.path.isfile(path):
        return packaged[str(config)]
    if not os.path.exists(path):
        raise ConfigError(
            f"{path}: no such file, and no packaged config of that name."
            f"{suggestion(path.stem, packaged)} The packaged ones are {', '.join(packaged)}"
        )
    return path


def _overriding(overrides: Overrides | None) -> Iterator[tuple[str, Any]]:
    if isinstance(overrides, Mapping):
        yield from overrides.items()
        return
    texts = [overrides] if isinstance(overrides, str) else overrides or []
    for text in map(str, texts):
        key, value = literals.key_and_value(text)
        if not key or not value or len(text) > yaml_file.MAX_BYTES:
            raise ConfigError(f"'{text[:80]}' should be KEY=VALUE, as in seed=3; null unsets a key")
        if value[0] in "\"'{[!&*":
            yield key, yaml_file.parse(value, key)
        else:
            yield key, Plain(value)  # it is taken whole, so that a path may hold '#' or ': '


def _layer(source: str, settings: Iterable[tuple[Any, Any]]) -> Layer:
    values: dict[str, Any] = {}
    with config_key(source):
        for key, value in _dotted(settings):
            if key in values:
                raise ConfigError(f"{key} is repeated")
            values[key] = value
    return source, values


def _dotted(settings: Iterable[tuple[Any, Any]], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each value under its dotted key. An unknown key, or an empty value, is refused."""
    for name, given in settings:
        key = f"{prefix}{name}"
        value = None if _is_null(given) else literals.plain_data(given)
        is_blank = isinstance(value, Plain) and not value
        if key not in (*SECTIONS, *OPTION_KEYS):
            if key not in KEYS and key.rpartition(".")[0] not in (*OPTION_KEYS, RULES_KEY):
                raise ConfigError(advice.unknown_key(key))
            if is_blank:
                raise ConfigError(f"{key} is empty; give a value, or null to unset it")
            yield key, value
        elif isinstance(value, Mapping) and value:
            yield from _dotted(value.items(), f"{key}.")
        elif not (is_blank or value in (None, {})):
            raise ConfigError(
                f"{key} is a section and takes no value. Indent its keys below it as 'key: value', "
                f"with a space after the colon: {advice.keys_in(key) or 'your own'}"
            )
        elif value is None or key in OPTION_KEYS:
            yield key, {}


def _nested(values: dict[str, Any]) -> dict[str, Any]:
    """Values by dotted key, as a mapping of sections."""
    nested: dict[str, Any] = {}
    # A key such as `env.rules.cost` changes the value of `env.rules`, so it comes after it.
    for key in sorted(values, key=lambda key: key.count(".")):
        *sections, name = key.split(".")
        place = nested
        for section in sections:
            inner = place.get(section) or {}
            with config_key(RULES_KEY):
                place[section] = dict(inner) if isinstance(inner, Mapping) else stated(inner)
            place = place[section]
        place[name] = values[key]
    return nested


def _is_null(value: Any) -> bool:
    return value is None or (isinstance(value, Plain) and value in _NULLS)
