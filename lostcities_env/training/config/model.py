"""The training config. The JSON Schema and the docs' table of keys come from this model."""

import math
import re
from dataclasses import replace
from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from ...agents.policy.architecture import MAX_BLOCKS, MAX_WIDTH, Shape
from ...game.options import MAX_PILES_CLOSE_AFTER, Rules

DEFAULT_TURNS = 10_000_000
MAX_TRAINING_ENVS = 65_536
MAX_ROLLOUT_TURNS = 2**22
MAX_ACTIVATIONS = 2**29

_DIGITS = r"[0-9]+(?:_[0-9]+)*"
_NUMBER = re.compile(
    rf"[-+]?(?:{_DIGITS}(?:\.(?:{_DIGITS})?)?|\.{_DIGITS})(?:[eE][-+]?[0-9]{{1,3}})?"
)


def _decimal(value: Any) -> Decimal:
    """Numbers as people type them: 3e-4, 2_000_000, "6", and 010 for ten."""
    text = str(value).strip()
    if len(text) <= 64 and _NUMBER.fullmatch(text):
        return Decimal(text)
    if re.fullmatch(r"[-+]?[0-9][0-9.]*(?:[,' \u00a0\u202f.][0-9.eE-]+)+", text):
        raise ValueError("write a decimal point, and group digits only with _ (0.0003, 2_000_000)")
    raise ValueError("expected a finite number, such as 512, 0.003 or 2e6")


def _whole(value: Any) -> int:
    number = _decimal(value)
    if number != number.to_integral_value():
        raise ValueError("expected a whole number")
    if re.fullmatch(r"[1-9][0-9]{0,2}\.000", str(value).strip()):
        raise ValueError("this could be thousands or a decimal; write it without the point")
    return int(number)


def _text(value: Any) -> Any:
    return value.__fspath__() if hasattr(value, "__fspath__") else value


_WHOLE = BeforeValidator(_whole)
Text = Annotated[str, Field(min_length=1), BeforeValidator(_text)]
Real = Annotated[float, BeforeValidator(lambda value: float(_decimal(value)))]
Whole = Annotated[int, _WHOLE]


def _key(default: Any, description: str, **limits: Any) -> Any:
    return Field(default, description=description, json_schema_extra=_as_schema(limits), **limits)


def _as_schema(limits: dict[str, Any]) -> dict[str, Any]:
    names = {"ge": "minimum", "gt": "exclusiveMinimum", "le": "maximum", "lt": "exclusiveMaximum"}
    return {names[name]: limit for name, limit in limits.items()}


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Env(Section):
    colors: Annotated[Literal[5, 6], _WHOLE] = _key(Rules.colors, "Colours in the deck.")
    both_colors: bool = _key(False, "Train half of the games with the other number (`selfplay`).")
    rounds: Annotated[Literal[1, 3], _WHOLE] = _key(Rules.rounds, "Rounds in a game.")
    piles_close_after: Whole = _key(
        100,
        "Turns until the piles close in training games. A low value keeps early games short.",
        ge=0,
        le=MAX_PILES_CLOSE_AFTER,
    )
    num_envs: Whole = _key(512, "Games in play on each worker.", ge=1, le=MAX_TRAINING_ENVS)

    @property
    def rules(self) -> Rules:
        return Rules(self.colors, self.rounds, self.piles_close_after)

    @property
    def all_rules(self) -> list[Rules]:
        counts = (5, 6) if self.both_colors else (self.colors,)
        return [replace(self.rules, colors=colors) for colors in counts]


class Budget(Section):
    turns: Whole | None = _key(None, "Turns, of both seats on all workers.", ge=1, le=10**15)
    minutes: Real | None = _key(None, "Minutes from the first update.", gt=0, le=10**7)

    @property
    def limits(self) -> tuple[float, float]:
        """Turns and minutes, infinite where there is no limit."""
        if self.turns is None and self.minutes is None:
            return DEFAULT_TURNS, math.inf
        return self.turns or math.inf, self.minutes or math.inf

    def share_spent(self, turns: int, seconds: float) -> float:
        """The larger share of the two budgets."""
        return max(turns / self.limits[0], seconds / 60 / self.limits[1])


class Network(Section):
    width: Whole = _key(48, "Units for each colour.", ge=1, le=MAX_WIDTH)
    blocks: Whole = _key(2, "Residual blocks.", ge=0, le=MAX_BLOCKS)
    gated: bool = _key(False, "Gate the blocks: slower, and stronger in long runs.")
    critic_blocks: Whole = _key(
        0, "The critic's own blocks. One takes much noise out of long runs.", ge=0, le=MAX_BLOCKS
    )
    precision: Literal["auto", "float32", "bfloat16"] = _key(
        "auto", "`auto` is bfloat16 from width 48 where the device has it (`selfplay`)."
    )

    @property
    def shape(self) -> Shape:
        return Shape(self.width, self.blocks, self.gated, self.critic_blocks)


