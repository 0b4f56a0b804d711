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
    if not expedition:
        return "-"
    bonus = f" + {rules.bonus}" if len(expedition) >= rules.bonus_length else ""
    return f"({sum(expedition)} - {rules.cost}) x {1 + expedition.count(0)}{bonus}"


def score_sheet(view: View) -> str:
    def line(label: str, *cells: tuple[str, int]) -> str:
        return f"{label:<9}" + "".join(f"{how:>22}{points:>6}" for how, points in cells)

    lines = [f"{f'Round {view.round + 1}':<9}{'you':>28}{'opponent':>28}"]
    for name, *both in zip(COLOR_NAMES, view.expeditions, view.opponent_expeditions, strict=False):
        cells = ((working(own, view.rules), expedition_score(own, view.rules)) for own in both)
        lines.append(line(name, *cells))
    if view.round > 0:
        lines.append(line("earlier", *(("", points) for points in view.banked)))
    return "\n".join([*lines, line("total", *(("", points) for points in totals(view)))])
