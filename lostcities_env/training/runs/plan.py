"""All that is settled and checked before a run's folder is opened."""

import contextlib
import copy
import sys
import warnings
from dataclasses import dataclass
from typing import Any

from ... import user_code
from ...agents.base import BatchAgent
from ...agents.loading import batch_agent, require_trust
from ...agents.mixture import Mixture
from ...agents.policy import Policy, Stored, Weights
from ...agents.specs import Spec, copy_name, find, options_in
from ...errors import ConfigError, InputError, config_key
from ...game import seeds
from ...version import __version__
from .. import hardware
from ..config import Config, advice, load_config
from ..config.model import DEFAULT_OPPONENTS, TRAINERS
from ..learner import Setup
from ..network import encoder_checks, random_weights
from ..opponents import Population, find_opponents
from ..provenance import code_of
from ..trainers import learner_class
from ..workers import Workers
from . import distributed, migrations
from .experiment import NOT_RECORDED, Experiment
from .run import AGENTS_NAME, Run


@dataclass
class Plan:
    """All that a worker needs. Rank 0 sends it, so other machines need none of its files."""

    config: Config
    weights: Stored  # to start from; on a resume, the checkpoint then replaces them
    specs: dict[str, Spec]  # of the agents that the config names, with their policies
    trust_code: bool
    experiment: Experiment
    is_resumed: bool
    checkpoint: dict[str, Any] | None = None

    def agent(self, spec: str) -> BatchAgent:
        return batch_agent(self.specs[spec], trust_code=self.trust_code)

    def experiment_on_disk(self) -> Experiment:
        """The experiment that a new process would begin now, from the files as they are."""
        specs = dict(self.specs)
        for text in specs:
            with contextlib.suppress(InputError):
                found = find(text)
                if found.policy:  # or else the run's own copy serves
                    specs[text] = found
        return _experiment(self.config, specs, on_disk=True)

    def setup(self, workers: Workers) -> Setup:
        """What one worker's learner is given."""
        device = hardware.claim_device(self.config.device, workers.local_rank)
        return Setup(self.config, copy.deepcopy(self.weights), self._opponent(), workers, device)

    def _opponent(self) -> BatchAgent | None:
        config = self.config
        fixed = {spec: self.agent(spec) for spec in config.opponents}
        shares = config.opponent or DEFAULT_OPPONENTS.get(config.trainer)
        if isinstance(shares, dict):
            # The pools start from these weights, and must not run an untrusted file's loader.
            is_ours = isinstance(self.weights, Weights)
            first = self.weights if is_ours else random_weights(config.shape, config.seed)
            return Population(shares, fixed, first, config.pool.size, config.pool.every)
        members = [fixed[spec] for spec in config.opponents]
        if len(members) > 1:
            return Mixture(members)
        return members[0] if members else None


def prepare(config: Config, resumed: Run | None, trust_code: bool) -> Plan:
    """Read and check the agents, the trainer and the network, and make the config final."""
    device = hardware.pick_device(config.device)
    begun = resumed if resumed and resumed.has_begun else None
    specs = find_opponents(config, resumed.path / AGENTS_NAME if resumed else None, trust_code)
    if config.trainer not in TRAINERS:
        with config_key("trainer"):
            user_code.require_accepts(config.trainer, "setup", **config.trainer_options)
    for caution in advice.cautions(config):
        warnings.warn(caution, stacklevel=4)
    if begun:
        config = migrations.upgraded_config(config, begun)

    if config.init_from:
        with config_key("init_from"):
            specs[config.init_from], weights = _saved_start(config, begun, trust_code)
            if isinstance(weights, Weights):
                config = _with_shape_of(weights, config)
            elif config.trainer in TRAINERS:
                weights = Weights.of(weights)
    else:
        with config_key("network.encoder"), user_code.running("saving the encoder's state_dict()"):
            weights = random_weights(config.shape, seeds.derive(config.seed, "weights"))
    if isinstance(weights, Weights) and weights.shape.encoder:
        with config_key("network.encoder"):
            colors = sorted({rules.colors for rules in config.every_rules})
            encoder_checks.require_valid(weights.shape.encoder, weights.shape.width, colors, device)
    if config.workers > 1 and not distributed.launchers_place():
        require_importable(config, config.opponents, "the other workers")
    config = as_trained(config)
    experiment = _experiment(config, specs)
    return Plan(config, weights, specs, trust_code, experiment, is_resumed=begun is not None)


