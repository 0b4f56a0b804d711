"""The `env` section of a config: from the keys that state the games, to whole `Rules`."""

from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import SerializerFunctionWrapHandler, field_serializer, model_serializer
from pydantic_core.core_schema import SerializationInfo

from ...agents.policy import Stored
from ...game.rules import BASIC_KEYS, MAX_PILES_CLOSE_AFTER, STANDARD_COLOR_COUNTS, Rules, stated
from .fields import WHOLE, Section, StatedRules, Whole, distinct, setting

MAX_TRAINING_ENVS = 65_536
_CLOSING = "piles_close_after"


class Env(Section):
    """The games that a run trains on."""

    rules: StatedRules = setting(
        None,
        "A name such as `small`, a mapping of the keys of `Rules`, or a list of these, which share "
        "the games evenly (not under `sb3`). One key may also be set as `env.rules.cost`.",
    )
    colors: Annotated[Literal[2, 3, 4, 5, 6], WHOLE] = setting(Rules.colors, "Colours in the deck.")
    both_colors: bool = setting(
        False,
        "Train on the rules with five colours and with six, but evaluate and pace the shaping as "
        "for one game (not under `sb3`).",
    )
    rounds: Annotated[Literal[1, 3], WHOLE] = setting(Rules.rounds, "Rounds in a game.")
    piles_close_after: Whole = setting(
        100,
        "Turns until the piles close in training games. A low value keeps early games short.",
        ge=0,
        le=MAX_PILES_CLOSE_AFTER,
    )
    num_envs: Whole = setting(512, "Games in play on each worker.", ge=1, le=MAX_TRAINING_ENVS)

    _listed: tuple[Rules, ...] = ()
    _real: tuple[Rules, ...] = ()

    def model_post_init(self, _context: Any) -> None:
        """Make `rules` whole: one `Rules`, or a tuple. `colors` and the like repeat the first's."""
        entries = self.rules or [{}]
        given = {key: getattr(self, key) for key in BASIC_KEYS if key in self.model_fields_set}
        if len(entries) == 1 and _CLOSING in entries[0]:
            vars(self)[_CLOSING] = stated(entries[0], **given)[_CLOSING]
            self.model_fields_set.add(_CLOSING)
        given.pop(_CLOSING, None)
        entries = [stated(keys, **given) for keys in entries]
        self._real = distinct(Rules(**keys) for keys in entries)
        self._listed = distinct(Rules(**{_CLOSING: self.piles_close_after} | k) for k in entries)
        first = self._listed[0]
        rules = self._listed if self.is_list else first
        vars(self).update(rules=rules, colors=first.colors, rounds=first.rounds)

        if self.both_colors and self.is_list:
            raise ValueError("both_colors is for one game; in a list, give each entry its colors")
        if self.both_colors and self.colors not in STANDARD_COLOR_COUNTS:
            raise ValueError(f"both_colors trains with five colours and six, not {self.colors}")
        if (count := len(self.games)) > self.num_envs:
            raise ValueError(
                f"there are more rules ({count}) than games ({self.num_envs}); raise env.num_envs"
            )

    @field_serializer("rules")
    def _as_text(self, _rules: Any, info: SerializationInfo) -> str | list[str] | None:
        if self.is_list:
            return list(map(self._entry_as_text, self._listed, self._real))
        (rules,) = self._real
        is_plain = not rules.variant and rules.piles_close_after == Rules.piles_close_after
        has_other_keys = not info.exclude_unset or {"colors", "rounds"} <= self.model_fields_set
        return None if is_plain and has_other_keys else str(rules)

    def _entry_as_text(self, trained: Rules, real: Rules) -> str:
        """A default value is left out of the text, but not if it overrules the early close."""
        overrules = self.piles_close_after != trained.piles_close_after == Rules.piles_close_after
        return f"{real},{_CLOSING}={real.piles_close_after}" if overrules else str(real)

    @model_serializer(mode="wrap")
    def _without_repeated_keys(self, serialize: SerializerFunctionWrapHandler) -> Any:
        """The entries of a list state their own colours and rounds, which may differ."""
        repeated = ("colors", "rounds") if self.is_list else ()
        return {key: value for key, value in serialize(self).items() if key not in repeated}

    @property
    def is_list(self) -> bool:
        return len(self._listed) > 1

    @property
    def listed_rules(self) -> dict[str, Rules]:
        """Each entry of `rules` as it is trained on, by the suffix that its metrics have."""
        suffixes = [f"/{rules}" for rules in self._real] if self.is_list else [""]
        return dict(zip(suffixes, self._listed, strict=True))

    @property
    def real_rules(self) -> tuple[Rules, ...]:
        """Each entry as the game itself, in which the piles close early only if it says so."""
        return self._real

    @property
    def games(self) -> dict[Rules, int]:
        """The rules of the training games, each with its share of `num_envs`."""
        played = self._with_both_colors(self._listed)
        each, left_over = divmod(self.num_envs, len(played))
        return {rules: each + (place < left_over) for place, rules in enumerate(played)}

    def stamp(self, policy: Stored) -> Stored:
        """The policy, marked as trained on these games."""
        first, *others = dict.fromkeys(self._real + self._with_both_colors(self._real))
        return policy._replace(rules=first, other_rules=tuple(others))

    def _with_both_colors(self, listed: tuple[Rules, ...]) -> tuple[Rules, ...]:
        if not self.both_colors:
            return listed
        return tuple(replace(listed[0], colors=colors) for colors in STANDARD_COLOR_COUNTS)
