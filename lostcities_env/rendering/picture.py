"""A view as a picture: a lane for each colour, with its pile between the two expeditions."""

import functools
import os
from collections.abc import Sequence

import numpy as np

from .._core.state import Array
from ..game.cards import COLOR_NAMES, Card
from ..game.view import View, last_to_lay, points, stage_text, status_text, totals, was_discarded
from .palette import HIGHLIGHT, LANE, MUTED, SUITS, TABLE, TEXT

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # it would print to stdout
import pygame

WIDTH, HEIGHT = 960, 704  # multiples of 16, which video encoders want
_SCALE = 2  # drawn this much larger and shrunk, for smooth edges
_CARD_WIDTH = 50
_CARD_HEIGHT = 68
_MARGIN = 20
_LANES_TOP = 132
_LANES_HEIGHT = 462
_SPREAD = 296  # an expedition's room
_PILE_LEFT = 436


def draw(view: View) -> pygame.Surface:
    canvas = _Canvas()
    own, other = totals(view)
    waiting_to_draw = view.phase == "draw" and not view.legal_actions
    face_down = view.rules.hand_size - waiting_to_draw - len(view.opponent_known)
    backs = [None] * face_down
    _draw_player(canvas, 20, "Opponent", other, [*view.opponent_known, *backs])
    _draw_player(canvas, 614, f"You, seat {view.player}", own, view.hand)

    canvas.card(WIDTH - _MARGIN - _CARD_WIDTH, 20, None)
    canvas.text(str(view.deck_size), WIDTH - 82, 46, 38, TEXT, "midright")
    canvas.text("in the deck", WIDTH - 82, 72, 19, MUTED, "midright")
    canvas.text(status_text(view), WIDTH - _MARGIN, 638, 24, HIGHLIGHT, "midright")
    canvas.text(stage_text(view), WIDTH - _MARGIN, 664, 19, MUTED, "midright")

    if not view.rules.is_standard:
        canvas.text(f"rules: {view.rules}", WIDTH // 2, 603, 16, MUTED)

    piles = "piles (closed)" if view.turn >= view.piles_close_after else "discard piles"
    canvas.text("your expeditions", _MARGIN + 10, 117, 19, MUTED, "midleft")
    canvas.text(piles, WIDTH // 2 + 10, 117, 19, MUTED, "center")
    canvas.text("opponent's expeditions", WIDTH - _MARGIN - 10, 117, 19, MUTED, "midright")
    for color in range(view.colors):
        _draw_lane(canvas, view, color)
    return pygame.transform.smoothscale(canvas.surface, (WIDTH, HEIGHT))


def pixels(view: View) -> Array:
    rows = np.frombuffer(pygame.image.tobytes(draw(view), "RGB"), np.uint8)
    return rows.reshape(HEIGHT, WIDTH, 3).copy()


def _draw_player(
    canvas: "_Canvas", y: int, name: str, score: int, hand: Sequence[Card | None]
) -> None:
    canvas.text(name, _MARGIN, y + 16, 22, MUTED, "midleft")
    canvas.text(str(score), _MARGIN, y + 48, 48, TEXT, "midleft")
    for slot, card in enumerate(hand):
        canvas.card(258 + 56 * slot, y, card)


def _draw_lane(canvas: "_Canvas", view: View, color: int) -> None:
    height = _LANES_HEIGHT // view.colors
    top = _LANES_TOP + color * height
    suit = SUITS[color]
    middle = top + (height - 3) // 2
    y = middle - _CARD_HEIGHT // 2
    canvas.box(_MARGIN, top, WIDTH - 2 * _MARGIN, height - 3, LANE)
    canvas.box(_PILE_LEFT - 30, top, 172, height - 3, TABLE, radius=0)
    newest = view.laid or (view.last_turn and view.last_turn[0])

    def fan(values: Sequence[int], x: float, room: int, is_newest: bool) -> None:
        step = min(_CARD_WIDTH + 4, (room - _CARD_WIDTH) / max(len(values) - 1, 1))
        for i, value in enumerate(values):
            card = Card(color, value)
            is_marked = is_newest and i == len(values) - 1 and card == newest
            canvas.card(x + i * step, y, card, is_marked)

    discarded = was_discarded(view)
    yours = last_to_lay(view) == view.player
    sides = ((view.expeditions, 96, 56, yours), (view.opponent_expeditions, 590, 910, not yours))
    for expeditions, x, score_x, just_moved in sides:
        fan(expeditions[color], x, _SPREAD - 6, just_moved and not discarded)
        if expeditions[color]:
            canvas.text(f"{points(view, expeditions)[color]:+}", score_x, middle, 26, TEXT)

    pile = view.piles[color]
    if pile:
        fan(pile[-5:], _PILE_LEFT - 20 + 27 * max(3 - len(pile), 0), 152, discarded)
    else:
        canvas.emblem(color, _PILE_LEFT + 56, middle - 9, 11, suit.fill)
        canvas.text(COLOR_NAMES[color], _PILE_LEFT + 56, middle + 16, 18, MUTED)
    if len(pile) > 5:
        canvas.text(f"+{len(pile) - 5}", _PILE_LEFT - 32, middle, 18, MUTED, "midright")


@functools.cache
def _glyphs(text: str, size: int, color: str) -> pygame.Surface:
    pygame.font.init()
    return pygame.font.Font(None, size * _SCALE).render(text, True, color)


class _Canvas:
    """Draws in the final picture's coordinates."""

    def __init__(self) -> None:
        self.surface = pygame.Surface((WIDTH * _SCALE, HEIGHT * _SCALE))
        self.surface.fill(TABLE)

    def box(
        self, x: float, y: float, width: float, height: float, color: str, radius: int = 7
    ) -> None:
        rect = [value * _SCALE for value in (x, y, width, height)]
        pygame.draw.rect(self.surface, color, rect, border_radius=radius * _SCALE)

    def text(
        self, text: str, x: float, y: float, size: int, color: str, anchor: str = "center"
    ) -> None:
        glyphs = _glyphs(text, size, color)
        self.surface.blit(glyphs, glyphs.get_rect(**{anchor: (x * _SCALE, y * _SCALE)}))

    def emblem(self, suit: int, x: float, y: float, size: float, color: str) -> None:
        corners = [
            ((x + size * u) * _SCALE, (y + size * v) * _SCALE) for u, v in SUITS[suit].emblem
        ]
        pygame.draw.polygon(self.surface, color, corners)

    def card(self, x: float, y: float, card: Card | None, marked: bool = False) -> None:
        """Draw a card, or a card's back for None."""
        edge = 3 if marked else 1.5
        outline = (x - edge, y - edge, _CARD_WIDTH + 2 * edge, _CARD_HEIGHT + 2 * edge)
        self.box(*outline, HIGHLIGHT if marked else TABLE, radius=9)
        if card is None:
            for inset, color in ((0, "#46586f"), (4, "#2c3a4d"), (12, "#394a60")):
                self.box(
                    x + inset,
                    y + inset,
                    _CARD_WIDTH - 2 * inset,
                    _CARD_HEIGHT - 2 * inset,
                    color,
                    5,
                )
            return
        suit = SUITS[card[0]]
        self.box(x, y, _CARD_WIDTH, _CARD_HEIGHT, suit.fill)
        # The value and the emblem stay in sight when cards overlap.
        self.text(str(card[1] or "\u00d7"), x + 13, y + 16, 27 if card[1] else 38, suit.ink)
        self.emblem(card[0], x + 13, y + 53, 8, suit.ink)
        self.text(suit.letter, x + 38, y + 54, 18, suit.ink)
