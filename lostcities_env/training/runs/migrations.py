"""The door for the runs of earlier releases. Behind it, every run has today's form."""

from typing import Any

import numpy as np

from ...agents.policy import Weights
from ...agents.policy.file import parse_policy
from ...agents.policy.migrations import first_release
from ...game.curriculum import Curriculum
from ...game.vector import VectorGame
from ..config import Config, load_config
from ..config.model import PAST
from .run import Run

_TURNS_A_MINUTE = 2_000_000  # about what one worker of release 0.2.0 trained


def upgraded_config(config: Config, run: Run) -> Config:
    """A config for this run, with the ramp that the run's release took where none was set."""
    release = first_release(run.path)
    if not config.is_paced or release not in ("0.1.0", "0.2.0"):
        return config
    stored = run.config
    turns, minutes = stored.budget.limits
    turns = min(turns, minutes * stored.workers * _TURNS_A_MINUTE)
    ramp = 0.1 if release == "0.1.0" else min(max(300_000 / turns, 0.05), 0.3)
    return load_config(config, {"shaping.ramp": stored.shaping.ramp or ramp})


def upgraded_checkpoint(checkpoint: dict[str, Any], run: Run) -> dict[str, Any]:
    """The checkpoint as this release would have written it, with its config as a `Config`."""
    config = upgraded_config(load_config(checkpoint.get("config") or run.config), run)
    checkpoint = checkpoint | {"config": config}
    if checkpoint["version"] == 1:
        heads = tuple(checkpoint.get("heads", config.trained_heads))
        checkpoint["policy"] = _as_file(checkpoint["policy"], config, heads)
        checkpoint["pools"] = [{} for _ in checkpoint["workers"]]
        if config.trainer == "sb3":
            checkpoint |= _sb3_state(checkpoint["workers"][0], config)
    if checkpoint["version"] <= 2:
        checkpoint["clock"].pop("default_ramp", None)
        checkpoint["policy"] = config.env.stamp(parse_policy(checkpoint["policy"])).to_bytes()
        fresh = Curriculum(config.env.rules).state()
        checkpoint["curricula"] = [checkpoint.get("curriculum") or fresh]
    return checkpoint


def _sb3_state(state: dict[str, Any], config: Config) -> dict[str, Any]:
    """In version 1 the sb3 trainer kept no games, and held its pool in its own state."""
    count = config.env.num_envs
    rng = np.random.default_rng([config.seed, state["turns"]])
    games = VectorGame(count, int(rng.integers(2**63)), rules=config.env.rules)
    dealt = {"games": games.batch.stored(), "seats": [0] * count, "turns_in_play": 0}
    files = [_as_file(tensors, config, ()) for tensors in state.get("selves", ())]
    selves = dict(enumerate(files, state["turns"] + 1 - len(files)))
    return {
        "workers": [state | dealt | {"rng": rng.bit_generator.state}],
        "pools": [{} if config.opponent else {PAST: {"selves": selves, "drawn": {}}}],
    }


def _as_file(tensors: dict[str, Any], config: Config, heads: tuple[str, ...]) -> bytes:
    arrays = {name: tensor.numpy() for name, tensor in tensors.items()}
    return Weights(config.shape, arrays, heads).to_bytes()
