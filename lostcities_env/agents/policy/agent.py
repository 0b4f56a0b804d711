"""A saved policy, played through NumPy."""

import os

import numpy as np

from ..._core.actions import DRAW_DECK, by_card, join_turn
from ..._core.state import Array
from ...errors import AgentError
from ...game import checks
from ...game.batch import Batch
from ...game.observing import observe
from ...game.view import View
from ..base import BatchAgent, Prior, require_move
from .architecture import Outputs
from .file import Weights
from .inference import Inference

CHUNK = 256  # games in a forward pass: few enough to stay in the processor's cache


def softmax(logits: Array) -> Array:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True), dtype=np.float64)
    return odds / odds.sum(axis=-1, keepdims=True)


class Policy(BatchAgent):
    """Plays its most likely move, or samples if `temperature` is above 0."""

    has_critic = True

    def __init__(
        self, weights: Weights, name: str, seed: int | None = None, temperature: float = 0.0
    ) -> None:
        super().__init__(name, seed)
        self.weights = weights
        self.temperature = checks.number("temperature", temperature, low=0)
        self.network = Inference(weights)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the policy file."""
        self.weights.save(path)

    def probabilities(self, view: View) -> Array:
        """The policy's probability of each action in this phase, at temperature 1."""
        require_move(view)
        return softmax(_phase_logits(view, self._outputs_of(view)))

    def belief(self, view: View) -> Array:
        """How far each unseen card's log-odds of being in the other hand are above chance."""
        return self._outputs_of(view).belief[0]

    def prior(self, view: View) -> Prior:
        outputs = self._outputs_of(view)
        return Prior(np.log(softmax(_phase_logits(view, outputs)) + 1e-30), outputs.belief[0])

    def act(self, view: View) -> int:
        outputs = self._outputs_of(view)
        require_move(view)
        return int(self._pick(_phase_logits(view, outputs)[None])[0])

    def play(self, batch: Batch, rows: Array) -> None:
        for start in range(0, len(rows), CHUNK):
            part = rows[start : start + CHUNK]
            observations, masks = batch.observe(part, whole_turn=True).values()
            batch.step(part, self.choose(self.outputs(observations, masks), masks), whole_turn=True)

    def outputs(
        self, observations: Array, masks: Array, privileged: Array | None = None
    ) -> Outputs[Array]:
        outputs = self.network.outputs(observations, masks, privileged)
        if not np.isfinite(outputs.draw_logits).all():
            raise AgentError(f"agent '{self.name}': its network overflows; the weights are damaged")
        return outputs

    def choose(self, outputs: Outputs[Array], masks: Array) -> Array:
        """Whole-turn actions: the card, and then a draw that it allows."""
        cards = self._pick(outputs.card_logits)
        allowed = by_card(masks)[np.arange(len(masks)), cards]
        draws = self._pick(np.where(allowed, outputs.draw_logits, -np.inf))
        return join_turn(cards, DRAW_DECK + draws, colors=allowed.shape[1] - 1)

    def _outputs_of(self, view: View) -> Outputs[Array]:
        observation, mask = observe(view, whole_turn=True).values()
        return self.outputs(observation[None], mask[None])

    def _pick(self, logits: Array) -> Array:
        if self.temperature > 0:
            logits = logits + self.temperature * self.rng.gumbel(size=logits.shape)
        return logits.argmax(axis=1)


def _phase_logits(view: View, outputs: Outputs[Array]) -> Array:
    logits = np.hstack([outputs.card_logits[0], outputs.draw_logits[0]])
    return np.where(np.isin(np.arange(len(logits)), view.legal_actions), logits, -np.inf)
