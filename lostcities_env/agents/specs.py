"""Agents by name: `NAME`, `NAME[key=value,...]`, and either behind `search:` or `search[...]:`."""

import contextlib
import json
import os
import re
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from .. import literals, user_code
from ..errors import InputError
from ..game import checks
from .base import Agent, BatchAgent, UserAgent
from .bots import BOTS, Bot
from .policy import Policy, SavedAgent, Stored, Weights
from .policy.saved_agent import load_stored
from .search import Effort, Search

AgentLike: TypeAlias = Agent | str | os.PathLike[str]
FindPolicy: TypeAlias = Callable[[str], Stored | None]

ALIASES = {name: f"{name}-v1" for name in ("random", "greedy", "heuristic", "champion")}
SHIPPED = {path.stem: path for path in (Path(__file__).parent / "policy").glob("*.safetensors")}
_SEARCH = re.compile(r"search(\[.*?\])?:(.*)", re.DOTALL)
_CHOICES = (
    f"An agent is {', '.join(ALIASES)}, the path of a policy file or run folder, "
    "module:callable, search:AGENT, or an object with an act(view) method"
)


class Spec(NamedTuple):
    name: str
    brackets: str = ""

    @classmethod
    def parse(cls, text: str) -> "Spec":
        """Split a spec into its name and the options in its last brackets.

        A path may hold others.
        """
        depth, place = 0, len(text)
        for piece in reversed(literals.pieces(text) if text.endswith("]") else []):
            depth, place = depth + (piece == "]") - (piece == "["), place - len(piece)
            if depth == 0:
                return cls(text[:place], text[place:])
        return cls(text)

    @property
    def options(self) -> dict[str, Any]:
        options: dict[str, Any] = {}
        for setting in filter(None, literals.split_commas(self.brackets[1:-1])):
            key, _, text = (part.strip() for part in setting.partition("="))
            if not (key.isidentifier() and text) or key in options:
                raise InputError(
                    f"{self.name}{self.brackets}: expected each option once, as key=value, such as "
                    f"temperature=1 or deals=16, and not '{setting}'"
                )
            quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "\"'"
            options[key] = text[1:-1] if quoted else literals.typed(text)
        return options

    def updated(self, options: dict[str, Any]) -> "Spec":
        """The spec with these options in its brackets, so that the agent's name states them."""
        if not options:
            return self
        settings = (f"{key}={_typed_as(value)}" for key, value in (self.options | options).items())
        return self._replace(brackets=f"[{','.join(settings)}]")

    def __str__(self) -> str:
        return self.name + self.brackets


def _typed_as(value: Any) -> str:
    if isinstance(value, str):
        is_plain = literals.typed(value) == value and re.fullmatch(r"[^\s,\[\]{}'\"]+", value)
        return value if is_plain else f"'{value}'"
    return json.dumps(value) if isinstance(value, bool | None) else str(value)


