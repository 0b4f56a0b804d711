"""A worker that the leader starts on its own machine: `python -m ... FOLDER SIZE RANK`."""

import os
import sys
from pathlib import Path

from ...errors import LostCitiesError, TrainingError, cause_of
from . import processes, signals, train
from .launcher import Place


def main(folder: Path, size: int, rank: int) -> None:
    signals.when_parent_lets_go(lambda: os._exit(1))
    (folder / f"ready-{rank}").touch()
    with processes.joined(Place(rank, size, rank), folder / "store") as group:
        try:
            train.follow(group)
        except TrainingError:
            sys.exit(1)  # another worker has failed first
        except Exception as error:
            # The leader sees only a broken connection, so the cause is left for it in a file.
            (folder / f"failure-{rank}").write_text(cause_of(error), "utf-8", "replace")
            if isinstance(error, LostCitiesError | FloatingPointError):
                sys.exit(1)
            raise


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
