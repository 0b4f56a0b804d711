"""From an SB3 model to an agent, or to a policy file."""

import copy
import functools
import os
from typing import Any

from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy

from ..._core.state import Array
from ...agents.base import BatchAgent
from ...agents.observation_agent import ObservationAgent
from ...agents.policy import Policy
from ...errors import InputError
from .policy import ColorSharingPolicy, rules_of


def to_agent(model: Any, deterministic: bool = True, name: str = "sb3") -> BatchAgent:
    """A `MaskablePPO` model as it is now. The agent always masks, and plays in batches."""
    policy = _policy_of(model)
    if isinstance(policy, ColorSharingPolicy):
        return Policy(policy.network.weights(), name, temperature=float(not deterministic))

    colors, whole_turn = rules_of(policy.observation_space, policy.action_space)
    # The last distribution holds a graph, which cannot be copied, and the optimiser is not needed.
    skipped = (getattr(policy.action_dist, "distribution", None), policy.optimizer)
    frozen = copy.deepcopy(policy, dict.fromkeys(map(id, skipped)))
    choose = functools.partial(_predict, frozen, colors, deterministic)  # so that it pickles
    return ObservationAgent(choose, whole_turn, batched=True, name=name)


def _predict(
    policy: Any, colors: int, deterministic: bool, observations: Array, masks: Array
) -> Any:
    if masks.shape[1] != policy.action_space.n:
        raise InputError(f"the model was trained with {colors} colours; use colors={colors}")
    both = {"observation": observations, "action_mask": masks}
    return policy.predict(both, deterministic=deterministic, action_masks=masks)[0]


def save_policy(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a policy file, which `lostcities eval` plays without torch."""
    policy = _policy_of(model)
    if not isinstance(policy, ColorSharingPolicy):
        raise InputError(
            "only a ColorSharingPolicy fits a policy file. For another, write a function that "
            "returns to_agent(MaskablePPO.load(...)), and name it as module:callable"
        )
    policy.network.weights().save(path)


def _policy_of(model: Any) -> Any:
    policy = getattr(model, "policy", model)
    if not isinstance(policy, MaskableActorCriticPolicy):
        raise InputError(
            f"expected a MaskablePPO model, not {model!r}. Load a .zip that you trust with "
            "MaskablePPO.load(path); wrap any other model in lc.ObservationAgent"
        )
    return policy
