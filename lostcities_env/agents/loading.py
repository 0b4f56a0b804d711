"""From a spec to an agent. A file's own code is imported only through `require_trust`."""

import os
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from .. import checks, user_code
from ..errors import InputError
from ..game.rules import Rules, RulesLike, stated
from ..text import shell
from .base import Agent, BatchAgent, UserAgent
from .bots import Bot
from .policy import Policy, SavedAgent, Stored, Weights
from .policy.architecture import WHOLE_OBSERVATION
from .search import Effort, Search
from .specs import ALIASES, BUILT_IN, Spec, find, options_in

AgentLike: TypeAlias = Agent | str | os.PathLike[str]

_CHOICES = (
    f"An agent is {', '.join(ALIASES)}, the path of a policy file or run folder, "
    "module:callable, search:AGENT, or an object with an act(view) method"
)


def load_agent(
    spec: AgentLike | Spec,
    seed: int | None = None,
    *,
    temperature: float = 0.0,
    trust_code: bool = False,
    **options: Any,
) -> Any:
    """The agent that a spec names. An agent itself is returned as it is.

    Args:
        spec: A bot, `champion`, a policy file or run folder, `module:callable` or `search:SPEC`.
            Options may follow in brackets, as in `champion[temperature=1]`.
        seed: Makes a built-in agent repeatable.
        temperature: Above 0, a saved policy samples its moves.
        trust_code: Lets a policy file import the encoder or the loader that it names.
        options: As in the brackets: a search's effort, or the arguments of a `module:callable`.
    """
    checks.flag("trust_code", trust_code)
    if temperature != 0:
        options["temperature"] = temperature
    if isinstance(spec, str | os.PathLike):
        spec = find(spec)
    if not isinstance(spec, Spec):
        _require_options(options, repr(spec))
        return _require_agent(spec, repr(spec))
    if spec.search is not None:
        return _search(spec, spec.search, seed, trust_code, options)

    name = spec.label(options)
    options = options_in(spec.brackets) | options
    if spec.policy:
        trusted = checks.flag("trust_code", options.pop("trust_code", False)) or trust_code
        require_trust(spec.policy, spec.name, trusted, f"name it as '{spec.name}[trust_code=true]'")
        is_network = isinstance(spec.policy, Weights)
        _require_options(options, spec.name, allowed=["temperature"] if is_network else [])
        agent = _stored_agent(spec.policy, name, seed, **options)
        if spec.built_in:
            agent = agent.changed(trained_on=(), champion_of=spec.policy.trained_on)
            return _labelled(agent, name=name, digest=spec.digest)
        return _labelled(agent, name=name, digest=spec.digest, trained_on=spec.policy.trained_on)
    if spec.built_in:
        _require_options(options, f"'{spec.name}'")
        return Bot(spec.built_in, seed)
    if Spec.parse(spec.name).search is not None:
        raise InputError("a search cannot be the base of another; raise its deals instead")
    if spec.is_code:
        agent = user_code.call(spec.name, **options)
        return _labelled(_require_agent(agent, f"what {spec.name} returned"), name=name)
    hint = checks.suggestion(spec.name, BUILT_IN)
    if "[" in spec.name:
        hint += " Options go at the end, between [ and ]."
    raise InputError(f"unknown agent '{spec.name}': no bot or file has that name.{hint} {_CHOICES}")


def batch_agent(
    spec: AgentLike | Spec, seed: int | None = None, trust_code: bool = False
) -> BatchAgent:
    """Any agent in the form that plays batches. With a seed, built-in agents are repeatable."""
    agent = load_agent(spec, trust_code=trust_code)
    if not isinstance(agent, BatchAgent):
        agent = UserAgent(agent)
    return agent if seed is None else agent.seeded(seed)


def optional_agent(spec: AgentLike | None, trust_code: bool = False) -> BatchAgent | None:
    """As `batch_agent`, for an argument that may be left out."""
    return None if spec is None else batch_agent(spec, trust_code=trust_code)


def learners_agent(policy: Stored, name: str, samples: bool = False) -> BatchAgent:
    """The agent of a policy that a learner in this process has made, whose code is trusted."""
    brackets = "[temperature=1]" if samples and isinstance(policy, Weights) else ""
    return batch_agent(Spec(name, brackets, policy=policy), trust_code=True).named(name)


