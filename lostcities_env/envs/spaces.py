"""Observation, action and state spaces."""

from typing import Any

import numpy as np
from gymnasium import spaces

from .._core import layout
from ..game.options import Options


def _box(parts: tuple[layout.Part, ...], options: Options) -> spaces.Box:
    dtype = options.observation_dtype
    bounds = np.repeat([(p.low, p.high) for p in parts], [p.size for p in parts], axis=0)
    return spaces.Box(*bounds.T.astype(dtype, order="C"), dtype=dtype)


def _observed(options: Options) -> tuple[layout.Part, ...]:
    return layout.COLOR_PARTS * options.rules.colors + layout.TABLE_PARTS


def observation_space(options: Options) -> spaces.Space[Any]:
    mask = spaces.Box(0, 1, (options.action_count,), np.int8)
    return spaces.Dict({"observation": _box(_observed(options), options), "action_mask": mask})


def action_space(options: Options) -> spaces.Space[Any]:
    return spaces.Discrete(options.action_count)


def state_space(options: Options) -> spaces.Box:
    return _box(_observed(options) + layout.PRIVILEGED_PARTS * options.rules.colors, options)
