"""A worker that the leader starts on its own machine: `python -m ... FOLDER SIZE RANK`."""

import os
import sys
import threading
from pathlib import Path

from ...errors import TrainingError
from . import processes, train


def _die_with_leader() -> None:
    os.read(0, 1)  # the leader holds the other end of this pipe, and never writes
    os._exit(1)


def main(folder: Path, size: int, rank: int) -> None:
    threading.Thread(target=_die_with_leader, daemon=True).start()
    (folder / f"ready-{rank}").touch()
    try:
        with processes.joined(rank, size, rank, folder / "store") as group:
            train.follow(group)
    except (TrainingError, FloatingPointError):
        sys.exit(1)  # the leader has met the same trouble, and reports it


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
