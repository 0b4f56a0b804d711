"""The network's shape, shared by the NumPy player and the PyTorch learner.

The same weights read every colour, and colours meet only through their mean, so one network
plays five colours and six. For each colour the head scores playing each of its ten cards,
discarding each, taking from its pile, and drawing from the deck instead. A second head gives
each unseen card's odds of being in the opponent's hand, from which search samples.
"""

from typing import NamedTuple

import numpy as np

from .._core import layout
from .._core.state import Array

RANKS = 10
PILE_OUTPUT, DECK_OUTPUT, OUTPUTS = 2 * RANKS, 2 * RANKS + 1, 2 * RANKS + 2
ILLEGAL = -1e9
MAX_WIDTH, MAX_BLOCKS = 1024, 16
POINTS_PER_UNIT = 40  # values and rewards are in these units, which keeps them near 1

COLOR_INPUTS, TABLE_INPUTS, CRITIC_INPUTS = map(
    layout.width, (layout.COLOR_INPUTS, layout.TABLE_INPUTS, layout.CRITIC_INPUTS)
)
TABLE = layout.spans(layout.TABLE_PARTS)


def input_scale(parts: tuple[layout.Part, ...]) -> Array:
    """Factors that bring each input to a size of about 1."""
    scales = [1.0 if part.high <= 3 else 0.25 for part in parts]
    return np.repeat(scales, [part.size for part in parts]).astype(np.float32)


class Shape(NamedTuple):
    width: int
    blocks: int
    gated: bool = False
    critic_blocks: int = 0

    @property
    def critic_width(self) -> int:
        return max(self.width // 2, 32)

    @property
    def gates(self) -> int:
        """In a gated block, half of the units scale the other half."""
        return (self.width + 1) // 2

    @property
    def block_width(self) -> int:
        return 2 * self.gates if self.gated else self.width

    def tensors(self) -> dict[str, tuple[int, ...]]:
        """The name and shape of every tensor in a policy file."""
        width, critic = self.width, self.critic_width

        def each(name: str, count: int, *size: int) -> dict[str, tuple[int, ...]]:
            return {f"{name}.{block}": size for block in range(count)}

        unbiased = {
            "embed": (width, COLOR_INPUTS),
            **each("own", self.blocks, self.block_width, width),
            **each("merge", self.blocks * self.gated, width, self.gates),
            "critic_hidden": (critic, CRITIC_INPUTS),
            **each("critic_own", self.critic_blocks, critic, critic),
            **each("luck_own", self.critic_blocks, critic, critic),
        }
        biased = {
            "table": (width, TABLE_INPUTS),
            **each("context", self.blocks, self.block_width, width),
            "head": (OUTPUTS, width),
            "belief": (RANKS, width),
            "critic_seen": (critic, width),
            **each("critic_context", self.critic_blocks, critic, critic),
            "margin": (1, critic),
            **each("luck_laid", self.critic_blocks, critic, OUTPUTS),
            "luck": (RANKS, critic),
            "odds": (2, TABLE_INPUTS),
        }
        return {
            **{f"{name}.weight": size for name, size in (unbiased | biased).items()},
            **{f"{name}.bias": size[:1] for name, size in biased.items()},
        }


def card_choices(observations: Array, masks: Array) -> tuple[Array, Array]:
    """For each of the 16 card actions: its place among the head's outputs, and if it is offered.

    Of identical wagers only the lowest slot is offered. `masks` are for whole turns.
    """
    table = observations[:, -layout.TABLE_WIDTH :]
    places = (
        table[:, TABLE["slot_colors"]].astype(np.int64) * OUTPUTS + table[:, TABLE["slot_ranks"]]
    )
    offered = masks.reshape(len(masks), 2, 8, -1)[..., 0] != 0
    offered[:, :, 1:] &= (places[:, 1:] != places[:, :-1])[:, None]
    return np.concatenate([places, places + RANKS], axis=1), offered.reshape(len(masks), 16)


def place_of(cards: Array, discarded: Array) -> Array:
    """The place among the head's outputs of playing, or discarding, each of these coded cards."""
    colors, values = np.divmod(cards.astype(np.int64), 16)
    return colors * OUTPUTS + np.maximum(values - 1, 0) + RANKS * discarded
