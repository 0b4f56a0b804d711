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
from threadpoolctl import threadpool_limits

from ..agents.policy.encoder import one_torch_thread
from ..errors import ConfigError
from .config.model import Network

# Below these widths, converting costs about what the faster products save. On a CPU, bfloat16
# also gives up the passes in NumPy.
_BFLOAT16_FROM_WIDTH = {"cuda": 48, "cpu": 192}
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
    """How many threads step a worker's games: one, or beside a GPU its share of the cores."""
    if device.type == "cpu":
        return 1
    cores_each = (os.cpu_count() or 1) // workers
    return min(max(cores_each, 1), 8)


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
    try:
        with one_torch_thread(), threadpool_limits(1, user_api="blas"):
            yield
    finally:
        torch.set_flush_denormal(False)
