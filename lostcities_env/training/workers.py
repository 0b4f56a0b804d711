"""The workers of a run, as a process group of `torch.distributed`. A lone worker needs none."""

import contextlib
import re
from collections.abc import Iterator
from typing import Any, TypeVar

import torch
import torch.distributed as dist
from torch import Tensor, nn

from ..errors import TrainingError
from .hardware import split_like

T = TypeVar("T")


class Workers:
    """One worker's contact with the others. All must make the same calls, in the same order.

    `rank` counts from 0 to `size - 1`. Rank 0 is the leader, which alone uses the run folder.
    """

    def __init__(self, rank: int = 0, size: int = 1, local_rank: int = 0) -> None:
        self.rank, self.size, self.local_rank = rank, size, local_rank

    @property
    def leads(self) -> bool:
        """Whether this worker is the leader."""
        return self.rank == 0

    def average(self, tensor: Tensor) -> None:
        """Replace the tensor, in place, with its mean over the workers."""
        # Two workers need one exchange; all_reduce takes several, and twice as long.
        if self.size == 2:
            both = [torch.empty_like(tensor) for _ in range(2)]
            with self._contact():
                dist.all_gather(both, tensor)
            torch.add(*both, out=tensor)
        elif self.size > 2:
            with self._contact():
                dist.all_reduce(tensor)
        tensor /= self.size

    def broadcast_weights(self, module: nn.Module) -> None:
        """Give every worker the leader's parameters and buffers."""
        if self.size > 1:
            tensors = [t for t in module.state_dict().values() if t.is_floating_point()]
            flat = torch.cat([tensor.flatten() for tensor in tensors])
            with self._contact():
                dist.broadcast(flat, src=0)
            for tensor, part in zip(tensors, split_like(flat, tensors), strict=True):
                tensor.copy_(part)

    take_leaders = broadcast_weights  # its name in release 0.2.0

    def gather(self, value: T) -> list[T]:
        """Every worker's value, on the leader. The others get an empty list."""
        values = [value] * self.size if self.leads else []
        if self.size > 1:
            with self._contact():
                dist.gather_object(value, values or None)
        return values

    def broadcast(self, value: Any) -> Any:
        """The leader's value, on every worker."""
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