def require_trust(policy: Stored, name: str, trusted: bool, other_way: str | None = None) -> None:
    """Refuse a policy that names code, unless the user has said that they trust it."""
    if policy.code and policy.code != WHOLE_OBSERVATION and not trusted:
        part = "loader" if isinstance(policy, SavedAgent) else "encoder"
        remedy = f"pass {shell.option('trust_code', True)}"
        if other_way:
            remedy += f", or {other_way}"
        raise InputError(
            f"{name} has its own {part}, {policy.code}. Loading it imports and runs that code. "
            f"If you trust it, {remedy}"
        )


def rules_for(agents: Collection[BatchAgent], rules: RulesLike = None, **keys: Any) -> Rules:
    """The rules given, or else those that the agents were trained on, changed by any keys."""
    if rules is not None:
        return Rules.of(rules, **keys)
    changes = stated(None, **keys)
    names = {replace(own, **changes): agent.name for agent in agents for own in agent.trained_on}
    for agent in agents:
        for own in agent.champion_of:
            its_game = replace(own, **changes)
            if not any(its_game.is_like(game) for game in names):
                names[its_game] = agent.name
    if not names:
        return Rules(**changes)
    first = next(iter(names))
    if len(names) > 1:
        trained = "; ".join(f"{own} ({name})" for own, name in names.items())
        raise InputError(
            f"the agents were trained on different rules: {trained}. Choose the game, as with "
            f"{shell.option('rules', str(first))}"
        )
    return first


def require_known_game(agent: BatchAgent, rules: Rules, remedy: str) -> None:
    """Refuse an opponent that was trained on other cards than those of a game left unstated."""
    for part in agent.parts():
        games = part.trained_on + part.champion_of
        if games and not any(rules.is_like(own) for own in games):
            raise InputError(
                f"{part.name} was trained on the rules {games[0]}, and this game has {rules}. "
                f"Say which you mean, with {remedy}"
            )


def _search(
    spec: Spec, brackets: str, seed: int | None, trust_code: bool, options: dict[str, Any]
) -> Search:
    options = options_in(brackets) | options
    _require_options(options, "a search", allowed=list(vars(Effort())))
    base = batch_agent(replace(spec, search=None), trust_code=trust_code)
    return Search(base, Effort(**options), seed)


def _stored_agent(policy: Stored, name: str, seed: int | None, temperature: float = 0.0) -> Any:
    if not isinstance(policy, SavedAgent):
        return Policy(Weights.of(policy), name, seed, temperature)
    agent = policy.loaded()
    _require_agent(agent, f"what '{policy.loader}' returned")
    policy.require_same_code(agent)
    if isinstance(agent, BatchAgent) and seed is not None:
        return agent.seeded(seed)
    return agent


def _labelled(agent: Any, **label: Any) -> Any:
    """The agent, with what results say of it. A user's object keeps its own type if it can."""
    if isinstance(agent, BatchAgent):
        return agent.changed(**label)
    try:
        object.__setattr__(agent, UserAgent.LABEL, label)
    except (AttributeError, TypeError):  # it has slots
        return UserAgent(agent).changed(**label)
    return agent


def _require_options(options: dict[str, Any], what: str, allowed: Sequence[str] = ()) -> None:
    if "temperature" in options and "temperature" not in allowed:
        raise InputError(
            f"temperature applies only to a saved policy of our network, not to {what}"
        )
    if options and not allowed:
        raise InputError(f"unknown option '{next(iter(options))}': {what} takes no options")
    checks.known_options(options, allowed)


def _require_agent(agent: Any, what: str) -> Agent:
    if isinstance(agent, type):
        raise InputError(f"{what} is a class; make an instance of it. {_CHOICES}")
    if any(callable(getattr(agent, method, None)) for method in ("act", "new_game")):
        return agent
    if hasattr(agent, "predict"):
        raise InputError(
            f"{what} is a model and no agent; wrap it with lostcities_env.training.sb3.to_agent"
        )
    raise InputError(f"{what}, of type {type(agent).__name__}, has no act(view) method. {_CHOICES}")
