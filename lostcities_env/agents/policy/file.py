"""Policy files: safetensors, so that loading one runs no code."""

import hashlib
import json
import os
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
import safetensors
import safetensors.numpy

from ... import user_code
from ..._core.layout import OBSERVATION_VERSION
from ..._core.state import Array
from ...errors import InputError, PolicyFileError
from ...files import read_limited, write_atomically
from ...game import checks
from ...game.rules import COLOR_COUNTS, STANDARD, Rules
from ...tuples import KeepsAttributes
from .architecture import ENCODER_PREFIX, HEADS, MAX_BLOCKS, MAX_WIDTH, Encoder, Shape

FORMAT = "lostcities-policy"
# A file has the lowest version that can hold it, so that earlier releases read what they can.
PLAIN_VERSION, ENCODER_VERSION, SAVED_AGENT_VERSION = 1, 2, 3
POLICY_NAME = "policy.safetensors"
MAX_BYTES = 2**28
MAX_HEADER_BYTES = 2**20
MAX_WEIGHT = 1e6  # far above any that training gives
_METADATA_KEY = "lostcities"  # one key, because safetensors writes several in a random order

_ZIP_ADVICE = (
    "a .zip from Stable-Baselines3 or a torch.save file is a pickle, which can run code, so it is "
    "never loaded by its path alone. If it is an SB3 model that you trust, name the agent as "
    "'lostcities_env.training.sb3:load[path={}]', or in Python use sb3.to_agent(model)"
)

T = TypeVar("T")


class _WeightsFields(NamedTuple):
    shape: Shape
    tensors: dict[str, Array]
    heads: tuple[str, ...] = HEADS  # `margin` means a critic that was trained on points


