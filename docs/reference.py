"""The reference pages, from the docstrings and from the commands' help."""

import dataclasses
import inspect
import re

import typer

import lostcities_env as lc
from lostcities_env import errors, open_spiel, training
from lostcities_env.cli.app import app
from lostcities_env.envs.aec import LostCitiesAEC
from lostcities_env.envs.single import LostCitiesEnv
from lostcities_env.envs.text import LostCitiesTextEnv
from lostcities_env.envs.vector import LostCitiesVectorEnv
from lostcities_env.training import ppo, sb3
from lostcities_env.training.exploit import exploit

ENVIRONMENTS = (LostCitiesAEC, LostCitiesEnv, LostCitiesVectorEnv, LostCitiesTextEnv)
EVERYDAY = (
    *("env", "VectorGame", "evaluate", "load_agent", "ObservationAgent", "Game", "Rules", "ladder"),
    *("collect", "replay"),
    *("train", "load_config", "Run", "sweep", "compare", "load_network", "save_network"),
)
# Methods that serve the package's other layers.
INNER = {
    *("actions", "as_fields", "block_width", "changed", "choose", "code", "critic_width"),
    *("decision", "draw_luck", "evaluations_after", "expected_leads", "failure", "flat"),
    *("follow_games", "gates", "has_begun", "in_words", "is_like", "named", "opponents"),
    *(
        "outputs",
        "owns",
        "play",
        "play_logged",
        "play_seats",
        "prior",
        "read",
        "require_present_observations",
    ),
    "turn_probabilities",
    *("seeded", "seed_opponent", "parts", "minibatch_of", "as_read", "loaded", "may_keep_state"),
    *("reseed", "state_holder", "not_for_many_games"),
    *("Log.state", "shortfall", "scored_turns", "Group.scores", "last_checkpoint"),
    *("require_same_code", "require_finite_tensors", "shape", "state_after", "tensors"),
    *(
        "trained_heads",
        "trained_on",
        "champion_of",
        "evaluation_rules",
        "every_rules",
        "course",
        "encode",
        "on_common_deals",
        "table",
        "caption",
        "measure",
    ),
    *("ask", "part_in", "fallbacks_by_agent"),
    *("turns", "Game.under", "win_value", "Finished.of", "Game.of", "Weights.of"),
}


def exported(module):
    """The module's public names, with the everyday ones first."""
    names = [name for name in (*EVERYDAY, *module.__all__) if name in module.__all__]
    return {
        name: getattr(module, name)
        for name in names
        if name not in ("__version__", "benchmark", "TASKS")
    }


def sections():
    every_error = {n: e for n, e in vars(errors).items() if n.endswith("Error")}
    return {
        "`lostcities_env`": {n: v for n, v in exported(lc).items() if n not in every_error},
        "`lostcities_env.benchmark`": exported(lc.benchmark),
        "`lostcities_env.training`": exported(training)
        | {
            "Network": training.Network,
            "Workers": training.Workers,
            "random_weights": training.random_weights,
            "exploit.exploit": exploit,
        },
        "`lostcities_env.training.ppo`": exported(ppo),
        "`lostcities_env.training.sb3`": exported(sb3),
        "`lostcities_env.open_spiel`": exported(open_spiel),
        "Environments": {environment.__name__: environment for environment in ENVIRONMENTS},
        "`lostcities_env.errors`": every_error,
    }


def arguments(function):
    """The signature without its annotations, which `help()` shows."""
    if (
        not callable(function)
        or is_plain_data(function)
        or (
            inspect.isclass(function)
            and (issubclass(function, Exception) or getattr(function, "_is_protocol", False))
        )
    ):
        return ""
    signature = inspect.signature(function)
    kept = [p for name, p in signature.parameters.items() if name != "self"]
    bare = [parameter.replace(annotation=parameter.empty) for parameter in kept]
    text = str(signature.replace(parameters=bare, return_annotation=signature.empty))
    return re.sub(r"<function (\w+) at \w+>", r"lc.\1", text)


def is_plain_data(thing):
    return dataclasses.is_dataclass(thing) or hasattr(thing, "_fields") or thing is training.Config


def as_markdown(docstring):
    prose, _, listed = inspect.cleandoc(docstring).partition("Args:\n")
    items = re.sub(r"(?m)^ {4}(\w+):", r"- `\1`:", re.sub(r"\n {8}", " ", listed))
    return prose + items


def members(cls):
    """Its own public methods and properties, less those that a library's base class explains."""
    ours = [base for base in cls.__mro__ if base.__module__.startswith("lostcities_env")]
    theirs = {name for base in cls.__mro__ if base not in ours for name in vars(base)}
    for name in sorted({name for base in ours for name in vars(base)} - INNER):
        member = inspect.getattr_static(cls, name)
        is_inner = name[0] == "_" or f"{cls.__name__}.{name}" in INNER
        if not is_inner and isinstance(member, property | classmethod | type(members)):
            docstring = next(filter(None, (docstring_in(base, name) for base in ours)), None)
            if docstring or name not in theirs:
                yield name, getattr(cls, name), docstring


def docstring_in(cls, name):
    return getattr(cls, name).__doc__ if name in vars(cls) else None


def fields(cls):
    """Each with the comment that ends its line in the source."""
    comments = dict(re.findall(r"(?m)^    (\w+): .*  # (.*)", inspect.getsource(cls)))
    for name in (name for name in inspect.get_annotations(cls) if name[0] != "_"):
        yield f"`{name}` ({comments[name]})" if name in comments else f"`{name}`"


def entry(name, thing):
    if not thing.__doc__ or thing.__doc__.startswith(f"{thing.__name__}("):
        raise ValueError(f"{name} has no docstring")
    yield from (f"### `{name}{arguments(thing)}`", "", as_markdown(thing.__doc__), "")
    if not inspect.isclass(thing):
        return
    if is_plain_data(thing):
        yield from ("Fields: " + ", ".join(fields(thing)), "")
    for member_name, member, docstring in members(thing):
        if not docstring:
            raise ValueError(f"{name}.{member_name} has no docstring")
        first, _, rest = as_markdown(docstring).partition("\n")
        yield f"- **`{member_name}{arguments(member)}`**: {first}"
        yield from (f"  {line}" for line in rest.splitlines() if line)
    yield ""


def python_lines():
    lines = []
    for title, things in sections().items():
        lines += [f"## {title}", ""]
        lines += [line for name, thing in things.items() for line in entry(name, thing)]
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).splitlines()


def command_lines():
    for name, command in typer.main.get_command(app).commands.items():
        yield from (f"## `lostcities {name}`", "", command.help, "")
        if command.params:
            yield from ("| argument | default | meaning |", "|---|---|---|")
        for parameter in command.params:
            first = parameter.opts[0]
            shown = first if first.startswith("-") else parameter.metavar or first.upper()
            unset = parameter.default is None or parameter.default is False
            default = (
                "required" if parameter.required else "" if unset else f"`{parameter.default}`"
            )
            yield f"| `{shown.replace('|', ' or ')}` | {default} | {parameter.help} |"
        yield ""
