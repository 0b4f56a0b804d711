"""The network of `architecture` in NumPy. It plays without PyTorch, and trains on a CPU."""

from collections.abc import Callable

import numpy as np

from ..._core import activations, choosing, layout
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
    Shape,
    privileged_blocks,
    table_block,
)
from .blas import one_thread
from .file import Weights
from .layers import Block, GatedBlock, Layer, LuckBlock, Mix, Parameters


class BuiltInEncoder:
    """From observations to features: h = relu(embed(color) + table(table)), then the blocks."""

    def __init__(self, parameters: Parameters, shape: Shape) -> None:
        self._embed = Mix(parameters, "embed")
        self._table = Layer(parameters, "table")
        self._blocks = [
            GatedBlock(parameters, f"own.{b}", f"context.{b}", f"merge.{b}")
            if shape.gated
            else Block(parameters, f"own.{b}", f"context.{b}")
            for b in range(shape.blocks)
        ]

    def __call__(self, observations: Array) -> Array:
        by_color = _inputs(observations, layout.COLOR_WIDTH, COLOR_INPUTS)
        h = self._embed(by_color, self._table(table_inputs(observations)))
        for block in self._blocks:
            h = block(h)
        return h

    def backward(self, dh: Array) -> None:
        for block in reversed(self._blocks):
            dh = block.backward(dh)
        dz = self._embed.backward(dh)
        self._embed.layer.learn(dz)
        self._table.learn(np.add.reduce(dz))


class Critic:
    """From what the encoder has seen and the hidden cards, to margins and each card's worth."""

    def __init__(self, parameters: Parameters, shape: Shape) -> None:
        blocks = range(shape.critic_blocks)
        self._hidden = Mix(parameters, "critic_hidden")
        self._blocks = [Block(parameters, f"critic_own.{b}", f"critic_context.{b}") for b in blocks]
        self._luck_blocks = [
            LuckBlock(parameters, f"luck_own.{b}", f"luck_laid.{b}") for b in blocks
        ]
        self._margin = Layer(parameters, "margin")
        self._luck = Layer(parameters, "luck")

    def __call__(self, seen: Array, privileged: Array) -> tuple[Array, Array]:
        """The margins [colors, games], and the critic's features."""
        h = self._hidden(_inputs(privileged, layout.PRIVILEGED_WIDTH, CRITIC_INPUTS), seen)
        for block in self._blocks:
            h = block(h)
        return self._margin(h)[..., 0], h

    def worths(self, h: Array, laid_cards: Callable[[], tuple[Array, Array]]) -> Array:
        """What it is worth to draw each card, [colors, games, 10], after the card that was laid."""
        if self._luck_blocks:
            laid = np.zeros((*h.shape[:2], OUTPUTS), np.float32)
            colors, outputs = laid_cards()
            laid[colors, np.arange(len(colors)), outputs] = 1
            for block in self._luck_blocks:
                h = block(h, laid)
        return self._luck(h)

    def backward(self, d_margins: Array, d_worths: Array) -> Array:
        """Returns the gradient of `seen`."""
        dh = self._luck.backward(d_worths)
        for luck_block in reversed(self._luck_blocks):
            dh = luck_block.backward(dh)
        dh += self._margin.backward(d_margins[..., None])
        for block in reversed(self._blocks):
            dh = block.backward(dh)
        dz = self._hidden.backward(dh)
        self._hidden.layer.learn(dz)
        return dz


class Inference:
    """The forward pass that plays. The critic runs only if it is given the hidden cards."""

    def __init__(self, weights: Weights) -> None:
        self.weights = weights
        parameters = Parameters(weights.tensors)
        self.encode = _encoder_of(weights, parameters)
        self._critic = Critic(parameters, weights.shape)
        self._head = Layer(parameters, "head")
        self._belief = Layer(parameters, "belief")
        self._seen = Layer(parameters, "critic_seen")
        # Freeing one large block raises glibc's mmap threshold, so later arrays reuse their memory.
        np.empty(16 << 20, np.int8)

    def __reduce__(self) -> tuple[type, tuple[Weights]]:
        return type(self), (self.weights,)  # so that a pickle names none of the layers

    @one_thread
    @np.errstate(under="ignore")
    def outputs(
        self, observations: Array, masks: Array, privileged: Array | None = None
    ) -> Outputs[Array]:
        """One forward pass."""
        features = self.encode(observations)
        cards, draws = logits(self._head(features), observations, masks)
        belief = self._belief(features).swapaxes(0, 1)
        if privileged is None:
            return Outputs(cards, draws, belief, None, None)
        margins, critic_features = self.critic(features, privileged)
        return Outputs(cards, draws, belief, margins, critic_features)

    @one_thread
    @np.errstate(under="ignore")
    def move_logits(self, observations: Array, masks: Array) -> tuple[Array, Array]:
        """The logits of the cards and of the draws, which are all that a move needs."""
        return logits(self._head(self.encode(observations)), observations, masks)

    @one_thread
    @np.errstate(under="ignore")
    def critic(self, features: Array, privileged: Array) -> tuple[Array, Array]:
        """The critic's margins and features. One view's features may serve many sampled hands."""
        seen = self._seen(features)
        if seen.shape[1] != len(privileged):
            seen = seen.repeat(len(privileged), axis=1)
        margins, critic_features = self._critic(seen, privileged)
        return margins.T, critic_features

    @one_thread
    @np.errstate(under="ignore")
    def draw_luck(self, critic_features: Array, privileged: Array, after: Array) -> Array:
        """What the turn's draw was worth beyond the average draw, [games].

        The first two arguments are from before the turn, and `after` holds the games after it.
        """
        cards, discarded, from_deck = codec.last_cards(after)
        outputs = card_output(np.maximum(value_of(cards) - 1, 0), discarded)
        worths = self._critic.worths(critic_features, lambda: (color_of(cards), outputs))
        by_game = worths.swapaxes(0, 1)
        blocks = privileged_blocks(privileged)
        deck = blocks[..., PRIVILEGED["deck"]]
        top = blocks[..., PRIVILEGED["deck_top"]]
        drawn = np.einsum("gcr,gcr->g", by_game, top)
        average = np.einsum("gcr,gcr->g", by_game, deck) / deck.sum(axis=(1, 2), dtype=np.float32)
        return (drawn - average) * from_deck


def logits(scores: Array, observations: Array, masks: Array) -> tuple[Array, Array]:
    """The logits of the cards and of the draws, from the head's scores."""
    colors, games, _ = scores.shape
    cards = np.empty((games, DRAW_DECK), np.float32)
    draws = np.empty((games, colors + 1), np.float32)
    if not choosing.fill_logits(scores, observations, masks, cards, draws):
        raise FloatingPointError("the network's outputs are not finite")
    return cards, draws


def table_inputs(observations: Array) -> Array:
    return table_block(observations)[:, :TABLE_INPUTS].astype(np.float32)


def _inputs(rows: Array, stride: int, size: int) -> Array:
    """The first `size` values of each colour's block, as floats [colors, games, size]."""
    inputs = np.empty((rows.shape[1] // stride, len(rows), size), np.float32)
    activations.unpack(rows, stride, inputs)
    return inputs


def _encoder_of(weights: Weights, parameters: Parameters) -> Callable[[Array], Array]:
    if weights.shape.encoder is None:
        return BuiltInEncoder(parameters, weights.shape)
    with needs_extra("train", "a policy with its own encoder"):
        from .encoder import SavedEncoder
    return SavedEncoder(weights.shape.encoder, weights.shape.width, weights.tensors)
