"""What to tell the author of a config: keys that are misnamed, or have no effect."""

from collections.abc import Iterator

from ...checks import suggestion
from ...game.rules import KEYS as RULE_KEYS
from .model import KEYS, PAST, SECTIONS, Config

# Our key for each setting of Stable-Baselines3 and of CleanRL.
OTHER_NAMES = {
    "budget.turns": (("total_timesteps",), ("total_timesteps",)),
    "env.num_envs": (("n_envs",), ("num_envs",)),
    "ppo.horizon": (("n_steps",), ("num_steps",)),
    "ppo.minibatch": (("batch_size",), ("minibatch_size", "num_minibatches")),
    "ppo.epochs": (("n_epochs",), ("update_epochs",)),
    "ppo.learning_rate": (("learning_rate",), ("learning_rate",)),
    "ppo.final_learning_share": ((), ("anneal_lr",)),
    "ppo.entropy": (("ent_coef",), ("ent_coef",)),
    "ppo.value_weight": (("vf_coef",), ("vf_coef",)),
    "ppo.clip": (("clip_range",), ("clip_coef",)),
    "network.encoder": (("features_extractor_class",), ()),
    "network.width": (("net_arch",), ()),
}
_OUR_KEYS = {name: key for key, (sb3, cleanrl) in OTHER_NAMES.items() for name in sb3 + cleanrl}
_OUR_KEYS["lr"] = "ppo.learning_rate"
_SELFPLAY_KEYS = ("ppo.barrier", "ppo.stall_penalty", "ppo.belief_weight", "ppo.subtract_luck")


def keys_in(section: str) -> str:
    return ", ".join(key.partition(".")[2] for key in KEYS if key.startswith(f"{section}."))


def unknown_key(key: str) -> str:
    """The message for a key that no config has, with the likeliest key that was meant."""
    section = key.partition(".")[0]
    name = key.rpartition(".")[2]
    message = f"unknown key {key[:80]!r}."
    namesakes = [known for known in KEYS if known.rpartition(".")[2] == name]
    if len(namesakes) == 1 and (section in SECTIONS or section == key):
        return f"{message} Did you mean '{namesakes[0]}'? Check its indentation"
    if name in _OUR_KEYS:
        return f"{message} Did you mean '{_OUR_KEYS[name]}'?"
    if section in ("env", key) and name in RULE_KEYS:
        return f"{message} Did you mean 'env.rules.{name}'?"
    if key == "extends":
        return "extends belongs in the config itself"
    if section == "opponent":
        return f"{message} Give all of its weights at once, as in 'opponent={{self: 1, past: 1}}'"
    if name == "gamma":
        return f"{message} Games are short, so there is no discount to set"
    message += suggestion(key[:80], [*KEYS, *SECTIONS])
    if section in SECTIONS:
        return f"{message} The keys of {section} are {keys_in(section)}"
    return f"{message} The keys at the top are extends, {', '.join(Config.model_fields)}"


def cautions(config: Config) -> Iterator[str]:
    """The warnings that a run starts with."""
    given = config.flat(given_only=True)
    defaults = Config().flat()
    is_whole = len(given) > 0.8 * len(defaults)  # as a run of any release saves it, with defaults
    for key, reason in idle_keys(config).items():
        if key not in given:
            continue
        is_saved_default = is_whole and given[key] == defaults[key]
        if not is_saved_default:
            yield f"{key} has no effect {reason}"


def idle_keys(config: Config) -> dict[str, str]:
    """The keys that have no effect in this config, each with the reason."""
    idle: dict[str, str] = {}
    if config.trainer == "sb3":
        idle |= dict.fromkeys(_SELFPLAY_KEYS, "under 'trainer: sb3'")
    if config.trainer in ("selfplay", "sb3"):
        idle["ppo.kl_weight"] = "without 'trainer: mmd'"
    has_past = isinstance(config.opponent, dict) and config.opponent.get(PAST)
    if not has_past and (config.trainer in ("selfplay", "mmd") or config.opponent):
        reason = "without 'past' in a mapping as the opponent"
        idle |= dict.fromkeys(("pool.size", "pool.every"), reason)
    if config.network.encoder and not config.init_from:
        idle |= dict.fromkeys(("network.blocks", "network.gated"), "with network.encoder")
    if not config.evaluation.deals:
        idle["evaluation.rules"] = "with evaluation.deals at 0"
    if not (config.shaping.ramp or config.is_paced):
        idle["shaping.wager_bonus"] = "without a shaping.ramp"
    return idle
