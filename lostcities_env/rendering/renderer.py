"""The render modes. pygame is imported only when a picture is first asked for."""

from typing import Any

import gymnasium

from .._core.state import Array
from ..errors import needs_extra
from ..game.view import View, table_text


class Renderer:
    def __init__(self, mode: str | None, fps: Any) -> None:
        self.mode = mode
        self.fps = fps
        self._window: Any = None

    def render(self, view: View) -> Array | str | None:
        if self.mode is None:
            gymnasium.logger.warn("render() needs a render_mode: ansi, rgb_array or human")
            return None
        if self.mode == "ansi":
            return table_text(view, color=True)
        with needs_extra("render", f"render_mode='{self.mode}'"):
            from . import picture, window
        if self.mode == "rgb_array":
            return picture.pixels(view)
        self._window = self._window or window.Window(self.fps)
        self._window.show(picture.draw(view))
        return None

    def close(self) -> None:
        if self._window is not None:
            self._window.close()
            self._window = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_window": None}  # a copy opens a window of its own
