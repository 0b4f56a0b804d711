"""The rules of a game in words, for the browser and for the prompt of a language model.

The prompt is frozen, so any change to these words needs a new version of it.
"""

from .rules import Rules

_COUNTS = ("no", "one", "two", "three")
_MULTIPLIERS = ("one wager doubles it", "two triple it", "three make it four times as much")


def rules_text(rules: Rules) -> list[tuple[str, str]]:
    """Each paragraph, as its opening words and the rest."""
    return [
        ("The aim", _aim(rules)),
        ("The cards.", _cards(rules)),
        ("Each colour", _places(rules)),
        ("On your turn,", _turn(rules)),
        ("A colour that you never start scores 0.", _scoring(rules)),
    ]


def _aim(rules: Rules) -> str:
    if rules.rounds == 1:
        return "is to outscore your opponent. The game ends when the deck runs out."
    return (
        f"is to outscore your opponent, over {rules.rounds} rounds. A round ends when the deck "
        "runs out. Whoever leads starts the next, or with level totals whoever went second."
    )


def _cards(rules: Rules) -> str:
    count = rules.wager_cards
    noun = "wager" if count == 1 else "wagers"
    wagers = f", and {_COUNTS[count]} {noun}" if count else ""
    return (
        f"Each of the {rules.colors} colours has one card of each number from 2 to "
        f"{rules.max_value}{wagers}. You hold {rules.hand_size}."
    )


def _places(rules: Rules) -> str:
    order = "any wagers first, and then rising numbers" if rules.wager_cards else "rising numbers"
    return (
        "has an expedition for each player, and one pile. Your expedition holds the cards that you "
        f"have played: {order}. The pile holds both players' discards."
    )


def _turn(rules: Rules) -> str:
    turn = "play a card to its expedition, or discard it to its pile. Then draw from the deck"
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
