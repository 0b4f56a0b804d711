"""The processes of a run's workers: starting them, or joining those that `torchrun` started."""

import contextlib
import os
import socket
import tempfile
import time
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any

import torch.distributed as dist

from ...errors import TrainingError
from ..workers import Workers
from . import launcher, signals
from .launcher import Place

_PATIENCE = timedelta(minutes=30)  # the others wait while the leader evaluates or saves
_START_SECONDS, _MEETING_SECONDS = 300, 600


@contextlib.contextmanager
def joined(place: Place, store_file: Path | None) -> Iterator[Workers]:
    """Join the workers' process group, through a file or at the address that `torchrun` gave."""
    rank, size, _ = place
    if store_file is None:
        # The launcher's store outlives an attempt, and still holds the last one's addresses.
        try:
            wait = timedelta(seconds=_MEETING_SECONDS)
            shared, _, _ = next(dist.rendezvous("env://", timeout=wait))  # type: ignore[attr-defined]
        except (RuntimeError, ValueError) as error:
            raise TrainingError(f"the workers did not meet: {error}. {launcher.REMEDY}") from None
        attempt = os.environ.get("TORCHELASTIC_RESTART_COUNT", "0")
        store: Any = dist.PrefixStore(f"attempt-{attempt}", shared)  # type: ignore[attr-defined]
    else:
        store = dist.FileStore(str(store_file), size)  # type: ignore[attr-defined]
        for loopback in {"lo", "lo0"} & {name for _, name in socket.if_nameindex()}:
            os.environ.setdefault("GLOO_SOCKET_IFNAME", loopback)  # no port opens to the network
    dist.init_process_group("gloo", store=store, rank=rank, world_size=size, timeout=_PATIENCE)
    try:
        yield Workers(*place)
    finally:
        dist.destroy_process_group()


@contextlib.contextmanager
def assembled(workers: int) -> Iterator[Workers]:
    """This process's place among the workers: under `torchrun`, alone, or leading new ones."""
    if workers == 1:
        yield Workers()
    elif place := launcher.place():
        with joined(place, None) as group:
            yield group
    else:
        with (
            tempfile.TemporaryDirectory() as folder,
            _followers(workers, Path(folder)),
            joined(Place(0, workers, 0), Path(folder, "store")) as group,
        ):
            yield group


@contextlib.contextmanager
def _followers(workers: int, folder: Path) -> Iterator[None]:
    # `multiprocessing` is not used, since it would import the user's script again in each worker.
    processes = {
        rank: signals.start_child(f"{__package__}.follower", folder, workers, rank, env=os.environ)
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
    except TrainingError as error:
        if failure := next(folder.glob("failure-*"), None):
            rank_failed, cause = failure.name.partition("-")[2], failure.read_text("utf-8")
            raise TrainingError(f"worker {rank_failed} failed: {cause}") from error
        raise
    finally:
        for process in processes.values():
            process.kill()
            process.communicate()
