"""How a round ended, and how each expedition scores."""

from collections.abc import Sequence
from dataclasses import replace

from .cards import COLOR_NAMES, Turn, expedition_score
from .game import Game
from .rules import Rules
from .view import View, totals


def view_at_round_end(game: Game, seat: int) -> View:
    """The table of the round that has just ended. The game itself deals the next one at once."""
    record = game.record()
    before = record.replay(steps=-1).view(seat)
    assert before.laid  # a round ends with a draw
    last_card = record.decks[before.round][-1:] if before.legal_actions else ()
    return replace(
        before,
        phase="card",
        hand=tuple(sorted(before.hand + last_card)),
        laid=None,
        blocked_pile=None,
        last_turn=Turn(before.laid, discarded=before.blocked_pile is not None, taken=None),
        deck_size=0,
        turn=before.turn + 1,
        legal_actions=(),
    )


def working(expedition: Sequence[int], rules: Rules) -> str:
    """How an expedition's score comes about, such as "(23 - 20) x 2"."""
    if not expedition:
        return "-"
    text = f"{sum(expedition)} - {rules.cost}"
    if wagers := expedition.count(0):
        text = f"({text}) x {1 + wagers}"
    if rules.bonus and len(expedition) >= rules.bonus_length:
        text += f" + {rules.bonus}"
    return text


def score_sheet(view: View) -> str:
    """Both seats' scores for a round, as text."""

    def line(label: str, own: int, other: int, own_how: str = "", other_how: str = "") -> str:
        return f"{label:<9}{own_how:>22}{own:>6}{other_how:>22}{other:>6}"

    rules = view.rules
    title = f"Round {view.round + 1}"
    lines = [f"{title:<9}{'you':>28}{'opponent':>28}"]
    for name, own, other in zip(
        COLOR_NAMES, view.expeditions, view.opponent_expeditions, strict=False
    ):
        scores = expedition_score(own, rules), expedition_score(other, rules)
        lines.append(line(name, *scores, working(own, rules), working(other, rules)))
    if view.round > 0:
        lines.append(line("earlier", *view.banked))
    lines.append(line("total", *totals(view)))
    return "\n".join(lines)
