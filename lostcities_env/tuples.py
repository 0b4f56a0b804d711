"""Lets a released named tuple carry more, while the programs that unpack it keep working."""

from typing import Any


class KeepsAttributes:
    """A mixin for a named tuple, which makes `_replace` keep attributes that are not fields.

    It must come before the tuple among the bases.
    """

    def _replace(self, /, **changes: Any) -> Any:
        replaced = super()._replace(**changes)  # type: ignore[misc]
        vars(replaced).update(vars(self))
        return replaced
