"""The environment variables through which `torchrun`, or a cluster's script, places a worker."""

import os
import sys
import warnings
from typing import NamedTuple

from ...errors import ConfigError
from ..config import Config, load_config

VARIABLES = ("RANK", "WORLD_SIZE", "MASTER_ADDR", "MASTER_PORT")
REMEDY = f"If they are left over from another job, unset {', '.join(VARIABLES)}"


class Place(NamedTuple):
    rank: int
    size: int
    local_rank: int


def place() -> Place | None:
    """This process's place among the workers, or None if a launcher's variable is missing."""
    if not all(os.environ.get(name) for name in VARIABLES):
        return None
    rank, size = os.environ["RANK"], os.environ["WORLD_SIZE"]
    local_rank = os.environ.get("LOCAL_RANK") or "0"
    if not ((rank + size + local_rank).isdecimal() and int(rank) < int(size)):
        raise ConfigError(f"RANK={rank} and WORLD_SIZE={size} name no worker. {REMEDY}")
    return Place(int(rank), int(size), int(local_rank))


def with_its_workers(config: Config, place: Place) -> Config:
    """The config with the launcher's number of workers. It says so, in case that is unintended."""
    if "workers" in config.model_fields_set and config.workers != place.size:
        warnings.warn(
            f"workers={config.workers} has no effect, since the launcher's variables set "
            f"WORLD_SIZE={place.size}. {REMEDY}",
            stacklevel=4,
        )
    if place.size > 1:
        address = f"{os.environ['MASTER_ADDR']}:{os.environ['MASTER_PORT']}"
        print(
            f"This is rank {place.rank} of {place.size} workers, by the launcher's variables, and "
            f"waits for the others at {address}. {REMEDY}",
            file=sys.stderr,
            flush=True,
        )
    return load_config(config, {"workers": place.size})
