"""Agents by name."""

import importlib
import os
import re
import sys
from pathlib import Path
from typing import Any, TypeAlias

from ..errors import InputError, LostCitiesError
from ..game import checks
from .base import Agent, BatchAgent, UserAgent
from .bots import BOTS, Bot
from .policy import Policy, Weights
from .search import Effort, Search

AgentLike: TypeAlias = Agent | str | os.PathLike[str]

ALIASES = {name: f"{name}-v1" for name in ("random", "greedy", "heuristic", "champion")}
_SHIPPED = {"champion-v1": Path(__file__).parent / "policy" / "champion-v1.safetensors"}
_SEARCH_SPEC = re.compile(r"search(?:\[(.*?)\])?:(.*)", re.DOTALL)
_IMPORT_SPEC = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")
_CHOICES = (
    f"An agent is {', '.join(ALIASES)}, the path of a policy file or run folder, "
    "module:callable, search:AGENT, or an object with an act(view) method"
)


def load_agent(
    spec: AgentLike, seed: int | None = None, *, temperature: float = 0.0, **search_options: Any
) -> Any:
    """The agent that `spec` names. An agent itself is returned as it is.

    `temperature` makes a policy sample its moves. `search_options` set the effort of a search.
    """
    if isinstance(spec, str) and _SEARCH_SPEC.match(spec):
        agent: Agent = _load_search(spec, seed, search_options)
    else:
        checks.known_options(search_options, ("seed", "temperature"))
        agent = _load_plain(spec, seed, temperature)
    if temperature != 0 and (agent is spec or not isinstance(agent, Policy)):
        raise InputError(f"temperature applies only to a saved policy, not to {spec!r}")
    return agent


def _load_search(spec: str, seed: int | None, options: dict[str, Any]) -> Search:
    settings, base = _SEARCH_SPEC.findall(spec)[0]
    written: dict[str, Any] = {}
    for setting in filter(None, settings.split(",")):
        key, _, text = (part.strip() for part in setting.partition("="))
        try:
            written[key] = float(text) if key == "prior" else int(text)
        except ValueError:
            raise InputError(
                f"{spec}: expected a setting such as deals=16, not '{setting}'"
            ) from None
    checks.known_options(written | options, list(vars(Effort())))
    if _SEARCH_SPEC.match(base):
        raise InputError(f"{spec}: a search cannot be the base of another; raise its deals instead")
    return Search(batch_agent(base), Effort(**(written | options)), seed)


def _load_plain(spec: AgentLike, seed: int | None, temperature: float) -> Agent:
    if not isinstance(spec, str | os.PathLike):
        return _require_agent(spec, repr(spec))
    name = os.fspath(spec)
    if isinstance(spec, str):
        name = ALIASES.get(name, name)
        if name in BOTS:
            return Bot(name, seed)
        if name in _SHIPPED:
            return Policy(Weights.load(_SHIPPED[name]), name, seed, temperature)
    path = os.path.expanduser(name)
    if os.path.exists(path):
        return Policy(Weights.load(path), name, seed, temperature)
    if _IMPORT_SPEC.fullmatch(name):
        return _require_agent(_call(name), f"what {name} returned")
    hint = checks.suggestion(name, [*ALIASES, *ALIASES.values()])
    raise InputError(f"unknown agent '{name}': no bot or file has that name.{hint} {_CHOICES}")


def _call(spec: str) -> Any:
    module, attributes = spec.split(":")
    if os.getcwd() not in sys.path:  # an installed command does not look there by itself
        sys.path.append(os.getcwd())
    try:
        factory: Any = importlib.import_module(module)
        for attribute in attributes.split("."):
            factory = getattr(factory, attribute)
        return factory()
    except LostCitiesError:
        raise
    except Exception as error:
        raise InputError(f"cannot load agent '{spec}': {type(error).__name__}: {error}") from error


def _require_agent(agent: Any, what: str) -> Agent:
    if isinstance(agent, type):
        raise InputError(f"{what} is a class; make an instance of it. {_CHOICES}")
    if callable(getattr(agent, "act", None)):
        return agent
    if hasattr(agent, "predict"):
        raise InputError(
            f"{what} is a model and no agent; wrap it with lostcities_env.training.sb3.to_agent"
        )
    raise InputError(f"{what} has no act(view) method. {_CHOICES}")


def batch_agent(spec: AgentLike, seed: int | None = None) -> BatchAgent:
    """Any agent in the form that plays batches. With a seed, built-in agents are repeatable."""
    agent = load_agent(spec)
    if not isinstance(agent, BatchAgent):
        own_name = getattr(agent, "name", None) or type(agent).__name__
        return UserAgent(agent, spec if isinstance(spec, str) else str(own_name))
    return agent if seed is None else agent.seeded(seed)
