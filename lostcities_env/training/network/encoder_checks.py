"""Try a user's encoder for the properties that make the saved policy the one that was trained."""

import warnings
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from ... import user_code
from ...agents.batching import batch_actions
from ...agents.policy import encoder as user_encoder
from ...agents.policy.architecture import Encoder
from ...errors import InputError
from ...game.vector import VectorGame
from .seeding import seeded_globals
from .weights import as_arrays

_FEW, _GAMES = 3, 7  # sizes that no other axis has
_TURNS_APART = 6
_TOLERANCE = 2e-3  # of the largest feature; a GPU's products round that much


def require_valid(
    encoder: Encoder, width: int, colors: Sequence[int], device: torch.device
) -> None:
    """Refuse an encoder that lacks one of the properties, with any of these numbers of colours."""
    what = f"the encoder '{encoder.spec}'"
    with seeded_globals(0, device), user_code.running(what):
        trial = _Trial(encoder, width, device)
        for count in colors:
            if fault := trial.fault(_positions(count).to(device)):
                raise InputError(f"{what} {fault}")


def warn_if_invalid(
    encoder: Encoder, width: int, colors: Sequence[int], device: torch.device
) -> None:
    """Check an encoder, but only warn, since one that is already trained must still load."""
    try:
        require_valid(encoder, width, colors, device)
    except InputError as error:
        warnings.warn(str(error), stacklevel=3)


def _positions(colors: int) -> Tensor:
    """Observations from different stages of different games."""
    games = VectorGame(_GAMES, seed=0, colors=colors, whole_turn=True)
    positions = []
    for game in range(_GAMES):
        positions.append(games.observe()["observation"][game])
        for _ in range(_TURNS_APART):
            games.step(batch_actions("heuristic", games))
    return torch.from_numpy(np.stack(positions))


class _Trial:
    def __init__(self, encoder: Encoder, width: int, device: torch.device) -> None:
        self.encoder = encoder
        self.width = width
        self.module = user_encoder.build(encoder, width).to(device)
        with torch.no_grad():
            for parameter in self.module.parameters():
                if not parameter.any():  # a branch that starts at zero would hide its faults
                    parameter.normal_(std=0.1)

    def fault(self, positions: Tensor) -> str | None:
        """The first property that the encoder lacks. One that cannot run at all raises instead."""
        self._features(self.module.eval(), positions[:_FEW])
        self._features(self.module.train(), positions)
        self._take_gradient(positions)

        together = self._features(self.module.eval(), positions)
        again = self._features(self.module, positions)
        alone = torch.cat([self._features(self.module, game) for game in positions[:, None]])
        if _differ(again, together):
            return (
                "gives other features for the same games when it is called again, in evaluation "
                "mode. It should keep nothing between calls, and draw noise only if self.training"
            )
        if _differ(alone, together):
            return (
                "gives a game other features alone than in a batch, so it mixes games. Its inputs "
                "lead with the games: attention and RNNs need batch_first=True, and a mean or a "
                "norm must leave axis 0 alone"
            )
        reloaded = self._reloaded().requires_grad_(False)
        positions = positions.cpu()
        # With all its own weights frozen, a gradient can only lead to weights that are not saved.
        with torch.enable_grad():
            has_stray_weights = user_encoder.encode(reloaded, positions).requires_grad
        if has_stray_weights or _differ(self._features(reloaded, positions), together):
            return (
                "depends on more than its state_dict(), so it would differ once it is saved and "
                "loaded. Keep layers in an nn.ModuleList and not in a plain list, and other "
                "tensors in an nn.Parameter or a buffer"
            )
        return None

    def _features(self, module: nn.Module, positions: Tensor) -> Tensor:
        features = user_encoder.checked_features(module, self.encoder, self.width, positions)
        return features.cpu().clone()

    def _take_gradient(self, positions: Tensor) -> None:
        what = f"the encoder '{self.encoder.spec}'"
        trainable = [weight for weight in self.module.parameters() if weight.requires_grad]
        with torch.enable_grad(), user_code.running(f"taking the gradient of {what}"):
            features = user_encoder.encode(self.module, positions)
            if not trainable:
                return
            if not features.requires_grad:
                raise InputError(
                    f"{what} would not learn, since no gradient reaches its weights. If that is "
                    "meant, freeze them with requires_grad_(False)"
                )
            direction = torch.randn_like(features)
            gradients = torch.autograd.grad(features, trainable, direction, materialize_grads=True)
        if not all(gradient.isfinite().all() for gradient in gradients):
            raise InputError(f"the gradient of {what} is not finite")

    def _reloaded(self) -> nn.Module:
        """The encoder as a policy file would load it: built anew on the CPU, from its tensors."""
        with user_code.running(f"saving the state_dict() of the encoder '{self.encoder.spec}'"):
            arrays = as_arrays(self.module.state_dict())
        module = user_encoder.build(self.encoder, self.width)
        module.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
        return module.eval()


def _differ(first: Tensor, second: Tensor) -> bool:
    return bool((first - second).abs().max() > _TOLERANCE * second.abs().max() + 1e-6)
