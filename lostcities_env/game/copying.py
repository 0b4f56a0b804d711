"""Copies and pickles of objects that hold games."""

import copy
from typing import Any, Self

import numpy as np


class OwnsGames:
    """A base class whose copies and pickles, even shallow ones, get arrays of their own."""

    def __copy__(self) -> Self:
        return copy.deepcopy(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        # joblib and Ray unpickle arrays from shared, read-only memory.
        for name, value in state.items():
            self.__dict__[name] = value.copy() if isinstance(value, np.ndarray) else value
