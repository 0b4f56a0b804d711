"""How each expedition on the table scores, as text."""

from collections.abc import Sequence

from .._core.cards import BONUS, BONUS_LENGTH, EXPEDITION_COST
from .cards import COLOR_NAMES, expedition_score
from .view import View, totals


def score_sheet(view: View) -> str:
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
