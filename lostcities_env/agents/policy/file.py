"""Our network's weights, and the reader of policy files, which are safetensors and run no code."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import safetensors
import safetensors.numpy
from pydantic import Field

from ... import checks, user_code
from ..._core.cards import MAX_COLORS
from ..._core.layout import OBSERVATION_VERSION
from ..._core.state import Array
from ...errors import InputError, PolicyFileError
from ...files import read_limited
from ...game.rules import STANDARD, Rules
from . import fingerprint, migrations
from .architecture import ENCODER_PREFIX, HEADS, MAX_BLOCKS, MAX_WIDTH, Encoder, Shape
from .fingerprint import Fingerprint
from .saved_agent import AgentHeader, from_header
from .stored import (
    ENCODER_VERSION,
    FORMAT,
    MAX_BYTES,
    METADATA_KEY,
    PLAIN_VERSION,
    SAVED_AGENT_VERSION,
    Header,
    Stored,
    digest_of,
    require_within_limit,
)

POLICY_NAME = "policy.safetensors"


@dataclass(eq=False)
class Weights(Stored, migrations.OncePickledAsTuple):
    """A policy of our network as it is stored: its shape, NumPy arrays, and the trained heads."""

    shape: Shape
    tensors: dict[str, Array] = field(repr=False)
    heads: tuple[str, ...] = ()  # those that were trained; `margin` is a critic of points
    observation_version: int = OBSERVATION_VERSION  # of the observations that it reads
    rules: Rules = STANDARD  # that it was trained on
    other_rules: tuple[Rules, ...] = ()  # if it was trained on several
    _fingerprint: Fingerprint | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        self.rules = Rules.of(self.rules)
        self.other_rules = tuple(map(Rules.of, self.other_rules))

    @property
    def code(self) -> str | None:
        return self.shape.encoder.spec if self.shape.encoder else None

    def _about(self) -> dict[str, Any]:
        about = self.shape.settings()
        encoder = self.shape.encoder
        if encoder:
            about["colors"] = encoder.colors
        if self.heads != _unstated_heads(self.tensors):
            about["heads"] = self.heads
        return about | {"version": ENCODER_VERSION if encoder else PLAIN_VERSION}

    def _tensors_in(self, data: bytes) -> dict[str, Any]:
        return parse_policy(data).tensors

    def _is_our_tensor(self, name: str) -> bool:
        return not name.startswith(ENCODER_PREFIX)

    def _take_fingerprint(self) -> tuple[list[Any], list[int]]:
        from .encoder import SavedEncoder

        assert self.shape.encoder
        encode = SavedEncoder(self.shape.encoder, self.shape.width, self.tensors)
        return fingerprint.of_encoder(encode, encode.encoder.colors), []

    def _gives(self, known: Fingerprint, loaded: Any) -> bool:
        now = fingerprint.of_encoder(loaded, loaded.encoder.colors)
        return not fingerprint.features_differ(known.outputs, now)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a policy file, or the one in a run folder. It runs no code."""
        return cls.of(read_policy(path)[0])

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Read the content of a policy file."""
        return cls.of(parse_policy(data))

    @classmethod
    def of(cls, stored: Stored) -> Self:
        if not isinstance(stored, cls):
            raise PolicyFileError(f"expected our own network, and not an agent of '{stored.code}'")
        return stored


def policy_path(path: str | os.PathLike[str]) -> Path:
    """The policy file at a path, which may be a run folder."""
    return Path(path, POLICY_NAME) if os.path.isdir(path) else Path(path)


def read_policy(path: str | os.PathLike[str]) -> tuple[Stored, str]:
    """What a policy file or a run folder holds, and the digest of its bytes."""
    file = policy_path(path)
    try:
        if file.suffix == ".ckpt":
            beside = file.with_suffix(".safetensors")
            if beside.exists():
                raise InputError(f"a checkpoint is for resuming; its policy is {beside}")
        data = read_limited(file, MAX_BYTES)
        if data.startswith(b"PK\x03\x04"):
            raise InputError(
                "a .zip from Stable-Baselines3 or a torch.save file is a pickle, which can run "
                "code, so it is never loaded by its path alone. If it is an SB3 model that you "
                f"trust, name the agent as 'lostcities_env.training.sb3:load[path=\"{file}\"]', "
                "or in Python use sb3.to_agent(model)"
            )
        return parse_policy(data, file), digest_of(data)
    except InputError as error:
        raise PolicyFileError(f"{file}: {error}") from None


def parse_policy(data: bytes, file: Path | None = None) -> Stored:
    """The policy in a file's content. An early file's rules come from the run around `file`."""
    require_within_limit(data)
    try:
        tensors = safetensors.numpy.load(data)
    except (safetensors.SafetensorError, KeyError, TypeError) as error:
        raise InputError(
            f"not a policy file: it is empty, truncated or damaged ({error})"
        ) from None
    about = migrations.with_rules(_metadata(data), file)
    others = about.get("other_rules", [])
    if not isinstance(others, list):
        raise InputError(f"its other_rules must be a list, not {others!r}")
    shared: dict[str, Any] = {
        "observation_version": int(about["observation_version"]),
        "rules": Rules.of(about.get("rules")),
        "other_rules": tuple(map(Rules.of, others)),
    }
    header: Header
    if about["version"] == SAVED_AGENT_VERSION:
        header = checks.validated(AgentHeader, about)
        stored: Stored = from_header(header, tensors)
    else:
        header = checks.validated(_NetworkHeader, about)
        stored = _network(header, tensors)
    stored.require_finite_tensors()
    return stored._replace(**shared).as_read(header.outputs, header.draws)


def _metadata(data: bytes) -> dict[str, Any]:
    """Our entry in the header. Safetensors has checked the header, but reads it only from files."""
    header_size = int.from_bytes(data[:8], "little")
    try:
        header = json.loads(data[8 : 8 + header_size])
        about = dict(json.loads(header["__metadata__"][METADATA_KEY]))
    except (TypeError, KeyError, ValueError, RecursionError):
        about = {}
    if about.get("format") != FORMAT:
        raise InputError("a safetensors file, but not a Lost Cities policy")
    checks.version("the policy's version", about.get("version"), SAVED_AGENT_VERSION)
    observed = about.get("observation_version")
    checks.version("the policy's observation_version", observed, OBSERVATION_VERSION, oldest=0)
    return about


class _NetworkHeader(Header):
    width: int = Field(ge=1, le=MAX_WIDTH)
    blocks: int = Field(ge=0, le=MAX_BLOCKS)
    gated: bool
    critic_blocks: int = Field(ge=0, le=MAX_BLOCKS)
    encoder: str | None = Field(None, pattern=f"^{user_code.SPEC.pattern}$")
    encoder_options: dict[str, Any] = {}
    colors: int = Field(STANDARD.colors, ge=2, le=MAX_COLORS)
    heads: list[Literal["margin", "luck", "belief"]] | None = None


def _network(about: _NetworkHeader, tensors: dict[str, Array]) -> Weights:
    encoder = Encoder(about.encoder, about.encoder_options, about.colors) if about.encoder else None
    shape = Shape(about.width, about.blocks, about.gated, about.critic_blocks, encoder)
    expected = shape.tensors()
    ours = {name for name in tensors if not (encoder and name.startswith(ENCODER_PREFIX))}
    if ours != expected.keys():
        name = min(ours ^ expected.keys())
        fault = "missing" if name in expected else "unknown"
        raise InputError(f"tensor '{name}' is {fault}")
    for name, size in expected.items():
        if tensors[name].dtype != np.float32 or tensors[name].shape != size:
            raise InputError(
                f"tensor '{name}' should be float32 of shape {size}, "
                f"not {tensors[name].dtype} of shape {tensors[name].shape}"
            )
    heads = _unstated_heads(tensors) if about.heads is None else tuple(about.heads)
    return Weights(shape, tensors, heads)


def _unstated_heads(tensors: dict[str, Array]) -> tuple[str, ...]:
    """The trained heads of a file that does not list them.

    A file from SB3 is known by its weights that are still zero. None of its heads counts, since SB3
    never trains the belief, and its critic may have learnt wins and not points.
    """
    is_from_sb3 = not (tensors["belief.weight"].any() or tensors["critic_hidden.weight"].any())
    return () if is_from_sb3 else HEADS
