"""The device, the number format, and the process-wide settings that make small networks fast."""

import contextlib
import ctypes
import os
import platform
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from ..agents.policy import blas
from ..agents.policy.encoder import cpu_by_default, one_torch_thread
from ..errors import ConfigError
from .config.model import Network

# Below these widths, converting costs about what the faster products save. On a CPU, bfloat16
# also gives up the passes in NumPy.
_BFLOAT16_FROM_WIDTH = {"cuda": 48, "cpu": 192}
_MOST_GAME_THREADS = 8
_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3


def pick_device(name: str, local_rank: int = 0) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise ConfigError(
            f"device: cuda was asked for, but torch {torch.__version__} finds no CUDA device. "
            "Use device=cpu or device=auto"
        )
    if name == "cpu" or not torch.cuda.is_available():
        return torch.device("cpu")
    return torch.device("cuda", local_rank % torch.cuda.device_count())


def claim_device(name: str, local_rank: int) -> torch.device:
    device = pick_device(name, local_rank)
    if device.type == "cuda":
        torch.cuda.set_device(device)  # or each worker also takes memory on the first GPU
    return device


def name_of(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    with contextlib.suppress(OSError):  # only Linux has this file
        if named := re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text("utf-8")):
            return named[1]
    return platform.processor() or platform.machine()


def uses_bfloat16(network: Network, device: torch.device) -> bool:
    if network.precision != "auto":
        return network.precision == "bfloat16"
    if network.encoder or network.width < _BFLOAT16_FROM_WIDTH.get(device.type, 0):
        return False
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    # Torch has no public name for this. Without it, training stays in float32.
    return getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()


def game_threads(device: torch.device, workers: int) -> int:
    """How many threads step a worker's games: one, or beside a GPU its share of the job's cores."""
    if device.type == "cpu":
        return 1
    return min(max(_cores_for_each(workers), 1), _MOST_GAME_THREADS)


def _cores_for_each(workers: int) -> int:
    """One worker's share of the cores on which this process may run."""
    has_affinity = hasattr(os, "sched_getaffinity")  # only on Linux
    cores = len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    cores = min(cores, _count_in("SLURM_CPUS_PER_TASK") or cores)
    if on_this_machine := _count_in("LOCAL_WORLD_SIZE"):  # under torchrun
        return cores // on_this_machine
    is_a_task_of_its_own = _count_in("SLURM_CPUS_PER_TASK") and _count_in("WORLD_SIZE")
    return cores if is_a_task_of_its_own else cores // workers


def _count_in(variable: str) -> int | None:
    text = os.environ.get(variable, "")
    return int(text) if text.isdecimal() else None


@contextlib.contextmanager
def tuned() -> Iterator[None]:
    """Set up the process for a small network: one thread, no denormals, and memory kept."""
    if platform.libc_ver()[0] == "glibc":
        # Keep freed memory, or glibc returns each tensor to the system and faults it in again.
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_M_TRIM_THRESHOLD, 512 << 20)
    # Older NumPy warns if it first reads these limits while denormals are flushed.
    np.finfo(np.float32)
    np.finfo(np.float64)
    torch.set_flush_denormal(True)
    blas.loaded_libraries.cache_clear()  # a user's learner may have brought another
    try:
        with one_torch_thread(), blas.one_thread, cpu_by_default(), np.errstate(under="ignore"):
            yield
    finally:
        torch.set_flush_denormal(False)
