"""An agent of a user's own as it is stored: tensors, and the name of the code that reads them."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np

from ... import literals, user_code
from ..._core.layout import OBSERVATION_VERSION
from ..._core.state import Array
from ...errors import InputError, needs_extra
from ...files import write_atomically
from ...game.rules import STANDARD, Rules
from . import file
from .file import Weights


@dataclass(frozen=True, eq=False)
class SavedAgent:
    """What a learner's `weights()` returns for an agent of its own. It copies the tensors.

    Args:
        loader: A `module:callable`. It is called as `loader(tensors, **options)`, with CPU torch
            tensors by name, and returns any agent.
        tensors: Torch tensors or NumPy arrays by name, such as a `state_dict()`.
        options: Values that JSON can hold.
        observation_version: That of the observations which the agent reads.
        rules: Those that it was trained on. A run fills in its own.
    """

    loader: str
    tensors: dict[str, Any] = field(repr=False)
    options: dict[str, Any] = field(default_factory=dict)
    observation_version: int = OBSERVATION_VERSION
    rules: Rules = STANDARD

    def __post_init__(self) -> None:
        if not (isinstance(self.loader, str) and user_code.SPEC.fullmatch(self.loader)):
            raise InputError(
                f"a SavedAgent's loader should be text, as 'module:callable', not {self.loader!r}"
            )
        tensors = _by_name("tensors", self.tensors)
        arrays = {name: _as_array(name, tensor) for name, tensor in tensors.items()}
        try:
            options = json.loads(
                json.dumps(literals.without_numpy(_by_name("options", self.options)))
            )
        except TypeError as error:
            raise InputError(f"a SavedAgent's options should fit in JSON: {error}") from None
        object.__setattr__(self, "tensors", arrays)
        object.__setattr__(self, "options", options)
        object.__setattr__(self, "rules", Rules.of(self.rules))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the policy file."""
        write_atomically(Path(path), self.to_bytes())

    def to_bytes(self) -> bytes:
        """The content of the policy file."""
        about = {key: getattr(self, key) for key in ("observation_version", "loader", "options")}
        return file.pack(
            file.SAVED_AGENT_VERSION, about | file.rules_entry(self.rules), self.tensors
        )

    def digest(self) -> str:
        """A short hash of the policy file."""
        return file.digest_of(self.to_bytes())

    def unsound_tensor(self) -> str | None:
        """The name of the first tensor that holds a NaN."""
        return next((name for name, array in self.tensors.items() if np.isnan(array).any()), None)

    def _replace(self, **changes: Any) -> Self:
        return replace(self, **changes)

    def _trained_under(self, rules: Rules) -> Self:
        return self if rules._is_like(self.rules) else replace(self, rules=rules)

    def _call_loader(self) -> Any:
        file.require_present_observations(self)
        with needs_extra("train", "a policy with its own loader"):
            import torch
        tensors = {name: torch.tensor(array) for name, array in self.tensors.items()}
        with torch.random.fork_rng(devices=[]):  # building a module draws its first weights
            return user_code.call(self.loader, tensors, **self.options)


Stored: TypeAlias = Weights | SavedAgent


def load_stored(path: str | os.PathLike[str]) -> Stored:
    """Read a policy file of either kind, or the one in a run folder. It runs no code."""
    return file.read(path, stored_from_bytes)


def stored_from_bytes(data: bytes) -> Stored:
    about, _ = file.read_header(data)
    if about["version"] != file.SAVED_AGENT_VERSION:
        return Weights.from_bytes(data)
    loader, options = about.get("loader", ""), about.get("options", {})
    observed, rules = int(about["observation_version"]), file.read_rules(about)
    saved = SavedAgent(loader, file.read_tensors(data), options, observed, rules)
    if name := saved.unsound_tensor():
        raise InputError(f"tensor '{name}' holds values that are not numbers")
    return saved


def _by_name(what: str, given: Any) -> dict[str, Any]:
    if not (isinstance(given, Mapping) and all(isinstance(name, str) for name in given)):
        raise InputError(
            f"a SavedAgent's {what} should be a mapping from names, not {type(given).__name__}"
        )
    return dict(given)


def _as_array(name: str, tensor: Any) -> Array:
    if hasattr(tensor, "detach"):
        # NumPy has no bfloat16, and float32 holds each of its values.
        is_bfloat16 = str(tensor.dtype) == "torch.bfloat16"
        tensor = (tensor.float() if is_bfloat16 else tensor).cpu().numpy(force=True)
    if not (isinstance(tensor, np.ndarray | np.generic) and tensor.dtype.kind in "biuf"):
        came = getattr(tensor, "dtype", type(tensor).__name__)
        raise InputError(f"a SavedAgent's '{name}' should be a tensor of real numbers, not {came}")
    return np.array(tensor, order="C")
