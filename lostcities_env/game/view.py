"""What one player may see, as plain data and as text."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..notebooks import Shown
from ..text.columns import aligned
from .cards import COLOR_NAMES, Card, Turn, card_name, expedition_score, turn_text
from .rules import Rules, Variant, rules_of

Piles = tuple[tuple[int, ...], ...]

_ANSI_COLORS = ("93", "94", "97", "92", "91", "95")


@dataclass(frozen=True)
class View(Shown):
    """What one player may see now, as immutable data. It does not hold the whole history."""

    colors: int
    player: int  # whose view this is
    phase: str  # "card" or "draw"
    hand: tuple[Card, ...]
    expeditions: Piles  # values, by colour
    opponent_expeditions: Piles
    known: tuple[Card, ...]  # cards in hand that the opponent saw taken
    opponent_known: tuple[Card, ...]
    piles: Piles  # from the bottom
    laid: Card | None  # in the turn under way
    blocked_pile: int | None
    last_turn: Turn | None
    deck_size: int
    turn: int
    piles_close_after: int
    starter: int
    round: int
    rounds: int
    banked: tuple[int, int]  # from earlier rounds: own, then the opponent's
    legal_actions: tuple[int, ...]
    variant: Variant = ()  # the other rules that are not the standard ones, as (key, value)

    @property
    def rules(self) -> Rules:
        """All the rules, as one object."""
        return rules_of(self)

    def __str__(self) -> str:
        return table_text(self)

    def __repr__(self) -> str:
        return f"<View of seat {self.player}: {stage_text(self)}, {self.phase} phase>"


def points(view: View, expeditions: Piles) -> list[int]:
    """The score of each of one seat's expeditions."""
    rules = view.rules
    return [expedition_score(values, rules) for values in expeditions]


def totals(view: View) -> tuple[int, int]:
    """The viewer's total and the opponent's, with the round under way."""
    own = sum(points(view, view.expeditions))
    other = sum(points(view, view.opponent_expeditions))
    return view.banked[0] + own, view.banked[1] + other


def last_mover(view: View) -> int:
    """The seat that took `view.last_turn`."""
    return (view.starter + view.turn - 1) % 2


def last_to_lay(view: View) -> int:
    """The seat that laid the newest card, which may be in the turn under way."""
    return last_mover(view) if view.laid is None else 1 - last_mover(view)


def was_discarded(view: View) -> bool:
    """Whether the newest card went to a pile."""
    if view.laid is not None:
        return view.blocked_pile is not None
    return bool(view.last_turn and view.last_turn[1])


def stage_text(view: View) -> str:
    stage = f"Round {view.round + 1} of {view.rounds}, turn" if view.rounds > 1 else "Turn"
    turn = view.turn + 1 if view.deck_size else view.turn  # a finished game has no next turn
    return f"{stage} {turn}"


def status_text(view: View) -> str:
    if view.deck_size == 0:
        return "The game is over"
    if not view.legal_actions:
        return "The opponent is to move"
    return "Lay a card" if view.phase == "card" else "Draw a card"


def _values(values: Sequence[int]) -> str:
    return " ".join(str(value or "W") for value in values) or "-"


def _scored(values: Sequence[int], rules: Rules) -> str:
    return f"{_values(values)} ({expedition_score(values, rules):+})" if values else "-"


def table_text(view: View, color: bool = False) -> str:
    """The table from one seat, with ANSI colours if asked. W is a wager."""
    rows = [("", "your hand", "your expedition", "pile (top last)", "opponent's")]
    for c, name in enumerate(COLOR_NAMES[: view.colors]):
        held = _values([value for card_color, value in view.hand if card_color == c])
        mine = _scored(view.expeditions[c], view.rules)
        theirs = _scored(view.opponent_expeditions[c], view.rules)
        rows.append((name, held, mine, _values(view.piles[c]), theirs))
    header, *lines = aligned(rows)
    if color:
        lines = [f"\x1b[{_ANSI_COLORS[c]}m{line}\x1b[0m" for c, line in enumerate(lines)]

    own, other = totals(view)
    title = f"{stage_text(view)}. Deck: {view.deck_size}."
    lines = [f"{title} You (seat {view.player}): {own}. Opponent: {other}.", header, *lines]
    if view.opponent_known:
        lines.append(f"The opponent holds {', '.join(map(card_name, view.opponent_known))}.")
    if view.last_turn:
        mover = "You" if last_mover(view) == view.player else "The opponent"
        lines.append(f"{mover} {turn_text(view.last_turn)}.")
    if not view.rules.is_standard:
        lines.append(f"Rules: {view.rules}.")
    if view.turn >= view.piles_close_after:
        lines.append("The piles are closed.")
    return "\n".join([*lines, f"{status_text(view)}."])
