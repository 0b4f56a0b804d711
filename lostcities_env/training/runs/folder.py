"""A run folder, as the one process that trains in it sees it."""

import contextlib
import json
import math
import platform
import shlex
import sys
import uuid
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

import filelock

from ...agents.policy import Stored
from ...agents.specs import copy_name
from ...errors import RunError, TrainingError
from ...files import PARTIAL_SUFFIX, unused, write_atomically
from ...text import shell
from ...version import __version__
from ..config import Config, dump_config
from ..config.model import BUDGET_KEYS
from . import migrations
from . import run as names
from .checkpoints import Checkpoints
from .experiment import MAY_CHANGE_ON_RESUME, MEASURE_KEYS, differences
from .plan import Plan, as_trained
from .run import Run

_PACKAGES = ("torch", "numpy", "numba", "gymnasium", "stable-baselines3", "sb3-contrib")


class RunFolder:
    def __init__(self, path: Path, plan: Plan) -> None:
        self.run = Run(path)
        self._plan = plan
        self._config = plan.config
        self.checkpoints = Checkpoints(path / names.CHECKPOINTS_NAME, plan.config.keep_checkpoints)
        self._launches: list[dict[str, Any]] = []
        self._noted = b""  # the launches as this one last wrote them

    @contextlib.contextmanager
    def opened(self, resume: bool) -> Iterator[dict[str, Any] | None]:
        """Hold the folder's lock, and yield the checkpoint to go on from, if there is one.

        The system frees the lock when its holder dies. An error that stops the run is noted.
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
            yield self._begin(resume)
        except BaseException as error:
            with contextlib.suppress(OSError, TrainingError):  # the disk or the folder has failed
                self.note(stopped=f"{type(error).__name__}: {error}")
            if isinstance(error, OSError | FloatingPointError | TrainingError):
                raise TrainingError(f"the run stopped: {error}. {self._what_is_left}") from error
            raise
        finally:
            lock.release()

    def note(self, **facts: str | None) -> None:
        """Add to what `run.json` says of this launch."""
        self.require_own()
        self._launches[-1] |= facts
        self._write_launches()

    def require_own(self) -> None:
        """Raise if the folder was deleted or replaced. Its lock goes with it, and cannot tell."""
        if not self._is_own():
            raise TrainingError(f"{self.run.path} was deleted, moved or replaced")

    def rewind(self, turns: int, policy: Stored) -> None:
        """Put back a checkpoint's policy, and delete the later ones, which will be redone."""
        policy.save(self.run.policy)
        for later, path in self.run.policies.items():
            if later > turns:
                path.unlink()

    def keep_policy(self, turns: int, policy: Stored, at_checkpoint: bool) -> None:
        """Keep the first policy of each stretch of turns, and the newest checkpoint's.

        A run may not know how long it will be, so the stretches double whenever there are too many.
        """
        self.require_own()
        limit = self._config.keep_policies
        if not limit:
            return
        stretch = _power_of_two_above(turns // limit)
        kept = self.run.policies
        firsts: dict[int, int] = {}  # by the number of their stretch
        for one in (*kept, turns):
            if one >= stretch:
                firsts.setdefault(one // stretch, one)
        wanted = set(firsts.values())
        if at_checkpoint:
            wanted.add(turns)
        if turns in wanted:
            self._save(policy, names.POLICIES_NAME, f"{turns}.safetensors")
            for spare in kept.keys() - wanted:
                kept[spare].unlink()

    @property
    def how_to_resume(self) -> str:
        out = self.run.path
        config = out / names.CONFIG_NAME
        options = [shell.option("resume", True)]
        if self._plan.trust_code:
            options.append(shell.option("trust_code", True))
        if shell.is_running_a_command():
            return f"To go on: {shell.command('train', config, '--out', out, *options)}"
        return f"To go on: train({str(config)!r}, {str(out)!r}, {', '.join(options)})"

    @property
    def _what_is_left(self) -> str:
        if self.checkpoints.files() and (self._is_own() or not self._noted):
            return f"Its last checkpoint is whole. {self.how_to_resume}"
        return "It has no checkpoint there to resume from"

    def _begin(self, resume: bool) -> dict[str, Any] | None:
        """Write down this launch, and return the checkpoint to go on from, if there is one."""
        path = self.run.path
        launch = _launch() | self._plan.experiment.as_launch()
        found = [name for name in names.FILE_NAMES if (path / name).exists()]
        if found and not resume:
            raise RunError(
                f"{path} already holds a run ({found[0]}). "
                f"Pass {shell.option('resume', True)} to continue it, "
                f"or choose another folder with {shell.option('out')}"
            )
        if checkpoint := self.checkpoints.load_newest():
            checkpoint = migrations.upgraded_checkpoint(checkpoint, self.run)
            # The checkpoint's config is the one that trained, since the file may have been edited.
            saved = checkpoint["config"]
            if saved.trainer == self._config.trainer:  # a folder's own trainer is never imported
                saved = as_trained(saved)
            self._require_same_run(saved, checkpoint["clock"])
            self._require_turns_left(saved, checkpoint["clock"])
            launch["from_turns"] = checkpoint["clock"]["turns"]
            launch["evaluations_after"] = self._evaluations_after(checkpoint)
        elif self.run.policy.exists():
            raise RunError(
                f"{path} has no checkpoint left to resume from. "
                "Start a new run from its policy with init_from"
            )
        self._write_config()
        for folder in (path, *(path / name for name in names.FOLDER_NAMES)):
            for leftover in folder.glob(f".*{PARTIAL_SUFFIX}"):  # from a save that was killed
                leftover.unlink()
        self._launches = [*self.run.history, launch]
        self._write_launches()
        for spec in self._plan.specs.values():
            if spec.policy and not spec.built_in:
                self._save(spec.policy, names.AGENTS_NAME, copy_name(spec.name))
        return checkpoint

    def _require_same_run(self, saved: Config, clock: dict[str, Any]) -> None:
        # The run plays its own copies of its agents. Its code may change, as after a crash in it.
        experiment = self._plan.experiment
        refused = list(
            differences(replace(experiment, config=saved), experiment, MAY_CHANGE_ON_RESUME)
        )
        refused += _lowered_budgets(saved, self._config, clock)
        if not refused:
            return
        before = saved.flat()
        now = self._config.flat()
        changes = [f"{key} was {before.get(key)} and is now {now.get(key)}" for key in refused]
        raise RunError(
            f"cannot resume {self.run.path} with a changed config: {'; '.join(changes)}. The "
            "budget may grow, and the device, the evaluations and the files that are kept may "
            f"change. {self.how_to_resume}"
        )

    def _require_turns_left(self, saved: Config, clock: dict[str, Any]) -> None:
        """Refuse a new budget or evaluation for a run that would train no further."""
        before = saved.flat()
        now = self._config.flat()
        changed = [key for key in (*BUDGET_KEYS, *MEASURE_KEYS) if before[key] != now[key]]
        budget = self._config.budget
        if changed and budget.share_spent(clock["turns"], clock["seconds"]) >= 1:
            most_turns, _ = budget.limits
            limit = "budget.turns" if clock["turns"] >= most_turns else "budget.minutes"
            raise RunError(
                f"the new {' and '.join(changed)} would have no effect, since {limit} is already "
                f"spent and nothing would be trained. To train on, raise {limit}"
            )

    def _evaluations_after(self, checkpoint: dict[str, Any]) -> int:
        """The turns up to which the logged win rates had another baseline, rules or deals."""
        if _measure_of(checkpoint["config"]) != _measure_of(self._config):
            return checkpoint["clock"]["turns"]
        return min(self.run.evaluations_after, checkpoint["clock"]["turns"])

    def _save(self, policy: Stored, folder: str, name: str) -> None:
        (self.run.path / folder).mkdir(exist_ok=True)
        policy.save(self.run.path / folder / name)

    def _is_own(self) -> bool:
        file = self.run.path / names.LAUNCHES_NAME
        return bool(self._noted) and file.exists() and file.read_bytes() == self._noted

    def _write_launches(self) -> None:
        content = {"format": names.FORMAT, "version": names.VERSION, "launches": self._launches}
        noted = json.dumps(content, indent=2).encode()
        write_atomically(self.run.path / names.LAUNCHES_NAME, noted)
        self._noted = noted

    def _write_config(self) -> None:
        file = self.run.path / names.CONFIG_NAME
        text = dump_config(self._config).encode()
        old = file.read_bytes() if file.exists() else text
        if old != text and (b"#" in old or not self.run.exists()):
            file.rename(unused(file.with_stem("config.original")))  # the user wrote this one
        write_atomically(file, text)


def _lowered_budgets(saved: Config, now: Config, clock: dict[str, Any]) -> Iterator[str]:
    """The budget's keys that are lower. A new one counts if the schedules would jump ahead."""
    spent = (clock["turns"], clock["seconds"] / 60)
    limits = zip(BUDGET_KEYS, saved.budget.limits, now.budget.limits, spent, strict=True)
    for key, old, new, used in limits:
        was_set = old < math.inf
        if new < old and (was_set or used / new > clock["progress"]):
            yield key


def _measure_of(config: Config) -> tuple[object, ...]:
    return config.evaluation.baselines[0], config.evaluation_rules, config.evaluation.deals


def _power_of_two_above(number: int) -> int:
    return 2 ** number.bit_length()


def _launch() -> dict[str, Any]:
    """What `run.json` says of this process."""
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
