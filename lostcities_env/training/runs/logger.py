"""Where a run's rows go: metrics.jsonl, TensorBoard and the progress bar."""

import contextlib
import json
import os
import warnings
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.summary_pb2 import Summary
from torch.utils.tensorboard import SummaryWriter

from ...game.rules import Rules
from ...progress import ShowProgress
from ..health import TrapWatch
from ..metrics import Row, win_rate_text
from .run import METRICS_NAME


class MetricsLogger(contextlib.AbstractContextManager[None]):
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
        self._tensorboard: Any = SummaryWriter(
            folder / "tensorboard", purge_step=turns + 1, flush_secs=5
        )
        self._watches = [TrapWatch(rules, suffix) for suffix, rules in listed_rules.items()]
        self._show_progress = show_progress
        self._wins = ""

    def write(self, row: Row, share_spent: float) -> None:
        with self._metrics.open("ab") as file:
            file.write(f"{json.dumps(row)}\n".encode())
        # One event holds the whole row, since each costs as much as training on ten turns.
        names = [name for name in row if name != "turns"]
        values = [Summary.Value(tag=name, simple_value=row[name]) for name in names]
        self._tensorboard.file_writer.add_summary(Summary(value=values), row["turns"])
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

    def __exit__(self, *_error: object) -> None:
        with contextlib.suppress(OSError):  # the run's own files are the ones that must be whole
            self._tensorboard.close()


def _status(row: Row) -> str:
    status = f"{row['turns']:,} turns, {row['turns_per_second']:,.0f}/s"
    if row.keys() >= {"score", "wagers"}:
        status += f", score {row['score']:.1f}, wagers {row['wagers']:.1f}"
    return status
