"""The pool of a model's earlier selves, which it plays against."""

from collections import deque
from collections.abc import Iterable
from typing import Any

from ...agents.mixture import Mixture


class EarlierSelves:
    def __init__(self, size: int) -> None:
        self.agents: deque[Any] = deque(maxlen=size)

    def seat(self, env: Any, newcomers: Iterable[Any] = ()) -> None:
        """Add agents, and make the pool the opponent of an SB3 `VecEnv`."""
        self.agents.extend(newcomers)
        env.env_method("set_opponent", Mixture(list(self.agents)))
