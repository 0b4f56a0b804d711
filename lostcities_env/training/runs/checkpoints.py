"""Checkpoints: a torch file followed by its SHA-256, each beside the policy of that moment."""

import contextlib
import hashlib
import io
import pickle
import re
import threading
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ...agents.policy import Stored
from ...errors import InputError, RunError, cause_of
from ...files import write_atomically

VERSION = 4
_DIGEST_BYTES = 32
_TYPE_CODES = "?U" + np.typecodes["AllInteger"] + np.typecodes["AllFloat"]


# NumPy's arrays and numbers are rebuilt by these, which run none of a file's code.
_NUMPY_PARTS: list[Any] = [
    bytes,
    np.ndarray,
    np.dtype,
    np.zeros(0).__reduce__()[0],
    np.float64(0).__reduce__()[0],
    *{type(np.dtype(code)) for code in _TYPE_CODES},
]
_LOCK = threading.Lock()


@contextlib.contextmanager
def _allowing_numpy() -> Iterator[None]:
    """Let torch load NumPy's values for a while.

    Its allow-list is global, so it is then restored.
    """
    with _LOCK:
        allowed = torch.serialization.get_safe_globals()
        missing = [part for part in _NUMPY_PARTS if part not in allowed]
        with torch.serialization.safe_globals(missing):
            yield


def encode(state: Any) -> bytes:
    """Serialise a state, and read it back, so as to refuse one that no run could resume from."""
    buffer = io.BytesIO()
    try:
        torch.save(state, buffer)
        decode(buffer.getvalue())
    except (pickle.PickleError, TypeError, AttributeError) as error:
        raise InputError(
            "a learner's state() should hold only tensors, arrays, numbers, text, and plain lists "
            "and dicts, since a checkpoint is read without running code. "
            f"It holds {_culprit(error)}"
        ) from None
    return buffer.getvalue()


def decode(data: bytes) -> Any:
    with _allowing_numpy():
        return torch.load(io.BytesIO(data), "cpu", weights_only=True)


def deduplicated(states: list[Any]) -> list[Any]:
    """The workers' states, with each tensor that equals the first worker's replaced by that one.

    Torch saves an object once, so the file holds one copy of the network and its optimiser.
    """
    return [states[0], *(_sharing(state, states[0]) for state in states[1:])]


def _sharing(own: Any, first: Any) -> Any:
    """`own`, with each part that equals the same part of `first` replaced by it."""
    if type(own) is not type(first):
        return own
    if isinstance(own, dict):
        for key, value in own.items():
            own[key] = _sharing(value, first.get(key))
        return own
    if type(own) in (list, tuple) and len(own) == len(first):
        return type(own)(map(_sharing, own, first))
    if isinstance(own, torch.Tensor) and own.layout == first.layout == torch.strided:
        return first if own.dtype == first.dtype and torch.equal(own, first) else own
    return first if isinstance(own, bytes) and own == first else own


def _culprit(error: Exception) -> str:
    """The type that torch refused to load, picked out of advice that does not apply here."""
    named = re.search(r"(?:GLOBAL|but got) (.+?)(?: was not|\n|$)", str(error))
    return named[1] if named else f"something else ({cause_of(error)})"


class Checkpoints:
    def __init__(self, folder: Path, keep: int) -> None:
        self.folder = folder
        self.keep = keep

    def files(self) -> list[Path]:
        """The checkpoint files, oldest first."""
        return sorted(self.folder.glob("[0-9]*.ckpt"))

    def save(self, turns: int, state: dict[str, Any], policy: Stored) -> None:
        self.folder.mkdir(exist_ok=True)
        path = self.folder / f"{turns:016}.ckpt"
        data = encode({"version": VERSION, **state})
        policy.save(path.with_suffix(".safetensors"))
        write_atomically(path, data + hashlib.sha256(data).digest())
        for old in self.files()[: -self.keep]:
            # Windows cannot delete a file that a reader has open, so the next save tries again.
            with contextlib.suppress(PermissionError):
                old.with_suffix(".safetensors").unlink(missing_ok=True)
                old.unlink()

    def load_newest(self) -> dict[str, Any] | None:
        """The newest whole checkpoint. Damaged ones after it are set aside."""
        damaged: list[Path] = []
        for path in reversed(self.files()):
            content = path.read_bytes()
            data = content[:-_DIGEST_BYTES]
            digest = content[-_DIGEST_BYTES:]
            if hashlib.sha256(data).digest() != digest:
                damaged.append(path)
                continue
            try:
                state = decode(data)
                is_newer = state["version"] > VERSION
            except (pickle.PickleError, RuntimeError, EOFError, LookupError, TypeError) as error:
                raise RunError(
                    f"{path} is whole, but it holds {_culprit(error)}, so it cannot be read. "
                    "Start a new run from this one's policy with init_from"
                ) from None
            if is_newer:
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
