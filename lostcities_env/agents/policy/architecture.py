"""The network's shape, shared by the NumPy player and the PyTorch learner.

It is permutation-equivariant over the colours, as in Deep Sets, so one network plays five
colours and six. For each colour the head scores playing each of its ten cards,
discarding each, taking from its pile, and drawing from the deck instead. A second head gives
each unseen card's odds of being in the opponent's hand, from which search samples.
"""

from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from ..._core import layout
from ..._core.state import Array

RANKS = 10
PILE_OUTPUT, DECK_OUTPUT, OUTPUTS = 2 * RANKS, 2 * RANKS + 1, 2 * RANKS + 2
ILLEGAL = -1e9
MAX_WIDTH, MAX_BLOCKS = 1024, 16
POINTS_PER_UNIT = 40  # values and rewards are in these units, which keeps them near 1

COLOR_INPUTS, TABLE_INPUTS, CRITIC_INPUTS = map(
    layout.width, (layout.COLOR_INPUTS, layout.TABLE_INPUTS, layout.CRITIC_INPUTS)
)
TABLE, PRIVILEGED = layout.spans(layout.TABLE_PARTS), layout.spans(layout.HIDDEN_PARTS)

T = TypeVar("T")


class Outputs(NamedTuple, Generic[T]):
    """One forward pass, in arrays or tensors. The critic's are None without privileged inputs."""

    card_logits: T  # [games, 16]; ILLEGAL for an illegal card, and for all but the first of twins
    draw_logits: T  # [games, colors + 1]: the deck, then each pile; not masked
    belief: T  # [games, colors, 10]: log-odds above chance that a card is in the other hand
    margins: Any  # [games, colors]: what the mover will yet gain in the round, in POINTS_PER_UNIT
    critic_features: Any  # [colors, games, units], for the draw's control variate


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
