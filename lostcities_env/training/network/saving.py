"""The policy of a network that a user has trained in a loop of their own."""

from collections.abc import Iterable

import torch

from ... import checks
from ...agents.policy import Weights
from ...agents.policy.architecture import HEADS
from ...errors import InputError
from ...game.rules import Rules, RulesLike
from . import encoder_checks
from .module import Network
from .weights import uncompiled, weights_of


def checked_weights(network: Network, rules: RulesLike, heads: Iterable[str]) -> Weights:
    """The network's weights, which are refused if they would not load or play as it does."""
    if not isinstance(uncompiled(network), Network):
        raise InputError(
            f"expected a Network, not {type(network).__name__}. For a module of your own, "
            "save a SavedAgent('module:load', tensors), or give it to a Network as its encoder"
        )
    named = [heads] if isinstance(heads, str) else heads
    trained = {checks.one_of("each of the heads", head, HEADS) for head in named}
    weights = weights_of(network)
    weights = weights._replace(
        heads=tuple(head for head in HEADS if head in trained),
        rules=weights.rules if rules is None else Rules.of(rules),
    )
    if encoder := weights.shape.encoder:
        colors = [weights.rules.colors]
        cpu = torch.device("cpu")
        encoder_checks.require_valid(encoder, weights.shape.width, colors, cpu)
    Weights.from_bytes(weights.to_bytes())  # a layer that was added or resized is refused here
    return weights