def load_agent(
    spec: AgentLike,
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
    if temperature != 0:
        options["temperature"] = temperature
    trusted = checks.one_of("trust_code", trust_code, (False, True))
    agent = load_spec(spec, seed, options, trusted)
    if agent is spec or not isinstance(agent, UserAgent):
        return agent
    if agent.digest or agent.name.endswith("]"):
        # The user gets their own object back, so it has to carry what results will call it.
        with contextlib.suppress(AttributeError, ValueError):
            agent.agent._loaded_as = agent.name
    return agent.agent


def batch_agent(
    spec: AgentLike,
    seed: int | None = None,
    find: FindPolicy | None = None,
    trust_code: bool = False,
) -> BatchAgent:
    """Any agent in the form that plays batches. With a seed, built-in agents are repeatable."""
    trusted = checks.one_of("trust_code", trust_code, (False, True))
    agent = _as_batch_agent(load_spec(spec, trusted=trusted, find=find or find_policy), spec)
    return agent if seed is None else agent.seeded(seed)


def stored_agent(
    stored: Stored, name: str, seed: int | None = None, temperature: float = 0.0
) -> BatchAgent:
    """The agent for a stored policy. This runs any code that the policy names.

    The temperature applies only to our own network.
    """
    if isinstance(stored, Weights):
        return Policy(stored, name, seed, temperature)
    loaded = _require_agent(stored._call_loader(), f"what '{stored.loader}' returned")
    agent = _as_batch_agent(loaded, name).named(name)
    agent.digest, agent._trained_on = stored.digest(), stored.rules
    return agent if seed is None else agent.seeded(seed)


def find_policy(name: str) -> Stored | None:
    path = os.path.expanduser(name)
    return load_stored(path) if os.path.exists(path) else None


def stored_behind(spec: AgentLike, find: FindPolicy = find_policy) -> Stored | None:
    """What the file that a spec names holds, if it names one. This runs no code."""
    if not isinstance(spec, str | os.PathLike) or has_no_policy(text := os.fspath(spec)):
        return None
    name = _parse(text, find).name
    return load_stored(shipped) if (shipped := shipped_policy(name, find)) else find(name)


def shipped_policy(name: str, find: FindPolicy = find_policy) -> Path | None:
    """The file of the champion with this name, if there is one.

    A user's own file of that name comes first, except for `champion-v1`, since the user may have
    chosen the name before we shipped a champion under it.
    """
    frozen = ALIASES.get(name, name)
    if frozen in SHIPPED and (frozen == ALIASES["champion"] or find(name) is None):
        return SHIPPED[frozen]
    return None


def has_no_policy(name: str) -> bool:
    """Whether a stored name is that of a bot or of a search."""
    return ALIASES.get(name, name) in BOTS or bool(_SEARCH.match(name))


def file_names_in(spec: str) -> tuple[str, str]:
    """The two parts of a spec that may be a file's name: with its brackets, and without."""
    base = search[2] if (search := _SEARCH.fullmatch(spec)) else spec
    return base, Spec.parse(base).name


def named_policy(name: str) -> Policy | None:
    """The policy that a name in a record refers to. It runs no code, whatever the name says."""
    for candidate in file_names_in(name):
        path = shipped_policy(candidate) or Path(candidate)
        if os.path.isfile(path) or os.path.isfile(path / "policy.safetensors"):
            stored = load_stored(path)
            if isinstance(stored, SavedAgent) or stored.shape.encoder:
                return None
            return Policy(stored, candidate)
    return None


def load_spec(
    spec: AgentLike,
    seed: int | None = None,
    options: dict[str, Any] | None = None,
    trusted: bool = False,
    find: FindPolicy = find_policy,
) -> Any:
    """Load an agent as `load_agent` does. `find` gives the weights at a path, or None."""
    options = options or {}
    if not isinstance(spec, str | os.PathLike):
        _refuse_options(repr(spec), options)
        return _require_agent(spec, repr(spec))
    text = os.fspath(spec)
    if isinstance(spec, str) and (search := _SEARCH.fullmatch(text)):
        effort = Spec("search", search[1] or "").options | options
        return _load_search(search[2], seed, effort, trusted, find)

    parsed = _parse(text, find)
    name, options, parsed = parsed.name, parsed.options | options, parsed.updated(options)
    frozen = ALIASES.get(name, name) if isinstance(spec, str) else ""
    if frozen in BOTS:
        _refuse_options(f"'{name}'", options)
        return Bot(frozen, seed)
    if shipped := shipped_policy(frozen, find):
        weights = Weights.load(shipped)
        return _load_policy(weights, parsed._replace(name=frozen), seed, options, trusted)
    if (found := find(name)) is not None:
        if frozen in SHIPPED:
            warnings.warn(f"{name} is your file of that name, not the shipped one", stacklevel=3)
        return _load_policy(found, parsed, seed, options, trusted)
    if user_code.SPEC.fullmatch(name):
        agent = _require_agent(user_code.call(name, **options), f"what {name} returned")
        return _as_batch_agent(agent, str(parsed)).named(str(parsed))
    hint = checks.suggestion(name, [*ALIASES, *BOTS, *SHIPPED])
    if "[" in name:
        hint += " Options go at the end, between [ and ]."
    raise InputError(f"unknown agent '{name}': no bot or file has that name.{hint} {_CHOICES}")


def _parse(text: str, find: FindPolicy) -> Spec:
    is_file = text.endswith("]") and find(text) is not None
    return Spec(text) if is_file else Spec.parse(text)


def _load_search(
    base: str, seed: int | None, options: dict[str, Any], trusted: bool, find: FindPolicy
) -> Search:
    if "temperature" in options:
        _refuse_options("a search", options)
    checks.known_options(options, list(vars(Effort())))
    if _SEARCH.match(base):
        raise InputError("a search cannot be the base of another; raise its deals instead")
    agent = _as_batch_agent(load_spec(base, trusted=trusted, find=find), base)
    return Search(agent, Effort(**options), seed)


def _load_policy(
    stored: Stored, spec: Spec, seed: int | None, options: dict[str, Any], trusted: bool
) -> BatchAgent:
    checks.known_options(options, ("temperature", "trust_code"))
    trusted |= checks.one_of("trust_code", options.get("trust_code", False), (False, True))
    if (code := own_code(stored)) and not trusted:
        raise InputError(
            f"{spec.name} has its own {code}. Loading it imports and runs that code. If you trust "
            f"it, pass --trust-code, or name the agent as '{spec.name}[trust_code=true]'"
        )
    if isinstance(stored, SavedAgent) and "temperature" in options:
        raise InputError(f"temperature applies only to our own network, not to {spec.name}")
    return stored_agent(stored, str(spec), seed, options.get("temperature", 0.0))


def own_code(stored: Stored) -> str | None:
    """The code that playing this policy would import, in words."""
    if isinstance(stored, SavedAgent):
        return f"loader, {stored.loader}"
    return f"encoder, {stored.shape.encoder.spec}" if stored.shape.encoder else None


def _refuse_options(what: str, options: dict[str, Any]) -> None:
    if "temperature" in options:
        raise InputError(f"temperature applies only to a saved policy, not to {what}")
    if options:
        raise InputError(f"unknown option '{next(iter(options))}': {what} takes no options")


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


def _as_batch_agent(agent: Any, spec: AgentLike) -> BatchAgent:
    if isinstance(agent, BatchAgent):
        return agent
    names = getattr(agent, "_loaded_as", None), getattr(agent, "name", None), type(agent).__name__
    own_name = next(filter(None, names))
    return UserAgent(agent, spec if isinstance(spec, str) else str(own_name))
