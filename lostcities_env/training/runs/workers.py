"""The workers of a run, as a process group of `torch.distributed`. A lone worker needs none."""

import contextlib
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any, TypeVar

import torch
import torch.distributed as dist
from torch import Tensor, nn

from ...errors import TrainingError

T = TypeVar("T")

_PATIENCE = timedelta(minutes=30)  # the others wait while the leader evaluates or saves
_START_SECONDS = 300


class Workers:
    """Rank 0 is the leader: it alone reads and writes the run folder."""

    def __init__(self, rank: int = 0, size: int = 1, local_rank: int = 0) -> None:
        self.rank, self.size, self.local_rank = rank, size, local_rank

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def average(self, tensor: Tensor) -> None:
        if self.size == 2:  # one exchange, where a ring needs several and twice the time
            both = [torch.empty_like(tensor) for _ in range(2)]
            with self._contact():
                dist.all_gather(both, tensor)
            torch.add(*both, out=tensor)
        elif self.size > 2:
            with self._contact():
                dist.all_reduce(tensor)
        tensor /= self.size

    def take_leaders(self, module: nn.Module) -> None:
        """Give every worker the leader's parameters and buffers."""
        if self.size > 1:
            tensors = [t for t in module.state_dict().values() if t.is_floating_point()]
            flat = torch.cat([tensor.flatten() for tensor in tensors])
            with self._contact():
                dist.broadcast(flat, src=0)
            for tensor, part in zip(tensors, flat.split([t.numel() for t in tensors]), strict=True):
                tensor.copy_(part.view_as(tensor))

    def gather(self, value: T) -> list[T]:
        """Every worker's value, on the leader. The others get an empty list."""
        values = [value] * self.size if self.leads else []
        if self.size > 1:
            with self._contact():
                dist.gather_object(value, values or None)
        return values

    def broadcast(self, value: Any) -> Any:
        box = [value]
        if self.size > 1:
            with self._contact():
                dist.broadcast_object_list(box)
        return box[0]

    @contextlib.contextmanager
    def _contact(self) -> Iterator[None]:
        try:
            yield
        except RuntimeError as error:
            died = re.search("Connection (closed|reset)|Broken pipe", str(error))
            trouble = "lost contact with another, which has died" if died else f"failed: {error}"
            raise TrainingError(f"worker {self.rank} of {self.size} {trouble}") from error


def launcher_size() -> int | None:
    """The number of workers that `torchrun` started, if it started this process."""
    if {"RANK", "WORLD_SIZE", "MASTER_ADDR"} <= os.environ.keys():
        return int(os.environ["WORLD_SIZE"])
    return None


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