class Ppo(Section):
    objective: Literal["margin", "win"] = _key(
        "margin", "What to maximise once the shaping has faded."
    )
    optimizer: Literal["soap", "adam"] = _key("soap", "SOAP learns more from each step.")
    learning_rate: Real = _key(0.01, "The learning rate at its peak.", gt=0, le=1)
    warmup: Real = _key(0.05, "The share of the budget over which it rises to that.", ge=0, le=1)
    final_learning_share: Real = _key(0.03, "The share of it left at the end.", ge=0, le=1)
    entropy: Real = _key(0.04, "The entropy bonus at the start.", ge=0, le=10)
    final_entropy_share: Real = _key(0.15, "The share of it left at the end.", ge=0, le=1)
    barrier: Real = _key(
        0.03,
        "A log barrier that keeps rare moves alive, relative to that (`selfplay`).",
        ge=0,
        le=10,
    )
    stall_penalty: Real = _key(
        0.0,
        "Taken off a pile draw's normalised advantage, to end stand-offs (`selfplay`).",
        ge=0,
        le=1,
    )
    horizon: Whole = _key(32, "Steps of each game between updates.", ge=2, le=4096)
    minibatch: Whole = _key(2048, "Steps in a gradient step, on each worker.", ge=2, le=2**20)
    epochs: Whole = _key(1, "Passes over each rollout.", ge=1, le=100)
    gae_lambda: Real = _key(0.8, "GAE's lambda. There is no discount.", ge=0, le=1)
    clip: Real = _key(0.2, "The clipping range of the probability ratio.", gt=0, le=1)
    value_weight: Real = _key(1.0, "The weight of the critic's loss.", ge=0, le=1000)
    belief_weight: Real = _key(
        0.03, "Within it, the weight of guessing the other hand (`selfplay`).", ge=0, le=1000
    )
    max_grad_norm: Real = _key(1.0, "Gradients are scaled down to this norm.", gt=0, le=10**6)
    subtract_luck: bool = _key(True, "Take the luck of each draw out of the rewards (`selfplay`).")
    average_updates: Whole = _key(
        1, "The saved policy averages about this many recent updates.", ge=1, le=10**6
    )


class Shaping(Section):
    ramp: Real | None = _key(
        None,
        "The share of the budget over which an expedition's cost rises from 0 to 20. "
        "Unset, it is 0.05, stretched up to 0.3 to last 300,000 turns; or 0 with `init_from`.",
        ge=0,
        le=1,
    )
    wager_bonus: Real = _key(3.0, "Points for a wager, fading over three ramps.", ge=0, le=100)


class Evaluation(Section):
    against: Text = _key("heuristic", "The agent that the run measures itself against.")
    every: Whole = _key(
        1_000_000, "Turns between evaluations. The end has one too.", ge=1, le=10**15
    )
    deals: Whole = _key(500, "Deals in each; 0 turns them off.", ge=0, le=10**6)


class Pool(Section):
    size: Whole = _key(4, "Earlier selves that an `sb3` run plays against.", ge=1, le=256)
    every: Whole = _key(100_000, "Turns between additions to that pool.", ge=1, le=10**15)


class Config(Section):
    """A Lost Cities training run."""

    trainer: Literal["selfplay", "sb3"] = _key("selfplay", "Our PPO, or sb3-contrib's MaskablePPO.")
    seed: Whole = _key(0, "Seeds the weights, the deals and the sampling.", ge=0, le=2**64 - 1)
    workers: Whole = _key(1, "Processes, with one core each (`selfplay`).", ge=1, le=256)
    device: Literal["auto", "cpu", "cuda"] = _key("auto", "`auto` takes a GPU if there is one.")
    init_from: Text | None = _key(None, "A policy file, run folder or `champion` to start from.")
    opponent: Text | None = _key(None, "A fixed agent to train against. Unset: self-play.")
    checkpoint_every: Whole = _key(2_000_000, "Turns between checkpoints.", ge=1, le=10**15)
    keep_checkpoints: Whole = _key(3, "Checkpoints kept, each with its policy.", ge=2, le=10**4)
    budget: Budget = Budget()
    env: Env = Env()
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
        if self.env.both_colors and self.env.num_envs % 2:
            raise ValueError("env.both_colors needs an even env.num_envs")
        if self.trainer == "sb3":
            self._check_sb3(rollout)
        return self

    def _check_sb3(self, rollout: int) -> None:
        if self.workers > 1 or self.env.both_colors or self.network.precision == "bfloat16":
            raise ValueError(
                "workers above 1, env.both_colors and bfloat16 need 'trainer: selfplay', not sb3"
            )
        if rollout % self.ppo.minibatch == 1:
            raise ValueError(
                f"ppo.minibatch {self.ppo.minibatch} leaves a last minibatch of one of the "
                f"{rollout:,} steps, which gives NaN in SB3; choose a divisor of that number"
            )

    def flat(self) -> dict[str, Any]:
        """Every value by its dotted key."""
        flat: dict[str, Any] = {}
        for name, value in self.model_dump().items():
            inner = value if isinstance(value, dict) else {"": value}
            flat |= {f"{name}.{key}".rstrip("."): item for key, item in inner.items()}
        return flat


KEYS = tuple(Config().flat())
SECTIONS = {key.partition(".")[0] for key in KEYS if "." in key}
