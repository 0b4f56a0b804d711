"""The workers of a run, as a process group of `torch.distributed`. A lone worker needs none."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, TypeVar

import torch
import torch.distributed as dist
from torch import Tensor, nn

from ..errors import InputError, TrainingError
from .tensors import split_like

T = TypeVar("T")


class Workers:
    """One worker's contact with the others. All must make the same calls, in the same order.

    `rank` counts from 0 to `size - 1`. Rank 0 alone uses the run folder.
    """

    def __init__(self, rank: int = 0, size: int = 1, local_rank: int = 0) -> None:
        self.rank = rank
        self.size = size
        self.local_rank = local_rank

    @property
    def leads(self) -> bool:
        """Whether this worker is rank 0."""
        return self.rank == 0

    @torch.no_grad()
    def average(self, tensor: Tensor) -> None:
        """Replace the tensor, in place, with its mean over the workers.

        A tensor of whole numbers is refused if it cannot hold that mean.
        """
        if self.size == 1:
            return
        # Gloo reads a tensor's memory as one block, and a narrow type could overflow in the sum.
        is_whole = not (tensor.is_floating_point() or tensor.is_complex())
        wide = torch.promote_types(tensor.dtype, torch.float64 if is_whole else torch.float32)
        total = tensor.to(wide).contiguous()
        with self._contact():
            if self.size == 2:  # one exchange will do; all_reduce takes several, and twice as long
                both = [torch.empty_like(total) for _ in range(2)]
                dist.all_gather(both, total)
                total = torch.add(*both)
            else:
                dist.all_reduce(total)
        mean = total / self.size
        if is_whole and not torch.equal(mean, mean.round()):
            raise InputError(f"a tensor of {tensor.dtype} cannot hold its mean; use a float one")
        tensor.copy_(mean)

    @torch.no_grad()
    def broadcast_weights(self, module: nn.Module) -> None:
        """Give every worker rank 0's parameters and buffers."""
        if self.size == 1:
            return
        by_kind = defaultdict(list)
        for tensor in (*module.parameters(), *module.buffers()):
            by_kind[tensor.dtype, tensor.device].append(tensor)
        for tensors in by_kind.values():
            flat = torch.cat([tensor.flatten() for tensor in tensors])
            with self._contact():
                dist.broadcast(flat.view(torch.uint8), src=0)  # gloo lacks some number types
            for tensor, part in zip(tensors, split_like(flat, tensors), strict=True):
                tensor.copy_(part)

    def gather(self, value: T) -> list[T]:
        """Every worker's value, on rank 0. The others get an empty list."""
        values = [value] * self.size if self.leads else []
        if self.size > 1:
            with self._contact():
                dist.gather_object(value, values or None)
        return values

    def broadcast(self, value: Any) -> Any:
        """Rank 0's value, on every worker."""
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
