"""The network's layers in NumPy, each with its forward pass and its backward pass.

Features are [colors, games, units]. In the equations, dy is the loss's gradient with respect to y.
A backward pass may overwrite its argument, and what the forward pass saved.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..._core import activations, layout
from ..._core.state import Array
from .architecture import input_scale

_INPUT_SCALES = {
    "embed": input_scale(layout.COLOR_INPUTS),
    "table": input_scale(layout.TABLE_INPUTS),
    "critic_hidden": input_scale(layout.CRITIC_INPUTS),
    "odds": input_scale(layout.TABLE_INPUTS),
}


class Parameters:
    """The tensors that layers are made from, by their names in a policy file.

    If they learn, the layers save what their backward passes need. Otherwise they save nothing, so
    that threads can share them.
    """

    def __init__(self, tensors: dict[str, Array], learn: bool = False) -> None:
        self.tensors = tensors
        self.learn = learn
        self.layers: list[Layer] = []

    def gradients(self, factor: float) -> dict[str, Array]:
        """The sum over all the backward passes so far, times the factor."""
        gradients: dict[str, Array] = {}
        for layer in self.layers:
            gradients.update(layer.gradients(factor))
        return gradients


class Differentiable:
    def __init__(self, parameters: Parameters) -> None:
        self._learns = parameters.learn

    def _save(self, *arrays: Array) -> None:
        if self._learns:
            self._saved = arrays


class Layer(Differentiable):
    """y = x W' + b, so dW = dy' x, db = sum(dy) and dx = dy W.

    With several names, it is those layers side by side, since narrow products are slow.

    Each colour gets a forward product of its own. In one large product, rounding depends on the
    row, and would break the exact ties between like colours that a frozen policy's moves rest on.
    """

    def __init__(self, parameters: Parameters, *names: str, scale: float = 1.0) -> None:
        super().__init__(parameters)
        parameters.layers.append(self)
        weights = [parameters.tensors[f"{name}.weight"] for name in names]
        self._sizes = dict(zip(names, map(len, weights), strict=True))
        # The scales of raw inputs are applied to the weights, which are far fewer.
        self._scale = scale
        self._weight_scale = scale * _INPUT_SCALES.get(names[0], 1)
        self._weight = np.concatenate(weights, dtype=np.float32) * self._weight_scale
        self._transposed = np.ascontiguousarray(self._weight.T)
        self._bias = None
        if f"{names[0]}.bias" in parameters.tensors:
            biases = np.concatenate([parameters.tensors[f"{name}.bias"] for name in names])
            self._bias = scale * biases.reshape(len(self._weight))  # the kernel checks no bounds
        self._d_weight: Any = 0
        self._d_bias: Any = 0

    def __call__(self, x: Array) -> Array:
        self._save(x)
        y = x @ self._transposed
        if self._bias is not None:
            activations.add_bias(_as_rows(y), self._bias)
        return y

    def learn(self, dy: Array) -> None:
        """The backward pass of a layer on raw inputs, which need no gradient."""
        x = _as_rows(self._saved[0])
        dy = _as_rows(dy)
        self._d_weight += dy.T @ x
        if self._bias is not None:
            self._d_bias += np.ones(len(dy), np.float32) @ dy  # far faster than `sum`

    def backward(self, dy: Array) -> Array:
        self.learn(dy)
        product = np.matmul if len(self._weight) > 1 else np.dot  # each is faster in its case
        return product(_as_rows(dy), self._weight).reshape(self._saved[0].shape)

    def gradients(self, factor: float) -> Iterator[tuple[str, Array]]:
        start = 0
        for name, size in self._sizes.items():
            rows = slice(start, start + size)
            start += size
            yield f"{name}.weight", self._d_weight[rows] * (factor * self._weight_scale)
            if self._bias is not None:
                yield f"{name}.bias", self._d_bias[rows] * (factor * self._scale)


class Mix(Differentiable):
    """a = relu(z), with z = layer(x) + y, so dz = da where a > 0, and else 0.

    y has the shape of z, or is one row for each game that all its colours share.
    """

    def __init__(self, parameters: Parameters, name: str) -> None:
        super().__init__(parameters)
        self.layer = Layer(parameters, name)

    def __call__(self, x: Array, y: Array) -> Array:
        a = self.layer(x)
        activations.add_relu(a.reshape(-1, y.size), y.reshape(-1))
        self._save(a)
        return a

    def backward(self, da: Array) -> Array:
        """Returns dz, for the caller to hand to `layer` and to the source of y."""
        (a,) = self._saved
        activations.relu_backward(a.reshape(-1), da.reshape(-1))
        return a


class Residual(Differentiable):
    """h' = h + relu(z), with z = own(h) + other(y), so dz = dh' where h' > h, and else 0."""

    def __init__(self, parameters: Parameters, own: str, other: str) -> None:
        super().__init__(parameters)
        self._own = Layer(parameters, own)
        self._other = Layer(parameters, other)

    def _forward(self, h: Array, y: Array) -> Array:
        after = self._own(h)
        other = self._other(y).reshape(-1)
        rows = after.reshape(-1, other.size)
        activations.residual(rows, other, h.reshape(rows.shape))
        self._save(after, h)
        return after

    def _dz(self, dh: Array) -> Array:
        after, before = self._saved
        activations.residual_backward(after.reshape(-1), before.reshape(-1), dh.reshape(-1))
        return after


