"""The policy of a network that a user has trained, or changed, in code of their own."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import torch
from torch import Tensor, nn

from ... import checks, user_code
from ..._core.choosing import ILLEGAL
from ...agents.batching import batch_actions
from ...agents.policy import Weights
from ...agents.policy.architecture import HEADS
from ...errors import InputError
from ...game.rules import Rules, RulesLike
from ...game.vector import VectorGame
from . import encoder_checks
from .module import Network
from .seeding import seeded_globals
from .weights import network_of, uncompiled, weights_of

# It gives a module's log-probability of each whole turn, from the observations and the masks.
Play: TypeAlias = Callable[[Any, Tensor, Tensor], Tensor]

_GAMES = 16
_STAGES = 4
_ROUNDING = 1e-4  # of the largest output; both sides compute in float32, on the CPU


def checked_weights(
    network: Network, rules: RulesLike | Sequence[RulesLike], heads: Iterable[str]
) -> Weights:
    """The network's weights, which are refused if they would not load or play as it does."""
    if not isinstance(uncompiled(network), Network):
        raise InputError(
            f"expected a Network, not {type(network).__name__}. For a module of your own, "
            "save a SavedAgent('module:load', tensors), or give it to a Network as its encoder"
        )
    named = [heads] if isinstance(heads, str) else heads
    trained = {checks.one_of("each of the heads", head, HEADS) for head in named}
    weights = weights_of(network)._replace(heads=tuple(head for head in HEADS if head in trained))
    if rules is not None:
        listed = rules if isinstance(rules, list | tuple) else [rules]
        if not listed:
            raise InputError("the list of rules is empty; name at least one game")
        weights = weights._replace(rules=listed[0], other_rules=listed[1:])
    if not plays_as_saved(uncompiled(network), weights):
        raise InputError(
            f"this {type(uncompiled(network)).__name__} gives other outputs than a policy file of "
            "its weights would, since a file keeps no method or hook of yours. Move the change "
            "into an encoder, or save a SavedAgent('module:load', tensors)"
        )
    return weights


def plays_as_saved(
    module: nn.Module, weights: Weights, play: Play = nn.Module.__call__, prefix: str = ""
) -> bool:
    """Whether a module plays as a policy file of its weights would. It raises if none would load.

    A file holds tensors and no methods, so what a subclass or a hook adds would be lost.

    Args:
        module: A `Network`, or a module that holds one.
        weights: Those of that network.
        play: How to ask the module for its log-probabilities.
        prefix: What the names of the network's tensors begin with in the module.
    """
    if encoder := weights.shape.encoder:
        colors = sorted({rules.colors for rules in weights.trained_on})
        encoder_checks.require_valid(encoder, weights.shape.width, colors, torch.device("cpu"))
    saved = network_of(Weights.from_bytes(weights.as_read([]).to_bytes())).eval()
    named = [*saved.named_parameters(), *saved.named_buffers()]
    tensors = {f"module.{prefix}{name}": tensor for name, tensor in named}
    observations, masks, privileged = _positions(weights.rules)

    def outputs_of(player: nn.Module, network: Network, play: Play) -> list[Tensor]:
        log_probabilities = play(player, observations, masks)
        outputs = [log_probabilities.where(log_probabilities > ILLEGAL / 2, 0.0)]
        if weights.heads:
            heads = network.outputs(observations, masks, privileged)
            outputs += [heads.belief] if "belief" in weights.heads else []
            outputs += [heads.margins] if "margin" in weights.heads else []
        return outputs

    own_network: Any = module.get_submodule(prefix.removesuffix("."))
    asking = _Asking(module, lambda: outputs_of(module, own_network, play))
    modes = {part: part.training for part in module.modules()}
    name = type(module).__name__
    with seeded_globals(0), torch.no_grad(), torch.autocast("cpu", enabled=False):
        expected = outputs_of(saved, saved, nn.Module.__call__)
        try:
            with user_code.running(f"comparing this {name} with its policy file"):
                # The module runs on the file's tensors, so its device and number type do not count.
                found = torch.func.functional_call(asking.eval(), tensors, tie_weights=False)
                return all(map(_is_close, found, expected))
        finally:
            for part, training in modes.items():
                part.training = training


class _Asking(nn.Module):
    """`functional_call` calls only `forward`, so this one makes the calls that we need."""

    def __init__(self, module: nn.Module, ask: Callable[[], list[Tensor]]) -> None:
        super().__init__()
        self.module = module
        self.forward = ask


def _positions(rules: Rules) -> tuple[Tensor, Tensor, Tensor]:
    """The observations, the masks and the hidden cards of some games, at several stages."""
    games = VectorGame(_GAMES, seed=0, rules=rules, whole_turn=True)
    stages = []
    for _ in range(_STAGES):
        stages.append([*games.observe().values(), games.batch.privileged()])
        for _ in range(1 + rules.deck_size // _STAGES):
            games.step(batch_actions("heuristic-v1", games))
    observations, masks, privileged = (
        torch.cat([torch.from_numpy(part) for part in parts]) for parts in zip(*stages, strict=True)
    )
    return observations.float(), masks, privileged.float()


def _is_close(found: Tensor, expected: Tensor) -> bool:
    return bool((found - expected).abs().max() <= _ROUNDING * expected.abs().max())