def as_trained(config: Config) -> Config:
    """The config with the minibatch that its trainer will really use."""
    if minibatch_of := getattr(learner_class(config), "minibatch_of", None):
        return load_config(config, {"ppo.minibatch": minibatch_of(config)})
    return config


def _experiment(config: Config, specs: dict[str, Spec], on_disk: bool = False) -> Experiment:
    players = list(config.opponents)
    if config.evaluation.deals:
        players.append(config.evaluation.baselines[0])
    code_specs = [specs[text].name for text in players if specs[text].is_code]
    if config.trainer not in TRAINERS:
        code_specs.append(config.trainer)
    if config.network.encoder:
        code_specs.append(config.network.encoder)
    code = code_of(code_specs, on_disk=on_disk)

    # A baseline is read only if it plays, and its name may still be a bot's short one.
    agents = {text: Spec.parse(text).meaning for text in config.evaluation.baselines}
    agents |= {text: spec.meaning for text, spec in specs.items()}
    device = hardware.pick_device(config.device)
    is_narrow = config.trainer != "sb3" and hardware.uses_bfloat16(config.network, device)
    provenance = {
        "release": __version__,
        "code": code.digest or NOT_RECORDED,
        "precision": "bfloat16" if is_narrow else "float32",
        "processor": hardware.name_of(device),
    }
    return Experiment(config, agents, code.files, provenance)


def _saved_start(config: Config, begun: Run | None, trust_code: bool) -> tuple[Spec, Stored]:
    """The spec in `init_from`, and the weights that it names."""
    text = str(config.init_from)
    spec = Spec.parse(text)
    copies = begun.path / AGENTS_NAME if begun else None
    has_copy = copies and any((copies / copy_name(one.name)).exists() for one in spec.as_files)
    if has_copy or spec.built_in or not begun:
        spec = find(text, copies)
    trusted = trust_code or options_in(spec.brackets).get("trust_code") is True
    if begun:
        # A run without its own copy of the file needs only the shape, which its config has.
        shape = begun.config.shape
        is_named = shape.encoder is None or shape.encoder.spec == config.network.encoder
        require_trust(Weights(shape, {}), str(begun.path), trusted or is_named)
        if spec.policy is None:
            return spec, random_weights(shape, config.seed)
    if spec.policy and not isinstance(spec.policy, Weights):
        return spec, spec.policy  # the learner gets its tensors, and its loader is not run
    is_named = spec.policy is not None and spec.policy.code == config.network.encoder
    policy = batch_agent(spec, trust_code=trusted or is_named)
    if not isinstance(policy, Policy):
        raise InputError(f"'{text}' is not a saved policy")
    return spec, policy.weights


def _with_shape_of(weights: Weights, config: Config) -> Config:
    """The config with the network of these weights. A key that says otherwise is refused."""
    saved = {"encoder": None} | weights.shape.settings()
    for name, given in config.network.model_dump(exclude_unset=True).items():
        if saved.get(name, given) != given:
            raise InputError(
                f"network.{name} is {given}, but the policy has {saved[name]}. "
                f"Leave the key out, or set it to {saved[name]}"
            )
    return load_config(config, {"network": weights.shape.settings()})


def require_importable(config: Config, agents: list[str], who: str) -> None:
    """Refuse code from a notebook or the running script, which another process cannot import."""
    specs = [config.trainer, config.network.encoder or ""]
    specs += [Spec.parse(agent).name for agent in agents]
    for spec in filter(user_code.SPEC.fullmatch, specs):
        name, _, attribute = spec.partition(":")
        module = sys.modules.get(name)
        if name == "__main__" or (module and module.__spec__ is None):
            raise ConfigError(
                f"'{spec}' is defined in a notebook or in the running script, where {who} "
                "cannot import it. Move it to a file such as mine.py in the working folder "
                f"(in a notebook, with %%writefile), and name it as 'mine:{attribute}'"
            )
