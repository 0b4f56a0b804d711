"""Start a run: check all that can be checked, claim the folder, gather the workers, and train."""

import contextlib
import os
import signal
from pathlib import Path

from ...errors import TrainingError
from ..config import Config, load_config
from . import loop, workers
from .folder import RunFolder
from .leader import Leader, OnMetrics, Plan
from .preparing import prepare
from .run import AGENTS_NAME, Run
from .signals import Interrupted


def launch(config: Config, out: Path, resume: bool, on_metrics: OnMetrics | None) -> Run:
    if size := workers.launcher_size():
        config = load_config(config, {"workers": size})
        if os.environ["RANK"] != "0":
            with workers.assembled(size) as group:
                loop.follow(group)
            return Run(out)

    config, weights, policies = prepare(config, Run(out) if resume else None)
    folder = RunFolder(out, config)
    with folder.locked():
        try:
            checkpoint = folder.begin(resume)
            policies.save(out / AGENTS_NAME)
            reason = _lead(Plan(folder.config, weights, policies, checkpoint), folder, on_metrics)
        except (OSError, FloatingPointError, TrainingError) as error:
            raise TrainingError(f"the run stopped: {error}. {folder.what_is_left}") from error
    if reason in signal.Signals.__members__:
        raise Interrupted(f"Stopped by {reason}, and saved. {folder.how_to_resume}", reason)
    return folder.run


def _lead(plan: Plan, folder: RunFolder, on_metrics: OnMetrics | None) -> str:
    try:
        leader = Leader(plan, folder, on_metrics)
        with workers.assembled(plan.config.workers) as group:
            reason = loop.work(group.broadcast(plan), group, leader)
        if leader.error:
            raise leader.error
    except BaseException as error:
        with contextlib.suppress(OSError, TrainingError):  # a full disk, or a folder that is gone
            folder.note_stop(f"{type(error).__name__}: {error}")
        raise
    folder.note_stop(reason)
    return reason
