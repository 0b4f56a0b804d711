"""The training config. The JSON Schema and the docs' table of keys come from this model."""

import math
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, field_serializer, model_validator

from ...agents.policy.architecture import MAX_BLOCKS, MAX_WIDTH, Encoder, Shape
from ...game.rules import Rules
from .env import EnvSection, folded
from .fields import (
    Agents,
    ListedRules,
    Opponents,
    Options,
    Real,
    Section,
    Text,
    Whole,
    importable,
    setting,
)

DEFAULT_TURNS = 10_000_000
MAX_ROLLOUT_TURNS = 2**22
MAX_MINIBATCH = 2**20
MAX_ACTIVATIONS = 2**29

USUAL_WAGER_BONUS = 3.0
TRAINERS = ("selfplay", "mmd", "sb3")
SELF, PAST = "self", "past"  # as opponents: the learner as it is now, and its earlier selves
DEFAULT_OPPONENTS = {"sb3": {PAST: 1.0}}  # by trainer; any other plays against itself
OPTION_KEYS = ("trainer_options", "network.encoder_options")  # their keys are the user's own
RULES_KEY = "env.rules"
BUDGET_KEYS = ("budget.turns", "budget.minutes")
# These decide only which files a run keeps.
BOOKKEEPING_KEYS = ("checkpoint_every", "checkpoint_minutes", "keep_checkpoints", "keep_policies")


class Budget(Section):
    """When a run ends: with the first budget that is spent, or else after 10 million turns."""

    turns: Whole | None = setting(
        None, "Stop after this many turns, of both seats on all workers.", ge=1, le=10**15
    )
    minutes: Real | None = setting(
        None, "Stop this many minutes after the first update began.", gt=0, le=10**7
    )

    @property
    def limits(self) -> tuple[float, float]:
        """The budget in turns and in minutes, each infinite where it is not set."""
        if self.turns is None and self.minutes is None:
            return DEFAULT_TURNS, math.inf
        return self.turns or math.inf, self.minutes or math.inf

    def share_spent(self, turns: int, seconds: float) -> float:
        """The larger share of the two budgets."""
        most_turns, most_minutes = self.limits
        return max(turns / most_turns, seconds / 60 / most_minutes)


class Network(Section):
    """The encoder, and the size of the heads on it."""

    encoder: Annotated[str, importable()] | None = setting(
        None, "Your own torch module, as `module:callable`. Unset, the built-in encoder is used."
    )
    encoder_options: Options = setting({}, "Keyword arguments for `network.encoder`.")
    width: Whole = setting(48, "The encoder's features for each colour.", ge=1, le=MAX_WIDTH)
    blocks: Whole = setting(2, "Residual blocks in the built-in encoder.", ge=0, le=MAX_BLOCKS)
    gated: bool = setting(
        False, "Use gated linear units in the built-in encoder: slower, and stronger in long runs."
    )
    critic_blocks: Whole = setting(
        0, "Residual blocks for the critic alone. One helps long runs.", ge=0, le=MAX_BLOCKS
    )
    precision: Literal["auto", "float32", "bfloat16"] = setting(
        "auto",
        "The number format of training (not under `sb3`). `auto` is bfloat16 for a built-in "
        "encoder from width 48 on a GPU and 192 on a CPU, where the device has it.",
    )


class Ppo(Section):
    """How the policy learns."""

    objective: Literal["margin", "win"] = setting(
        "margin", "What the policy maximises once the reward shaping has faded."
    )
    optimizer: Literal["soap", "adam"] = setting(
        "soap", "The optimiser. SOAP learns more from each step than Adam."
    )
    learning_rate: Real = setting(0.01, "The learning rate at its peak.", gt=0, le=1)
    warmup: Real = setting(
        0.05, "The share of the budget over which the learning rate rises to its peak.", ge=0, le=1
    )
    final_learning_share: Real = setting(
        0.03, "The final learning rate, as a share of `ppo.learning_rate`.", ge=0, le=1
    )
    entropy: Real = setting(0.04, "The weight of the entropy bonus at the start.", ge=0, le=10)
    final_entropy_share: Real = setting(
        0.15, "The final weight of the entropy bonus, as a share of `ppo.entropy`.", ge=0, le=1
    )
    barrier: Real = setting(
        0.03,
        "The weight of a log barrier that keeps rare moves alive, as a share of the entropy "
        "bonus's (not under `sb3`).",
        ge=0,
        le=10,
    )
    stall_penalty: Real = setting(
        0.0,
        "Taken off the normalised advantage of a draw from a pile, to end stand-offs "
        "(not under `sb3`).",
        ge=0,
        le=1,
    )
    horizon: Whole = setting(32, "Steps of each game between updates.", ge=2, le=4096)
    minibatch: Whole = setting(
        2048,
        "Samples in a gradient step, on each worker. A rollout is split evenly, and a run records "
        "the size that this gives.",
        ge=2,
        le=MAX_MINIBATCH,
    )
    epochs: Whole = setting(1, "Passes over each rollout.", ge=1, le=100)
    gae_lambda: Real = setting(0.8, "GAE's lambda. There is no discount.", ge=0, le=1)
    clip: Real = setting(0.2, "PPO's clipping range for the probability ratio.", gt=0, le=1)
    kl_weight: Real = setting(
        0.05, "Under `mmd`, the weight of the KL from the policy that played.", ge=0, le=1000
    )
    value_weight: Real = setting(1.0, "The weight of the critic's loss.", ge=0, le=1000)
    belief_weight: Real = setting(
        0.03,
        "The weight of the loss on guessing the other hand, as a share of `ppo.value_weight` "
        "(not under `sb3`).",
        ge=0,
        le=1000,
    )
    max_grad_norm: Real = setting(1.0, "Gradients are clipped to this norm.", gt=0, le=10**6)
    subtract_luck: bool = setting(
        True, "Subtract a control variate for each draw from the rewards (not under `sb3`)."
    )
    average_updates: Whole = setting(
        1, "The saved policy averages about this many recent updates.", ge=1, le=10**6
    )


