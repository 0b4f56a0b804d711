"""From an SB3 model to an agent, or to a policy file."""

import copy
import os
import pickle
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.vec_env import VecNormalize

from ..._core.state import Array
from ...agents.base import BatchAgent
from ...agents.observation_agent import ObservationAgent
from ...agents.policy import Policy
from ...errors import InputError
from ...game.rules import STANDARD, Rules, RulesLike
from ..network import uncompiled, weights_of
from ..network.seeding import seeded_globals
from .policy import ColorSharingPolicy, colors_and_turns, rules_of_env


def to_agent(
    model: Any,
    deterministic: bool = True,
    name: str = "sb3",
    normalizer: VecNormalize | None = None,
) -> BatchAgent:
    """A `MaskablePPO` model, as it is now, as an agent that always masks and plays in batches.

    Args:
        model: The model, or its policy.
        deterministic: Play the most likely move, and do not sample.
        name: What results call the agent. They also say if it samples.
        normalizer: The `VecNormalize` that the model was trained under, if it no longer has it.
    """
    policy, normalizer = _policy_of(model), _normalizer_of(model, normalizer)
    name += "" if deterministic else "[deterministic=false]"
    rules = rules_of_env(model)
    if isinstance(policy, ColorSharingPolicy):
        weights = weights_of(policy.network)._trained_under(rules or STANDARD)
        agent: BatchAgent = Policy(weights, name, temperature=float(not deterministic))
    else:
        agent = _predicting_agent(policy, normalizer, deterministic, name)
    agent._trained_on = rules
    return agent


def _predicting_agent(policy: Any, normalizer: Any, deterministic: bool, name: str) -> BatchAgent:
    colors, whole_turn = colors_and_turns(policy.observation_space, policy.action_space)
    # The last distribution holds a graph, which cannot be copied, and the optimiser is not needed.
    skipped = (getattr(policy.action_dist, "distribution", None), policy.optimizer)
    frozen = copy.deepcopy(policy, dict.fromkeys(map(id, skipped)))
    choose = _Predictor(frozen, _scalings(normalizer), colors, deterministic)
    return ObservationAgent(choose, whole_turn, batched=True, name=name)


def load(path: str, deterministic: bool = True, normalizer: str | None = None) -> BatchAgent:
    """A `MaskablePPO` .zip as an agent. A zip can run code, so load only those that you trust.

    As a spec, it is `lostcities_env.training.sb3:load[path=model.zip]`.

    Args:
        path: What `model.save` wrote.
        deterministic: Play the most likely move, and do not sample.
        normalizer: What `VecNormalize.save` wrote, if the model was trained under one.
    """
    file = Path(str(path)).expanduser()
    if not (file.is_file() or file.with_name(f"{file.name}.zip").is_file()):
        raise InputError(f"{path}: no such file")
    with seeded_globals(0):  # loading reseeds the process's generators
        model = MaskablePPO.load(file, device="cpu")
    statistics = pickle.loads(Path(normalizer).expanduser().read_bytes()) if normalizer else None
    name = f"{path}[normalizer={normalizer}]" if normalizer else str(path)
    return to_agent(model, deterministic, name, statistics)


def save_policy(model: Any, path: str | os.PathLike[str], rules: RulesLike = None) -> None:
    """Write a model of `ColorSharingPolicy` as a policy file, which every command takes.

    It records the rules of the model's environment. For a model of a variant that was loaded
    without one, give `rules`.
    """
    policy = _policy_of(model)
    if not isinstance(policy, ColorSharingPolicy):
        raise InputError(
            "only a ColorSharingPolicy fits a policy file. For another, save the model and name it "
            "as the module:callable 'lostcities_env.training.sb3:load[path=model.zip]'"
        )
    weights_of(policy.network)._trained_under(Rules.of(rules or rules_of_env(model))).save(path)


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
    attached = model.get_vec_normalize_env() if isinstance(model, MaskablePPO) else None
    if (normalizer := given or attached) is None:
        _require_raw_observations(model)
        return None
    if not normalizer.norm_obs:
        return None
    if getattr(model, "num_timesteps", 0) and any(s.count < 1 for s in normalizer.obs_rms.values()):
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
    """Refuse a model that was trained under VecNormalize, and has been loaded without it.

    Only two private names of SB3 show this. The game's observations are whole numbers, so a last
    observation with fractions was normalised. SB3 forgets that observation when it is given an
    environment, and then shows only that there was a VecNormalize, which gets a warning.
    """
    remedy = "Use to_agent(model, normalizer=...), or name its file: load[path=...,normalizer=...]"
    if seen := getattr(model, "_last_obs", None):
        if any((values % 1).any() for values in seen.values()):
            raise InputError(
                f"this model was trained under VecNormalize, and plays wrongly without it. {remedy}"
            )
    elif getattr(model, "_last_original_obs", None):
        warnings.warn(
            "this model was trained under VecNormalize. Unless that had norm_obs=False, it plays "
            f"wrongly without it. {remedy}",
            stacklevel=4,
        )


def _policy_of(model: Any) -> Any:
    policy = uncompiled(getattr(model, "policy", model))
    if not isinstance(policy, MaskableActorCriticPolicy):
        raise InputError(
            f"expected a MaskablePPO model, not {model!r}. Load a .zip that you trust with "
            "MaskablePPO.load(path); wrap any other model in lc.ObservationAgent"
        )
    return policy
