"""The checks of a config's trainer, first weights and encoder, which come before a run folder."""

import os
import sys
import warnings

from ... import user_code
from ...agents.policy import Policy, SavedAgent, Stored
from ...agents.policy.architecture import Shape
from ...agents.policy.saved_agent import stored_from_bytes
from ...agents.specs import Spec, batch_agent, file_names_in, stored_agent, stored_behind
from ...errors import AgentError, ConfigError, InputError, blaming
from ...evaluation.paired import play_game
from ...game import seeds
from .. import hardware
from ..config import Config, Schedule
from ..config.model import TRAINERS
from ..learner import Setup
from ..network import own_network, random_weights, soundness
from ..network.seeding import seeded_globals
from . import checkpoints
from .checked_learner import CheckedLearner
from .named_policies import NamedPolicies
from .run import CONFIG_NAME, Run


@blaming("trainer")
def require_trainer(config: Config) -> None:
    user_code.require_accepts(config.trainer_spec, "setup", **config.trainer_options)


def has_begun(run: Run | None) -> bool:
    return bool(run and run.policy.exists() and (run.path / CONFIG_NAME).exists())


def first_weights(config: Config, policies: NamedPolicies, resumed: Run | None) -> Stored:
    """What the learner is given to start from. On a resume, a checkpoint then replaces it."""
    seed, spec = seeds.derive(config.seed, "weights"), config.init_from
    if spec is None:
        with blaming("network.encoder"), user_code.running("saving the encoder's state_dict()"):
            return random_weights(config.shape, seed)
    with blaming("init_from"):
        # Once a run has begun, the file that `init_from` names may be gone.
        stored = stored_behind(spec, policies.copy_of if has_begun(resumed) else policies.find)
        if isinstance(stored, SavedAgent):
            return own_network(stored) if config.trainer in TRAINERS else stored
        if resumed and has_begun(resumed):
            if not _trusts(config, shape := resumed.config.shape, policies):
                raise InputError(
                    f"{resumed.path} holds a run with its own encoder, "
                    f"{resumed.config.network.encoder}. Resuming it imports and runs that code. "
                    "If you trust it, pass --trust-code"
                )
            _require_shape(config, shape)
            return random_weights(shape, seed)
        trusted = stored is not None and _trusts(config, stored.shape, policies)
        if not isinstance(policy := batch_agent(spec, None, policies.find, trusted), Policy):
            raise InputError(f"'{spec}' is not a saved policy")
        _require_shape(config, policy.weights.shape)
        return policy.weights


def _trusts(config: Config, shape: Shape, policies: NamedPolicies) -> bool:
    """Whether a saved encoder may be imported: the user has said so, or the config names it too."""
    spec = config.init_from or ""
    in_brackets = not os.path.exists(spec) and Spec.parse(spec).options.get("trust_code") is True
    is_named = shape.encoder is None or shape.encoder.spec == config.network.encoder
    return policies.trust_code or in_brackets or is_named


@blaming("trainer")
def try_learner(setup: Setup) -> None:
    """Build a learner, call each of its methods, and play a deal with the policy that it saves."""
    config = setup.config
    with hardware.tuned(), seeded_globals(0, setup.device), user_code.running("the learner"):
        learner = CheckedLearner(setup, trust_code=True)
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
        saved = stored_from_bytes(learner.weights().to_bytes())
        first, again, other = (_trial_game(saved, config, seed) for seed in (0, 0, 1))
    if first == again != other:
        warnings.warn(
            "the saved policy plays differently each time that it is loaded, so its tensors do not "
            "decide its moves. Its loader should fill every layer from them",
            stacklevel=2,
        )


def _trial_game(saved: Stored, config: Config, loading_seed: int) -> tuple[int, ...]:
    with seeded_globals(loading_seed):
        agent = stored_agent(saved, "policy")
    try:
        with seeded_globals(0):
            return play_game(agent, "greedy", config.env.rules, 0).actions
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
def require_sound_encoder(config: Config, shape: Shape, has_begun: bool) -> None:
    if shape.encoder:
        check = soundness.warn_if_unsound if has_begun else soundness.require_sound
        colors = [rules.colors for rules in config.env.all_rules]
        check(shape.encoder, shape.width, colors, hardware.pick_device(config.device))


def require_importable_elsewhere(config: Config, purpose: str, in_evaluations: bool) -> None:
    """Refuse code from a notebook or the running script, which another process cannot import."""
    agents = config.opponents + config.evaluation.baselines * in_evaluations
    specs = [config.trainer, config.network.encoder or "", *(file_names_in(a)[1] for a in agents)]
    for spec in filter(user_code.SPEC.fullmatch, specs):
        name, _, attribute = spec.partition(":")
        module = sys.modules.get(name)
        if name == "__main__" or (module and module.__spec__ is None):
            raise ConfigError(
                f"'{spec}' is defined in a notebook or in the running script, where {purpose} "
                "cannot import it. Move it to a file such as mine.py in the working folder "
                f"(in a notebook, with %%writefile), and name it as 'mine:{attribute}'"
            )
