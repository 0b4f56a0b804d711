"""A view as text: one line for each colour."""

from collections.abc import Sequence

from .._core.cards import BONUS, BONUS_LENGTH, EXPEDITION_COST
from .codec import card_name, expedition_score
from .view import COLOR_NAMES, Turn, View

_ANSI_COLORS = ("93", "94", "97", "92", "91", "95")


def totals(view: View) -> tuple[int, int]:
    """The viewer's total and the opponent's, with the round under way."""
    own, other = (
        sum(map(expedition_score, e)) for e in (view.expeditions, view.opponent_expeditions)
    )
    return view.banked[0] + own, view.banked[1] + other


def turn_text(turn: Turn) -> str:
    card, discarded, taken = turn
    drawn = "drew from the deck" if taken is None else f"took {card_name(taken)}"
    return f"{'discarded' if discarded else 'played'} {card_name(card)} and {drawn}"


def stage_text(view: View) -> str:
    stage = f"Round {view.round + 1} of {view.rounds}, turn" if view.rounds > 1 else "Turn"
    return f"{stage} {view.turn + (view.deck_size > 0)}"


def status_text(view: View) -> str:
    if view.deck_size == 0:
        return "The game is over"
    if not view.legal_actions:
        return "The opponent is to move"
    return "Lay a card" if view.phase == "card" else "Draw a card"


def _values(values: Sequence[int]) -> str:
    return " ".join(str(value or "W") for value in values) or "-"


def _scored(values: Sequence[int]) -> str:
    return f"{_values(values)} ({expedition_score(values):+})" if values else "-"


def table_text(view: View, color: bool = False) -> str:
    """The table from one seat, with ANSI colours if asked. W is a wager."""
    rows = [("", "your hand", "your expedition", "pile (top last)", "opponent's")]
    for c, name in enumerate(COLOR_NAMES[: view.colors]):
        held = _values([value for card_color, value in view.hand if card_color == c])
        mine, theirs = _scored(view.expeditions[c]), _scored(view.opponent_expeditions[c])
        rows.append((name, held, mine, _values(view.piles[c]), theirs))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    header, *lines = ("   ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    if color:
        lines = [f"\x1b[{_ANSI_COLORS[c]}m{line}\x1b[0m" for c, line in enumerate(lines)]

    own, other = totals(view)
    title = f"{stage_text(view)}. Deck: {view.deck_size}."
    lines = [f"{title} You (seat {view.player}): {own}. Opponent: {other}.", header, *lines]
    if view.opponent_known:
        lines.append(f"The opponent holds {', '.join(map(card_name, view.opponent_known))}.")
    if view.last_turn:
        yours = (view.starter + view.turn - 1) % 2 == view.player
        lines.append(f"{'You' if yours else 'The opponent'} {turn_text(view.last_turn)}.")
    if view.turn >= view.piles_close_after:
        lines.append("The piles are closed.")
    return "\n".join([*lines, f"{status_text(view)}."])


def score_sheet(view: View) -> str:
    """How each expedition on the table scores."""

    def working(values: Sequence[int]) -> str:
        if not values:
            return "-"
        bonus = f" + {BONUS}" if len(values) >= BONUS_LENGTH else ""
        return f"({sum(values)} - {EXPEDITION_COST}) x {1 + values.count(0)}{bonus}"

    def line(label: str, *cells: tuple[str, int]) -> str:
        return f"{label:<9}" + "".join(f"{how:>22}{points:>6}" for how, points in cells)

    lines = [f"{f'Round {view.round + 1}':<9}{'you':>28}{'opponent':>28}"]
    for name, *both in zip(COLOR_NAMES, view.expeditions, view.opponent_expeditions, strict=False):
        lines.append(line(name, *((working(values), expedition_score(values)) for values in both)))
    if view.round > 0:
        lines.append(line("earlier", *(("", points) for points in view.banked)))
    return "\n".join([*lines, line("total", *(("", points) for points in totals(view)))])
