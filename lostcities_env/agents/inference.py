"""The network of `architecture` in NumPy, so that playing needs no PyTorch."""

import numpy as np

from .._core import layout
from .._core.state import Array
from .architecture import (
    COLOR_INPUTS,
    CRITIC_INPUTS,
    OUTPUTS,
    POINTS_PER_UNIT,
    TABLE_INPUTS,
    input_scale,
)
from .policy_file import Weights

_HIDDEN = layout.spans(layout.HIDDEN_PARTS)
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

    def layer(self, name: str, inputs: Array) -> Array:
        outputs = inputs @ self._tensors[f"{name}.weight"]
        if (bias := self._tensors.get(f"{name}.bias")) is not None:
            outputs += bias
        return outputs

    def trunk(self, observations: Array) -> Array:
        blocks, table = np.split(observations, [-layout.TABLE_WIDTH], axis=1)
        colors = _by_color(blocks, layout.COLOR_WIDTH, slice(COLOR_INPUTS))
        h = _relu(self._mix("embed", colors, "table", table[:, :TABLE_INPUTS].astype(np.float32)))
        for block in range(self._shape.blocks):
            mixed = self._mix(f"own.{block}", h, f"context.{block}", h.mean(axis=0))
            h += self.layer(f"merge.{block}", _gate(mixed)) if self._shape.gated else _relu(mixed)
        return h

    def judge(self, h: Array, hidden: Array) -> Array:
        """The critic's features. `hidden` is from `Batch.hidden`, so search gives sampled deals."""
        hands = _by_color(hidden, layout.HIDDEN_WIDTH, slice(CRITIC_INPUTS))
        judged = _relu(self._mix("critic_seen", h, "critic_hidden", hands))
        for block in range(self._shape.critic_blocks):
            own, context = f"critic_own.{block}", f"critic_context.{block}"
            judged += _relu(self._mix(own, judged, context, judged.mean(axis=0)))
        return judged

    def margin_to_come(self, judged: Array) -> Array:
        """The points that the mover is expected to gain on the other in the rest of the round."""
        return POINTS_PER_UNIT * self.layer("margin", judged).sum(axis=(0, 2))

    def draw_luck(self, judged: Array, hidden: Array, places: Array) -> Array:
        """The worth of the deck's top card beyond the average, after the cards at `places`."""
        laid = np.zeros((*judged.shape[:2], OUTPUTS), np.float32)
        laid[places // OUTPUTS, np.arange(len(places)), places % OUTPUTS] = 1
        for block in range(self._shape.critic_blocks):
            judged = judged + _relu(
                self._mix(f"luck_own.{block}", judged, f"luck_laid.{block}", laid)
            )
        deck, top = (
            _by_color(hidden, layout.HIDDEN_WIDTH, _HIDDEN[p]) for p in ("deck", "deck_top")
        )
        surprise = top - deck / deck.sum(axis=(0, 2))[:, None]
        return POINTS_PER_UNIT * np.einsum("cgr,cgr->g", self.layer("luck", judged), surprise)

    def _mix(self, own: str, by_color: Array, other: str, others: Array) -> Array:
        mixed = self.layer(own, by_color)
        mixed += self.layer(other, others)
        return mixed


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
