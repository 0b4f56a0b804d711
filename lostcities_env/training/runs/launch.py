"""Start a run: check all that can be checked, claim the folder, gather the workers, and train."""

import contextlib
import os
import signal
from pathlib import Path

from ...agents.policy import Policy
from ...agents.policy.file import Weights
from ...agents.specs import load_agent
from ...errors import ConfigError, InputError, TrainingError
from ...game import seeds
from ..config import Config, load_config
from ..network import random_weights
from . import hardware, loop, workers
from .folder import RunFolder
from .run import CONFIG_NAME, Run
from .signals import Interrupted


def launch(config: Config, out: Path, resume: bool, on_metrics: loop.OnMetrics | None) -> Run:
    if size := workers.launcher_size():
        config = load_config(config, {"workers": size})
        if os.environ["RANK"] != "0":
            with workers.assembled(size) as group:
                loop.follow(group)
            return Run(out)

    hardware.pick_device(config.device)
    rival = config.evaluation.against if config.evaluation.deals else None
    for key, spec in (("opponent", config.opponent), ("evaluation.against", rival)):
        if spec is not None:
            _load(key, spec)
    config, start = _starting_point(config, Run(out), resume)

    folder = RunFolder(out, config)
    with folder.locked():
        try:
            plan = loop.Plan(config, start, folder.begin(resume))
            reason = _lead(plan, folder, on_metrics)
        except (OSError, FloatingPointError, TrainingError) as error:
            raise TrainingError(
                f"the run stopped: {error}. Its last checkpoint is whole. {folder.how_to_resume}"
            ) from error
    if reason in signal.Signals.__members__:
        raise Interrupted(f"Stopped by {reason}, and saved. {folder.how_to_resume}", reason)
    return folder.run


def _lead(plan: loop.Plan, folder: RunFolder, on_metrics: loop.OnMetrics | None) -> str:
    try:
        leader = loop.Leader(plan, folder, on_metrics)
        with workers.assembled(plan.config.workers) as group:
            reason = loop.work(group.broadcast(plan), group, leader)
    except BaseException as error:
        with contextlib.suppress(OSError):  # the disk may be full
            folder.note_stop(f"{type(error).__name__}: {error}")
        raise
    folder.note_stop(reason)
    return reason


def _load(key: str, spec: str) -> object:
    try:
        return load_agent(spec)
    except InputError as error:
        raise ConfigError(f"{key}: {error}") from None


def _starting_point(config: Config, run: Run, resume: bool) -> tuple[Config, Weights]:
    """The first weights, and the config with their shape in it."""
    seed = seeds.derive(config.seed, "weights")
    if config.init_from is None:
        return config, random_weights(config.network.shape, seed)

    if resume and run.policy.exists() and (run.path / CONFIG_NAME).exists():
        # A checkpoint has the weights, and `init_from` may be gone.
        start = random_weights(run.config.network.shape, seed)
    elif isinstance(policy := _load("init_from", config.init_from), Policy):
        start = policy.weights
    else:
        raise ConfigError(f"init_from: '{config.init_from}' is not a saved policy")
    for name, size in start.shape._asdict().items():
        if name in config.network.model_fields_set and getattr(config.network, name) != size:
            raise ConfigError(
                f"network.{name} is {getattr(config.network, name)}, but the policy in init_from "
                f"has {size}. Leave the key out, or set it to {size}"
            )
    return load_config(config, {"network": start.shape._asdict()}), start
