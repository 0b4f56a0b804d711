"""What the two kinds of policy file have in common: rules, a digest, and a check of their code."""

import contextlib
import hashlib
import json
import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cached_property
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
PLAIN_VERSION = 1
ENCODER_VERSION = 2
SAVED_AGENT_VERSION = 3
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
    def _take_fingerprint(self) -> tuple[list[Any], list[int]]:
        """The outputs of its code, and an agent's draws. Each is empty if it is random."""

    @abstractmethod
    def _gives(self, known: Fingerprint, loaded: Any) -> bool:
        """Whether the encoder or the agent that its code has made has this fingerprint."""

    def to_bytes(self) -> bytes:
        """The content of the policy file."""
        about = self._about()
        bare = self._packed(about)
        if not self.code:
            return bare
        digest = digest_of(bare)
        known = self._fingerprint or self._own_fingerprint(digest)
        if known.of != digest or not (known.outputs or known.draws):
            return bare
        about["outputs"] = known.outputs
        if known.draws:
            about["draws"] = known.draws
        return self._packed(about)

    def require_same_code(self, loaded: Any) -> None:
        """Refuse the encoder or the agent that a file's code has made, if it acts otherwise now."""
        known = self._fingerprint
        if not (known and known.of and known.of == self._bare_digest()):
            return
        with user_code.running(f"trying '{self.code}'"):
            is_same = self._gives(known, loaded)
        if not is_same:
            raise PolicyFileError(
                f"'{self.code}' gives other outputs than when this policy was saved, so it would "
                "be another agent. If that code has changed, change it back, or train again"
            )

    def _own_fingerprint(self, digest: str) -> Fingerprint:
        """The fingerprint of a policy that was made here, taken once for these tensors.

        It is empty if the code fails, so that the tensors are saved all the same.
        """
        if digest not in self._own_fingerprints:
            taken = Fingerprint(digest, [])
            with contextlib.suppress(LostCitiesError), user_code.running(str(self.code)):
                taken = Fingerprint(digest, *self._take_fingerprint())
            self._own_fingerprints[digest] = taken
        return self._own_fingerprints[digest]

    @cached_property
    def _own_fingerprints(self) -> dict[str, Fingerprint]:
        return {}

    def _bare_digest(self) -> str:
        """The digest of the file without its fingerprint."""
        return digest_of(self._packed(self._about()))

    def digest(self) -> str:
        """A short hash of the policy file."""
        return digest_of(self.to_bytes())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the policy file, unless it would not load, or would give back other tensors."""
        self.require_finite_tensors()
        data = self.to_bytes()
        require_within_limit(data)
        stored = self._tensors_in(data)
        for name, given in self.tensors.items():
            if not np.array_equal(stored[name], given):
                raise InputError(f"tensor '{name}' would not come back from the file as it is")
        write_atomically(Path(path), data)

    def _tensors_in(self, data: bytes) -> dict[str, Any]:
        """The tensors that a reader gets from the content of this policy's file."""
        return safetensors.numpy.load(data)

    def require_finite_tensors(self) -> None:
        if name := self.broken_tensor():
            raise InputError(f"tensor '{name}' holds values that are not finite, or absurdly large")

    def as_read(self, outputs: list[float], draws: Sequence[int] = ()) -> Self:
        """The policy, marked as coming from a file that held this fingerprint of its code."""
        has_fingerprint = self.code and (outputs or draws)
        digest = self._bare_digest() if has_fingerprint else ""
        return self._replace(_fingerprint=Fingerprint(digest, outputs, draws))

    def broken_tensor(self) -> str | None:
        """The name of the first tensor that holds a NaN, or in our network an absurd value."""
        for name, tensor in self.tensors.items():
            # A user's tensors may hold infinities, as an attention mask does.
            limit = MAX_WEIGHT if self._is_our_tensor(name) else np.inf
            if not (np.abs(tensor) <= limit).all():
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
        """The file's bytes. The order of the header's keys is part of its digest."""
        header = {
            "format": FORMAT,
            "version": about["version"],
            "observation_version": self.observation_version,
            **about,
        }
        if self.rules != STANDARD:
            header["rules"] = asdict(self.rules)
        if self.other_rules:
            header["other_rules"] = [asdict(rules) for rules in self.other_rules]
        # Safetensors copies an array's memory as it lies, whatever its strides.
        tensors = {name: np.asarray(tensor, order="C") for name, tensor in self.tensors.items()}
        return safetensors.numpy.save(tensors, {METADATA_KEY: json.dumps(header)})


def require_within_limit(data: bytes) -> None:
    if len(data) > MAX_BYTES:
        raise InputError(f"the policy is larger than the limit of {MAX_BYTES:,} bytes")


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


class Header(BaseModel, strict=True):
    outputs: list[int | float] = []
    draws: list[int] = []