class Block(Residual):
    """y is the mean of h over the colours.

    So dh = dh' + own.backward(dz) + other.backward(the sum of dz over the colours) / colors.
    """

    def __call__(self, h: Array) -> Array:
        return self._forward(h, _mean(h))

    def backward(self, dh: Array) -> Array:
        return _add_through(self._own, self._other, self._dz(dh), dh)


class LuckBlock(Residual):
    """y marks the card that was laid, and needs no gradient. So dh = dh' + own.backward(dz)."""

    def __call__(self, h: Array, laid: Array) -> Array:
        return self._forward(h, laid)

    def backward(self, dh: Array) -> Array:
        dz = self._dz(dh)
        self._other.learn(dz)
        dh += self._own.backward(dz)
        return dh


class GatedBlock(Differentiable):
    """h' = h + merge(v * sigmoid(g)), where v and g are the halves of a `Block`'s z.

    It computes y = u * s, with u = v / 2 and s = 1 + tanh(g / 2), which is the same and faster. So
    du = dy * s, and d(g / 2) = dy * u * s * (2 - s).
    """

    def __init__(self, parameters: Parameters, own: str, context: str, merge: str) -> None:
        super().__init__(parameters)
        self._own = Layer(parameters, own, scale=0.5)
        self._context = Layer(parameters, context, scale=0.5)
        self._merge = Layer(parameters, merge)

    def __call__(self, h: Array) -> Array:
        z = self._own(h)
        z += self._context(_mean(h))
        gates = z.shape[2] // 2
        s = np.tanh(z[..., gates:])
        s += 1
        self._save(z, s)
        return h + self._merge(s * z[..., :gates])

    def backward(self, dh: Array) -> Array:
        z, s = self._saved
        activations.gate_backward(_as_rows(z), _as_rows(s), _as_rows(self._merge.backward(dh)))
        return _add_through(self._own, self._context, z, dh)


def _add_through(own: Layer, context: Layer, dz: Array, dh: Array) -> Array:
    """Add to `dh` the gradient that comes back through a block's two layers."""
    colors = len(dz)
    shared = context.backward(np.add.reduce(dz)).reshape(-1)
    shared /= colors
    activations.add_both(dh.reshape(colors, -1), own.backward(dz).reshape(colors, -1), shared)
    return dh


def _mean(features: Array) -> Array:
    mean = np.add.reduce(features)
    mean /= len(features)
    return mean


def _as_rows(array: Array) -> Array:
    return array.reshape(-1, array.shape[-1])
