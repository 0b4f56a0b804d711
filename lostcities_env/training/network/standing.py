"""The scores that an observation shows, read back in torch."""

import numpy as np
import torch
from torch import Tensor

from ..._core.cards import SCORE, VALUES, set_of
from ...agents.policy.architecture import COLOR, TABLE
from .layers import color_blocks, table_block

_SETS = torch.tensor([set_of(value) for value in VALUES])
_SCORES = torch.tensor(SCORE.astype(np.int64))
_PLACE_VALUES = torch.tensor([100, 10, 1])


def lead(observations: Tensor) -> Tensor:
    """The viewer's, in points, with the earlier rounds."""
    values, device = observations.long(), observations.device
    blocks, table = color_blocks(values), table_block(values)

    def total(expeditions: str, banked: str) -> Tensor:
        sets = (blocks[..., COLOR[expeditions]] * _SETS.to(device)).sum(2)
        earlier = (table[:, TABLE[banked]] * _PLACE_VALUES.to(device)).sum(1)
        return earlier + _SCORES.to(device)[sets].sum(0)

    return total("expedition", "banked") - total("opponent_expedition", "opponent_banked")
