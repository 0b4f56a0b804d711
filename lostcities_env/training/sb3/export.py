"""From an SB3 model to an agent, or to a policy file."""

import copy
import gc
import os
import pickle
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.vec_env import VecNormalize
from torch import Tensor

from ..._core.state import Array
from ...agents.base import BatchAgent
from ...agents.observation_agent import ObservationAgent
from ...agents.policy import Policy, Weights
from ...errors import InputError
from ...game.rules import Rules, RulesLike
from ..network import uncompiled, weights_of
from ..network.saving import plays_as_saved
from ..network.seeding import seeded_globals
from .policy import ColorSharingPolicy, colors_and_turns, rules_of_model


def to_agent(
    model: Any,
    deterministic: bool = True,
    name: str = "sb3",
    normalizer: VecNormalize | Literal[False] | None = None,
) -> BatchAgent:
    """A `MaskablePPO` model, as it is now, as an agent that always masks and plays in batches.

    Args:
        model: The model, or its policy.
        deterministic: Play the most likely move, and do not sample.
        name: What results call the agent. They also say if it samples.
        normalizer: The `VecNormalize` that the model was trained under, if it no longer has it.
            False says that it read raw observations.
    """
    policy = _policy_of(model)
    if not isinstance(model, MaskablePPO) and not isinstance(policy, ColorSharingPolicy):
        model = _model_of(policy)
    if not deterministic:
        name += "[deterministic=false]"
    rules = rules_of_model(model)
    agent: BatchAgent
    if isinstance(policy, ColorSharingPolicy):
        if normalizer and normalizer.norm_obs:
            raise InputError("ColorSharingPolicy reads raw observations, and takes no normalizer")
        if weights := _weights_that_play_alike(policy, rules):
            agent = Policy(weights, name, temperature=float(not deterministic))
        else:
            agent = _predicting_agent(policy, None, deterministic, name)
    else:
        statistics = None if normalizer is False else _normalizer_of(model, normalizer)
        agent = _predicting_agent(policy, statistics, deterministic, name)
    agent.trained_on = (rules,)
    return agent


def _predicting_agent(policy: Any, normalizer: Any, deterministic: bool, name: str) -> BatchAgent:
    colors, whole_turn = colors_and_turns(policy.observation_space, policy.action_space)
    # The last distribution holds a graph, which cannot be copied, and the optimiser is not needed.
    skipped = (getattr(policy.action_dist, "distribution", None), policy.optimizer)
    frozen = copy.deepcopy(policy, dict.fromkeys(map(id, skipped)))
    choose = _Predictor(frozen, _scalings(normalizer), colors, deterministic)
    return ObservationAgent(choose, whole_turn, batched=True, name=name)


def load(path: str, deterministic: bool = True, normalizer: Any = None) -> BatchAgent:
    """A `MaskablePPO` .zip as an agent. A zip can run code, so load only those that you trust.

    As a spec, it is `lostcities_env.training.sb3:load[path=model.zip]`.

    Args:
        path: What `model.save` wrote.
        deterministic: Play the most likely move, and do not sample.
        normalizer: What `VecNormalize.save` wrote, if the model was trained under one; or False.
    """
    file = Path(str(path)).expanduser()
    if not (file.is_file() or file.with_name(f"{file.name}.zip").is_file()):
        raise InputError(f"{path}: no such file")
    with seeded_globals(0):  # loading reseeds the process's generators
        model = MaskablePPO.load(file, device="cpu")
    statistics = normalizer and pickle.loads(Path(normalizer).expanduser().read_bytes())
    name = f"{path}[normalizer={normalizer}]" if normalizer else str(path)
    return to_agent(model, deterministic, name, statistics)


def save_policy(model: Any, path: str | os.PathLike[str], rules: RulesLike = None) -> None:
    """Write a model of `ColorSharingPolicy` as a policy file, which every command takes.

    It records `rules`, or else those that the model was trained on.
    """
    policy = _policy_of(model)
    weights = None
    if isinstance(policy, ColorSharingPolicy):
        weights = _weights_that_play_alike(policy, Rules.of(rules or rules_of_model(model)))
    if weights is None:
        raise InputError(
            "only a ColorSharingPolicy fits a policy file, and only if no subclass or hook changes "
            "its play. For another, save the model and name it as the module:callable "
            "'lostcities_env.training.sb3:load[path=model.zip]'"
        )
    weights.save(path)


