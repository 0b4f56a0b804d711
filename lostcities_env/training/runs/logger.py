"""Where a run's rows go: metrics.jsonl, TensorBoard and the progress bar."""

import json
import os
import warnings
from pathlib import Path

from ...game.rules import Rules
from ...progress import ShowProgress
from ..health import TrapWatch
from ..metrics import Row, win_rate_text
from .run import METRICS_NAME
from .tensorboard_log import TensorBoardLog


class MetricsLogger:
    def __init__(
        self,
        folder: Path,
        turns: int,
        metrics_bytes: int,
        listed_rules: dict[str, Rules],
        show_progress: ShowProgress,
    ) -> None:
        """Rows after the checkpoint at `turns` are dropped, as the run is about to redo them."""
        self._metrics = folder / METRICS_NAME
        with self._metrics.open("ab") as file:
            file.truncate(min(metrics_bytes, file.tell()))
        self._tensorboard = TensorBoardLog(folder / "tensorboard", turns)
        self._watches = [TrapWatch(rules, suffix) for suffix, rules in listed_rules.items()]
        self._show_progress = show_progress
        self._wins = ""

    def write(self, row: Row, share_spent: float) -> None:
        with self._metrics.open("ab") as file:
            file.write(f"{json.dumps(row)}\n".encode())
        self._tensorboard.write(row)
        for watch in self._watches:
            for message in watch.warnings(row):
                warnings.warn(message, stacklevel=2)
        if "win_rate" in row:
            self._wins = f"wins {win_rate_text(row)}, "
        self._show_progress(min(share_spent, 1), 1, self._wins + _status(row))

    def sync(self) -> int:
        """Put the rows on the disk, and return their size in bytes."""
        with self._metrics.open("ab") as file:
            os.fsync(file.fileno())
            return file.tell()


def _status(row: Row) -> str:
    status = f"{row['turns']:,} turns, {row['turns_per_second']:,.0f}/s"
    if row.keys() >= {"score", "wagers"}:
        status += f", score {row['score']:.1f}, wagers {row['wagers']:.1f}"
    return status
