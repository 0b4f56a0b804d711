"""`lostcities train --check`: refuse all that training would refuse at its start."""

import warnings
from importlib.util import find_spec
from pathlib import Path

from ..config import Config
from .kept_policies import KeptPolicies
from .run import Run


def check(config: Config, resumed: Path | None = None) -> Config:
    """Returns the config as the run would save it."""
    if find_spec("torch"):
        from .preparing import prepare

        return prepare(config, Run(resumed) if resumed else None).config
    warnings.warn("without the 'train' extra, the network is not checked", stacklevel=2)
    policies = KeptPolicies(None)
    policies.opponent(config)
    policies.baselines(config)
    return config
