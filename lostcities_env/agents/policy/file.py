"""Policy files: safetensors, so that loading one runs no code."""

import json
import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors
import safetensors.numpy

from ..._core.layout import OBSERVATION_VERSION
from ..._core.state import Array
from ...errors import InputError, PolicyFileError
from ...files import read_limited, write_atomically
from ...game import checks
from .architecture import MAX_BLOCKS, MAX_WIDTH, Shape

FORMAT, VERSION = "lostcities-policy", 1
POLICY_NAME = "policy.safetensors"
MAX_BYTES = 2**28
MAX_HEADER_BYTES = 2**20
MAX_WEIGHT = 1e6  # far above any that training gives
_METADATA_KEY = "lostcities"  # one key, because safetensors writes several in a random order

_ZIP_ADVICE = (
    "a .zip from Stable-Baselines3 or a torch.save file is a pickle, which can run code, so it is "
    "never loaded as an agent. If you trust it, load it yourself and export it: "
    "lostcities_env.training.sb3.to_agent(MaskablePPO.load(path)) gives an agent, and "
    "save_policy(model, path) beside it writes a policy file"
)


class Weights(NamedTuple):
    shape: Shape
    tensors: dict[str, Array]

    def save(self, path: str | os.PathLike[str]) -> None:
        header = {
            "format": FORMAT,
            "version": VERSION,
            "observation_version": OBSERVATION_VERSION,
            **self.shape._asdict(),
        }
        data = safetensors.numpy.save(self.tensors, {_METADATA_KEY: json.dumps(header)})
        write_atomically(Path(path), data)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Weights":
        """Read a policy file, or the one in a run folder."""
        file = Path(path, POLICY_NAME) if os.path.isdir(path) else Path(path)
        try:
            data = read_limited(file, MAX_BYTES)
            header = _read_header(data)
            shape = _read_shape(header.pop("__metadata__", None))
            return cls(shape, _read_tensors(data, header, shape))
        except InputError as error:
            raise PolicyFileError(f"{file}: {error}") from None


def _read_header(data: bytes) -> dict[str, Any]:
    if data.startswith(b"PK\x03\x04"):
        raise InputError(_ZIP_ADVICE)
    size = int.from_bytes(data[:8], "little")
    if data[8:9] != b"{" or size > MAX_HEADER_BYTES:
        raise InputError("not a policy file: it is empty, truncated, or not in safetensors format")
    try:
        return dict(json.loads(data[8 : 8 + size]))
    except (ValueError, RecursionError):
        raise InputError(
            "the policy file is truncated or damaged: its header is not whole"
        ) from None


def _read_shape(metadata: Any) -> Shape:
    try:
        about = dict(json.loads(metadata[_METADATA_KEY]))
    except (TypeError, KeyError, ValueError, RecursionError):
        about = {}
    if about.get("format") != FORMAT:
        raise InputError("a safetensors file, but not a Lost Cities policy")
    for key, known in (("version", VERSION), ("observation_version", OBSERVATION_VERSION)):
        if about.get(key) != known:
            raise InputError(
                f"the policy has {key} {about.get(key)!r}, and this release reads {known}. "
                "If a newer release wrote it, upgrade lostcities-env"
            )
    return Shape(
        checks.integer("the network's width", about.get("width"), 1, MAX_WIDTH),
        checks.integer("the network's blocks", about.get("blocks"), 0, MAX_BLOCKS),
        checks.one_of("the network's gated", about.get("gated"), (False, True)),
        checks.integer("the network's critic_blocks", about.get("critic_blocks"), 0, MAX_BLOCKS),
    )


def _read_tensors(data: bytes, header: dict[str, Any], shape: Shape) -> dict[str, Array]:
    expected = shape.tensors()
    if odd := sorted(header.keys() ^ expected.keys()):
        raise InputError(f"tensor '{odd[0]}' is {'missing' if odd[0] in expected else 'unknown'}")
    for name, size in expected.items():
        entry = header[name] if isinstance(header[name], dict) else {}
        if (entry.get("dtype"), entry.get("shape")) != ("F32", list(size)):
            raise InputError(
                f"tensor '{name}' should be F32 of shape {list(size)}, "
                f"not {entry.get('dtype')} of shape {entry.get('shape')}"
            )
    try:
        tensors = safetensors.numpy.load(data)
    except safetensors.SafetensorError as error:
        raise InputError(f"the policy file is truncated or damaged ({error})") from None
    for name, tensor in tensors.items():
        if not (np.abs(tensor) <= MAX_WEIGHT).all():
            raise InputError(f"tensor '{name}' holds values that are not finite, or absurdly large")
    return tensors
