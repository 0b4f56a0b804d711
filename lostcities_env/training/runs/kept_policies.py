"""The policies that a config names. A run keeps its own copies of them."""

import hashlib
from pathlib import Path

from ...agents.base import BatchAgent
from ...agents.mixture import Mixture
from ...agents.policy import Stored
from ...agents.specs import batch_agent, find_policy
from ...errors import blaming
from ..config import Config


class KeptPolicies:
    """It pickles with the weights, so that workers on other machines need none of the files."""

    def __init__(self, folder: Path | None, trust_code: bool = False) -> None:
        self._folder = folder  # of a run that is being resumed
        self.trust_code = trust_code
        self._stored: dict[str, Stored] = {}

    def load_all(self, config: Config) -> None:
        """Read every policy that the config names, and refuse an agent that cannot be loaded."""
        self.opponent(config)
        self.baselines(config)

    def opponent(self, config: Config) -> BatchAgent | None:
        agents = self._load("opponent", config.opponents)
        return Mixture(agents) if len(agents) > 1 else next(iter(agents), None)

    def baselines(self, config: Config) -> dict[str, BatchAgent]:
        specs = config.evaluation.baselines if config.evaluation.deals else []
        return dict(zip(specs, self._load("evaluation.against", specs), strict=True))

    def save(self, folder: Path) -> None:
        for name, stored in self._stored.items():
            folder.mkdir(exist_ok=True)
            stored.save(folder / _file_name(name))

    def find(self, name: str) -> Stored | None:
        """The run's own copy if it has one, and else the file, which it will then keep."""
        if name not in self._stored and (stored := self.copy_of(name) or find_policy(name)):
            self._stored[name] = stored
        return self._stored.get(name)

    def copy_of(self, name: str) -> Stored | None:
        return find_policy(str(self._folder / _file_name(name))) if self._folder else None

    def _load(self, key: str, specs: list[str]) -> list[BatchAgent]:
        with blaming(key):
            return [batch_agent(spec, None, self.find, self.trust_code) for spec in specs]


def _file_name(name: str) -> str:
    return f"{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:16]}.safetensors"
