"""One object of a user's in several games at once, with its variables swapped for each seat.

A variable is an attribute, or a name in a function's closure. Those that a move rebinds belong to
that seat. What a move changes in place cannot be swapped, so it may only grow, as a log does.
"""

import inspect
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from ..errors import InputError
from ..game.batch import Batch

Place = tuple[int, str]  # a holder's index, and the name of its variable

_UNSET = ...
_LARGEST_MEMORY = 1000  # items; a larger container is a table or a log, and no game's memory


def call_for_seat(owner: Any, batch: Batch, row: int, move: Callable[[], Any]) -> Any:
    """Call `move` with the variables of `owner` as the mover's seat of that game left them."""

    def new_seat() -> tuple[_Swapper, dict[Place, Any]]:
        other = batch.any_remembered(owner)
        return other[0] if other else _Swapper(owner), {}

    swapper, own = batch.remembered(owner, row, new_seat)
    return swapper.call(own, move, is_opening=batch.turn[row] < 2)


class _Swapper:
    def __init__(self, owner: Any) -> None:
        self._holders = _holders_in(owner)
        self._first: dict[Place, Any] = {}  # of the variables that a move has ever rebound
        self._in_place: dict[Place, Any] | None = None  # the seat whose values are set
        self._is_shared = False

    def call(self, own: dict[Place, Any], move: Callable[[], Any], is_opening: bool) -> Any:
        if self._in_place is not own:
            self._is_shared, self._in_place = self._in_place is not None, own
            for place, value in (self._first | own).items():
                self._assign(place, value)
        before = self._values()
        # A game's memory has to be cleared when the next game opens, which gives it away.
        contents = _contents(before) if is_opening and self._is_shared else {}
        answer = move()
        after = self._values()
        for place in after.keys() | before.keys():
            if after.get(place, _UNSET) is not before.get(place, _UNSET):
                self._first.setdefault(place, before.get(place, _UNSET))
                own[place] = after.get(place, _UNSET)
        for place in contents.keys() - own.keys():
            if not _has_only_grown(contents[place], before[place]):
                raise InputError(
                    f"it overwrites what it keeps in '{place[1]}', and it is in several games at "
                    "once. Give it a new_game() that returns a new object for each game, or itself "
                    "if that value belongs to no game. A function takes an initial_state instead"
                )
        return answer

    def _values(self) -> dict[Place, Any]:
        return {
            (index, name): value
            for index, holder in enumerate(self._holders)
            for name, value in _variables(holder).items()
        }

    def _assign(self, place: Place, value: Any) -> None:
        holder, name = self._holders[place[0]], place[1]
        if inspect.isfunction(holder):
            holder, name = _cells(holder)[name], "cell_contents"
        object.__setattr__(holder, name, value)
        if value is _UNSET:
            object.__delattr__(holder, name)


def _cells(function: Any) -> dict[str, Any]:
    return dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))


def _variables(holder: Any) -> dict[str, Any]:
    if inspect.isfunction(holder):
        return {name: cell.cell_contents for name, cell in _cells(holder).items() if _is_set(cell)}
    slots = (name for name in getattr(holder, "__slots__", ()) if hasattr(holder, name))
    return getattr(holder, "__dict__", {}) | {name: getattr(holder, name) for name in slots}


def _is_set(cell: Any) -> bool:
    return cell != type(cell)()


def _holders_in(owner: Any) -> list[Any]:
    """The object or function, and those from the same package that it holds."""
    holders = [owner.__self__ if inspect.ismethod(owner) else owner]
    packages = {_package_of(holders[0]), "__main__"}
    for holder in holders:
        for value in _variables(holder).values():
            is_own = _package_of(value) in packages and not inspect.isclass(value)
            if is_own and all(value is not known for known in holders):
                holders.append(value)
    return holders


def _package_of(value: Any) -> str:
    kind = value if inspect.isfunction(value) else type(value)
    return str(kind.__module__).partition(".")[0]


def _contents(values: dict[Place, Any]) -> dict[Place, Any]:
    """A copy of each small container."""
    return {
        place: value.copy()
        for place, value in values.items()
        if (isinstance(value, np.ndarray) and value.size <= _LARGEST_MEMORY)
        or (isinstance(value, list | deque | set | dict) and len(value) <= _LARGEST_MEMORY)
    }


def _has_only_grown(old: Any, new: Any) -> bool:
    if isinstance(old, np.ndarray):
        return old.tobytes() == new.tobytes()
    if isinstance(old, set):
        return old <= new
    if isinstance(old, dict):
        return all(new.get(key, _UNSET) is value for key, value in old.items())
    return len(old) <= len(new) and all(a is b for a, b in zip(old, new, strict=False))
