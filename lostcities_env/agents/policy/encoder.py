"""A user's own encoder. It is a torch module, so only policies that have one import this file."""

import contextlib
from collections.abc import Iterator

import torch
from torch import Tensor, nn

from ... import user_code
from ..._core import layout
from ..._core.state import Array
from ...errors import InputError, PolicyFileError
from .architecture import ENCODER_PREFIX, Encoder, color_blocks, input_scale, table_block

_COLOR_SCALE = torch.from_numpy(input_scale(layout.COLOR_PARTS))
_TABLE_SCALE = torch.from_numpy(input_scale(layout.TABLE_PARTS))


def build(encoder: Encoder, width: int) -> nn.Module:
    if taken := {"colors", "width"} & encoder.options.keys():
        raise InputError(f"the encoder's {taken.pop()} comes from the config, not from its options")
    module = user_code.call(encoder.spec, colors=encoder.colors, width=width, **encoder.options)
    if not isinstance(module, nn.Module):
        raise InputError(
            f"'{encoder.spec}' should return a torch.nn.Module, not {type(module).__name__}"
        )
    return module


def encode(module: nn.Module, observations: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
    """The module's features, [games, colors, width]."""
    values = observations.to(dtype)
    by_color = color_blocks(values)
    table = table_block(values)
    return module(by_color * _COLOR_SCALE.to(values), table * _TABLE_SCALE.to(values))


def checked_features(
    module: nn.Module, encoder: Encoder, width: int, observations: Tensor
) -> Tensor:
    """As `encode`, but features of another shape or type, or not finite, are refused."""
    colors = color_blocks(observations).shape[1]
    what = f"the encoder '{encoder.spec}'"
    if len(observations) == 1:
        what += ", given a batch of one game,"
    if colors != encoder.colors:
        what += f", built for {encoder.colors} colours and given {colors},"
    with user_code.running(what), torch.no_grad():
        features: object = encode(module, observations)
    expected = [len(observations), colors, width]
    if not isinstance(features, Tensor):
        came = type(features).__name__
    elif list(features.shape) != expected:
        came = f"one of shape {list(features.shape)}"
    elif features.dtype != torch.float32:
        came = f"one of {features.dtype}"
    elif not features.isfinite().all():
        came = "values that are not finite"
    else:
        return features
    raise InputError(
        f"{what} should return a finite float32 tensor of shape [games, colors, width] = "
        f"{expected}, and returned {came}"
    )


class SavedEncoder:
    """The encoder of a policy file, from observations to features [colors, games, width]."""

    def __init__(self, encoder: Encoder, width: int, tensors: dict[str, Array]) -> None:
        with torch.random.fork_rng(devices=[]), cpu_by_default():
            self.module = build(encoder, width).eval()
        self.encoder = encoder
        self.width = width
        own = {
            name.removeprefix(ENCODER_PREFIX): torch.tensor(tensor, device="cpu")
            for name, tensor in tensors.items()
            if name.startswith(ENCODER_PREFIX)
        }
        try:
            self.module.load_state_dict(own)
        except RuntimeError as error:
            raise PolicyFileError(
                f"the policy's weights do not fit '{encoder.spec}' as it is now: {error}"
            ) from None

    def __call__(self, observations: Array) -> Array:
        with one_torch_thread(), cpu_by_default():
            inputs = torch.tensor(observations)
            features = checked_features(self.module, self.encoder, self.width, inputs)
            return features.transpose(0, 1).contiguous().numpy()


def cpu_by_default() -> contextlib.AbstractContextManager[object]:
    """Within this, a tensor that names no device is on the CPU, whatever the user's default."""
    # Any device context slows each of torch's calls, so none is entered without need.
    is_cpu = torch.get_default_device().type == "cpu"
    return contextlib.nullcontext() if is_cpu else torch.device("cpu")


@contextlib.contextmanager
def one_torch_thread() -> Iterator[None]:
    """Torch's threads spin beside a busy core, as those of BLAS do."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
