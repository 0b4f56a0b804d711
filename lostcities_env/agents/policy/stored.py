"""What the two kinds of policy file have in common: rules, a digest, and a check of their code."""

import hashlib
import json
import os
import sys
from abc import ABC, abstractmethod
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import safetensors
import safetensors.numpy
from pydantic import BaseModel

from ... import user_code
from ..._core.layout import OBSERVATION_VERSION
from ...errors import InputError, LostCitiesError, PolicyFileError
from ...files import write_atomically
from ...game.rules import STANDARD, Rules
from .fingerprint import Fingerprint

FORMAT = "lostcities-policy"
PLAIN_VERSION, ENCODER_VERSION, SAVED_AGENT_VERSION = 1, 2, 3
MAX_BYTES = 2**28
MAX_WEIGHT = 1e6  # far above any that training gives
METADATA_KEY = "lostcities"  # one key, because safetensors writes several in a random order


class Stored(ABC):
    """A policy as its file holds it."""

    tensors: dict[str, Any]
    observation_version: int
    rules: Rules
    other_rules: tuple[Rules, ...]
    # As read from a file, whose code may be a stranger's. It is None for a policy made here.
    _fingerprint: Fingerprint | None

    def _replace(self, **changes: Any) -> Self:
        return replace(self, **changes)  # type: ignore[type-var]

    @property
    def trained_on(self) -> tuple[Rules, ...]:
        return self.rules, *self.other_rules

    @property
    @abstractmethod
    def code(self) -> str | None:
        """The `module:callable` that playing this policy imports, if there is one."""

    @abstractmethod
    def _about(self) -> dict[str, Any]:
        """The metadata that is particular to this kind of file."""

    @abstractmethod
    def _take_fingerprint(self) -> list[float]:
        """The outputs of its code, or none if they are random."""

    @abstractmethod
    def _gives(self, outputs: list[float], loaded: Any) -> bool:
        """Whether the encoder or the agent that its code has made gives these outputs."""

    def to_bytes(self) -> bytes:
        """The content of the policy file."""
        bare = self._packed(self._about())
        if not self.code:
            return bare
        digest, known = digest_of(bare), self._fingerprint or vars(self).get("_taken")
        if self._fingerprint is None and (known is None or known.of != digest):
            known = vars(self)["_taken"] = Fingerprint(digest, self._own_outputs())
        if known and known.of == digest and known.outputs:
            return self._packed(self._about() | {"outputs": known.outputs})
        return bare

    def require_same_code(self, loaded: Any) -> None:
        """Refuse the encoder or the agent that a file's code has made, if it acts otherwise now."""
        known = self._fingerprint
        if not (known and known.outputs and known == self.as_read(known.outputs)._fingerprint):
            return
        with user_code.running(f"trying '{self.code}'"):
            is_same = self._gives(known.outputs, loaded)
        if not is_same:
            raise PolicyFileError(
                f"'{self.code}' gives other outputs than when this policy was saved, so it would "
                "be another agent. If that code has changed, change it back, or train again"
            )

    def _own_outputs(self) -> list[float]:
        """Saving imports nothing, and keeps the tensors even if their code fails."""
        if str(self.code).partition(":")[0] not in sys.modules:
            return []
        try:
            with user_code.running(str(self.code)):
                return self._take_fingerprint()
        except LostCitiesError:
            return []

    def digest(self) -> str:
        """A short hash of the policy file."""
        return digest_of(self.to_bytes())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the policy file."""
        self.require_sound_tensors()
        data = self.to_bytes()
        require_within_limit(data)
        write_atomically(Path(path), data)

    def require_sound_tensors(self) -> None:
        if name := self.unsound_tensor():
            raise InputError(f"tensor '{name}' holds values that are not finite, or absurdly large")

    def as_read(self, outputs: list[float]) -> Self:
        """The policy, marked as coming from a file that held these outputs of its code."""
        digest = digest_of(self._packed(self._about())) if outputs and self.code else ""
        return self._replace(_fingerprint=Fingerprint(digest, outputs))

    def unsound_tensor(self) -> str | None:
        """The name of the first tensor that holds a NaN, or in our network an absurd value."""
        for name, tensor in self.tensors.items():
            # A user's tensors may hold infinities, as an attention mask does.
            is_ours = self._is_our_tensor(name)
            if not (np.abs(tensor) <= (MAX_WEIGHT if is_ours else np.inf)).all():
                return name
        return None

    def require_present_observations(self) -> None:
        if self.observation_version != OBSERVATION_VERSION:
            raise InputError(
                f"the policy reads observations of version {self.observation_version}, and the "
                f"games give those of version {OBSERVATION_VERSION}"
            )

    def _is_our_tensor(self, name: str) -> bool:
        return False

    def _packed(self, about: dict[str, Any]) -> bytes:
        header = {"format": FORMAT, "version": about["version"]}
        header |= {"observation_version": self.observation_version, **about}
        if self.rules != STANDARD:
            header["rules"] = asdict(self.rules)
        if self.other_rules:
            header["other_rules"] = [asdict(rules) for rules in self.other_rules]
        return safetensors.numpy.save(self.tensors, {METADATA_KEY: json.dumps(header)})


def require_within_limit(data: bytes) -> None:
    if len(data) > MAX_BYTES:
        raise InputError(f"the policy is larger than the limit of {MAX_BYTES:,} bytes")


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


class Header(BaseModel, strict=True):
    outputs: list[int | float] = []
