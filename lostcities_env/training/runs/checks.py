"""The checks of a config's trainer, first weights and encoder, which come before a run folder."""

import warnings

import torch

from ... import user_code
from ...agents.policy import Policy, SavedAgent, Stored
from ...agents.policy.architecture import Shape
from ...agents.policy.encoder import checked_features
from ...agents.policy.saved_agent import stored_from_bytes
from ...agents.specs import batch_agent, stored_agent, stored_behind
from ...errors import AgentError, InputError, blaming
from ...evaluation.paired import play_pairs
from ...game import seeds
from ...game.vector import VectorGame
from .. import hardware
from ..config import Config, Schedule
from ..config.model import TRAINERS
from ..learner import Setup
from ..network import network_of, own_network, random_weights
from ..network.seeding import seeded_globals
from . import checkpoints
from .checked_learner import CheckedLearner
from .named_policies import NamedPolicies
from .run import CONFIG_NAME, Run

_PROBED_GAMES = (3, 7)  # sizes that no other axis has


@blaming("trainer")
def require_trainer(config: Config) -> None:
    user_code.require_accepts(config.trainer_spec, "setup", **config.trainer_options)


def first_weights(config: Config, policies: NamedPolicies, resumed: Run | None) -> Stored:
    """What the learner is given to start from. On a resume, a checkpoint then replaces it."""
    seed, spec = seeds.derive(config.seed, "weights"), config.init_from
    if spec is None:
        with blaming("network.encoder"):
            return random_weights(config.shape, seed)
    # Once a run has begun, the file that `init_from` names may be gone.
    has_begun = resumed and resumed.policy.exists() and (resumed.path / CONFIG_NAME).exists()
    with blaming("init_from"):
        stored = stored_behind(spec, policies.copy_of if has_begun else policies.find)
        if isinstance(stored, SavedAgent):
            return own_network(stored) if config.trainer in TRAINERS else stored
        if resumed and has_begun:
            _require_shape(config, resumed.config.shape)
            return random_weights(resumed.config.shape, seed)
        # A config that names the same encoder runs that code in any case.
        encoder = stored and stored.shape.encoder
        trusted = policies.trust_code or bool(encoder and encoder.spec == config.network.encoder)
        if not isinstance(policy := batch_agent(spec, None, policies.find, trusted), Policy):
            raise InputError(f"'{spec}' is not a saved policy")
        _require_shape(config, policy.weights.shape)
        return policy.weights


@blaming("trainer")
def try_learner(setup: Setup) -> None:
    """Build a learner, call each of its methods, and play a deal with the policy that it saves."""
    config = setup.config
    with hardware.tuned(), seeded_globals(0, setup.device), user_code.running("the learner"):
        learner = CheckedLearner(setup)
        if config.init_from and not _shares_a_tensor(learner.weights(), setup.weights):
            warnings.warn(
                "init_from has no effect, unless the learner starts from setup.weights: none of "
                "their tensors is among its own",
                stacklevel=2,
            )
        turns, _ = learner.update(Schedule.at(config, progress=0))
        if not turns and config.budget.minutes is None:
            raise InputError("update() returned 0 turns, so a budget in turns would never be spent")
        learner.restore(*checkpoints.decode(checkpoints.encode(learner.state())))
        agent = stored_agent(stored_from_bytes(learner.weights().to_bytes()), "policy")
        try:
            play_pairs(agent, "random", 1, config.env.rules, 0, "validation")
        except AgentError as error:
            raise InputError(f"its saved policy cannot play: {error}") from error.__cause__


def _shares_a_tensor(first: Stored, second: Stored) -> bool:
    own, other = ({t.tobytes() for t in s.tensors.values() if t.any()} for s in (first, second))
    return not own.isdisjoint(other)


def _require_shape(config: Config, shape: Shape) -> None:
    saved = {"encoder": None} | shape.settings()
    for name, given in config.network.model_dump(exclude_unset=True).items():
        if saved.get(name, given) != given:
            raise InputError(
                f"network.{name} is {given}, but the policy has {saved[name]}. "
                f"Leave the key out, or set it to {saved[name]}"
            )


@blaming("network.encoder")
def probe_encoder(config: Config, weights: Stored) -> None:
    if isinstance(weights, SavedAgent) or (encoder := weights.shape.encoder) is None:
        return
    module = network_of(weights).encoder
    for rules in config.env.all_rules:
        for games, training in zip(_PROBED_GAMES, (False, True), strict=True):
            observations = VectorGame(games, 0, colors=rules.colors).observe()["observation"]
            with seeded_globals(0):
                checked_features(
                    module.train(training), encoder, weights.shape.width, torch.tensor(observations)
                )
