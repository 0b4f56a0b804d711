"""Independent random streams from one seed."""

import hashlib
import secrets

import numpy as np

from .. import checks
from .._core.state import Array


def resolve(seed: int | None) -> int:
    return secrets.randbits(64) if seed is None else checks.integer("seed", seed, 0)


def derive(seed: int, purpose: str) -> int:
    """A 64-bit seed that shares nothing with those of other seeds or purposes."""
    digest = hashlib.blake2b(f"{purpose}:{seed:x}".encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little")


def as_word(seed: int) -> int:
    return seed if seed < 2**64 else derive(seed, "long seed")


def series(seed: int, purpose: str, count: int, start: int = 0) -> Array:
    """Seeds number `start` onward of an endless series, each independent of `count`."""
    blocks, offset = divmod(start, 4)  # Philox gives four words for each count
    stream = np.random.Philox(key=derive(seed, purpose), counter=blocks)
    return stream.random_raw(offset + count)[offset:]
