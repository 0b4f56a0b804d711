"""Helpers for tensors that travel together."""

import copy
import math
from collections.abc import Collection
from typing import Any

import torch

from ..game.batch import Batch


def on_cpu(state: Any) -> Any:
    """The same nest of dicts and lists, with its tensors on the CPU."""
    if isinstance(state, dict):
        moved = copy.copy(state)  # it keeps its type, and a `state_dict()` its versions
        for key, value in state.items():
            moved[key] = on_cpu(value)
        return moved
    if type(state) in (list, tuple):
        return type(state)(map(on_cpu, state))
    return state.cpu() if isinstance(state, torch.Tensor) else state


def stored_games(batch: Batch) -> dict[str, Any]:
    """The games for a learner's `state()`, with their bytes in a tensor."""
    stored = batch.stored()
    return stored | {"rows": torch.from_numpy(stored["rows"])}


def split_like(flat: torch.Tensor, parts: Collection[Any]) -> list[torch.Tensor]:
    """Cut a flat tensor into views with the shapes of `parts`, which are tensors or arrays."""
    pieces = flat.split([math.prod(part.shape) for part in parts])
    return [piece.view(part.shape) for piece, part in zip(pieces, parts, strict=True)]
