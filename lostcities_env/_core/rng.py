"""SplitMix64, whose whole state is one word of a game's record."""

import numpy as np

from .jit import helper
from .state import Array


@helper
def next_word(stream: Array) -> np.uint64:
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    word = stream[0]
    word = (word ^ word >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ word >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.uint64(word ^ word >> np.uint64(31))


@helper
def below(stream: Array, bound: int) -> int:
    """A number from 0 to `bound - 1`. The bias is under 2 ** -40."""
    return int(np.int64(next_word(stream) >> np.uint64(16))) * bound >> 48


@helper
def shuffle(stream: Array, cards: Array) -> None:
    for i in range(len(cards) - 1, 0, -1):
        j = below(stream, i + 1)
        cards[i], cards[j] = cards[j], cards[i]
