"""The network of `architecture` in NumPy, so that playing needs no PyTorch."""

import numpy as np

from ..._core import layout
from ..._core.actions import DISCARD, by_card
from ..._core.cards import NO_CARD, color_of, value_of
from ..._core.state import Array
from .architecture import (
    COLOR_INPUTS,
    CRITIC_INPUTS,
    DECK_OUTPUT,
    ILLEGAL,
    OUTPUTS,
    PILE_OUTPUT,
    PRIVILEGED,
    RANKS,
    TABLE,
    TABLE_INPUTS,
    Outputs,
    input_scale,
)
from .file import Weights

_SCALED = {
    "embed": layout.COLOR_INPUTS,
    "table": layout.TABLE_INPUTS,
    "critic_hidden": layout.CRITIC_INPUTS,
}


class Inference:
    """Features are [colors, games, units] throughout."""

    def __init__(self, weights: Weights) -> None:
        self._shape = weights.shape
        self._tensors = {name: t.T.copy() for name, t in weights.tensors.items()}
        for name, parts in _SCALED.items():
            self._tensors[f"{name}.weight"] *= input_scale(parts)[:, None]
        # Once glibc has freed a block this large, it stops unmapping and faulting in our features.
        np.empty(16 << 20, np.int8)

    def outputs(
        self, observations: Array, masks: Array, privileged: Array | None = None
    ) -> Outputs[Array]:
        """One forward pass. A lone observation may come with many rows of `privileged`."""
        features = self._encode(observations)
        scores = self._layer("head", features).swapaxes(0, 1)
        places, offered = _card_choices(observations, masks)
        cards = np.take_along_axis(scores.reshape(len(scores), -1), places, axis=1)
        deck = scores[:, :, DECK_OUTPUT].mean(axis=1, keepdims=True)
        critic = None if privileged is None else self._critic(features, privileged)
        return Outputs(
            card_logits=np.where(offered, cards, ILLEGAL),
            draw_logits=np.hstack([deck, scores[:, :, PILE_OUTPUT]]),
            belief=self._layer("belief", features).swapaxes(0, 1),
            margins=None if critic is None else self._layer("margin", critic)[..., 0].T,
            critic_features=critic,
        )

    def draw_luck(self, critic_features: Array, privileged: Array, after: Array) -> Array:
        """What the turn's draw was worth beyond the average draw, [games].

        The first two arguments are from before the turn, and `after` holds the games after it.
        """
        cards, features = after["last_laid"], critic_features
        outputs = np.maximum(value_of(cards) - 1, 0) + RANKS * after["last_discarded"]
        laid = np.zeros((*features.shape[:2], OUTPUTS), np.float32)
        laid[color_of(cards), np.arange(len(cards)), outputs] = 1
        for block in range(self._shape.critic_blocks):
            mixed = self._mix(f"luck_own.{block}", features, f"luck_laid.{block}", laid)
            features = features + _relu(mixed)
        deck = _by_color(privileged, layout.HIDDEN_WIDTH, PRIVILEGED["deck"])
        drawn = _by_color(privileged, layout.HIDDEN_WIDTH, PRIVILEGED["deck_top"])
        beyond_chance = drawn - deck / deck.sum(axis=(0, 2))[:, None]
        luck = np.einsum("cgr,cgr->g", self._layer("luck", features), beyond_chance)
        return luck * (after["last_taken"] == NO_CARD)

    def _encode(self, observations: Array) -> Array:
        blocks, table = np.split(observations, [-layout.TABLE_WIDTH], axis=1)
        colors = _by_color(blocks, layout.COLOR_WIDTH, slice(COLOR_INPUTS))
        h = _relu(self._mix("embed", colors, "table", table[:, :TABLE_INPUTS].astype(np.float32)))
        for block in range(self._shape.blocks):
            mixed = self._mix(f"own.{block}", h, f"context.{block}", h.mean(axis=0))
            h += self._layer(f"merge.{block}", _gate(mixed)) if self._shape.gated else _relu(mixed)
        return h

    def _critic(self, features: Array, privileged: Array) -> Array:
        hands = _by_color(privileged, layout.HIDDEN_WIDTH, slice(CRITIC_INPUTS))
        h = _relu(self._mix("critic_hidden", hands, "critic_seen", features))
        for block in range(self._shape.critic_blocks):
            h += _relu(
                self._mix(f"critic_own.{block}", h, f"critic_context.{block}", h.mean(axis=0))
            )
        return h

    def _layer(self, name: str, inputs: Array) -> Array:
        outputs = inputs @ self._tensors[f"{name}.weight"]
        if (bias := self._tensors.get(f"{name}.bias")) is not None:
            outputs += bias
        return outputs

    def _mix(self, own: str, by_color: Array, other: str, others: Array) -> Array:
        mixed = self._layer(own, by_color)
        mixed += self._layer(other, others)
        return mixed


def _card_choices(observations: Array, masks: Array) -> tuple[Array, Array]:
    """For each card action: its place among the head's outputs, and whether it is offered."""
    table = observations[:, -layout.TABLE_WIDTH :].astype(np.int64)
    places = table[:, TABLE["slot_colors"]] * OUTPUTS + table[:, TABLE["slot_ranks"]]
    offered = by_card(masks)[..., 0].reshape(len(masks), 2, DISCARD) != 0
    offered[:, :, 1:] &= (places[:, 1:] != places[:, :-1])[:, None]
    return np.hstack([places, places + RANKS]), offered.reshape(len(masks), -1)


def _by_color(blocks: Array, block_width: int, inputs: slice) -> Array:
    read = blocks.reshape(len(blocks), -1, block_width)[:, :, inputs]
    return read.swapaxes(0, 1).astype(np.float32, order="C")


def _relu(units: Array) -> Array:
    return np.maximum(units, 0, out=units)


def _gate(units: Array) -> Array:
    values, gates = np.split(units, 2, axis=2)
    scale = np.negative(gates)
    with np.errstate(over="ignore"):  # infinity shuts the gate, as it should
        np.exp(scale, out=scale)
    scale += 1
    return np.divide(values, scale, out=scale)
