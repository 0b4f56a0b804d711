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

State = dict[str, Any]  # of one tensor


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
            weights = [weight for weight in group["params"] if weight.grad is not None]
            if not weights:
                continue
            states = [self.state[weight] for weight in weights]
            grads = [weight.grad for weight in weights]
            directions = _directions(states, grads, *group["betas"])
            torch._foreach_sub_(weights, directions, alpha=group["lr"])


def _directions(
    states: list[State], grads: list[Tensor], beta1: float, beta2: float
) -> list[Tensor]:
    """Adam's steps, taken in each matrix's basis. Each `_foreach` call serves all the tensors."""
    for state, grad in zip(states, grads, strict=True):
        _take_in(state, grad, beta2)
    means = [state["mean"] for state in states]
    squares = [state["square"] for state in states]
    torch._foreach_lerp_(means, grads, 1 - beta1)
    grads = list(map(_into_basis, states, grads))
    means = list(map(_into_basis, states, means))
    torch._foreach_lerp_(squares, torch._foreach_mul(grads, grads), 1 - beta2)
    sizes = torch._foreach_sqrt(squares)
    torch._foreach_add_(sizes, 1e-8)
    directions = torch._foreach_div(means, sizes)
    steps = [state["step"] for state in states]
    bias_corrections = [(1 - beta2**step) ** 0.5 / (1 - beta1**step) for step in steps]
    torch._foreach_mul_(directions, bias_corrections)
    return list(map(_out_of_basis, states, directions))


def _take_in(state: State, grad: Tensor, beta2: float) -> None:
    """Count the step, and add a matrix's gradient to the means from which its bases come."""
    if not state:
        state.update(step=0, mean=torch.zeros_like(grad), square=torch.zeros_like(grad))
        if grad.ndim == 2 and max(grad.shape) <= _LONGEST_SIDE:
            for side, size in zip(("left", "right"), grad.shape, strict=True):
                state[f"{side}_gram"] = grad.new_zeros(size, size)
                state[side] = torch.eye(size, dtype=grad.dtype, device=grad.device)
    state["step"] += 1
    if "left" in state:
        transposed = grad.t()
        state["left_gram"].addmm_(grad, transposed, beta=beta2, alpha=1 - beta2)
        state["right_gram"].addmm_(transposed, grad, beta=beta2, alpha=1 - beta2)
        if state["step"] % _REFRESH_STEPS == 0:
            _refresh_bases(state)


def _into_basis(state: State, tensor: Tensor) -> Tensor:
    return state["left"].t().mm(tensor).mm(state["right"]) if "left" in state else tensor


def _out_of_basis(state: State, tensor: Tensor) -> Tensor:
    return state["left"].mm(tensor).mm(state["right"].t()) if "left" in state else tensor


def _refresh_bases(state: State) -> None:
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
