"""The process-wide random generators, which torch's layers, SB3 and users' code draw from."""

import contextlib
import random
import threading
from collections.abc import Iterator

import numpy as np
import torch

from ...agents.policy.encoder import cpu_by_default

_LOCK = threading.RLock()


@contextlib.contextmanager
def seeded_globals(seed: int, device: torch.device | None = None) -> Iterator[None]:
    """Seed the global generators, and restore them afterwards.

    Runs in other threads wait meanwhile. New tensors are on the CPU unless they name a device, so
    that they draw from a generator that was seeded.
    """
    on_gpu = device is not None and device.type == "cuda"
    with _LOCK, torch.random.fork_rng(devices=[device] if on_gpu else []), cpu_by_default():
        python_state = random.getstate()
        numpy_state = np.random.get_state()
        random.seed(seed)
        np.random.seed(seed % 2**32)
        torch.default_generator.manual_seed(seed)
        if on_gpu:
            torch.cuda.manual_seed(seed)
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)
