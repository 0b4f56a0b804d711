"""The options that change the game itself, and the ways in which users state them."""

import functools
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any, TypeAlias

from .. import checks
from .._core.actions import action_count
from .._core.cards import MAX_CARDS_PER_COLOR, MAX_COLORS, MAX_WAGERS, VALUES, card_count
from .._core.state import SLOTS
from ..errors import InputError
from ..text import literals

MAX_PILES_CLOSE_AFTER = 10**9
COLOR_COUNTS = range(2, MAX_COLORS + 1)
STANDARD_COLOR_COUNTS = (5, 6)
NAMED = {
    "standard": {},
    "small": {
        "colors": 3,
        "max_value": 7,
        "wager_cards": 2,
        "hand_size": 5,
        "cost": 10,
        "bonus": 10,
        "bonus_length": 5,
    },
    "tiny": {
        "colors": 2,
        "piles_close_after": 4,
        "max_value": 5,
        "wager_cards": 0,
        "hand_size": 2,
        "cost": 5,
        "bonus": 0,
    },
}
# Views, records and configs have a field of their own for each of these.
BASIC_KEYS = ("colors", "rounds", "piles_close_after")
_RANGES = {
    "colors": (COLOR_COUNTS[0], COLOR_COUNTS[-1]),
    "piles_close_after": (0, MAX_PILES_CLOSE_AFTER),
    "max_value": (3, VALUES[-1]),
    "wager_cards": (0, MAX_WAGERS),
    "hand_size": (1, SLOTS),
    "cost": (0, 100),
    "bonus": (0, 100),
    "bonus_length": (1, MAX_CARDS_PER_COLOR),
}

Variant: TypeAlias = tuple[tuple[str, int], ...]


@dataclass(frozen=True)
class Rules:
    """The options that change the game itself.

    Args:
        colors: From 2 to 6.
        rounds: 1, or 3 for a match.
        piles_close_after: Turns of a round until the piles close for drawing.
        max_value: The numbers run from 2 to this, which is from 3 to 10.
        wager_cards: In each colour, from 0 to 3.
        hand_size: From 1 to 8.
        cost: Of an expedition, from 0 to 100.
        bonus: For a long expedition, from 0 to 100.
        bonus_length: The cards that make an expedition long, from 1 to 12.
    """

    colors: int = 5
    rounds: int = 1
    piles_close_after: int = 400
    max_value: int = 10
    wager_cards: int = 3
    hand_size: int = 8
    cost: int = 20
    bonus: int = 20
    bonus_length: int = 8

    def __post_init__(self) -> None:
        for key in KEYS:
            # A NumPy integer becomes a plain one. The class is frozen, hence this way to set it.
            object.__setattr__(self, key, _checked(key, getattr(self, key)))
        if self.deck_size < 1:
            raise InputError(
                f"too few cards: colors={self.colors}, max_value={self.max_value} and "
                f"wager_cards={self.wager_cards} make {card_count(self)}, and two hands of "
                f"{self.hand_size} and a deck need at least {2 * self.hand_size + 1}. Add cards, "
                f"or choose a hand_size from 1 to {(card_count(self) - 1) // 2}"
            )

    @classmethod
    def of(cls, rules: "RulesLike" = None, **keys: Any) -> "Rules":
        """Make rules from a name, a mapping, `Rules` or text like "small,cost=15", and keys."""
        return cls(**stated(rules, **keys))

    @property
    def deck_size(self) -> int:
        """The cards left once the hands are dealt."""
        return card_count(self) - 2 * self.hand_size

    @property
    def longest_game(self) -> int:
        """The most turns that a game can have."""
        return self.rounds * (self.piles_close_after + self.deck_size)

    @property
    def is_standard(self) -> bool:
        """Whether it has the published cards and scoring, with five colours or six."""
        return self.is_like(STANDARD)

    def action_count(self, whole_turn: bool) -> int:
        """The size of the action space."""
        return action_count(self.colors, whole_turn)

    def __str__(self) -> str:
        """The rules as `--rules` takes them: "standard", "small,rounds=3" or "colors=3,cost=15"."""
        # This text is in the names of stored metrics, so `tiny` names no game with other cards.
        names = ["tiny"] if self.is_like(Rules.of("tiny")) else ["standard", "small"]
        changes_from = {name: self._changes_from(Rules.of(name)) for name in names}
        nearest = min(changes_from, key=lambda name: len(changes_from[name]))
        changes = [f"{key}={value}" for key, value in changes_from[nearest].items()]
        if changes and nearest == "standard":
            return ",".join(changes)
        return ",".join([nearest, *changes])

    def _changes_from(self, other: "Rules") -> dict[str, int]:
        return {
            key: getattr(self, key) for key in KEYS if getattr(self, key) != getattr(other, key)
        }

    def is_like(self, other: "Rules") -> bool:
        """Whether a policy that has learnt one of the two games knows the other."""
        counts = {self.colors, other.colors}
        same_colors = len(counts) == 1 or counts <= {*STANDARD_COLOR_COUNTS}
        return same_colors and self.variant == other.variant

    @property
    def variant(self) -> Variant:
        """The cards and the scoring that are not the standard ones, as (key, value)."""
        return _variant_of(self)

    def as_fields(self) -> dict[str, Any]:
        """The rules as the plain fields of a `View` or a `Record`."""
        return {key: getattr(self, key) for key in BASIC_KEYS} | {"variant": self.variant}

    def in_words(self) -> str:
        rounds = "1 round" if self.rounds == 1 else f"{self.rounds} rounds"
        return f"{self.colors} colours, {rounds}, rules {self}"


