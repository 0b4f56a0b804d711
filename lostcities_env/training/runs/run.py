"""A run folder, as its readers see it."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...agents.policy.file import POLICY_NAME
from ...errors import RunError
from ..config import Config, load_config
from .metrics import Row

FORMAT, VERSION = "lostcities-run", 1
CONFIG_NAME, METRICS_NAME, HISTORY_NAME = "config.yaml", "metrics.jsonl", "run.json"


@dataclass(frozen=True)
class Run:
    path: Path

    @property
    def policy(self) -> Path:
        return self.path / POLICY_NAME

    @property
    def config(self) -> Config:
        return load_config(self.path / CONFIG_NAME)

    @property
    def metrics(self) -> list[Row]:
        """Every whole row, read anew: a run that is still going may be half way through one."""
        file = self.path / METRICS_NAME
        try:
            lines = file.read_bytes().split(b"\n")
        except OSError as error:
            raise RunError(f"{self.path} is not a run folder: {file}: {error.strerror}") from None
        rows = []
        for number, line in enumerate(lines, start=1):
            if (row := _parse_row(line)) is not None:
                rows.append(row)
            elif line.strip() and number < len(lines):
                raise RunError(f"{file}, line {number}: not a row of metrics")
        return rows

    @property
    def history(self) -> list[dict[str, Any]]:
        """One entry for each start or resume: its command, versions and why it stopped."""
        file = self.path / HISTORY_NAME
        if not file.exists():
            return []
        try:
            content = json.loads(file.read_bytes())
            version, launches = content["version"], list(content["launches"])
        except (ValueError, KeyError, TypeError):
            raise RunError(f"{file} is damaged; delete it to go on without the history") from None
        if version != VERSION:
            raise RunError(f"{file} has version {version}, not {VERSION}; upgrade lostcities-env")
        return launches

    @property
    def stopped(self) -> str | None:
        """Why the run stopped; None while it is going, or if it was killed."""
        history = self.history
        return history[-1]["stopped"] if history else None

    def __fspath__(self) -> str:
        return str(self.path)


def _parse_row(line: bytes) -> Row | None:
    try:
        row = json.loads(line)
    except ValueError:
        return None
    return row if isinstance(row, dict) and isinstance(row.get("turns"), int) else None
