"""The SOAP optimiser (Vyas et al., 2024): Adam, in the eigenbasis of each matrix's gradients.

Our matrices are small, so the rotations cost little beside the forward and backward passes.
"""

import inspect
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_REFRESH_STEPS = 16
_LONGEST_SIDE = 2048  # a larger matrix, like any other tensor, gets plain Adam


class Soap(torch.optim.Optimizer):
    # Torch wraps these for its compiler, whose import would add two seconds to each run's start.
    add_param_group = inspect.unwrap(torch.optim.Optimizer.add_param_group)
    state_dict = inspect.unwrap(torch.optim.Optimizer.state_dict)
    load_state_dict = inspect.unwrap(torch.optim.Optimizer.load_state_dict)

    def __init__(
        self, params: Iterable[Tensor], lr: float = 1e-3, betas: tuple[float, float] = (0.9, 0.99)
    ) -> None:
        super().__init__(params, {"lr": lr, "betas": betas})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is not None:
                    direction = _direction(self.state[weight], weight.grad, *group["betas"])
                    weight.sub_(direction, alpha=group["lr"])


def _direction(state: dict[str, Any], grad: Tensor, beta1: float, beta2: float) -> Tensor:
    if not state:
        state.update(step=0, mean=torch.zeros_like(grad), square=torch.zeros_like(grad))
        if grad.ndim == 2 and max(grad.shape) <= _LONGEST_SIDE:
            for side, size in zip(("left", "right"), grad.shape, strict=True):
                state[f"{side}_gram"] = grad.new_zeros(size, size)
                state[side] = torch.eye(size, device=grad.device)
    state["step"] += 1
    step, mean = state["step"], state["mean"].lerp_(grad, 1 - beta1)

    if "left" in state:
        state["left_gram"].addmm_(grad, grad.T, beta=beta2, alpha=1 - beta2)
        state["right_gram"].addmm_(grad.T, grad, beta=beta2, alpha=1 - beta2)
        if step % _REFRESH_STEPS == 0:
            _refresh_bases(state)
        grad, mean = state["left"].T @ torch.stack([grad, mean]) @ state["right"]

    square = state["square"].lerp_(grad.square(), 1 - beta2)
    direction: Tensor = mean / square.sqrt().add_(1e-8)
    direction *= (1 - beta2**step) ** 0.5 / (1 - beta1**step)
    if "left" in state:
        direction = state["left"] @ direction @ state["right"].T
    return direction


def _refresh_bases(state: dict[str, Any]) -> None:
    """Turn to the new eigenvectors, and carry Adam's second moments over to them."""
    overlaps = []
    for side in ("left", "right"):
        gram = state[f"{side}_gram"]
        exact = (gram.cpu() if gram.is_mps else gram).double()  # Apple's GPUs have no float64
        basis = torch.linalg.eigh(exact).eigenvectors.to(gram).contiguous()
        overlaps.append((basis.T @ state[side]).square())
        state[side] = basis
    state["square"] = overlaps[0] @ state["square"] @ overlaps[1].T


OPTIMIZERS: dict[str, Any] = {"soap": Soap, "adam": torch.optim.Adam}
