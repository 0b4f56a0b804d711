"""The steps between the network's products that NumPy takes slowly, or in several passes."""

import numpy as np

from .jit import kernel
from .state import Array

_ZERO = np.float32(0)
_TWO = np.float32(2)


@kernel
def unpack(rows: Array, stride: int, inputs: Array) -> None:
    """Fill `inputs` [blocks, games, size] from the blocks of each game's row of int8."""
    blocks, games, size = inputs.shape
    for game in range(games):
        for block in range(blocks):
            source = rows[game, block * stride :]
            for i in range(size):
                inputs[block, game, i] = source[i]


@kernel
def add_bias(y: Array, bias: Array) -> None:
    for row in range(len(y)):
        for i in range(len(bias)):
            y[row, i] += bias[i]


@kernel
def add_relu(z: Array, y: Array) -> None:
    """Overwrite each row of `z` with relu(z + y). A NaN stays one."""
    for row in range(len(z)):
        for i in range(len(y)):
            total = z[row, i] + y[i]
            z[row, i] = _ZERO if total < 0 else total


@kernel
def relu_backward(a: Array, da: Array) -> None:
    """Overwrite the activations with the gradient before them."""
    for i in range(len(a)):
        gradient = da[i]
        a[i] = gradient if a[i] > 0 else _ZERO


@kernel
def residual(z: Array, y: Array, h: Array) -> None:
    """Overwrite each row of `z` with that of h + relu(z + y)."""
    for row in range(len(z)):
        for i in range(len(y)):
            total = z[row, i] + y[i]
            z[row, i] = h[row, i] + (_ZERO if total < 0 else total)


@kernel
def residual_backward(after: Array, before: Array, dh: Array) -> None:
    """Overwrite the features after a block with the gradient inside its relu."""
    for i in range(len(after)):
        gradient = dh[i]
        after[i] = gradient if after[i] > before[i] else _ZERO


@kernel
def add_both(dh: Array, own: Array, shared: Array) -> None:
    """Add `own` to `dh`, and `shared` to each of its rows."""
    for row in range(len(dh)):
        for i in range(len(shared)):
            dh[row, i] += own[row, i] + shared[i]


@kernel
def gate_backward(z: Array, s: Array, dy: Array) -> None:
    """Overwrite the values and the gates in `z` with their gradients."""
    gates = s.shape[1]
    for row in range(len(z)):
        u = z[row, :gates]
        g = z[row, gates:]
        for i in range(gates):
            du = dy[row, i] * s[row, i]
            g[i] = du * u[i] * (_TWO - s[row, i])
            u[i] = du
