"""A run folder, as its readers see it."""

import contextlib
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from ... import checks
from ...agents.policy.file import POLICY_NAME
from ...errors import InputError, RunError
from ...notebooks import Shown, plot
from ..config import Config, load_config
from ..metrics import Row, fault_in

FORMAT = "lostcities-run"
VERSION = 1
CONFIG_NAME = "config.yaml"
METRICS_NAME = "metrics.jsonl"
LAUNCHES_NAME = "run.json"
CHECKPOINTS_NAME = "checkpoints"
AGENTS_NAME = "agents"
POLICIES_NAME = "policies"
FILE_NAMES = (CONFIG_NAME, METRICS_NAME, POLICY_NAME, LAUNCHES_NAME, CHECKPOINTS_NAME)
FOLDER_NAMES = (CHECKPOINTS_NAME, AGENTS_NAME, POLICIES_NAME)
BUDGET_SPENT = "budget spent"
_TAIL_BYTES = 16_384


class _Launch(BaseModel, extra="allow"):
    stopped: str | None = None
    versions: dict[str, str] | None = None
    evaluations_after: int | None = None
    from_turns: int = 0
    settings: dict[str, Any] = {}
    agents: dict[str, str] = {}
    files: dict[str, str] = {}


class _Launches(BaseModel):
    version: Any
    launches: list[_Launch]


@dataclass(frozen=True)
class Run(Shown):
    """A run folder, finished or not. It can be given wherever an agent is taken."""

    path: Path

    def __post_init__(self) -> None:
        object.__setattr__(self, "path", Path(self.path))

    def exists(self) -> bool:
        """Whether training has ever begun in the folder."""
        return any((self.path / name).is_file() for name in (METRICS_NAME, LAUNCHES_NAME))

    @property
    def has_begun(self) -> bool:
        return self.policy.exists() and (self.path / CONFIG_NAME).exists()

    def owns(self, path: Path) -> bool:
        """Whether training writes to this path, which lies inside the folder."""
        names = (*FILE_NAMES, *FOLDER_NAMES, "tensorboard", ".lock")
        return self.exists() and path.relative_to(self.path).parts[0] in names

    @property
    def policy(self) -> Path:
        """The newest saved policy."""
        return self.path / POLICY_NAME

    @property
    def policies(self) -> dict[int, Path]:
        """The policies kept along the run, by their turns, oldest first."""
        return policies_in(self.path / POLICIES_NAME)

    @property
    def config(self) -> Config:
        """The config, with every value that the run used."""
        return load_config(self.path / CONFIG_NAME)

    @property
    def metrics(self) -> list[Row]:
        """The rows logged so far, read anew each time. A half-written row is left out."""
        file = self.path / METRICS_NAME
        try:
            lines = file.read_bytes().split(b"\n")
        except OSError as error:
            raise RunError(f"{self.path} is not a run folder: {file}: {error.strerror}") from None
        rows = []
        for number, line in enumerate(lines, start=1):
            row = _parse_row(line)
            if row is not None:
                rows.append(row)
            elif line.strip() and number < len(lines):
                raise RunError(f"{file}, line {number}: not a row of metrics")
        return rows

    @property
    def metric_names(self) -> list[str]:
        """Every key that any row of `metrics` has, as the columns for `csv.DictWriter`."""
        return list(dict.fromkeys(name for row in self.metrics for name in row))

    @property
    def progress(self) -> float:
        """The share of its present budget that the run has spent."""
        with contextlib.suppress(OSError, InputError):
            row = _last_row(self.path / METRICS_NAME)
            if row and fault_in(row) is None:
                return min(self.config.budget.share_spent(row["turns"], row["seconds"]), 1.0)
        return 0.0

    @property
    def last_checkpoint(self) -> tuple[int, Path] | None:
        """The turns of the newest checkpoint, and the file of its policy."""
        saved = policies_in(self.path / CHECKPOINTS_NAME).items()
        whole = [(turns, file) for turns, file in saved if file.with_suffix(".ckpt").exists()]
        return whole[-1] if whole else None

    @property
    def history(self) -> list[dict[str, Any]]:
        """For each start or resume: its command, versions, settings, and why it stopped."""
        file = self.path / LAUNCHES_NAME
        if not file.exists():
            return []
        try:
            content = _Launches.model_validate_json(file.read_bytes())
            checks.version("version", content.version, VERSION)
        except ValidationError:
            raise RunError(f"{file} is damaged; delete it to go on without the history") from None
        except InputError as error:
            raise RunError(f"{file}: {error}") from None
        return [launch.model_dump(exclude_unset=True) for launch in content.launches]

    @property
    def evaluations_after(self) -> int:
        """The turns up to which its win rates had another baseline, rules or deals than now."""
        return self._last_launch.get("evaluations_after") or 0

    @property
    def stopped(self) -> str | None:
        """Why the run stopped; None while it is going, or if it was killed."""
        return self._last_launch.get("stopped")

    @property
    def _last_launch(self) -> dict[str, Any]:
        return next(reversed(self.history), {})

    def plot(self, *metrics: str) -> Any:
        """A matplotlib `Figure` of these metrics over training; by default, the main four."""
        return plot(self, metrics)

    def __fspath__(self) -> str:
        return str(self.path)


def policies_in(folder: Path) -> dict[int, Path]:
    files = (file for file in folder.glob("*.safetensors") if file.stem.isdecimal())
    return dict(sorted((int(file.stem), file) for file in files))


def _last_row(metrics_file: Path) -> Row | None:
    """The last whole row, from as little of the file's end as holds one."""
    with metrics_file.open("rb") as file:
        start = file.seek(0, os.SEEK_END)
        step = _TAIL_BYTES
        while start > 0:
            start = file.seek(max(start - step, 0))
            step *= 2
            for line in reversed(file.readlines()):
                if row := _parse_row(line):
                    return row
    return None


def _parse_row(line: bytes) -> Row | None:
    try:
        row = json.loads(line)
    except ValueError:
        return None
    return row if isinstance(row, dict) and isinstance(row.get("turns"), int) else None