class Weights(KeepsAttributes, _WeightsFields):
    """A policy of our network as it is stored: its shape, NumPy arrays, and the trained heads."""

    observation_version: int = OBSERVATION_VERSION  # of the observations that it reads
    rules: Rules = STANDARD  # that it was trained on

    def to_bytes(self) -> bytes:
        """The content of the policy file."""
        encoder = self.shape.encoder
        about = {
            "observation_version": self.observation_version,
            **self.shape.settings(),
            **({"colors": encoder.colors} if encoder else {}),
            **({"heads": self.heads} if self.heads != _unstated_heads(self.tensors) else {}),
            **rules_entry(self.rules),
        }
        return pack(ENCODER_VERSION if encoder else PLAIN_VERSION, about, self.tensors)

    def digest(self) -> str:
        """A short hash of the policy file."""
        return digest_of(self.to_bytes())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the policy file."""
        write_atomically(Path(path), self.to_bytes())

    def _trained_under(self, rules: Rules) -> "Weights":
        weights = self._replace()
        weights.rules = rules
        return weights

    def unsound_tensor(self) -> str | None:
        """The name of the first tensor that is not finite, or is absurdly large."""
        for name, tensor in self.tensors.items():
            # A user's encoder may hold infinities, as in an attention mask.
            limit = np.inf if name.startswith(ENCODER_PREFIX) else MAX_WEIGHT
            if not (np.abs(tensor) <= limit).all():
                return name
        return None

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Weights":
        """Read a policy file, or the one in a run folder. It runs no code."""
        return read(path, cls.from_bytes)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Weights":
        """Read the content of a policy file."""
        about, entries = read_header(data)
        if about["version"] == SAVED_AGENT_VERSION:
            raise InputError("it holds an agent with its own loader, and not our network")
        shape = _read_shape(about)
        _require_tensors(entries, shape)
        tensors = read_tensors(data)
        weights = cls(shape, tensors, _read_heads(about, tensors))
        weights.observation_version = int(about["observation_version"])
        weights.rules = read_rules(about)
        if name := weights.unsound_tensor():
            raise InputError(f"tensor '{name}' holds values that are not finite, or absurdly large")
        return weights


def pack(version: int, about: dict[str, Any], tensors: dict[str, Array]) -> bytes:
    header = {"format": FORMAT, "version": version}
    return safetensors.numpy.save(tensors, {_METADATA_KEY: json.dumps(header | about)})


def rules_entry(rules: Rules) -> dict[str, Any]:
    """The metadata for the rules. It is empty for the standard game, so old digests stay valid."""
    return {} if rules.is_standard else {"rules": asdict(rules)}


def read_rules(about: dict[str, Any]) -> Rules:
    try:
        return Rules.of(about.get("rules"))
    except InputError as error:
        raise InputError(f"the policy's rules: {error}") from None


def require_present_observations(policy: Any) -> None:
    if (version := policy.observation_version) != OBSERVATION_VERSION:
        raise InputError(
            f"the policy reads observations of version {version}, and the games give those of "
            f"version {OBSERVATION_VERSION}"
        )


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def read(path: str | os.PathLike[str], parse: Callable[[bytes], T]) -> T:
    """Parse a policy file, or the one in a run folder, and name the file in any error."""
    file = Path(path, POLICY_NAME) if os.path.isdir(path) else Path(path)
    try:
        if file.suffix == ".ckpt" and (beside := file.with_suffix(".safetensors")).exists():
            raise InputError(f"a checkpoint is for resuming; its policy is {beside}")
        data = read_limited(file, MAX_BYTES)
        if data.startswith(b"PK\x03\x04"):
            raise InputError(_ZIP_ADVICE.format(file))
        return parse(data)
    except InputError as error:
        raise PolicyFileError(f"{file}: {error}") from None


def read_header(data: bytes) -> tuple[dict[str, Any], dict[str, Any]]:
    """Our metadata, and the entry that safetensors has for each tensor."""
    size = int.from_bytes(data[:8], "little")
    if data[8:9] != b"{" or size > MAX_HEADER_BYTES:
        raise InputError("not a policy file: it is empty, truncated, or not in safetensors format")
    if len(data) > MAX_BYTES:
        raise InputError(f"the policy is larger than the limit of {MAX_BYTES:,} bytes")
    try:
        entries = dict(json.loads(data[8 : 8 + size]))
    except (ValueError, RecursionError):
        raise InputError(
            "the policy file is truncated or damaged: its header is not whole"
        ) from None
    return _read_metadata(entries.pop("__metadata__", None)), entries


def read_tensors(data: bytes) -> dict[str, Array]:
    try:
        return safetensors.numpy.load(data)
    except (safetensors.SafetensorError, KeyError, TypeError) as error:
        raise InputError(f"the policy file is truncated or damaged ({error})") from None


def _read_metadata(metadata: Any) -> dict[str, Any]:
    try:
        about = dict(json.loads(metadata[_METADATA_KEY]))
    except (TypeError, KeyError, ValueError, RecursionError):
        about = {}
    if about.get("format") != FORMAT:
        raise InputError("a safetensors file, but not a Lost Cities policy")
    checks.version("the policy's version", about.get("version"), SAVED_AGENT_VERSION)
    observed = about.get("observation_version")
    checks.version("the policy's observation_version", observed, OBSERVATION_VERSION, oldest=0)
    return about


def _read_shape(about: dict[str, Any]) -> Shape:
    return Shape(
        checks.integer("the network's width", about.get("width"), 1, MAX_WIDTH),
        checks.integer("the network's blocks", about.get("blocks"), 0, MAX_BLOCKS),
        checks.one_of("the network's gated", about.get("gated"), (False, True)),
        checks.integer("the network's critic_blocks", about.get("critic_blocks"), 0, MAX_BLOCKS),
        _read_encoder(about) if "encoder" in about else None,
    )


def _read_encoder(about: dict[str, Any]) -> Encoder:
    spec, options = about["encoder"], about.get("encoder_options")
    if not (isinstance(spec, str) and user_code.SPEC.fullmatch(spec) and isinstance(options, dict)):
        raise InputError("its encoder must be a module:callable, with a mapping of options")
    return Encoder(
        spec, options, checks.one_of("the encoder's colors", about.get("colors"), COLOR_COUNTS)
    )


def _read_heads(about: dict[str, Any], tensors: dict[str, Array]) -> tuple[str, ...]:
    if not isinstance(heads := about.get("heads", _unstated_heads(tensors)), list | tuple):
        raise InputError(f"its heads must be a list, not {heads!r}")
    return tuple(checks.one_of("each of its heads", head, HEADS) for head in heads)


def _unstated_heads(tensors: dict[str, Array]) -> tuple[str, ...]:
    """Guess which heads were trained, for a file that does not say.

    A file from SB3 is known by its weights that are still zero. None of its heads counts, since SB3
    never trains the belief, and its critic may have learnt wins and not points.
    """
    return HEADS if tensors["belief.weight"].any() or tensors["critic_hidden.weight"].any() else ()


def _require_tensors(header: dict[str, Any], shape: Shape) -> None:
    expected = shape.tensors()
    ours = {name for name in header if not (shape.encoder and name.startswith(ENCODER_PREFIX))}
    if odd := sorted(ours ^ expected.keys()):
        raise InputError(f"tensor '{odd[0]}' is {'missing' if odd[0] in expected else 'unknown'}")
    for name, size in expected.items():
        entry = header[name] if isinstance(header[name], dict) else {}
        if (entry.get("dtype"), entry.get("shape")) != ("F32", list(size)):
            raise InputError(
                f"tensor '{name}' should be F32 of shape {list(size)}, "
                f"not {entry.get('dtype')} of shape {entry.get('shape')}"
            )