class _Scaling(NamedTuple):
    """A copy of `VecNormalize`'s scaling of one key, since a loaded one cannot be pickled."""

    mean: Array
    deviation: Array
    limit: float


def _scalings(normalizer: Any) -> dict[str, _Scaling]:
    return {
        key: _Scaling(seen.mean.copy(), np.sqrt(seen.var + normalizer.epsilon), normalizer.clip_obs)
        for key, seen in (normalizer.obs_rms if normalizer else {}).items()
    }


@dataclass
class _Predictor:
    policy: Any
    scalings: dict[str, _Scaling]
    colors: int
    deterministic: bool

    def __call__(self, observations: Array, masks: Array) -> Any:
        if masks.shape[1] != self.policy.action_space.n:
            raise InputError(
                f"the model was trained with {self.colors} colours; use colors={self.colors}"
            )
        seen: Any = {"observation": observations, "action_mask": masks}
        for key, (mean, deviation, limit) in self.scalings.items():
            seen[key] = np.clip((seen[key] - mean) / deviation, -limit, limit).astype(np.float32)
        return self.policy.predict(seen, deterministic=self.deterministic, action_masks=masks)[0]


def _normalizer_of(model: Any, given: VecNormalize | None) -> VecNormalize | None:
    """The `VecNormalize` that scales the model's observations, if one does."""
    attached = model.get_vec_normalize_env() if isinstance(model, MaskablePPO) else None
    normalizer = given or attached
    if normalizer is None:
        _require_raw_observations(model)
        return None
    if not normalizer.norm_obs:
        return None
    has_seen_nothing = any(statistics.count < 1 for statistics in normalizer.obs_rms.values())
    has_trained = getattr(model, "num_timesteps", 0) > 0
    if has_trained and has_seen_nothing:
        raise InputError(
            "this VecNormalize is new, and lacks the statistics that the model was trained with. "
            "Load the saved one with VecNormalize.load"
        )
    space = _policy_of(model).observation_space
    if any(space[key].dtype == np.int8 for key in normalizer.norm_obs_keys or ()):
        warnings.warn(
            "SB3 truncates normalised observations to int8 when it learns from them. Make the "
            "environment with observation_dtype='float32', and VecNormalize with "
            "norm_obs_keys=['observation']",
            stacklevel=3,
        )
    return normalizer


def _require_raw_observations(model: Any) -> None:
    """Refuse a model that was, or may have been, trained under a VecNormalize that it has lost.

    Only two private names of SB3 show this. The game's observations are whole numbers, so a last
    observation with fractions was normalised. SB3 forgets that observation when it is given an
    environment, and then shows only that there was a VecNormalize.
    """
    if not isinstance(model, MaskablePPO):
        problem = "a policy without its model does not show whether it had a VecNormalize"
    elif model._last_obs:
        has_fractions = any((values % 1).any() for values in dict(model._last_obs).values())
        if not has_fractions:
            return
        problem = "this model was trained under VecNormalize, and plays wrongly without it"
    elif model._last_original_obs:
        problem = "this model was trained under VecNormalize, which it has lost"
    else:
        return
    raise InputError(
        f"{problem}. Use to_agent(model, normalizer=...), or name its file: "
        "load[path=...,normalizer=...]. If it read raw observations, pass normalizer=False"
    )


def _model_of(policy: Any) -> Any:
    """The model in this process that holds the policy, since a policy has no link to it."""
    models = (thing for thing in gc.get_objects() if issubclass(type(thing), MaskablePPO))
    owners = (model for model in models if uncompiled(getattr(model, "policy", None)) is policy)
    return next(owners, policy)


def _weights_that_play_alike(policy: ColorSharingPolicy, rules: Rules) -> Weights | None:
    """The policy's weights, or None if they alone do not decide its moves."""
    weights = weights_of(policy.network)._replace(rules=rules)
    is_alike = plays_as_saved(policy, weights, _log_probabilities, prefix="network.")
    return weights if is_alike else None


def _log_probabilities(policy: Any, observations: Tensor, masks: Tensor) -> Tensor:
    seen = {"observation": observations, "action_mask": masks}
    return policy.get_distribution(seen).distribution.logits


def _policy_of(model: Any) -> Any:
    policy = uncompiled(getattr(model, "policy", model))
    if not isinstance(policy, MaskableActorCriticPolicy):
        raise InputError(
            f"expected a MaskablePPO model, not {model!r}. Load a .zip that you trust with "
            "MaskablePPO.load(path); wrap any other model in lc.ObservationAgent"
        )
    return policy