RulesLike: TypeAlias = Rules | Mapping[str, int] | str | None


def _checked(key: str, value: Any) -> int:
    if key == "rounds":
        return checks.one_of(key, value, (1, 3))
    return checks.integer(key, value, *_RANGES[key])


KEYS = tuple(field.name for field in fields(Rules))
STANDARD = Rules()


@functools.lru_cache(maxsize=64)
def _variant_of(rules: Rules) -> Variant:
    changes = rules._changes_from(STANDARD)
    return tuple((key, value) for key, value in changes.items() if key not in BASIC_KEYS)


def stated(rules: RulesLike, **keys: Any) -> dict[str, int]:
    """The keys that the arguments set. `Rules` sets them all, and a keyword of None sets none."""
    if isinstance(rules, Rules):
        rules = asdict(rules)
    elif isinstance(rules, str):
        rules = _parsed(rules)
    elif isinstance(rules, list | tuple):
        raise InputError(f"expected the rules of one game here, and not a list of {len(rules)}")
    elif not isinstance(rules, Mapping | None):
        raise InputError(f"rules must be lc.Rules, a mapping or a name, not {rules!r}")
    checks.known_options([*(rules or ()), *keys], KEYS)
    found = {key: _checked(key, value) for key, value in (rules or {}).items()}
    for key, value in keys.items():
        if value is None:
            continue
        found.setdefault(key, _checked(key, value))
        if found[key] != value:
            raise InputError(
                f"{key} is {value}, but the rules set it to {found[key]}. Give it in one place"
            )
    return found


def _parsed(text: str) -> dict[str, Any]:
    """The keys that text such as "small,cost=15" sets."""
    settings = literals.split_commas(text)
    name = "standard" if "=" in settings[0] else settings.pop(0)
    if name not in NAMED:
        raise InputError(
            f"unknown rules {name!r}.{checks.suggestion(name, NAMED)} The names are "
            f"{', '.join(NAMED)}; or give keys, as in colors=3,cost=15"
        )
    keys: dict[str, Any] = {}
    for setting in settings:
        key, value = literals.key_and_value(setting)
        if not value or key in keys:
            raise InputError(f"rules {text!r}: expected each key once, as in colors=3,cost=15")
        keys[key] = literals.typed(value)
    return NAMED[name] | keys


def rules_of(holder: Any) -> Rules:
    """The rules of a view or a record, which users may write as plain data."""
    # A view that a user's own engine makes may have no `variant`, or lists in place of tuples.
    variant = getattr(holder, "variant", ())
    if not variant:
        return _cached_rules(holder.colors, holder.rounds, holder.piles_close_after)
    return _cached_rules(holder.colors, holder.rounds, holder.piles_close_after, **dict(variant))


_cached_rules = functools.lru_cache(maxsize=64, typed=True)(Rules)
