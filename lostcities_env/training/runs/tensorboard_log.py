"""A run's rows as a TensorBoard event file. It is only a view of them, so its loss ends no run."""

import socket
import time
import warnings
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from ..metrics import Row


class TensorBoardLog:
    """It opens its file for each row, and so begins the file again if that was deleted.

    Args:
        folder: Where the file goes.
        turns: TensorBoard hides what earlier launches logged after these turns.
    """

    def __init__(self, folder: Path, turns: int) -> None:
        # TensorBoard reads a folder's files in the order of their names.
        self._file = folder / f"events.out.tfevents.{time.time():.6f}.{socket.gethostname()}"
        self._turns = turns
        self._has_warned = False
        self._append([])

    def write(self, row: Row) -> None:
        # One event holds the whole row, since each costs as much as training on ten turns.
        names = [name for name in row if name != "turns"]
        values = [Summary.Value(tag=name, simple_value=row[name]) for name in names]
        self._append([Event(step=row["turns"], summary=Summary(value=values))])

    def _append(self, events: list[Event]) -> None:
        try:
            self._file.parent.mkdir(exist_ok=True)
            with self._file.open("ab") as file:
                opening = [] if file.tell() else self._opening()
                for event in opening + events:
                    event.wall_time = time.time()
                    RecordWriter(file).write(event.SerializeToString())
        except OSError as error:
            if not self._has_warned:
                warnings.warn(f"the run goes on without TensorBoard: {error}", stacklevel=2)
            self._has_warned = True

    def _opening(self) -> list[Event]:
        start = SessionLog(status=SessionLog.START)
        return [
            Event(file_version="brain.Event:2"),
            Event(step=self._turns + 1, session_log=start),
        ]
