"""All that reads the runs of earlier releases. The rest of the package sees only today's form."""

import warnings
from typing import Any

from ...agents.policy import Weights
from ...agents.policy.deprecated import FIRST_RELEASE_RAMP
from ...agents.population import PAST
from ..config import Config, load_config
from .run import Run

# The keys in which `quick` has been retuned: their values in a release, and now.
_RETUNED_SINCE_0_2_0 = {"ppo.horizon": (32, 16)}
_RETUNED_SINCE_0_1_0 = {"ppo.minibatch": (2048, 1024), "ppo.average_updates": (4, 8)}


def upgraded(checkpoint: dict[str, Any], run: Run) -> dict[str, Any]:
    """A checkpoint of version 1 as one of version 2."""
    if checkpoint["version"] != 1:
        return checkpoint
    # Release 0.1.0 stored no config, no heads and no default ramp.
    config = load_config(checkpoint["config"]) if "config" in checkpoint else run.config
    heads = tuple(checkpoint.get("heads", config.trained_heads))
    return checkpoint | {
        "config": config.model_dump(),
        "clock": {"default_ramp": FIRST_RELEASE_RAMP} | checkpoint["clock"],
        "policy": Weights(config.shape, _arrays(checkpoint["policy"]), heads).to_bytes(),
        "pools": [_pools(state, config) for state in checkpoint["workers"]],
    }


def _pools(state: dict[str, Any], config: Config) -> dict[str, Any]:
    """The pool in a version 1 checkpoint. Only the sb3 trainer had one, inside its own state."""
    if config.trainer != "sb3" or config.opponent:
        return {}
    files = [Weights(config.shape, _arrays(tensors)).to_bytes() for tensors in state["selves"]]
    return {PAST: {"selves": dict(enumerate(files, state["turns"] + 1 - len(files))), "drawn": {}}}


def as_it_began(config: Config, checkpoint: dict[str, Any], run: Run) -> Config:
    """Restore the values that `quick` had when a run began, if it has been retuned since."""
    retuned = _RETUNED_SINCE_0_2_0 if _earlier_release(run) else {}
    if checkpoint["clock"]["default_ramp"] == FIRST_RELEASE_RAMP:
        retuned = retuned | _RETUNED_SINCE_0_1_0
    saved = load_config(checkpoint["config"]).flat()
    for key, values in retuned.items():
        if (saved[key], config.flat()[key]) == values:
            warnings.warn(f"the run began with {key}={saved[key]}, and keeps it", stacklevel=2)
            config = load_config(config, {key: saved[key]})
    return config


def older_schedule(run: Run, config: Config) -> str | None:
    """How a run's schedule differs from the one that its config would get today, if it does."""
    if config.is_paced and (release := _earlier_release(run)):
        return f"it has the default ramp of release {release}"
    return None


def _earlier_release(run: Run) -> str | None:
    """The release that a run began under, if that came before this one."""
    began_under = next((launch.get("versions") for launch in run.history), None) or {}
    release = began_under.get("lostcities-env")
    return release if release in ("0.1.0", "0.2.0") else None


def _arrays(tensors: dict[str, Any]) -> dict[str, Any]:
    """Tensors as arrays.

    This avoids `network.as_arrays`, so that a report need not import torch.
    """
    return {name: tensor.numpy() for name, tensor in tensors.items()}
