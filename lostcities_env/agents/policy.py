"""A saved policy, played through NumPy."""

import os

import numpy as np

from .._core.rules import DRAW_DECK
from .._core.state import Array
from ..errors import AgentError
from ..game import checks
from ..game.batch import Batch
from ..game.observing import observe
from ..game.view import View
from . import architecture
from .architecture import DECK_OUTPUT, PILE_OUTPUT
from .base import BatchAgent, require_move
from .inference import Inference
from .policy_file import Weights

CHUNK = 256  # games in a forward pass: few enough to stay in the processor's cache


def softmax(logits: Array) -> Array:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True), dtype=np.float64)
    return odds / odds.sum(axis=-1, keepdims=True)


class Policy(BatchAgent):
    """Plays its most likely move, or samples if `temperature` is above 0."""

    def __init__(
        self, weights: Weights, name: str, seed: int | None = None, temperature: float = 0.0
    ) -> None:
        super().__init__(name, seed)
        self.weights = weights
        self.temperature = checks.number("temperature", temperature, low=0)
        self.network = Inference(weights)

    def save(self, path: str | os.PathLike[str]) -> None:
        self.weights.save(path)

    def probabilities(self, view: View) -> Array:
        """The policy's probability of each action in this phase, at temperature 1."""
        return softmax(self._view_logits(view))

    def belief(self, view: View) -> Array:
        """How far each unseen card's log-odds of being in the other hand are above chance."""
        h = self.network.trunk(observe(view, whole_turn=True)["observation"][None])
        return self.network.layer("belief", h)[:, 0]

    def act(self, view: View) -> int:
        return int(self._pick(self._view_logits(view)[None])[0])

    def play(self, batch: Batch, rows: Array) -> None:
        for start in range(0, len(rows), CHUNK):
            part = rows[start : start + CHUNK]
            observations, masks = batch.observe(part, whole_turn=True).values()
            h = self.network.trunk(observations)
            batch.step(part, self.choose(h, observations, masks), whole_turn=True)

    def choose(self, h: Array, observations: Array, masks: Array) -> Array:
        """Whole-turn actions for whole-turn observations, and the trunk's features of them."""
        card_logits, draw_logits = self.logits(h, observations, masks)
        cards = self._pick(card_logits)
        allowed = masks.reshape(len(masks), DRAW_DECK, -1)[np.arange(len(masks)), cards]
        return cards * draw_logits.shape[1] + self._pick(np.where(allowed, draw_logits, -np.inf))

    def logits(self, h: Array, observations: Array, masks: Array) -> tuple[Array, Array]:
        """Masked logits of the card actions [games, 16], and unmasked ones of the draws."""
        out = self.network.layer("head", h).swapaxes(0, 1)  # [games, colors, outputs]
        if not np.isfinite(out).all():
            raise AgentError(f"agent '{self.name}': its network overflows; the weights are damaged")
        places, offered = architecture.card_choices(observations, masks)
        cards = np.take_along_axis(out.reshape(len(out), -1), places, axis=1)
        deck = out[:, :, DECK_OUTPUT].mean(axis=1, keepdims=True)
        return np.where(offered, cards, -np.inf), np.hstack([deck, out[:, :, PILE_OUTPUT]])

    def _view_logits(self, view: View) -> Array:
        observations, masks = (part[None] for part in observe(view, whole_turn=True).values())
        require_move(view)
        cards, draws = self.logits(self.network.trunk(observations), observations, masks)
        logits = np.hstack([cards[0], draws[0]])
        return np.where(np.isin(np.arange(len(logits)), view.legal_actions), logits, -np.inf)

    def _pick(self, logits: Array) -> Array:
        if self.temperature > 0:
            logits = logits + self.temperature * self.rng.gumbel(size=logits.shape)
        return logits.argmax(axis=1)
