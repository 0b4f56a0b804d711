"""The browser game's help: the rules, how to move on the page, and a worked score."""

from typing import Any

from ..game.cards import expedition_score
from ..game.rules import Rules
from ..game.rules_text import rules_text
from ..game.score_sheet import working


def help_text(rules: Rules) -> list[tuple[str, str]]:
    """Each paragraph, as its opening words and the rest. The scoring is last, by its example."""
    *how_to_play, scoring = rules_text(rules)
    page = (
        "each colour has a row, with your expedition on the left and the pile in the middle. "
        "Tap a card, and then its expedition or its pile."
    )
    if rules.wager_cards:
        page += " A wager is marked \u00d7."
    return [*how_to_play, ("On this page,", page), scoring]


def worked_score(rules: Rules) -> dict[str, Any]:
    """An expedition for the page's help: a wager if the rules have any, and the highest numbers."""
    values = list(range(2, rules.max_value + 1))[-3:]
    if rules.wager_cards:
        values.insert(0, 0)
    points = expedition_score(values, rules)
    return {"values": values, "working": working(values, rules), "points": points}
