"""Training, from a config to a run folder. Torch is imported only once it is needed."""

import importlib
import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import checks
from ..agents.loading import AgentLike, load_agent
from ..agents.policy import Policy, SavedAgent, Weights
from ..agents.policy.architecture import Encoder, Outputs, Shape
from ..benchmark.standings import Standings
from ..errors import InputError, needs_extra
from ..game.rules import RulesLike
from .config import Config, ConfigLike, Overrides, load_config
from .experiments.comparison import Comparison, compare
from .experiments.groups import Group
from .experiments.history import History, history
from .experiments.logs import Log
from .experiments.sweep import Sweep, sweep
from .learner import Learner, Schedule, Setup
from .runs.run import Run

if TYPE_CHECKING:
    from .network import Network

_NEEDING_TORCH = {"Network": ".network", "Workers": ".workers", "random_weights": ".network"}

__all__ = [
    "Comparison",
    "Config",
    "Encoder",
    "Group",
    "History",
    "Learner",
    "Log",
    "Outputs",
    "Run",
    "SavedAgent",
    "Schedule",
    "Setup",
    "Shape",
    "Standings",
    "Sweep",
    "Weights",
    "compare",
    "history",
    "load_config",
    "load_network",
    "save_network",
    "sweep",
    "train",
]


def __getattr__(name: str) -> Any:
    if name not in _NEEDING_TORCH:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with needs_extra("train", name):
        return getattr(importlib.import_module(_NEEDING_TORCH[name], __name__), name)


def train(
    config: ConfigLike,
    out: str | os.PathLike[str],
    overrides: Overrides | None = None,
    resume: bool = False,
    on_metrics: Callable[[dict[str, Any]], Any] | None = None,
    *,
    trust_code: bool = False,
    progress: bool = True,
) -> Run:
    """Train a policy, and return its run folder.

    Args:
        config: A YAML file, the name of a packaged one, or a mapping.
        out: The run folder.
        overrides: A mapping of dotted keys, or a list of "KEY=VALUE".
        resume: Continue the run in the folder, if there is one.
        on_metrics: Called with each row of metrics. It may return False to save and stop.
        trust_code: Lets the policy files that the config names import their own code.
        progress: Show a bar, if this is a terminal or a notebook.
    """
    resolved = load_config(config, overrides)
    checks.flag("progress", progress)
    with needs_extra("train", "training"):
        from .runs.train import train_run
    return train_run(resolved, Path(out).expanduser(), resume, on_metrics, trust_code, progress)


def load_network(spec: AgentLike, trust_code: bool = False) -> "Network":
    """A saved policy as a `torch.nn.Module`, on the CPU and in evaluation mode.

    Args:
        spec: `champion`, a policy file or a run folder.
        trust_code: Lets the file import the encoder that it names.
    """
    with needs_extra("train", "load_network"):
        from .network import network_of
    policy = load_agent(spec, trust_code=trust_code)
    if not isinstance(policy, Policy):
        raise InputError(f"{spec!r} is not a saved policy, so it has no network")
    if policy.temperature:
        raise InputError("a network has no temperature; scale its log-probabilities instead")
    return network_of(policy.weights).eval()


def save_network(
    network: "Network",
    path: str | os.PathLike[str],
    *,
    rules: RulesLike | Sequence[RulesLike] = None,
    heads: Iterable[str] = (),
) -> None:
    """Write a network that you have trained as a policy file.

    Args:
        network: From `load_network`, or a new `Network(Shape(...))`, on any device. It is refused
            if a subclass or a hook makes it play otherwise than the file would.
        path: The file to write.
        rules: Those that it was trained on, or a list of them. By default, those of the policy that
            it was loaded from, or else the standard game.
        heads: Which of "margin", "luck" and "belief" you have trained too. Any other head no
            longer fits the encoder, so searches and reviews will not ask it.
    """
    with needs_extra("train", "save_network"):
        from .network.saving import checked_weights
    checked_weights(network, rules, heads).save(Path(path).expanduser())
