"""The network of `architecture` in NumPy, so that playing needs no PyTorch."""

from collections.abc import Callable

import numpy as np

from ..._core import choosing, layout
from ..._core.actions import DRAW_DECK
from ..._core.cards import color_of, value_of
from ..._core.choosing import OUTPUTS, card_output
from ..._core.state import Array
from ...errors import needs_extra
from ...game import codec
from .architecture import (
    COLOR_INPUTS,
    CRITIC_INPUTS,
    PRIVILEGED,
    TABLE_INPUTS,
    Outputs,
    color_blocks,
    input_scale,
    privileged_blocks,
    table_block,
)
from .blas import one_thread
from .file import Weights

_SCALED = {
    "embed": layout.COLOR_INPUTS,
    "table": layout.TABLE_INPUTS,
    "critic_hidden": layout.CRITIC_INPUTS,
}


class Layer:
    """A linear layer on the last axis.

    Each colour gets a product of its own. In one large product, rounding depends on the row, and
    would break the exact ties between like colours that a frozen policy's moves rest on.
    """

    def __init__(self, weights: Weights, name: str, scale: float = 1.0) -> None:
        self.weight = (scale * weights.tensors[f"{name}.weight"].T).astype(np.float32, order="C")
        bias = weights.tensors.get(f"{name}.bias")
        self.bias = None if bias is None else scale * bias
        if name in _SCALED:
            self.weight *= input_scale(_SCALED[name])[:, None]

    def __call__(self, inputs: Array) -> Array:
        outputs = inputs @ self.weight
        if self.bias is not None:
            outputs += self.bias
        return outputs


class Mix:
    """One layer on each colour's features, plus another on what they share or are given."""

    def __init__(self, weights: Weights, own: str, other: str, scale: float = 1.0) -> None:
        self.own, self.other = Layer(weights, own, scale), Layer(weights, other, scale)

    def __call__(self, features: Array, others: Array) -> Array:
        mixed = self.own(features)
        mixed += self.other(others)
        return mixed

    def with_mean(self, features: Array) -> Array:
        mean = np.add.reduce(features)
        mean /= len(features)
        return self(features, mean)


class BuiltInEncoder:
    def __init__(self, weights: Weights) -> None:
        shape, blocks = weights.shape, range(weights.shape.blocks)
        self._embed = Mix(weights, "embed", "table")
        # value * sigmoid(gate) is value/2 * (1 + tanh(gate/2)), which is faster.
        scale = 0.5 if shape.gated else 1.0
        self._blocks = [Mix(weights, f"own.{b}", f"context.{b}", scale) for b in blocks]
        self._merges = [Layer(weights, f"merge.{b}") for b in blocks if shape.gated]

    def __call__(self, observations: Array) -> Array:
        by_color = _colors_first(color_blocks(observations)[..., :COLOR_INPUTS])
        table = table_block(observations)[:, :TABLE_INPUTS]
        h = _relu(self._embed(by_color, table.astype(np.float32)))
        for index, block in enumerate(self._blocks):
            mixed = block.with_mean(h)
            h += self._merges[index](_gate(mixed)) if self._merges else _relu(mixed)
        return h


class Inference:
    """The network's forward pass in NumPy. Features are [colors, games, units] throughout."""

    def __init__(self, weights: Weights) -> None:
        self.encode = _encoder_of(weights)
        names = ("head", "belief", "critic_seen", "critic_hidden", "margin", "luck")
        self._layers = {name: Layer(weights, name) for name in names}
        blocks = range(weights.shape.critic_blocks)
        self._critic_blocks = [
            Mix(weights, f"critic_own.{b}", f"critic_context.{b}") for b in blocks
        ]
        self._luck_blocks = [Mix(weights, f"luck_own.{b}", f"luck_laid.{b}") for b in blocks]
        # Freeing one large block raises glibc's mmap threshold, so later arrays reuse their memory.
        np.empty(16 << 20, np.int8)

    @one_thread
    def outputs(
        self, observations: Array, masks: Array, privileged: Array | None = None
    ) -> Outputs[Array]:
        """One forward pass."""
        features = self.encode(observations)
        cards, draws = self._logits(features, observations, masks)
        belief = self._layers["belief"](features).swapaxes(0, 1)
        critic = (None, None) if privileged is None else self.critic(features, privileged)
        return Outputs(cards, draws, belief, *critic)

    @one_thread
    def critic(self, features: Array, privileged: Array) -> tuple[Array, Array]:
        """The critic's margins and features. One view's features may serve many sampled hands."""
        hands = _colors_first(privileged_blocks(privileged)[..., :CRITIC_INPUTS])
        h = self._layers["critic_hidden"](hands)
        h += self._layers["critic_seen"](features)
        _relu(h)
        for block in self._critic_blocks:
            h += _relu(block.with_mean(h))
        return self._layers["margin"](h)[..., 0].T, h

    @one_thread
    def draw_luck(self, critic_features: Array, privileged: Array, after: Array) -> Array:
        """What the turn's draw was worth beyond the average draw, [games].

        The first two arguments are from before the turn, and `after` holds the games after it.
        """
        cards, discarded, from_deck = codec.last_cards(after)
        h, (colors, games, _) = critic_features, critic_features.shape
        laid = np.zeros((colors, games, OUTPUTS), np.float32)
        outputs = card_output(np.maximum(value_of(cards) - 1, 0), discarded)
        laid[color_of(cards), np.arange(games), outputs] = 1
        for block in self._luck_blocks:
            h = h + _relu(block(h, laid))
        worth = self._layers["luck"](h).swapaxes(0, 1)
        blocks = privileged_blocks(privileged)
        deck, top = blocks[..., PRIVILEGED["deck"]], blocks[..., PRIVILEGED["deck_top"]]
        drawn, total = (np.einsum("gcr,gcr->g", worth, cards) for cards in (top, deck))
        return (drawn - total / deck.sum(axis=(1, 2), dtype=np.float32)) * from_deck

    def _logits(self, features: Array, observations: Array, masks: Array) -> tuple[Array, Array]:
        colors, games, _ = features.shape
        cards = np.empty((games, DRAW_DECK), np.float32)
        draws = np.empty((games, colors + 1), np.float32)
        scores = self._layers["head"](features)
        if not choosing.fill_logits(scores, observations, masks, cards, draws):
            raise FloatingPointError("its network overflows; the weights are damaged")
        return cards, draws


def _encoder_of(weights: Weights) -> Callable[[Array], Array]:
    if weights.shape.encoder is None:
        return BuiltInEncoder(weights)
    with needs_extra("train", "a policy with its own encoder"):
        from .encoder import SavedEncoder
    return SavedEncoder(weights.shape.encoder, weights.shape.width, weights.tensors)


def _colors_first(blocks: Array) -> Array:
    return blocks.swapaxes(0, 1).astype(np.float32, order="C")


def _relu(units: Array) -> Array:
    return np.maximum(units, 0, out=units)


def _gate(units: Array) -> Array:
    half = units.shape[2] // 2
    gated = np.tanh(units[..., half:])
    gated += 1
    gated *= units[..., :half]
    return gated
