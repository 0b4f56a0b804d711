"""Lets a released named tuple carry more, while the programs that unpack it keep working."""

from typing import Any


class KeepsAttributes:
    """Goes before a named tuple among the bases, so that `_replace` keeps what is not a field."""

    def _replace(self, /, **changes: Any) -> Any:
        replaced = super()._replace(**changes)  # type: ignore[misc]
        vars(replaced).update(vars(self))
        return replaced
