"""TensorBoard's event files.

Its public writers work in a thread, where a full disk would hang a run or go unseen. So this is the
one file that uses its private names, and `logs` does without it if they go.
"""

import time
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from ..metrics import Row


class Events:
    def __init__(self, folder: Path, turns: int) -> None:
        """Start an event file, and have TensorBoard hide earlier launches' rows after `turns`."""
        folder.mkdir(exist_ok=True)
        self._file = folder / f"events.out.tfevents.{time.time():.6f}"
        self._append(Event(file_version="brain.Event:2"))
        self._append(Event(step=turns + 1, session_log=SessionLog(status=SessionLog.START)))

    def write(self, row: Row) -> None:
        values = [Summary.Value(tag=tag, simple_value=row[tag]) for tag in row if tag != "turns"]
        self._append(Event(step=row["turns"], summary=Summary(value=values)))

    def _append(self, event: Event) -> None:
        event.wall_time = time.time()
        with self._file.open("ab") as file:
            RecordWriter(file).write(event.SerializeToString())
