"""The built-in network on a CPU, forward and backward in NumPy, with no autograd.

On a network this small, torch spends more time between the products than in them. Its module and
`PpoLearner.loss` stay the definition, and `FastPpoLearner` holds the results here to theirs.
"""

from collections import Counter
from typing import Any

import numpy as np
import torch

from ..._core import choosing, layout, learning
from ..._core.actions import DRAW_DECK, split_turn
from ..._core.choosing import OUTPUTS, RANKS, card_output
from ..._core.state import SLOTS, Array
from ...agents.policy.agent import chunks
from ...agents.policy.architecture import ENCODER_PREFIX, TABLE, Shape, table_block
from ...agents.policy.blas import one_thread
from ...agents.policy.inference import BuiltInEncoder, Critic, logits, table_inputs
from ...agents.policy.layers import Layer, Parameters
from ...game.vector import VectorGame
from ..config.model import Ppo
from ..network import Network, network_of, random_weights
from .losses import TOTAL_SHARE

# The games in a pass times the width. More would leave the cache, and fewer cost more calls.
_CHUNK_UNITS = 1024 * 48
_FEWEST_GAMES = 256
_SEEN = slice(OUTPUTS + RANKS, None)  # the critic's part of the heads

Arrays = dict[str, Array]


def arrays_of(network: Network) -> Arrays:
    """NumPy views of our own layers' weights, in the order of the network's parameters."""
    return {
        name: weight.detach().numpy()
        for name, weight in network.named_parameters()
        if not name.startswith(ENCODER_PREFIX)
    }


