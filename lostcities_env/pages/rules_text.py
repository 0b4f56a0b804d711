"""How to play, in words that follow the rules of the game in hand."""

from typing import Any

from ..game.cards import expedition_score
from ..game.rules import Rules
from ..game.score_sheet import working

_COUNTS = ("no", "one", "two", "three")
_MULTIPLIERS = ("one wager doubles it", "two triple it", "three make it four times as much")


def rules_text(rules: Rules) -> list[tuple[str, str]]:
    """Each paragraph, as its opening words and the rest."""
    return [
        ("The aim", _aim(rules)),
        ("The cards.", _cards(rules)),
        ("Each colour has a row.", _rows(rules)),
        ("On your turn,", _turn(rules)),
        ("A colour that you never start scores 0.", _scoring(rules)),
    ]


def _aim(rules: Rules) -> str:
    if rules.rounds == 1:
        return "is to outscore your opponent. The game ends when the deck runs out."
    return (
        f"is to outscore your opponent, over {rules.rounds} rounds. A round ends when the deck "
        "runs out, and whoever leads starts the next."
    )


def _cards(rules: Rules) -> str:
    count = rules.wager_cards
    noun = "wager" if count == 1 else "wagers"
    wagers = f", and {_COUNTS[count]} {noun} (\u00d7)" if count else ""
    return (
        f"Each of the {rules.colors} colours has one card of each number from 2 to "
        f"{rules.max_value}{wagers}. You hold {rules.hand_size}."
    )


def _rows(rules: Rules) -> str:
    order = "any wagers first, and then rising numbers" if rules.wager_cards else "rising numbers"
    return (
        f"Your expedition, on the left, holds the cards that you have played: {order}. "
        "The pile, in the middle, holds both players' discards."
    )


def _turn(rules: Rules) -> str:
    turn = "tap a card, and then its expedition or its pile. Then draw from the deck"
    if not rules.piles_close_after:
        return f"{turn}."
    return (
        f"{turn}, or take the top card of a pile, but not the one that you have just discarded. "
        "Both players see a card that is taken from a pile, so it stays face up in that hand. "
        f"After {rules.piles_close_after:,} turns of a round, the piles close for drawing."
    )


def _scoring(rules: Rules) -> str:
    cost = f" less {rules.cost}" if rules.cost else ""
    sentences = [f"An expedition scores the sum of its numbers{cost}."]
    if rules.wager_cards:
        multipliers = "; ".join(_MULTIPLIERS[: rules.wager_cards])
        sentences.append(f"Whether that is a gain or a loss, {multipliers}.")
    if rules.bonus and rules.bonus_length < rules.max_value + rules.wager_cards:
        counted = ", wagers included," if rules.wager_cards else ""
        flat = ", which is not multiplied" if rules.wager_cards else ""
        sentences.append(
            f"With {rules.bonus_length} or more cards{counted} it earns {rules.bonus} extra{flat}."
        )
    return " ".join(sentences)


def worked_score(rules: Rules) -> dict[str, Any]:
    """An expedition for the page's help: a wager if the rules have any, and the highest numbers."""
    values = list(range(2, rules.max_value + 1))[-3:]
    if rules.wager_cards:
        values.insert(0, 0)
    points = expedition_score(values, rules)
    return {"values": values, "working": working(values, rules), "points": points}
