"""The policies that a config names. A run keeps its own copies of them."""

import hashlib
from pathlib import Path

from ... import user_code
from ...agents.base import BatchAgent
from ...agents.mixture import Mixture
from ...agents.policy import Stored
from ...agents.population import PAST, SELF, Population
from ...agents.specs import batch_agent, find_policy
from ...errors import InputError, blaming
from ..config import Config


class NamedPolicies:
    """The policy files that a config names, held in memory.

    It is sent to the other workers whole, so that those on other machines need none of the files.
    """

    def __init__(self, folder: Path | None, trust_code: bool = False) -> None:
        self._folder = folder  # of a run that is being resumed
        self.trust_code = trust_code
        self._stored: dict[str, Stored] = {}

    def load_all(self, config: Config) -> None:
        """Read every policy that the config names, and refuse an agent that cannot be loaded."""
        self._load("opponent", config.opponents)
        self.baselines(config)

    def opponent(self, config: Config, first: Stored) -> BatchAgent | None:
        """The run's opponent. `self` and `past` begin as `first`, the learner before any update."""
        agents = self._load("opponent", config.opponents)
        trainer = user_code.resolve(config.trainer_spec)
        shares = config.opponent or getattr(trainer, "_opponent_if_unset", None)
        if isinstance(shares, dict):
            fixed = dict(zip(config.opponents, agents, strict=True))
            return Population(shares, fixed, first, config.pool.size, config.pool.every)
        return Mixture(agents) if len(agents) > 1 else next(iter(agents), None)

    def baselines(self, config: Config) -> dict[str, BatchAgent]:
        specs = config.evaluation.baselines if config.evaluation.deals else []
        return dict(zip(specs, self._load("evaluation.against", specs), strict=True))

    def save(self, folder: Path) -> None:
        for name, stored in self._stored.items():
            folder.mkdir(exist_ok=True)
            stored.save(folder / copy_name(name))

    def find(self, name: str) -> Stored | None:
        """The run's own copy if it has one, and else the file, which it will then keep."""
        if name not in self._stored and (stored := self.copy_of(name) or find_policy(name)):
            self._stored[name] = stored
        return self._stored.get(name)

    def copy_of(self, name: str) -> Stored | None:
        return find_policy(str(self._folder / copy_name(name))) if self._folder else None

    def _load(self, key: str, specs: list[str]) -> list[BatchAgent]:
        with blaming(key):
            if names := [spec for spec in specs if spec in (SELF, PAST) and not self.find(spec)]:
                raise InputError(
                    f"unknown agent '{names[0]}'. It means the learner only as a key of the "
                    f"opponent's mapping, as in 'opponent={{{names[0]}: 1, heuristic: 1}}'"
                )
            return [batch_agent(spec, None, self.find, self.trust_code) for spec in specs]


def copy_name(name: str) -> str:
    """The file name under which a run keeps its copy of the policy with this name."""
    return f"{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:16]}.safetensors"
