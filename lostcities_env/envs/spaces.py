"""Observation, action and state spaces."""

from typing import Any

import numpy as np
from gymnasium import spaces

from .._core import layout
from ..game.options import Options

# An observation space holds its rules as text, since a saved SB3 model keeps only its spaces.
RULES_ATTRIBUTE = "lostcities_rules"


class FloatBox(spaces.Box):
    """It equals the int8 box of the same values, so that SB3 lets a model of either play here."""

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, spaces.Box)
            and np.array_equal(self.low, other.low)
            and np.array_equal(self.high, other.high)
        )


def _box(parts: tuple[layout.Part, ...], options: Options) -> spaces.Box:
    dtype = options.observation_dtype
    sizes = [part.size for part in parts]
    lows = np.repeat([part.low for part in parts], sizes).astype(dtype)
    highs = np.repeat([part.high for part in parts], sizes).astype(dtype)
    box = spaces.Box if dtype is np.int8 else FloatBox
    return box(lows, highs, dtype=dtype)


def _observed(options: Options) -> tuple[layout.Part, ...]:
    return layout.COLOR_PARTS * options.rules.colors + layout.TABLE_PARTS


def observation_space(options: Options) -> spaces.Space[Any]:
    mask = spaces.Box(0, 1, (options.action_count,), np.int8)
    space = spaces.Dict({"observation": _box(_observed(options), options), "action_mask": mask})
    setattr(space, RULES_ATTRIBUTE, str(options.rules))
    return space


def action_space(options: Options) -> spaces.Space[Any]:
    return spaces.Discrete(options.action_count)


def state_space(options: Options) -> spaces.Box:
    return _box(_observed(options) + layout.PRIVILEGED_PARTS * options.rules.colors, options)
