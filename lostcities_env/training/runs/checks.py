"""The checks of a config's trainer, first weights and encoder, which come before a run folder."""

import torch

from ... import user_code
from ...agents.policy import Policy, Weights
from ...agents.policy.architecture import Shape
from ...agents.policy.encoder import checked_features
from ...agents.specs import find_policy, load_agent
from ...errors import InputError, blaming
from ...game import seeds
from ...game.vector import VectorGame
from ..config import Config
from ..network import network_of, random_weights
from ..network.seeding import seeded_globals
from .run import CONFIG_NAME, Run

_PROBED_GAMES = (3, 7)  # sizes that no other axis has


@blaming("trainer")
def require_trainer(config: Config) -> None:
    user_code.require_accepts(config.trainer_spec, "setup", **config.trainer_options)


def first_weights(config: Config, resumed: Run | None) -> Weights:
    seed = seeds.derive(config.seed, "weights")
    if config.init_from is None:
        with blaming("network.encoder"):
            return random_weights(config.shape, seed)
    with blaming("init_from"):
        if resumed and resumed.policy.exists() and (resumed.path / CONFIG_NAME).exists():
            # A checkpoint has the weights, and `init_from` may be gone.
            _require_shape(config, resumed.config.shape)
            return random_weights(resumed.config.shape, seed)
        named = config.network.encoder
        policy = load_agent(
            config.init_from, trust_code=named is not None and _encoder_in(config) == named
        )
        if not isinstance(policy, Policy):
            raise InputError(f"'{config.init_from}' is not a saved policy")
        _require_shape(config, policy.weights.shape)
        return policy.weights


def _encoder_in(config: Config) -> str | None:
    """A config that names the same encoder runs that code in any case."""
    weights = find_policy(config.init_from or "")
    return weights.shape.encoder.spec if weights and weights.shape.encoder else None


def _require_shape(config: Config, shape: Shape) -> None:
    saved = {"encoder": None} | shape.settings()
    for name, given in config.network.model_dump(exclude_unset=True).items():
        if saved.get(name, given) != given:
            raise InputError(
                f"network.{name} is {given}, but the policy has {saved[name]}. "
                f"Leave the key out, or set it to {saved[name]}"
            )


@blaming("network.encoder")
def probe_encoder(config: Config, weights: Weights) -> None:
    if (encoder := weights.shape.encoder) is None:
        return
    module = network_of(weights).encoder
    for rules in config.env.all_rules:
        for games, training in zip(_PROBED_GAMES, (False, True), strict=True):
            observations = VectorGame(games, 0, colors=rules.colors).observe()["observation"]
            with seeded_globals(0):
                checked_features(
                    module.train(training), encoder, weights.shape.width, torch.tensor(observations)
                )