class Shaping(Section):
    """Rewards that make the start of training easier, and then fade."""

    ramp: Real | None = setting(
        None,
        "The share of the budget over which an expedition's cost rises from 0 to the real one. "
        "Unset, the shaping paces itself; with `init_from`, there is none.",
        ge=0,
        le=1,
    )
    wager_bonus: Real = setting(
        USUAL_WAGER_BONUS,
        "With a ramp, the points for a wager at first; they fade over three ramps. Without one, it "
        "scales the curriculum's bonus, and 3 leaves that unchanged.",
        ge=0,
        le=100,
    )


class Evaluation(Section):
    """How a run measures itself."""

    against: Agents = setting(
        "heuristic", "The agent that the run measures itself against, or a list of them."
    )
    rules: ListedRules = setting(
        None,
        "The rules to evaluate on, or a list of them; `win_rate` is their mean. Unset, they are "
        "those of `env.rules`.",
    )
    every: Whole | None = setting(
        None,
        "Turns between evaluations. Unset, there is one at each tenth of the budget and at each "
        "million turns. The end has one too.",
        ge=1,
        le=10**15,
    )
    deals: Whole = setting(
        500, "Deals in each evaluation, for each of its rules; 0 turns it off.", ge=0, le=10**6
    )

    @field_serializer("rules")
    def _as_text(self, listed: tuple[Rules, ...] | None) -> list[str] | None:
        return list(map(str, listed)) if listed else None

    @property
    def baselines(self) -> list[str]:
        return list(dict.fromkeys(_as_list(self.against)))


class Pool(Section):
    """The earlier selves from which `past`, as an `opponent`, draws."""

    size: Whole = setting(4, "How many earlier selves `past` draws from.", ge=1, le=256)
    every: Whole = setting(100_000, "Turns between additions to them.", ge=1, le=10**15)


def _offer_extends(schema: dict[str, Any]) -> None:
    """Add `extends` to the JSON Schema. The loader resolves that key, so the model lacks it."""
    about = "A config to build on: a packaged name, or a path from this file's folder."
    extends = {"type": "string", "default": None, "description": about}
    schema["properties"] = {"extends": extends, **schema["properties"]}


