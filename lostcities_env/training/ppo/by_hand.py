"""The built-in network on a CPU, forward and backward in NumPy, with no autograd.

On a network this small, torch spends more time between the products than in them. Its module and
`PpoLearner.loss` stay the definition, and a test holds the results here to theirs.
"""

from collections import Counter
from typing import Any

import numpy as np
import torch
from torch import nn

from ..._core import choosing, layout, learning
from ..._core.actions import DRAW_DECK, action_count, split_turn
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
from ..network.layers import ScaledLinear
from .losses import TOTAL_SHARE

# The games in a pass times the width. More would leave the cache, and fewer cost more calls.
_CHUNK_UNITS, _FEWEST_GAMES = 1024 * 48, 256
_SEEN = slice(OUTPUTS + RANKS, None)  # the critic's part of the heads
_INPUTS = ("observations", "masks", "privileged")
_BY_TURN = ("log_probabilities", "expected_leads", "advantages", "win_returns")
_BY_COLOR = ("margin_returns", "luck_targets")
_OUR_MODULES = (Network, nn.ModuleList, nn.Linear, ScaledLinear)
_HOOKS = ("_forward_hooks", "_forward_pre_hooks", "_backward_hooks", "_backward_pre_hooks")
_METHODS = {"forward", *(name for name, member in vars(Network).items() if callable(member))}

Arrays = dict[str, Array]


def arrays_of(network: nn.Module) -> Arrays | None:
    """NumPy views of our own layers' weights, or None if they are not as built, or not on a CPU.

    A layer that is replaced, added or hooked computes something that the passes here would miss.
    """
    if type(network) is not Network:
        return None
    for name, module in network.named_modules():
        is_changed = _METHODS & vars(module).keys() or any(getattr(module, h) for h in _HOOKS)
        if (is_changed or type(module) not in _OUR_MODULES) and not _is_the_users(name):
            return None
    arrays = {
        name: weight.detach().numpy()
        for name, weight in network.named_parameters()
        if weight.is_cpu and weight.dtype == torch.float32 and not weight._backward_hooks
    }
    sizes = {name: array.shape for name, array in arrays.items() if not _is_the_users(name)}
    return arrays if sizes == network.shape.tensors() else None


def as_arrays(batch: Any) -> Arrays | None:
    """NumPy views of some `Samples`, or None unless they have the form that a rollout gives them.

    A subclass may have made them, and the kernels check no bounds.
    """
    count, colors = len(batch), batch.margins.shape[-1]
    turns = action_count(colors, whole_turn=True)
    forms = {
        "observations": (torch.int8, count, layout.observation_size(colors)),
        "masks": (torch.int8, count, turns),
        "privileged": (torch.int8, count, colors * layout.PRIVILEGED_WIDTH),
        "actions": (torch.int64, count),
        **dict.fromkeys(_BY_TURN, (torch.float32, count)),
        **dict.fromkeys(_BY_COLOR, (torch.float32, count, colors)),
    }
    tensors = {name: getattr(batch, name).detach() for name in forms}
    if not count or forms != {name: (t.dtype, *t.shape) for name, t in tensors.items()}:
        return None
    arrays = {name: tensor.numpy() for name, tensor in tensors.items()}
    return arrays if 0 <= arrays["actions"].min() <= arrays["actions"].max() < turns else None


