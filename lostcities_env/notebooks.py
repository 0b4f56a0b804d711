"""How objects of the lower layers show themselves in a notebook.

The pages lie above those layers, so they are found by name, and only once a notebook asks.
"""

import pkgutil
from typing import Any

from .errors import needs_extra


class Shown:
    """Gives an object the HTML that `pages.notebook` makes for its type."""

    def _repr_html_(self) -> str | None:
        return pkgutil.resolve_name("lostcities_env.pages.notebook:as_html")(self)


def plot(runs: object, metrics: tuple[str, ...]) -> Any:
    with needs_extra("train", "a plot"):
        return pkgutil.resolve_name("lostcities_env.pages.plots:plot")(runs, metrics)
