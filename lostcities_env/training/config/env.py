"""The `env` section of a config: the keys that a user writes, folded into one tuple of `Rules`."""

from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal

from pydantic import PlainSerializer, PlainValidator, SerializationInfo

from ...agents.policy import Stored
from ...game.rules import MAX_PILES_CLOSE_AFTER, STANDARD_COLOR_COUNTS, Rules, stated
from .fields import WHOLE, Section, StatedRules, Whole, distinct, setting

MAX_TRAINING_ENVS = 65_536
_CLOSING = "piles_close_after"


class EnvKeys(Section):
    """The games that a run trains on."""

    rules: StatedRules = setting(
        None,
        "A name such as `small`, a mapping of the keys of `Rules`, or a list of these, which share "
        "the games evenly (not under `sb3`). One key may also be set as `env.rules.cost`.",
    )
    colors: Annotated[Literal[2, 3, 4, 5, 6], WHOLE] = setting(Rules.colors, "Colours in the deck.")
    both_colors: bool = setting(
        False, "Short for a list of two: the rules with five colours and with six."
    )
    rounds: Annotated[Literal[1, 3], WHOLE] = setting(Rules.rounds, "Rounds in a game.")
    piles_close_after: Whole = setting(
        100,
        "Turns until the piles close in training games. A low value keeps early games short.",
        ge=0,
        le=MAX_PILES_CLOSE_AFTER,
    )
    num_envs: Whole = setting(512, "Games in play on each worker.", ge=1, le=MAX_TRAINING_ENVS)


@dataclass(frozen=True)
class Env:
    """The games that a run trains on, with every shorthand folded in."""

    real_rules: tuple[Rules, ...]  # each game as it is evaluated, and as the policy records it
    closing_turns: tuple[int, ...]  # for each, when the piles close in training
    piles_close_after: int  # the closing turn of an entry that states none
    num_envs: int
    given: frozenset[str] = field(compare=False, repr=False)  # the keys that the config set

    @property
    def is_list(self) -> bool:
        return len(self.real_rules) > 1

    @property
    def training_rules(self) -> tuple[Rules, ...]:
        """Each game as it is trained on, where the piles may close early."""
        return tuple(
            replace(rules, piles_close_after=turn)
            for rules, turn in zip(self.real_rules, self.closing_turns, strict=True)
        )

    @property
    def rules(self) -> Rules | tuple[Rules, ...]:
        """The rules to train on: one `Rules`, or a tuple if the config has a list."""
        return self.training_rules if self.is_list else self.training_rules[0]

    @property
    def colors(self) -> int:
        """The colours of the first game."""
        return self.real_rules[0].colors

    @property
    def rounds(self) -> int:
        """The rounds of the first game."""
        return self.real_rules[0].rounds

    @property
    def listed_rules(self) -> dict[str, Rules]:
        """The `training_rules`, by the suffix that the metrics of each have."""
        suffixes = [f"/{rules}" for rules in self.real_rules] if self.is_list else [""]
        return dict(zip(suffixes, self.training_rules, strict=True))

    @property
    def games(self) -> dict[Rules, int]:
        """The `training_rules`, each with its share of `num_envs`."""
        each, left_over = divmod(self.num_envs, len(self.real_rules))
        return {
            rules: each + 1 if place < left_over else each
            for place, rules in enumerate(self.training_rules)
        }

    def with_rules(self, policy: Stored) -> Stored:
        """The policy, marked as trained on these games."""
        return policy._replace(rules=self.real_rules[0], other_rules=self.real_rules[1:])


def folded(section: Any) -> Env:
    """The `Env` that a config's section stands for."""
    if isinstance(section, Env):
        return section
    keys = EnvKeys.model_validate(section)
    given = set(keys.model_fields_set)
    shorthands = {key: getattr(keys, key) for key in ("colors", "rounds") if key in given}
    entries = [stated(entry, **shorthands) for entry in keys.rules or [{}]]

    closing_turn = keys.piles_close_after
    if len(entries) == 1 and _CLOSING in entries[0]:
        if _CLOSING in given:
            stated(entries[0], piles_close_after=closing_turn)  # refuses two different turns
        closing_turn = entries[0][_CLOSING]
        given.add(_CLOSING)
    if keys.both_colors:
        entries = _with_both_colors(entries)
        given.add("rules")

    env = Env(
        real_rules=distinct(Rules(**entry) for entry in entries),
        closing_turns=tuple(entry.get(_CLOSING, closing_turn) for entry in entries),
        piles_close_after=closing_turn,
        num_envs=keys.num_envs,
        given=frozenset(given),
    )
    distinct(env.training_rules)
    if len(entries) > env.num_envs:
        raise ValueError(
            f"there are more rules ({len(entries)}) than games ({env.num_envs}); raise env.num_envs"
        )
    return env


def _with_both_colors(entries: list[dict[str, int]]) -> list[dict[str, int]]:
    """The one entry, and then the same with the other standard number of colours."""
    if len(entries) > 1:
        raise ValueError("both_colors is for one game; in a list, give each entry its colors")
    (entry,) = entries
    colors = entry.get("colors", Rules.colors)
    if colors not in STANDARD_COLOR_COUNTS:
        raise ValueError(f"both_colors trains with five colours and six, not {colors}")
    (other_count,) = set(STANDARD_COLOR_COUNTS) - {colors}
    return [entry, entry | {"colors": other_count}]


def _as_keys(env: Env, info: SerializationInfo) -> dict[str, Any]:
    """The keys that fold into this `Env` again: all of them, or only those that were given."""
    keys: dict[str, Any]
    if env.is_list:
        keys = {"rules": _list_as_text(env)}
    else:
        (rules,) = env.real_rules
        has_shorthands = not info.exclude_unset or {"colors", "rounds"} <= env.given
        is_said_by_them = has_shorthands and rules == Rules(rules.colors, rules.rounds)
        text = None if is_said_by_them else str(rules)
        keys = {"rules": text, "colors": rules.colors, "rounds": rules.rounds}
    keys |= {_CLOSING: env.piles_close_after, "num_envs": env.num_envs}
    if info.exclude_unset:
        return {key: value for key, value in keys.items() if key in env.given}
    return keys


def _list_as_text(env: Env) -> list[str]:
    """Each entry as text, which names the default closing turn if it overrules the early one."""
    texts = []
    for rules, turn in zip(env.real_rules, env.closing_turns, strict=True):
        is_default_turn = turn == Rules.piles_close_after
        overrules_early_turn = turn != env.piles_close_after
        if is_default_turn and overrules_early_turn:
            texts.append(f"{rules},{_CLOSING}={turn}")
        else:
            texts.append(str(rules))
    return texts


EnvSection = Annotated[Env, PlainValidator(folded, EnvKeys), PlainSerializer(_as_keys)]
