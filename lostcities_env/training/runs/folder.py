"""A run folder, as the one process that trains in it sees it."""

import contextlib
import json
import math
import platform
import shlex
import sys
import uuid
import warnings
from collections.abc import Iterator
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any, Self

import filelock

from ... import shell
from ...errors import RunError, TrainingError
from ...files import PARTIAL_SUFFIX, unused, write_atomically
from ...version import __version__
from ..config import Config, dump_config, load_config
from ..config.model import BOOKKEEPING_KEYS
from . import migration
from .checkpoints import Checkpoints
from .run import (
    CHECKPOINTS_NAME,
    CONFIG_NAME,
    FILE_NAMES,
    FOLDER_NAMES,
    FORMAT,
    HISTORY_NAME,
    VERSION,
    Run,
)

_PACKAGES = ("torch", "numpy", "numba", "gymnasium", "stable-baselines3", "sb3-contrib")
_BUDGETS = ("budget.turns", "budget.minutes")
_MEASURES = ("evaluation.against", "evaluation.deals")
_MAY_CHANGE = (*_BUDGETS, *_MEASURES, *BOOKKEEPING_KEYS, "evaluation.every", "device")


class RunFolder:
    def __init__(self, path: Path, config: Config, trust_code: bool) -> None:
        self.run, self.config, self._trust_code = Run(path), config, trust_code
        self.checkpoints = Checkpoints(path / CHECKPOINTS_NAME, config.keep_checkpoints)
        self._history: list[dict[str, Any]] = []
        self._noted = b""  # the history as this launch last wrote it

    @contextlib.contextmanager
    def claimed(self) -> Iterator[Self]:
        """Hold the folder's lock, which the system frees when its holder dies.

        An error that stops the run meanwhile is given the advice on what can be resumed.
        """
        path = self.run.path
        lock = filelock.FileLock(path / ".lock", timeout=0)
        try:
            path.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except filelock.Timeout:
            raise RunError(
                f"{path} is in use: another process is training in it. If you are sure that none "
                f"is, its file system cannot free a dead job's lock; delete {lock.lock_file}"
            ) from None
        except OSError as error:
            raise RunError(f"cannot use {path} as a run folder: {error.strerror}") from None
        try:
            yield self
        except (OSError, FloatingPointError, TrainingError) as error:
            raise TrainingError(f"the run stopped: {error}. {self._what_is_left}") from error
        finally:
            lock.release()

    def begin(self, resume: bool) -> dict[str, Any] | None:
        """Check that training may go on here, note this launch, and return what it starts from."""
        path, state, launch = self.run.path, None, _launch()
        if found := [name for name in FILE_NAMES if (path / name).exists()]:
            if not resume:
                raise RunError(
                    f"{path} already holds a run ({found[0]}). "
                    "Pass --resume to continue it, or choose another folder with --out"
                )
            state = self.checkpoints.load_newest()
            if state is None and self.run.policy.exists():
                raise RunError(
                    f"{path} has no checkpoint left to resume from. "
                    "Start a new run from its policy with init_from"
                )
            if state is not None:
                state = migration.upgraded(state, self.run)
                self.config = migration.as_it_began(self.config, state, self.run)
                saved = load_config(state["config"])  # and not the file, which may have been edited
                self._require_same_run(saved, state["clock"])
                self._keep_if_spent(saved, state["clock"])
                launch["evaluations_after"] = self._evaluations_after(saved, state["clock"])
        self._write_config()
        for folder in (path, *(path / name for name in FOLDER_NAMES)):
            for leftover in folder.glob(f".*{PARTIAL_SUFFIX}"):  # from a save that was killed
                leftover.unlink()
        self._history = [*self.run.history, launch]
        self._write_history()
        return state

    def note_stop(self, reason: str) -> None:
        self.require_own()
        self._history[-1]["stopped"] = reason
        self._write_history()

    def require_own(self) -> None:
        """Raise if the folder was deleted or replaced.

        The lock goes with it, and so cannot tell.
        """
        if not self._is_own():
            raise TrainingError(f"{self.run.path} was deleted, moved or replaced")

    @property
    def how_to_resume(self) -> str:
        out, flags = self.run.path, ["--resume", *["--trust-code"] * self._trust_code]
        return f"To go on: {shell.command('train', out / CONFIG_NAME, '--out', out, *flags)}"

    @property
    def _what_is_left(self) -> str:
        if self.checkpoints.files() and (self._is_own() or not self._noted):
            return f"Its last checkpoint is whole. {self.how_to_resume}"
        return "It has no checkpoint there to resume from"

    def _is_own(self) -> bool:
        file = self.run.path / HISTORY_NAME
        return file.exists() and file.read_bytes() == self._noted

    def _write_history(self) -> None:
        content = {"format": FORMAT, "version": VERSION, "launches": self._history}
        noted = json.dumps(content, indent=2).encode()
        write_atomically(self.run.path / HISTORY_NAME, noted)
        self._noted = noted

    def _write_config(self) -> None:
        file, text = self.run.path / CONFIG_NAME, dump_config(self.config).encode()
        old = file.read_bytes() if file.exists() else text
        if old != text and (b"#" in old or not self.run.exists()):
            # The user wrote this file, so it is kept.
            file.rename(unused(file.with_stem("config.original")))
        write_atomically(file, text)

    def _require_same_run(self, saved: Config, clock: dict[str, Any]) -> None:
        before, now = saved.flat(), self.config.flat()
        keys = [k for k in before | now if now.get(k) != before.get(k) and k not in _MAY_CHANGE]
        budget, spent = self.config.budget, (clock["turns"], clock["seconds"] / 60)
        for key, old, new, used in zip(
            _BUDGETS, saved.budget.limits, budget.limits, spent, strict=True
        ):
            # A new limit counts as a smaller budget if it would make the schedules jump ahead.
            if new < old and (old < math.inf or used / new > clock["progress"]):
                keys.append(key)
        if keys:
            changes = "; ".join(f"{k} was {before.get(k)} and is now {now.get(k)}" for k in keys)
            raise RunError(
                f"cannot resume {self.run.path} with a changed config: {changes}. The budget may "
                "grow, and the device, the evaluations and the files that are kept may change. "
                f"{self.how_to_resume}"
            )

    def _keep_if_spent(self, saved: Config, clock: dict[str, Any]) -> None:
        """If the budget is already spent, keep the settings that made the run's results."""
        budget, before, now = self.config.budget, saved.flat(), self.config.flat()
        changed = {key: before[key] for key in (*_BUDGETS, *_MEASURES) if now[key] != before[key]}
        if changed and budget.share_spent(clock["turns"], clock["seconds"]) >= 1:
            spent = "budget.turns" if clock["turns"] >= budget.limits[0] else "budget.minutes"
            warnings.warn(
                f"the new {' and '.join(changed)} has no effect, since {spent} is already spent "
                f"and nothing is trained. To train on, raise {spent}",
                stacklevel=2,
            )
            self.config = load_config(self.config, changed)

    def _evaluations_after(self, saved: Config, clock: dict[str, Any]) -> int:
        """The turns up to which the logged win rates had another baseline, or other deals."""
        old, new = ((c.evaluation.baselines[0], c.evaluation.deals) for c in (saved, self.config))
        if old != new:
            return clock["turns"]
        noted = next((launch.get("evaluations_after") for launch in self.run.history[::-1]), None)
        return min(noted or 0, clock["turns"])


def _launch() -> dict[str, Any]:
    versions = {"lostcities-env": __version__, "python": platform.python_version()}
    for package in _PACKAGES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return {
        "id": uuid.uuid4().hex,
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        "command": shlex.join(sys.argv),
        "platform": platform.platform(),
        "versions": versions,
        "stopped": None,
    }
