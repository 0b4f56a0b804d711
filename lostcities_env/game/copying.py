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
        vars(self).update(
            {name: v.copy() if isinstance(v, np.ndarray) else v for name, v in state.items()}
        )
