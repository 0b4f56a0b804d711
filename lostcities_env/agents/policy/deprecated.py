"""Names of release 0.1.0 that the package no longer uses. They still work, with a warning.

Each class here is a base of the class that had those names.
"""

import functools
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from ..._core.choosing import ILLEGAL, OUTPUTS
from ..._core.state import Array
from .architecture import POINTS_PER_UNIT, Outputs, Shape

FIRST_RELEASE_RAMP = 0.1


def _warn(name: str, replacement: str, stacklevel: int = 3) -> None:
    warnings.warn(f"{name} is deprecated; use {replacement}", DeprecationWarning, stacklevel)


def also_as_in_0_1_0(method: Callable[..., Array]) -> Callable[..., Array]:
    """Decorate a method whose arguments changed, so that an old-style call goes to `_old_NAME`."""

    @functools.wraps(method)
    def dispatch(self: Any, *args: Any, **kwargs: Any) -> Array:
        if self._is_old_call(*args, *kwargs.values()):
            return getattr(self, f"_old_{method.__name__}")(*args, **kwargs)
        return method(self, *args, **kwargs)

    return dispatch


class OldPolicy:
    def logits(self: Any, h: Array, observations: Array, masks: Array) -> tuple[Array, Array]:
        """Deprecated: the masked logits of the cards, and the unmasked ones of the draws."""
        _warn("policy.logits", "policy.outputs(observations, masks)")
        cards, draws = self.network._logits(h, observations, masks)
        return np.where(cards > ILLEGAL, cards, -np.inf), draws

    def _is_old_call(self, *arguments: Any) -> bool:
        return len(arguments) == 3

    def _old_choose(self: Any, h: Array, observations: Array, masks: Array) -> Array:
        _warn("choose with features", "policy.choose(policy.outputs(...), masks)", stacklevel=4)
        cards, draws = self.network._logits(h, observations, masks)
        return self.choose(Outputs(cards, draws, None, None, None), masks)


class OldInference:
    def trunk(self: Any, observations: Array) -> Array:
        _warn("policy.network.trunk", "policy.outputs(observations, masks)")
        return self.encode(observations)

    def layer(self: Any, name: str, inputs: Array) -> Array:
        _warn("policy.network.layer", "policy.weights.tensors")
        return self._layer(name)(inputs)

    def judge(self: Any, h: Array, hidden: Array) -> Array:
        _warn("policy.network.judge", "policy.outputs(observations, masks, privileged)")
        return self.critic(h, hidden)[1]

    def margin_to_come(self: Any, judged: Array) -> Array:
        _warn("policy.network.margin_to_come", "policy.outputs(observations, masks, privileged)")
        return POINTS_PER_UNIT * self._layer("margin")(judged).sum(axis=(0, 2))

    def _is_old_call(self, *arguments: Any) -> bool:
        """Tell the forms apart: the new one is given games, and the old one only plain arrays."""
        return not any(np.asarray(argument).dtype.names for argument in arguments)

    def _old_draw_luck(self: Any, judged: Array, hidden: Array, places: Array) -> Array:
        _warn("draw_luck with places", "lc.evaluate(adjust_luck=True)", stacklevel=4)
        return POINTS_PER_UNIT * self._deck_luck(judged, hidden, *np.divmod(places, OUTPUTS))


class OldConfig:
    @property
    def ramp(self: Any) -> float:
        """Deprecated: `shaping.ramp`, or what release 0.1.0 took where it is unset."""
        _warn("Config.ramp", "config.shaping.ramp")
        if self.shaping.ramp is not None:
            return self.shaping.ramp
        return 0.0 if self.init_from else FIRST_RELEASE_RAMP


class OldNetworkSection:
    @property
    def shape(self: Any) -> Shape:
        _warn("config.network.shape", "config.shape")
        return Shape(self.width, self.blocks, self.gated, self.critic_blocks)
