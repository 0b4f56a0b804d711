"""The device, the number format, and the process-wide settings that make small networks fast."""

import contextlib
import ctypes
import math
import os
import platform
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from ..errors import ConfigError
from .config.model import Network

_BFLOAT16_FROM_WIDTH = 48  # below this, converting costs about what the faster products save
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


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
    if (device := pick_device(name, local_rank)).type == "cuda":
        torch.cuda.set_device(device)  # or each worker also takes memory on the first GPU
    return device


def on_cpu(state: Any) -> Any:
    """The same nest of dicts and lists, with its tensors on the CPU."""
    if isinstance(state, dict):
        return {key: on_cpu(value) for key, value in state.items()}
    if type(state) in (list, tuple):
        return type(state)(map(on_cpu, state))
    return state.cpu() if isinstance(state, torch.Tensor) else state


def split_like(flat: torch.Tensor, parts: Collection[Any]) -> list[torch.Tensor]:
    """Cut a flat tensor into views with the shapes of `parts`, which are tensors or arrays."""
    pieces = flat.split([math.prod(part.shape) for part in parts])
    return [piece.view(part.shape) for piece, part in zip(pieces, parts, strict=True)]


def uses_bfloat16(network: Network, device: torch.device) -> bool:
    if network.precision != "auto":
        return network.precision == "bfloat16"
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        # Torch has no public name for this. Without it, training stays in float32.
        native = getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
    return native and network.encoder is None and network.width >= _BFLOAT16_FROM_WIDTH


def game_threads(device: torch.device, workers: int) -> int:
    """How many threads step a worker's games: one, or beside a GPU its share of the cores."""
    return 1 if device.type == "cpu" else min(max((os.cpu_count() or 1) // workers, 1), 8)


@contextlib.contextmanager
def tuned(threads: int = 1) -> Iterator[None]:
    if platform.libc_ver()[0] == "glibc":
        # Keep freed memory, or glibc returns each tensor to the system and faults it in again.
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_M_TRIM_THRESHOLD, 512 << 20)
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    # Older NumPy warns if it first reads these limits while denormals are flushed.
    np.finfo(np.float32), np.finfo(np.float64)
    torch.set_flush_denormal(True)
    try:
        with threadpool_limits(1, user_api="blas"):
            yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(before)