class Config(Section):
    """A Lost Cities training run."""

    model_config = ConfigDict(json_schema_extra=_offer_extends)

    trainer: Annotated[str, importable(*TRAINERS)] = setting(
        "selfplay",
        "The learner: `selfplay` (our PPO), `mmd` (magnetic mirror descent), `sb3` (sb3-contrib's "
        "MaskablePPO) or your own `module:callable`.",
    )
    trainer_options: Options = setting({}, "Keyword arguments for your own `trainer`.")
    seed: Whole = setting(0, "Seeds the weights, the deals and the sampling.", ge=0, le=2**64 - 1)
    workers: Whole = setting(
        1, "Processes that train together, with one core each (not under `sb3`).", ge=1, le=256
    )
    device: Literal["auto", "cpu", "cuda"] = setting(
        "auto", "Where the network trains. `auto` takes a GPU if there is one."
    )
    init_from: Text | None = setting(None, "A policy file, run folder or `champion` to start from.")
    opponent: Opponents | None = setting(
        None,
        "An agent to train against, a list to mix evenly, or a mapping of weights, whose keys may "
        "also be `self` and `past`. Unset, it is `self`, or `past` under `sb3`.",
    )
    checkpoint_every: Whole = setting(2_000_000, "Turns between checkpoints.", ge=1, le=10**15)
    checkpoint_minutes: Real = setting(
        1.0, "The most minutes between checkpoints, however few the turns.", gt=0, le=10**7
    )
    keep_checkpoints: Whole = setting(3, "Checkpoints kept, each with its policy.", ge=2, le=10**4)
    keep_policies: Whole = setting(
        12,
        "The most policies kept along the run, evenly spaced, for `ladder --history`.",
        ge=0,
        le=10**4,
    )
    budget: Budget = Budget()
    env: EnvSection = Field(default_factory=lambda: folded({}))
    network: Network = Network()
    ppo: Ppo = Ppo()
    shaping: Shaping = Shaping()
    evaluation: Evaluation = Evaluation()
    pool: Pool = Pool()

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        rollout = self.env.num_envs * self.ppo.horizon
        if rollout > MAX_ROLLOUT_TURNS:
            raise ValueError(
                f"env.num_envs times ppo.horizon is {rollout:,}; the limit is {MAX_ROLLOUT_TURNS:,}"
            )
        rows = max(min(self.ppo.minibatch, rollout), self.env.num_envs)
        layers = self.network.blocks + self.network.critic_blocks + 1
        if rows * 6 * self.network.width * layers > MAX_ACTIVATIONS:
            raise ValueError(
                "ppo.minibatch or env.num_envs is too large for this network: games x 6 x "
                f"network.width x (all blocks + 1) is limited to {MAX_ACTIVATIONS:,}"
            )
        if len(self.evaluation_rules) > 1:
            rules_names = {str(rules) for rules in self.evaluation_rules}
            for name in rules_names.intersection(self.evaluation.baselines[1:]):
                raise ValueError(
                    f"win_rate/{name} would mean two things; write the agent as ./{name}"
                )
        if self.network.encoder_options and not (self.network.encoder or self.init_from):
            raise ValueError("network.encoder_options needs a network.encoder")
        if self.trainer_options and self.trainer in TRAINERS:
            raise ValueError(f"trainer_options is for your own trainer; {self.trainer} takes none")
        if self.trainer == "sb3":
            self._check_sb3(rollout)
        return self

    def _check_sb3(self, rollout: int) -> None:
        if self.workers > 1 or self.env.is_list or self.network.precision == "bfloat16":
            raise ValueError(
                "workers above 1, a list of env.rules, env.both_colors and bfloat16 need "
                "'trainer: selfplay', not sb3"
            )
        if rollout % self.ppo.minibatch == 1:
            raise ValueError(
                f"ppo.minibatch {self.ppo.minibatch} leaves a last minibatch of one of the "
                f"{rollout:,} steps, which gives NaN in SB3; choose a divisor of that number"
            )

    @property
    def is_paced(self) -> bool:
        """Whether a new run's shaping follows its policy."""
        return self.shaping.ramp is None and not self.init_from

    @property
    def evaluation_rules(self) -> tuple[Rules, ...]:
        return self.evaluation.rules or self.env.real_rules

    @property
    def every_rules(self) -> tuple[Rules, ...]:
        """The rules of all the games that the policy plays, in training or in evaluations."""
        evaluated = self.evaluation_rules if self.evaluation.deals else ()
        return *self.env.games, *evaluated

    @property
    def opponents(self) -> list[str]:
        """The specs of the fixed agents among the opponents."""
        if isinstance(self.opponent, dict):
            return [spec for spec in self.opponent if spec not in (SELF, PAST)]
        return _as_list(self.opponent or [])

    @property
    def shape(self) -> Shape:
        network = self.network
        encoder = None
        if network.encoder:
            encoder = Encoder(network.encoder, network.encoder_options, self.env.colors)
        return Shape(network.width, network.blocks, network.gated, network.critic_blocks, encoder)

    @property
    def trained_heads(self) -> tuple[str, ...]:
        """The heads, other than the policy, that this config trains.

        `margin` is listed only if the critic learns points, and not wins.
        """
        ppo = self.ppo
        if not ppo.value_weight:
            return ()
        if self.trainer == "sb3":
            return ("margin",) if ppo.objective == "margin" else ()
        heads = ["margin"]
        if ppo.subtract_luck:
            heads.append("luck")
        if ppo.belief_weight:
            heads.append("belief")
        return tuple(heads)

    def flat(self, given_only: bool = False) -> dict[str, Any]:
        """Every value by its dotted key, or only those that were not left to their defaults."""
        return dict(_flattened(self.model_dump(exclude_unset=given_only)))


def _as_list(specs: str | list[str]) -> list[str]:
    return [specs] if isinstance(specs, str) else specs


def _flattened(settings: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in settings.items():
        is_value = prefix.removesuffix(".") in OPTION_KEYS or name == "opponent"
        if isinstance(value, dict) and not is_value:
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


KEYS = (*Config().flat(), "env.both_colors", *OPTION_KEYS)
SECTIONS = {key.partition(".")[0] for key in KEYS if "." in key}
