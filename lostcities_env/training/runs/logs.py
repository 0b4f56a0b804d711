"""Where a run's rows go: metrics.jsonl, TensorBoard events and the terminal."""

import json
import os
import sys
import time
import warnings
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from .metrics import Row, TrapWatch, win_rate_text
from .run import METRICS_NAME

_SECONDS_BETWEEN_LINES = 10


class Logs:
    """It writes in the caller's thread, so that a full disk is an error that the run sees."""

    def __init__(self, folder: Path, turns: int, metrics_bytes: int) -> None:
        """Rows after the checkpoint at `turns` are dropped, as the run is about to redo them."""
        self._metrics = folder / METRICS_NAME
        with self._metrics.open("ab") as file:
            file.truncate(min(metrics_bytes, file.tell()))
        (folder / "tensorboard").mkdir(exist_ok=True)
        self._events = folder / "tensorboard" / f"events.out.tfevents.{time.time():.6f}"
        self._write_event(Event(file_version="brain.Event:2"))
        self._write_event(Event(step=turns + 1, session_log=SessionLog(status=SessionLog.START)))
        self._traps, self._next_line = TrapWatch(), 0.0

    def write(self, row: Row) -> None:
        with self._metrics.open("ab") as file:
            file.write(f"{json.dumps(row)}\n".encode())
        values = [
            Summary.Value(tag=name, simple_value=row[name]) for name in row if name != "turns"
        ]
        self._write_event(Event(step=row["turns"], summary=Summary(value=values)))
        for message in self._traps.warnings(row):
            warnings.warn(message, stacklevel=2)
        if "win_rate" in row or row["seconds"] >= self._next_line:
            self._next_line = row["seconds"] + _SECONDS_BETWEEN_LINES
            print(_progress_line(row), file=sys.stderr, flush=True)

    def sync(self) -> int:
        """Put the rows on the disk, and return their size in bytes."""
        with self._metrics.open("ab") as file:
            os.fsync(file.fileno())
            return file.tell()

    def _write_event(self, event: Event) -> None:
        event.wall_time = time.time()
        with self._events.open("ab") as file:
            RecordWriter(file).write(event.SerializeToString())


def _progress_line(row: Row) -> str:
    line = f"{row['progress']:4.0%} {row['seconds']:5.0f}s {row['turns']:>13,} turns"
    line += f" {row['turns_per_second']:>8,.0f}/s"
    if "score" in row:
        line += f"  score {row['score']:5.1f}  wagers {row['wagers']:.1f}"
    if "win_rate" in row:
        line += f"  wins {win_rate_text(row)}"
    return line
