"""The door for the runs of earlier releases. Behind it, every run has today's form."""

from typing import Any

import numpy as np

from ...agents.policy import Weights
from ...agents.policy.file import parse_policy
from ...agents.policy.migrations import first_release
from ...agents.policy.stored import digest_of
from ...agents.specs import Spec, copy_name
from ...game.curriculum import Curriculum
from ...game.vector import VectorGame
from ...text import yaml_file
from ..config import Config, load_config
from ..config.model import PAST
from .run import AGENTS_NAME, CONFIG_NAME, Run

_TURNS_A_MINUTE = 2_000_000  # about what one worker of release 0.2.0 trained


def upgraded_config(config: Config, run: Run) -> Config:
    """A config for this run, with what the run's release did where the config said nothing."""
    if config.evaluation.rules is None and config.env.is_list and _had_both_colors(run):
        config = load_config(config, {"evaluation.rules": [str(config.env.real_rules[0])]})
    release = first_release(run.path)
    if config.is_paced and release in ("0.1.0", "0.2.0"):
        config = load_config(config, {"shaping.ramp": _ramp_of(run.config, release)})
    return config


def config_as_logged(config: Config, run: Run) -> Config:
    """The config whose metrics the run has logged."""
    if not (config.env.is_list and _had_both_colors(run)):
        return config
    return load_config(config, {"env.rules": str(config.env.real_rules[0])})


def agents_of(config: Config, run: Run) -> dict[str, str]:
    """What the config's specs stood for. Before 0.5.0, only the run's copies of them say."""
    agents = {}
    for text in filter(None, [config.init_from, *config.opponents, *config.evaluation.baselines]):
        parsed = Spec.parse(text)
        agents[text] = parsed.meaning
        for spec in parsed.as_files:
            copy = run.path / AGENTS_NAME / copy_name(spec.name)
            if copy.is_file():
                agents[text] = spec.by_digest(digest_of(copy.read_bytes()))
    return agents


def upgraded_checkpoint(checkpoint: dict[str, Any], run: Run) -> dict[str, Any]:
    """The checkpoint as this release would have written it, with its config as a `Config`."""
    settings = checkpoint.get("config") or run.config
    config = upgraded_config(load_config(settings), run)
    checkpoint = checkpoint | {"config": config}
    if checkpoint["version"] == 1:
        heads = tuple(checkpoint.get("heads", config.trained_heads))
        checkpoint["policy"] = _as_file(checkpoint["policy"], config, heads)
        checkpoint["pools"] = [{} for _ in checkpoint["workers"]]
        if config.trainer == "sb3":
            checkpoint |= _sb3_state(checkpoint["workers"][0], config)
    if checkpoint["version"] <= 2:
        checkpoint["clock"].pop("default_ramp", None)
        policy = config.env.with_rules(parse_policy(checkpoint["policy"]))
        checkpoint["policy"] = policy.to_bytes()
        fresh = Curriculum(config.env.training_rules[0]).state()
        checkpoint["curricula"] = [checkpoint.get("curriculum") or fresh]
    if config.env.is_list and len(checkpoint["curricula"]) == 1:
        _split_both_colors(checkpoint, config)
    return checkpoint


def _ramp_of(stored: Config, release: str) -> float:
    """The shaping's ramp under a release from before the curriculum."""
    if stored.shaping.ramp:
        return stored.shaping.ramp
    if release == "0.1.0":
        return 0.1
    most_turns, most_minutes = stored.budget.limits
    turns = min(most_turns, most_minutes * stored.workers * _TURNS_A_MINUTE)
    return min(max(300_000 / turns, 0.05), 0.3)


def _had_both_colors(run: Run) -> bool:
    """Before 0.5.0, `env.both_colors` was evaluated, logged and shaped as one game."""
    if first_release(run.path) not in ("0.1.0", "0.2.0", "0.3.0", "0.4.0"):
        return False
    env = yaml_file.typed(yaml_file.read(run.path / CONFIG_NAME)).get("env") or {}
    return bool(env.get("both_colors"))


def _split_both_colors(checkpoint: dict[str, Any], config: Config) -> None:
    """Give each of the two games a curriculum, and put PPO's games in the order of the list."""
    checkpoint["curricula"] *= 2
    if config.env.colors == 5:
        return
    for state in checkpoint["workers"]:
        games = state.get("games")
        if isinstance(games, list) and len(games) == 2:
            # With an odd number of games, the one left over now has six colours and not five.
            counts = config.env.games.values()
            state["games"] = [
                rows[np.arange(count) % len(rows)]
                for rows, count in zip(reversed(games), counts, strict=True)
            ]


def _sb3_state(state: dict[str, Any], config: Config) -> dict[str, Any]:
    """In version 1 the sb3 trainer kept no games, and held its pool in its own state."""
    count = config.env.num_envs
    rng = np.random.default_rng([config.seed, state["turns"]])
    games = VectorGame(count, int(rng.integers(2**63)), rules=config.env.rules)
    dealt = {"games": games.batch.stored(), "seats": [0] * count, "turns_in_play": 0}
    files = [_as_file(tensors, config, ()) for tensors in state.get("selves", ())]
    selves = dict(enumerate(files, state["turns"] + 1 - len(files)))
    return {
        "workers": [state | dealt | {"rng": rng.bit_generator.state}],
        "pools": [{} if config.opponent else {PAST: {"selves": selves, "drawn": {}}}],
    }


def _as_file(tensors: dict[str, Any], config: Config, heads: tuple[str, ...]) -> bytes:
    arrays = {name: tensor.numpy() for name, tensor in tensors.items()}
    # As one that was read, it is written without importing the encoder that it names.
    return Weights(config.shape, arrays, heads).as_read([]).to_bytes()
