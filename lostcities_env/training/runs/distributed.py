"""The processes of a run's workers: starting them, or joining those that `torchrun` started."""

import contextlib
import os
import socket
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple

import torch.distributed as dist

from ...errors import ConfigError, LostCitiesError, TrainingError, cause_of
from .. import signals
from ..config import Config, load_config
from ..workers import Workers

_PATIENCE = timedelta(minutes=30)  # the others wait while rank 0 evaluates or saves
_STDERR = 2  # a worker prints there, since the standard output is for results
_START_SECONDS = 300
_MEETING_SECONDS = 600
# Through these, `torchrun` or a cluster's script gives a worker its place.
LAUNCHERS_VARIABLES = ("RANK", "WORLD_SIZE", "MASTER_ADDR", "MASTER_PORT")
_REMEDY = f"If they are left over from another job, unset {', '.join(LAUNCHERS_VARIABLES)}"


class Place(NamedTuple):
    rank: int
    size: int
    local_rank: int


def launchers_place() -> Place | None:
    """This process's place among the workers, or None if a launcher's variable is missing."""
    if not all(os.environ.get(name) for name in LAUNCHERS_VARIABLES):
        return None
    rank = os.environ["RANK"]
    size = os.environ["WORLD_SIZE"]
    # Where no launcher counts them on each machine, the ranks themselves take the GPUs in turn.
    local_rank = os.environ.get("LOCAL_RANK") or _local_rank_of_task(rank) or rank
    are_numbers = all(text.isdecimal() for text in (rank, size, local_rank))
    if not are_numbers or int(rank) >= int(size):
        raise ConfigError(f"RANK={rank} and WORLD_SIZE={size} name no worker. {_REMEDY}")
    return Place(int(rank), int(size), int(local_rank))


def _local_rank_of_task(rank: str) -> str | None:
    """Slurm's number for this worker on its machine, if `srun` started the worker as a task."""
    is_own_task = os.environ.get("SLURM_PROCID", rank) == rank
    return os.environ.get("SLURM_LOCALID") if is_own_task else None


def with_launchers_workers(config: Config, place: Place) -> Config:
    """The config with the launcher's number of workers. It says so, in case that is unintended."""
    if "workers" in config.model_fields_set and config.workers != place.size:
        warnings.warn(
            f"workers={config.workers} has no effect, since the launcher's variables set "
            f"WORLD_SIZE={place.size}. {_REMEDY}",
            stacklevel=4,
        )
    if place.size > 1:
        address = f"{os.environ['MASTER_ADDR']}:{os.environ['MASTER_PORT']}"
        waits = f"by the launcher's variables, and waits for the others at {address}. {_REMEDY}"
        print(f"This is rank {place.rank} of {place.size} workers, {waits}", file=sys.stderr)
    return load_config(config, {"workers": place.size})


@contextlib.contextmanager
def _joined(place: Place, store_file: Path | None) -> Iterator[Workers]:
    """Join the workers' process group, through a file or at the address that `torchrun` gave."""
    rank, size, _ = place
    if store_file is None:
        # The launcher's store outlives an attempt, and still holds the last one's addresses.
        try:
            wait = timedelta(seconds=_MEETING_SECONDS)
            shared, _, _ = next(dist.rendezvous("env://", timeout=wait))  # type: ignore[attr-defined]
        except (RuntimeError, ValueError) as error:
            raise TrainingError(f"the workers did not meet: {error}. {_REMEDY}") from None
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
    elif place := launchers_place():
        with _joined(place, None) as group:
            yield group
    else:
        with (
            tempfile.TemporaryDirectory() as folder,
            _children(workers, Path(folder)),
            _joined(Place(0, workers, 0), Path(folder, "store")) as group,
        ):
            yield group


@contextlib.contextmanager
def _children(workers: int, folder: Path) -> Iterator[None]:
    # `multiprocessing` is not used, since it would import the user's script again in each worker.
    module = f"{__package__}.train"
    processes = {
        rank: signals.start_child(module, folder, workers, rank, env=os.environ, stdout=_STDERR)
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
            rank_failed = failure.name.removeprefix("failure-")
            cause = failure.read_text("utf-8")
            raise TrainingError(f"worker {rank_failed} failed: {cause}") from error
        raise
    finally:
        for process in processes.values():
            process.kill()
            process.communicate()


def run_as_child(work: Callable[[Workers], None]) -> None:
    """Be a process that `_children` started, with the arguments FOLDER SIZE RANK."""
    folder = Path(sys.argv[1])
    size = int(sys.argv[2])
    rank = int(sys.argv[3])
    signals.when_parent_lets_go(lambda: os._exit(1))
    (folder / f"ready-{rank}").touch()
    with _joined(Place(rank, size, rank), folder / "store") as workers:
        try:
            work(workers)
        except TrainingError:
            sys.exit(1)  # another worker has failed first
        except Exception as error:
            # Rank 0 sees only a broken connection, so the cause is left for it in a file.
            (folder / f"failure-{rank}").write_text(cause_of(error), "utf-8", "replace")
            if isinstance(error, LostCitiesError | FloatingPointError):
                sys.exit(1)
            raise
