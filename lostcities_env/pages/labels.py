"""Short labels for the two players, whose names may be long paths that differ in one place."""

import re
from collections.abc import Sequence

_LONGEST = 26  # characters
_NUMBER = re.compile(r"[0-9][0-9.]{0,10}")
_BETWEEN_PARTS = re.compile(r"[/\\,]|\.(?=[a-z])")  # as in runs/rates/ppo.epochs=2,seed=0


def labels(names: Sequence[str]) -> list[str]:
    """Each name, or as much of it as fits around what sets it apart from the other."""
    if max(map(len, names)) > _LONGEST:
        names = [name.removesuffix("/policy.safetensors") for name in names]
    first, second = names
    if first == second:
        return [f"{_cut(first, len(first))} (seat {seat})" for seat in (0, 1)]
    own = [_own_parts(first, second), _own_parts(second, first)]
    is_long = max(map(len, names)) > _LONGEST
    texts = own if is_long and all(own) and own[0] != own[1] else names
    endings = [_cut(text, len(text)) for text in texts]
    if endings[0] != endings[1]:  # the end of a path says the most
        return endings
    return [_cut(text, _first_difference(*texts)) for text in texts]


def _first_difference(first: str, second: str) -> int:
    for place, (one, other) in enumerate(zip(first, second, strict=False)):
        if one != other:
            return place
    return min(len(first), len(second))


def _own_parts(name: str, other: str) -> str:
    """The folders and settings in a name that the other lacks."""
    parts = _BETWEEN_PARTS.split(name)
    others = _BETWEEN_PARTS.split(other)
    own = [part for part in parts if part not in others]
    return name if own == parts else ",".join(own)


def _cut(text: str, place: int) -> str:
    """The text, cut down to the characters around a place in it."""
    if len(text) <= _LONGEST:
        return text
    start = max(min(place - _LONGEST * 2 // 3, len(text) - _LONGEST), 0)
    stop = start + _LONGEST
    for number in _NUMBER.finditer(text):  # a part of a number would read as another number
        if number.start() < start < number.end():
            start = number.start()
        if number.start() < stop < number.end():
            stop = number.end()
    before = "…" if start > 0 else ""
    after = "…" if stop < len(text) else ""
    return before + text[start:stop].lstrip("/,.") + after