class ByHand:
    """The network with a copy of these weights. With `learn`, it serves one gradient step.

    A user's encoder stays in torch, so with one it can only `decide`.
    """

    def __init__(self, network: Network, tensors: Arrays, learn: bool = False) -> None:
        shape, parameters = network.shape, Parameters(tensors, learn)
        self._parameters, self._chunk = parameters, max(_CHUNK_UNITS // shape.width, _FEWEST_GAMES)
        self._encoder: Any
        if shape.encoder:
            self._encoder = lambda rows: network.encode(torch.from_numpy(rows)).numpy()
        else:
            self._encoder = BuiltInEncoder(parameters, shape)
        self._heads = Layer(parameters, "head", "belief", "critic_seen")
        self._critic, self._odds = Critic(parameters, shape), Layer(parameters, "odds")

    @one_thread
    @np.errstate(all="ignore")  # `logits` raises instead
    def decide(self, seen: Arrays, uniforms: Array, opponents_turns: Array) -> Arrays:
        """Sample the turns that the opponent has not taken, and judge all of them."""
        count, colors = len(opponents_turns), seen["privileged"].shape[1] // layout.PRIVILEGED_WIDTH
        turns, log_p = opponents_turns.copy(), np.empty(count, np.float32)
        margins, luck = np.empty((2, colors, count), np.float32)
        room = np.empty(DRAW_DECK, np.float32)
        for rows in chunks(count, self._chunk):
            observations, masks, privileged = (seen[name][rows] for name in _INPUTS)
            heads = self._heads(self._encoder(observations))
            choices, noise = logits(heads, observations, masks), uniforms[:, rows].copy()
            learning.sample_turns(*choices, masks, noise, room, turns[rows], log_p[rows])
            judged = self._judge(heads, observations, privileged, turns[rows])
            margins[:, rows], luck[:, rows], _ = judged
        margins, luck = margins.T.copy(), luck.T.copy()
        return {"actions": turns, "log_probabilities": log_p, "margins": margins, "luck": luck}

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
        observations, masks, privileged, turns = (batch[name] for name in (*_INPUTS, "actions"))
        heads = self._heads(self._encoder(observations))
        cards, draws = logits(heads, observations, masks)
        margins, luck, beyond_chance = self._judge(heads, observations, privileged, turns)

        # Each output is overwritten with its gradient.
        settings = np.array([ppo.clip, entropy_weight, ppo.barrier], np.float32)
        taken = turns, batch["log_probabilities"], batch["advantages"]
        room = np.empty((2, DRAW_DECK), np.float32)
        policy = learning.policy_terms(cards, draws, masks, *taken, settings, room)
        choosing.logits_backward(cards, draws, observations, heads)
        belief_weight = ppo.value_weight * ppo.belief_weight
        belief_loss = learning.belief_term(heads, observations, privileged, belief_weight)
        returns, luck_weight = batch["margin_returns"], ppo.value_weight * ppo.subtract_luck
        value_loss = learning.color_error(margins, returns, TOTAL_SHARE, ppo.value_weight)
        luck_loss = learning.color_error(luck, batch["luck_targets"], TOTAL_SHARE, luck_weight)

        heads[..., _SEEN] = self._critic.backward(margins, beyond_chance * luck[..., None])
        self._encoder.backward(self._heads.backward(heads))
        sums = dict(zip(("policy_loss", "kl", "clip_fraction", "entropy"), policy, strict=True))
        return sums | {"value_loss": value_loss, "luck_loss": luck_loss, "belief_loss": belief_loss}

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
    passes = ByHand(network_of(weights), weights.tensors, learn=True)
    games = VectorGame(2, seed=0, whole_turn=True)
    observations, masks = games.observe().values()
    batch = {"observations": observations, "masks": masks, "privileged": games.privileged()}
    batch |= passes.decide(batch, np.zeros((2, 2), np.float32), np.full(2, -1))
    batch |= dict.fromkeys(_BY_TURN, np.zeros(2, np.float32))
    batch |= dict.fromkeys(_BY_COLOR, np.zeros((2, 5), np.float32))
    passes.gradients(batch, Ppo(), entropy_weight=0)


def _is_the_users(name: str) -> bool:
    return f"{name}.".startswith(ENCODER_PREFIX)


def _laid_cards(observations: Array, turns: Array, colors: int) -> tuple[Array, Array]:
    """The colour of the card that each turn lays, and its place among that colour's scores."""
    discarded, slots = np.divmod(split_turn(turns, colors)[0], SLOTS)
    table, games = table_block(observations), np.arange(len(turns))
    ranks = table[:, TABLE["slot_ranks"]][games, slots]
    return table[:, TABLE["slot_colors"]][games, slots], card_output(ranks, discarded)
