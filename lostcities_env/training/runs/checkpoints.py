"""Checkpoints: a torch file followed by its SHA-256, each beside the policy of that moment."""

import hashlib
import io
import warnings
from pathlib import Path
from typing import Any

import torch

from ...agents.policy import Stored
from ...errors import InputError, RunError
from ...files import PARTIAL_SUFFIX, write_atomically

VERSION = 2
_DIGEST_BYTES = 32


def encode(state: Any) -> bytes:
    """It refuses a state that `decode` could not read."""
    buffer = io.BytesIO()
    torch.save(state, buffer)
    if unsafe := torch.serialization.get_unsafe_globals_in_checkpoint(
        io.BytesIO(buffer.getvalue())
    ):
        raise InputError(
            "a learner's state() should hold only tensors, numbers, text, lists and dicts, since a "
            f"checkpoint is read without running code. It holds {', '.join(sorted(unsafe))}"
        )
    return buffer.getvalue()


def decode(data: bytes) -> Any:
    return torch.load(io.BytesIO(data), "cpu", weights_only=True)


class Checkpoints:
    def __init__(self, folder: Path, keep: int) -> None:
        self.folder, self.keep = folder, keep

    def files(self) -> list[Path]:
        """The oldest first."""
        return sorted(self.folder.glob("[0-9]*.ckpt"))

    def save(self, turns: int, state: dict[str, Any], policy: Stored) -> None:
        self.folder.mkdir(exist_ok=True)
        path, data = self.folder / f"{turns:016}.ckpt", encode({"version": VERSION, **state})
        policy.save(path.with_suffix(".safetensors"))
        write_atomically(path, data + hashlib.sha256(data).digest())
        for old in self.files()[: -self.keep]:
            old.with_suffix(".safetensors").unlink(missing_ok=True)
            old.unlink()
        for leftover in self.folder.glob(f".*{PARTIAL_SUFFIX}"):
            leftover.unlink()

    def load_newest(self) -> dict[str, Any] | None:
        """The newest whole checkpoint. Damaged ones after it are set aside."""
        damaged: list[Path] = []
        for path in reversed(self.files()):
            content = path.read_bytes()
            data, digest = content[:-_DIGEST_BYTES], content[-_DIGEST_BYTES:]
            if hashlib.sha256(data).digest() != digest:
                damaged.append(path)
                continue
            state = decode(data)
            if state["version"] > VERSION:
                raise RunError(f"{path} is from a newer release; upgrade lostcities-env")
            for bad in damaged:
                warnings.warn(f"checkpoint {bad} is damaged; falling back to {path}", stacklevel=2)
                bad.replace(bad.with_suffix(".damaged"))
            return state
        if damaged:
            raise RunError(
                f"every checkpoint in {self.folder} is damaged. "
                "Start a new run from this one's policy with init_from"
            )
        return None
