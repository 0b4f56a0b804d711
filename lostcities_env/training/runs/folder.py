"""A run folder, as the one process that trains in it sees it."""

import contextlib
import json
import math
import platform
import shlex
import sys
from collections.abc import Iterator
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

import filelock

from ...agents.policy.file import POLICY_NAME
from ...errors import RunError
from ...files import write_atomically
from ...version import __version__
from ..config import Config, dump_config
from .checkpoints import Checkpoints
from .run import CONFIG_NAME, FORMAT, HISTORY_NAME, METRICS_NAME, VERSION, Run

_PACKAGES = ("torch", "numpy", "numba", "gymnasium", "stable-baselines3", "sb3-contrib")
_MAY_CHANGE = ("budget.turns", "budget.minutes", "device")


class RunFolder:
    def __init__(self, path: Path, config: Config) -> None:
        self.run, self.config = Run(path), config
        self.checkpoints = Checkpoints(path / "checkpoints", config.keep_checkpoints)
        self._history: list[dict[str, Any]] = []

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """The system frees the lock when its holder dies, however that happens."""
        path = self.run.path
        lock = filelock.FileLock(path / ".lock", timeout=0)
        try:
            path.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except filelock.Timeout:
            raise RunError(f"{path} is in use: another process is training in it") from None
        except OSError as error:
            raise RunError(f"cannot use {path} as a run folder: {error.strerror}") from None
        try:
            yield
        finally:
            lock.release()

    def begin(self, resume: bool) -> dict[str, Any] | None:
        """Check that training may go on here, note this launch, and return what it starts from."""
        path, state = self.run.path, None
        names = (CONFIG_NAME, METRICS_NAME, POLICY_NAME, HISTORY_NAME, "checkpoints")
        if found := [name for name in names if (path / name).exists()]:
            if not resume:
                raise RunError(
                    f"{path} already holds a run ({found[0]}). "
                    "Pass --resume to continue it, or choose another folder with --out"
                )
            self._require_same_run(self.run.config)
            state = self.checkpoints.load_newest()
            if state is None and self.run.policy.exists():
                raise RunError(
                    f"{path} has no checkpoint left to resume from. "
                    "Start a new run from its policy with init_from"
                )
        self._history = [*self.run.history, _launch()]
        write_atomically(path / CONFIG_NAME, dump_config(self.config).encode())
        self.note_stop(None)
        return state

    def note_stop(self, reason: str | None) -> None:
        self._history[-1]["stopped"] = reason
        content = {"format": FORMAT, "version": VERSION, "launches": self._history}
        write_atomically(self.run.path / HISTORY_NAME, json.dumps(content, indent=2).encode())

    @property
    def how_to_resume(self) -> str:
        config, out = (shlex.quote(str(p)) for p in (self.run.path / CONFIG_NAME, self.run.path))
        return f"To go on: lostcities train {config} --out {out} --resume"

    def _require_same_run(self, saved: Config) -> None:
        before, now = saved.flat(), self.config.flat()
        keys = [key for key in now if now[key] != before[key] and key not in _MAY_CHANGE]
        limits = zip(_MAY_CHANGE, saved.budget.limits, self.config.budget.limits, strict=False)
        keys += [key for key, old, new in limits if new < old < math.inf]
        if keys:
            changes = "; ".join(f"{key} was {before[key]} and is now {now[key]}" for key in keys)
            raise RunError(
                f"cannot resume {self.run.path} with a changed config: {changes}. Only the device "
                f"may change, and the budget may grow. {self.how_to_resume}"
            )


def _launch() -> dict[str, Any]:
    versions = {"lostcities-env": __version__, "python": platform.python_version()}
    for package in _PACKAGES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return {
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        "command": shlex.join(sys.argv),
        "platform": platform.platform(),
        "versions": versions,
    }
