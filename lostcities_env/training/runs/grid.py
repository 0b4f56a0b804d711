"""The combinations of a sweep, each with its config and the name of its folder."""

import hashlib
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import Any, TypeAlias

from ... import literals
from ...errors import ConfigError
from ..config import Config, ConfigLike, load_config

MAX_RUNS = 1000
Grid: TypeAlias = Mapping[str, Any] | Iterable[str]

_RANGE = re.compile(r"([0-9]{1,18})\.\.([0-9]{1,18})")


def combinations(config: ConfigLike, grid: Grid) -> dict[str, Config]:
    """Each run's config, by the name of its folder."""
    axes = _axes(grid)
    if (count := math.prod(map(len, axes.values()))) > MAX_RUNS:
        raise _too_many(count)
    if empty := [key for key, values in axes.items() if not len(values)]:
        raise ConfigError(f"{empty[0]} has no values")
    varied = [key for key, values in axes.items() if len(values) > 1 or key == "seed"]
    runs: dict[str, Config] = {}
    names: dict[str, str] = {}
    for values in product(*axes.values()):
        chosen = dict(zip(axes, values, strict=True))
        typed = [f"{key}={value}" for key, value in chosen.items()]
        resolved = load_config(config, chosen if isinstance(grid, Mapping) else typed)
        name = _folder_name(",".join(f"{key}={chosen[key]}" for key in varied) or "run")
        if (content := resolved.model_dump_json()) in names:
            raise ConfigError(f"{name} is the same run as {names[content]}; list each value once")
        runs[name], names[content] = resolved, name
    return runs


def _axes(grid: Grid) -> dict[str, Sequence[Any]]:
    if isinstance(grid, Mapping):
        return {key: v if isinstance(v, list | tuple | range) else [v] for key, v in grid.items()}
    axes: dict[str, Sequence[Any]] = {}
    for text in [grid] if isinstance(grid, str) else grid:
        key, _, listed = (part.strip() for part in text.partition("="))
        if not key or not listed or key in axes:
            raise ConfigError(f"'{text[:80]}': expected each key once, as KEY=A,B,C or seed=0..4")
        axes[key] = [value for item in literals.split_commas(listed) for value in _expanded(item)]
    return axes


def _expanded(item: str) -> Sequence[Any]:
    if not (ends := _RANGE.fullmatch(item)):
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
    plain = re.sub(r"[^A-Za-z0-9_.,=+-]+", "_", text)[:100]
    digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:6]
    return plain if plain == text else f"{plain}-{digest}"
