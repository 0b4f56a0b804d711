"""The network's shape, shared by the NumPy player and the PyTorch learner.

It is permutation-equivariant over the colours, as in Deep Sets, so one network plays any
number of colours. For each colour the head scores playing each of its ten cards,
discarding each, taking from its pile, and drawing from the deck instead. A second head gives
each unseen card's odds of being in the opponent's hand, from which search samples.
"""

from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from ..._core import layout
from ..._core.choosing import OUTPUTS, RANKS
from ..._core.state import Array

MAX_WIDTH = 1024
MAX_BLOCKS = 16
# This encoder is part of the package, so a file that names it needs no consent.
WHOLE_OBSERVATION = "lostcities_env.training.network.whole_observation:WholeObservation"
ENCODER_PREFIX = "encoder."  # of the tensors of a user's encoder
# The heads other than the policy; a trainer need not train them.
HEADS = ("margin", "luck", "belief")
POINTS_PER_UNIT = 40  # values and rewards are in these units, which keeps them near 1

# How many of a block's values the network reads.
COLOR_INPUTS = layout.width(layout.COLOR_INPUTS)
TABLE_INPUTS = layout.width(layout.TABLE_INPUTS)
CRITIC_INPUTS = layout.width(layout.CRITIC_INPUTS)
# Where each part lies in its block.
COLOR = layout.spans(layout.COLOR_PARTS)
TABLE = layout.spans(layout.TABLE_PARTS)
PRIVILEGED = layout.spans(layout.PRIVILEGED_PARTS)

T = TypeVar("T")


class Outputs(NamedTuple, Generic[T]):
    """One forward pass, in arrays or tensors. The critic's are None without privileged inputs."""

    card_logits: T  # [games, 16]; ILLEGAL for an illegal card, and for a repeated wager
    draw_logits: T  # [games, colors + 1]: the deck, then each pile; not masked
    belief: T  # [games, colors, 10]: log-odds above chance that a card is in the other hand
    margins: Any  # [games, colors]: what the mover will yet gain in the round, in POINTS_PER_UNIT
    critic_features: Any  # [colors, games, units], for the draw's control variate


# The next four functions take NumPy arrays and torch tensors alike.


def color_blocks(observations: Any) -> Any:
    """The colours' blocks of the observations, [games, colors, 150]."""
    return _in_blocks(observations[:, : -layout.TABLE_WIDTH], layout.COLOR_WIDTH)


def table_block(observations: Any) -> Any:
    """The table's block of the observations, [games, 58]."""
    return observations[..., -layout.TABLE_WIDTH :]


def privileged_blocks(privileged: Any) -> Any:
    """The critic's privileged inputs by colour, [games, colors, 44]."""
    return _in_blocks(privileged, layout.PRIVILEGED_WIDTH)


def expected_leads(leads: Any, margins: Any) -> Any:
    """Each mover's expected lead at the round's end, in POINTS_PER_UNIT.

    It is their present lead, given in points, plus the margins that the critic expects to come.
    """
    return leads / POINTS_PER_UNIT + margins.sum(-1)


def _in_blocks(rows: Any, width: int) -> Any:
    return rows.reshape(rows.shape[0], rows.shape[1] // width, width)


def input_scale(parts: tuple[layout.Part, ...]) -> Array:
    """Factors that bring each input to a size of about 1."""
    scales = [1.0 if part.high <= 3 else 0.25 for part in parts]
    return np.repeat(scales, [part.size for part in parts]).astype(np.float32)


class Encoder(NamedTuple):
    """A user's own encoder, and the arguments that it was built with."""

    spec: str  # module:callable
    options: dict[str, Any]
    colors: int


class Shape(NamedTuple):
    """The sizes of our network, as in a config's `network`."""

    width: int
    blocks: int
    gated: bool = False
    critic_blocks: int = 0
    encoder: Encoder | None = None  # it takes the place of `blocks` and `gated`

    def settings(self) -> dict[str, Any]:
        """The shape as the keys and values of a config's `network` section."""
        sizes = {name: size for name, size in self._asdict().items() if name != "encoder"}
        if self.encoder is None:
            return sizes
        return sizes | {"encoder": self.encoder.spec, "encoder_options": self.encoder.options}

    @property
    def critic_width(self) -> int:
        return max(self.width // 2, 32)

    @property
    def gates(self) -> int:
        """The number of gates in a gated block, where half of the units scale the other half."""
        return (self.width + 1) // 2

    @property
    def block_width(self) -> int:
        return 2 * self.gates if self.gated else self.width

    def tensors(self) -> dict[str, tuple[int, ...]]:
        """The name and shape of every tensor in a policy file, but for a user's encoder."""
        width = self.width
        critic = self.critic_width

        def each(name: str, count: int, *size: int) -> dict[str, tuple[int, ...]]:
            return {f"{name}.{block}": size for block in range(count)}

        unbiased = {
            "embed": (width, COLOR_INPUTS),
            **each("own", self.blocks, self.block_width, width),
            **each("merge", self.blocks if self.gated else 0, width, self.gates),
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
        tensors = {f"{name}.weight": size for name, size in (unbiased | biased).items()}
        tensors |= {f"{name}.bias": size[:1] for name, size in biased.items()}
        replaced = ("embed.", "table.", "own.", "context.", "merge.") if self.encoder else ()
        return {name: size for name, size in tensors.items() if not name.startswith(replaced)}
