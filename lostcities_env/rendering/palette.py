"""The look of our cards, shared by the picture and the replay page."""

from typing import NamedTuple


class Suit(NamedTuple):
    fill: str
    ink: str
    letter: str  # so that no one has to tell the colours apart
    emblem: tuple[tuple[float, float], ...]  # a polygon within -1 to 1; y points down


def _polygon(sides: int, inner: float = 1.0) -> tuple[tuple[float, float], ...]:
    """Corners around the unit circle from its top. With `inner`, every other one makes a star."""
    corners = []
    for number in range(sides):
        radius = inner if number % 2 else 1
        corner = -1j * 1j ** (4 * number / sides) * radius
        corners.append((round(corner.real, 3), round(corner.imag, 3)))
    return tuple(corners)


SUITS = (
    Suit("#f2c23e", "#3d2c00", "Y", _polygon(16, inner=0.62)),
    Suit("#2f72c9", "#ffffff", "B", _polygon(24)),
    Suit("#f1efe8", "#33373d", "W", ((0, -0.9), (1, 0.8), (-1, 0.8))),
    Suit("#23845a", "#ffffff", "G", _polygon(4)),
    Suit("#cc4236", "#ffffff", "R", ((-0.8, -0.8), (0.8, -0.8), (0.8, 0.8), (-0.8, 0.8))),
    Suit("#8355c2", "#ffffff", "P", _polygon(10, inner=0.48)),
)
TABLE = "#141b24"
LANE = "#1e2835"
TEXT = "#e9edf2"
MUTED = "#94a3b6"
HIGHLIGHT = "#5fe0d0"
