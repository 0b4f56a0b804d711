"""A run folder, as the one process that trains in it sees it."""

import contextlib
import json
import math
import platform
import shlex
import sys
import uuid
from collections.abc import Iterator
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
from ..config.model import BOOKKEEPING_KEYS, BUDGET_KEYS
from . import migrations
from . import run as names
from .checkpoints import Checkpoints
from .plan import Plan, as_trained
from .run import Run

_PACKAGES = ("torch", "numpy", "numba", "gymnasium", "stable-baselines3", "sb3-contrib")
_MEASURES = ("evaluation.against", "evaluation.rules", "evaluation.deals")
_MAY_CHANGE = (*BUDGET_KEYS, *_MEASURES, *BOOKKEEPING_KEYS, "evaluation.every", "device")


class RunFolder:
    def __init__(self, path: Path, plan: Plan) -> None:
        self.run, self._plan, self._config = Run(path), plan, plan.config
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
        if not (limit := self._config.keep_policies):
            return
        stretch, kept = 1 << (turns // limit).bit_length(), self.run.policies
        firsts: dict[int, int] = {}
        for one in (*kept, turns):
            if one >= stretch:
                firsts.setdefault(one // stretch, one)
        wanted = {*firsts.values(), *([turns] if at_checkpoint else [])}
        if turns in wanted:
            self._save(policy, names.POLICIES_NAME, f"{turns}.safetensors")
            for spare in kept.keys() - wanted:
                kept[spare].unlink()

    @property
    def how_to_resume(self) -> str:
        out, config = self.run.path, self.run.path / names.CONFIG_NAME
        options = [
            shell.option(name, True) for name in ("resume", *["trust_code"] * self._plan.trust_code)
        ]
        if shell.is_running_a_command():
            return f"To go on: {shell.command('train', config, '--out', out, *options)}"
        return f"To go on: train({str(config)!r}, {str(out)!r}, {', '.join(options)})"

    @property
    def _what_is_left(self) -> str:
        if self.checkpoints.files() and (self._is_own() or not self._noted):
            return f"Its last checkpoint is whole. {self.how_to_resume}"
        return "It has no checkpoint there to resume from"

    def _begin(self, resume: bool) -> dict[str, Any] | None:
        path, launch = self.run.path, _launch() | self._plan.provenance
        if not resume and (found := [name for name in names.FILE_NAMES if (path / name).exists()]):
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
        before, now, budget = saved.flat(), self._config.flat(), self._config.budget
        changed = [key for key in before | now if now.get(key) != before.get(key)]
        refused = [key for key in changed if key not in _MAY_CHANGE]
        spent = clock["turns"], clock["seconds"] / 60
        limits = zip(BUDGET_KEYS, saved.budget.limits, budget.limits, spent, strict=True)
        for key, old, new, used in limits:
            # A new limit counts as a smaller budget if it would make the schedules jump ahead.
            if new < old and (old < math.inf or used / new > clock["progress"]):
                refused.append(key)
        if refused:
            changes = "; ".join(f"{k} was {before.get(k)} and is now {now.get(k)}" for k in refused)
            raise RunError(
                f"cannot resume {self.run.path} with a changed config: {changes}. The budget may "
                "grow, and the device, the evaluations and the files that are kept may change. "
                f"{self.how_to_resume}"
            )
        idle = [key for key in changed if key in (*BUDGET_KEYS, *_MEASURES)]
        if idle and budget.share_spent(clock["turns"], clock["seconds"]) >= 1:
            limit = "budget.turns" if clock["turns"] >= budget.limits[0] else "budget.minutes"
            raise RunError(
                f"the new {' and '.join(idle)} would have no effect, since {limit} is already "
                f"spent and nothing would be trained. To train on, raise {limit}"
            )

    def _evaluations_after(self, checkpoint: dict[str, Any]) -> int:
        """The turns up to which the logged win rates had another baseline, rules or deals."""
        old, new = (
            (config.evaluation.baselines[0], config.evaluation_rules, config.evaluation.deals)
            for config in (checkpoint["config"], self._config)
        )
        if old != new:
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
        file, text = self.run.path / names.CONFIG_NAME, dump_config(self._config).encode()
        old = file.read_bytes() if file.exists() else text
        if old != text and (b"#" in old or not self.run.exists()):
            file.rename(unused(file.with_stem("config.original")))  # the user wrote this one
        write_atomically(file, text)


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
