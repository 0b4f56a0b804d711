"""The processes of a run's workers: starting them, or joining those that `torchrun` started."""

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any

import torch.distributed as dist

from ...errors import TrainingError
from ..workers import Workers

_PATIENCE = timedelta(minutes=30)  # the others wait while the leader evaluates or saves
_START_SECONDS = 300


def launcher_size() -> int | None:
    """The number of workers that `torchrun` started, if it started this process."""
    if {"RANK", "WORLD_SIZE", "MASTER_ADDR"} <= os.environ.keys():
        return int(os.environ["WORLD_SIZE"])
    return None


def launched_as_leader() -> bool:
    return os.environ["RANK"] == "0"


@contextlib.contextmanager
def joined(rank: int, size: int, local_rank: int, store_file: Path | None) -> Iterator[Workers]:
    """Meet through a file, or else at the address that `torchrun` gave."""
    if store_file is None:
        # The launcher's store outlives an attempt, and still holds the last one's addresses.
        meetings = dist.rendezvous("env://", timeout=_PATIENCE)  # type: ignore[attr-defined]
        shared, _, _ = next(meetings)
        attempt = os.environ.get("TORCHELASTIC_RESTART_COUNT", "0")
        store: Any = dist.PrefixStore(f"attempt-{attempt}", shared)  # type: ignore[attr-defined]
    else:
        store = dist.FileStore(str(store_file), size)  # type: ignore[attr-defined]
        for loopback in {"lo", "lo0"} & {name for _, name in socket.if_nameindex()}:
            os.environ.setdefault("GLOO_SOCKET_IFNAME", loopback)  # no port opens to the network
    dist.init_process_group("gloo", store=store, rank=rank, world_size=size, timeout=_PATIENCE)
    try:
        yield Workers(rank, size, local_rank)
    finally:
        dist.destroy_process_group()


@contextlib.contextmanager
def assembled(workers: int) -> Iterator[Workers]:
    """This process's place among the workers: under `torchrun`, alone, or leading new ones."""
    if workers == 1:
        yield Workers()
    elif launcher_size():
        rank, local_rank = int(os.environ["RANK"]), int(os.environ.get("LOCAL_RANK", 0))
        with joined(rank, workers, local_rank, None) as group:
            yield group
    else:
        with (
            tempfile.TemporaryDirectory() as folder,
            _followers(workers, Path(folder)),
            joined(0, workers, 0, Path(folder, "store")) as group,
        ):
            yield group


@contextlib.contextmanager
def _followers(workers: int, folder: Path) -> Iterator[None]:
    # Not multiprocessing, which would import the user's script again in each worker.
    command = [
        *(sys.executable, "-P", "-m", "lostcities_env.training.runs.follower"),
        *(str(folder), str(workers)),
    ]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    processes = {
        rank: subprocess.Popen(
            [*command, str(rank)], env=environment, stdin=subprocess.PIPE, start_new_session=True
        )
        for rank in range(1, workers)
    }
    try:
        deadline = time.monotonic() + _START_SECONDS
        for rank, process in processes.items():
            while not (folder / f"ready-{rank}").exists():
                if process.poll() is not None or time.monotonic() > deadline:
                    raise TrainingError(f"worker {rank} died or stalled while starting")
                time.sleep(0.02)
        yield
    finally:
        for process in processes.values():
            process.kill()
            process.communicate()