class ByHand:
    """The network with a copy of these weights. With `learn`, it serves one gradient step.

    A user's encoder stays in torch, so with one it can only `decide`.
    """

    def __init__(self, network: Network, tensors: Arrays, learn: bool = False) -> None:
        shape = network.shape
        self._parameters = Parameters(tensors, learn)
        self._chunk = max(_CHUNK_UNITS // shape.width, _FEWEST_GAMES)
        self._encoder: Any
        if shape.encoder:
            self._encoder = lambda rows: network.encode(torch.from_numpy(rows)).numpy()
        else:
            self._encoder = BuiltInEncoder(self._parameters, shape)
        self._heads = Layer(self._parameters, "head", "belief", "critic_seen")
        self._critic = Critic(self._parameters, shape)
        self._odds = Layer(self._parameters, "odds")

    @one_thread
    @np.errstate(all="ignore")  # `logits` raises instead
    def decide(self, seen: Arrays, uniforms: Array, opponents_turns: Array) -> Arrays:
        """Sample the turns that the opponent has not taken, and judge all of them."""
        count = len(opponents_turns)
        colors = seen["privileged"].shape[1] // layout.PRIVILEGED_WIDTH
        turns = opponents_turns.copy()
        log_probabilities = np.empty(count, np.float32)
        margins = np.empty((count, colors), np.float32)
        luck = np.empty((count, colors), np.float32)
        scratch = np.empty(DRAW_DECK, np.float32)
        for rows in chunks(count, self._chunk):
            observations = seen["observations"][rows]
            masks = seen["masks"][rows]
            heads = self._heads(self._encoder(observations))
            cards, draws = logits(heads, observations, masks)
            noise = uniforms[:, rows].copy()
            learning.sample_turns(
                cards, draws, masks, noise, scratch, turns[rows], log_probabilities[rows]
            )
            privileged = seen["privileged"][rows]
            own_margins, own_luck, _ = self._judge(heads, observations, privileged, turns[rows])
            margins[rows] = own_margins.T
            luck[rows] = own_luck.T
        return {
            "actions": turns,
            "log_probabilities": log_probabilities,
            "margins": margins,
            "luck": luck,
        }

    @one_thread
    @np.errstate(all="ignore")  # the caller refuses a gradient that is not finite
    def gradients(
        self, batch: Arrays, ppo: Ppo, entropy_weight: float
    ) -> tuple[Arrays, dict[str, float]]:
        """The gradient of `PpoLearner.loss` by each tensor's name, and the loss's metrics."""
        count = len(batch["actions"])
        sums = Counter({"value_loss": self._learn_odds(batch, ppo.value_weight)})
        for rows in chunks(count, self._chunk):
            part = {name: field[rows] for name, field in batch.items()}
            sums.update(self._learn(part, ppo, entropy_weight))
        means = {name: total / count for name, total in sums.items()}
        return self._parameters.gradients(1 / count), means

    def _learn(self, batch: Arrays, ppo: Ppo, entropy_weight: float) -> dict[str, float]:
        """Go forward and backward on some turns. Returns the sums of their metrics."""
        observations = batch["observations"]
        masks = batch["masks"]
        privileged = batch["privileged"]
        turns = batch["actions"]
        heads = self._heads(self._encoder(observations))
        cards, draws = logits(heads, observations, masks)
        margins, luck, beyond_chance = self._judge(heads, observations, privileged, turns)

        # Each output is overwritten with its gradient.
        settings = np.array([ppo.clip, entropy_weight, ppo.barrier], np.float32)
        scratch = np.empty((2, DRAW_DECK), np.float32)
        policy_loss, kl, clip_fraction, entropy = learning.policy_terms(
            cards,
            draws,
            masks,
            turns,
            batch["log_probabilities"],
            batch["advantages"],
            settings,
            scratch,
        )
        choosing.logits_backward(cards, draws, observations, heads)
        belief_weight = ppo.value_weight * ppo.belief_weight
        belief_loss = learning.belief_term(heads, observations, privileged, belief_weight)
        returns = batch["margin_returns"]
        value_loss = learning.color_error(margins, returns, TOTAL_SHARE, ppo.value_weight)
        luck_weight = ppo.value_weight if ppo.subtract_luck else 0.0
        luck_loss = learning.color_error(luck, batch["luck_targets"], TOTAL_SHARE, luck_weight)

        heads[..., _SEEN] = self._critic.backward(margins, beyond_chance * luck[..., None])
        self._encoder.backward(self._heads.backward(heads))
        return {
            "policy_loss": policy_loss,
            "kl": kl,
            "clip_fraction": clip_fraction,
            "entropy": entropy,
            "value_loss": value_loss,
            "luck_loss": luck_loss,
            "belief_loss": belief_loss,
        }

    def _judge(
        self, heads: Array, observations: Array, privileged: Array, turns: Array
    ) -> tuple[Array, Array, Array]:
        """The margins and the draws' luck, [colors, games], and the luck's gradient."""
        margins, features = self._critic(heads[..., _SEEN], privileged)
        worths = self._critic.worths(features, lambda: _laid_cards(observations, turns, len(heads)))
        luck = np.empty_like(margins)
        learning.draw_luck(worths, privileged, turns, luck)
        return margins, luck, worths

    def _learn_odds(self, batch: Arrays, weight: float) -> float:
        """The squared error of the expected result v = tanh(z), with z = exp(a) lead + b.

        So dz = 2 (v - target) (1 - v^2), da = dz exp(a) lead, and db = dz.
        """
        log_slopes, shifts = self._odds(table_inputs(batch["observations"])).T
        leads = np.exp(log_slopes) * batch["expected_leads"]
        values = np.tanh(leads + shifts)
        errors = values - batch["win_returns"]
        dz = 2 * weight * errors * (1 - values**2)
        self._odds.learn(np.stack([dz * leads, dz], axis=1))
        return float(errors @ errors)


def compile_kernels(shape: Shape) -> None:
    """Use each kernel once, so that a first run compiles before its budget's clock starts."""
    weights = random_weights(shape._replace(width=2, encoder=None), seed=0)
    network = network_of(weights).float()
    passes = ByHand(network, arrays_of(network), learn=True)
    games = VectorGame(2, seed=0, whole_turn=True)
    observations, masks = games.observe().values()
    batch = {"observations": observations, "masks": masks, "privileged": games.privileged()}
    batch |= passes.decide(batch, np.zeros((2, 2), np.float32), np.full(2, -1))
    for name in ("expected_leads", "advantages", "win_returns"):
        batch[name] = np.zeros(2, np.float32)
    for name in ("margin_returns", "luck_targets"):
        batch[name] = np.zeros((2, games.rules.colors), np.float32)
    passes.gradients(batch, Ppo(), entropy_weight=0)


def _laid_cards(observations: Array, turns: Array, colors: int) -> tuple[Array, Array]:
    """The colour of the card that each turn lays, and its place among that colour's scores."""
    card_actions, _ = split_turn(turns, colors)
    discarded, slots = np.divmod(card_actions, SLOTS)
    table = table_block(observations)
    games = np.arange(len(turns))
    laid_colors = table[:, TABLE["slot_colors"]][games, slots]
    laid_ranks = table[:, TABLE["slot_ranks"]][games, slots]
    return laid_colors, card_output(laid_ranks, discarded)
