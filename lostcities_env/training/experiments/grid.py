"""From a sweep's configs and values, to the settings and the folder of each run."""

import hashlib
import math
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice, pairwise, product
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from ...errors import ConfigError
from ...text import literals
from ..config import ConfigLike, Overrides
from ..config.fields import may_be_one_game

MAX_RUNS = 1000
Grid: TypeAlias = Mapping[str, Any] | Iterable[str]

_RANGE = re.compile(r"([0-9]{1,18})\.\.([0-9]{1,18})")
_RULES_KEYS = ("env.rules", "evaluation.rules")
_OPENING_MARKS = ("'", '"', "[", "{")


class Combination(NamedTuple):
    """The arguments of `load_config` for one run."""

    config: ConfigLike
    overrides: Overrides


def combinations(configs: Sequence[Any], grid: Grid) -> dict[str, Combination]:
    """Each run's config, by the path of its folder within the sweep's."""
    by_folder = _by_folder(configs)
    axes = _axes(grid)
    count = len(by_folder) * math.prod(len(values) for values in axes.values())
    if count > MAX_RUNS:
        raise _too_many(count)
    for key, values in axes.items():
        if not len(values):
            raise ConfigError(f"{key} has no values")

    varied = [key for key, values in axes.items() if len(values) > 1 or key == "seed"]
    runs: dict[str, Combination] = {}
    for folder, config in by_folder.items():
        for combination in product(*axes.values()):
            chosen = dict(zip(axes, combination, strict=True))
            as_typed = [f"{key}={value}" for key, value in chosen.items()]
            label = ",".join(f"{key}={chosen[key]}" for key in varied) or "run"
            name = os.path.join(folder, _folder_name(label))
            if name in runs:
                raise ConfigError(f"{name} is listed twice; list each value once")
            runs[name] = Combination(config, chosen if isinstance(grid, Mapping) else as_typed)
    return runs


def _by_folder(configs: Sequence[Any]) -> dict[str, ConfigLike]:
    """Each of several configs has a folder, named after its file. A single one needs none."""
    if not configs:
        raise ConfigError("a sweep needs at least one config")
    if len(configs) == 1:
        return {"": configs[0]}
    folders: dict[str, ConfigLike] = {}
    for number, config in enumerate(configs, 1):
        is_file = isinstance(config, str | os.PathLike)
        name = _folder_name(Path(config).stem) if is_file else f"config-{number}"
        if name in folders:
            raise ConfigError(f"two configs would share the folder {name}; rename one of them")
        folders[name] = config
    return folders


def _axes(grid: Grid) -> dict[str, Sequence[Any]]:
    """The values of each key."""
    if isinstance(grid, Mapping):
        return {key: _values_of(literals.plain_data(given)) for key, given in grid.items()}
    texts = [grid] if isinstance(grid, str) else grid
    axes: dict[str, Sequence[Any]] = {}
    for text in texts:
        key, listed = literals.key_and_value(text)
        if not key or not listed or key in axes:
            raise ConfigError(f"'{text[:80]}': expected each key once, as KEY=A,B,C or seed=0..4")
        items = literals.split_commas(listed)
        if key in _RULES_KEYS:
            _require_separate_games(key, items)
        axes[key] = [value for item in items for value in _expanded(item)]
    return axes


def _require_separate_games(key: str, items: list[str]) -> None:
    """Refuse text that `train` would read as one game, and a sweep as several."""
    for before, item in pairwise(items):
        are_bare = not any(text.startswith(_OPENING_MARKS) for text in (before, item))
        if are_bare and may_be_one_game(before, item, len(items)):
            raise ConfigError(
                f"{key}: {before},{item} may be one game or two. Put each game in quotes, and on a "
                f"command line the whole setting in other quotes: \"{key}='{before},{item}'\" or "
                f"\"{key}='{before}','{item}'\""
            )


def _values_of(given: Any) -> Sequence[Any]:
    if isinstance(given, str | Mapping) or not isinstance(given, Iterable):
        return [given]
    if isinstance(given, Sequence):
        return given
    return literals.plain_data(list(islice(given, MAX_RUNS + 1)))


def _expanded(item: str) -> Sequence[Any]:
    """The values of a range such as 0..4, or else the item alone."""
    ends = _RANGE.fullmatch(item)
    if not ends:
        return [item]
    values = range(int(ends[1]), int(ends[2]) + 1)
    if not values:
        raise ConfigError(f"the range {item} is empty; write the lower end first")
    if len(values) > MAX_RUNS:
        raise _too_many(len(values))
    return values


def _too_many(count: int) -> ConfigError:
    return ConfigError(f"the sweep has at least {count:,} runs; the limit is {MAX_RUNS:,}")


def _folder_name(text: str) -> str:
    """The text if any file system takes it, and else what is plain in it, with a hash."""
    plain = re.sub(r"[^A-Za-z0-9_.,=+-]+", "_", text)[:100]
    digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:6]
    return plain if plain == text else f"{plain}-{digest}"
