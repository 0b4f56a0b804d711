"""The public names of the installed release, with their signatures.

At each release, save them: `python tests/public_names.py > tests/data/release-X/names.json`.
"""

import importlib
import inspect
import json
import tempfile
import warnings

import gymnasium
import typer

import lostcities_env as lc
from lostcities_env import errors, training
from lostcities_env.cli.app import app
from lostcities_env.training import exploit, sb3

TINY = {"budget.turns": 1, "env.num_envs": 4, "ppo.horizon": 2, "evaluation.deals": 1}


def parameters(function):
    """Each parameter as it would be written in a `def`. A keyword-only one starts with `:`."""
    marks = {"KEYWORD_ONLY": ":", "VAR_POSITIONAL": "*", "VAR_KEYWORD": "**"}
    return [
        marks.get(p.kind.name, "") + p.name + ("" if p.default is p.empty else "=")
        for p in inspect.signature(function).parameters.values()
    ]


def accepts_all_calls(old, new):
    """Whether each call that fitted the old parameters fits the new ones."""

    def by_position(listed):
        return [p.rstrip("=") for p in listed if p[0] not in ":*"]

    def required(listed):
        return {p.lstrip(":") for p in listed if p[0] != "*" and p[-1] != "="}

    def names(listed):
        return {p.count("*") * "*" or p.strip(":=") for p in listed}

    same_order = by_position(new)[: len(by_position(old))] == by_position(old)
    return same_order and names(old) <= names(new) and required(new) <= required(old)


def is_ours(thing):
    return (getattr(thing, "__module__", None) or "").startswith("lostcities_env")


def members(thing):
    """The names of a class or an object, less those that come from another library's base class."""
    bases = (thing if inspect.isclass(thing) else type(thing)).__mro__
    own = set() if inspect.isclass(thing) else set(getattr(thing, "__dict__", ()))
    names = own.union(*(vars(base) for base in bases if is_ours(base)))
    for name in sorted(name for name in names if not name.startswith(("_", "model_"))):
        member = getattr(thing, name) if name not in properties(bases) else None
        yield name, parameters(member) if inspect.isroutine(member) and is_ours(member) else None


def properties(bases):
    return {n for base in bases for n, member in vars(base).items() if isinstance(member, property)}


def exported():
    modules = [lc, training, sb3]
    if lc.__version__ != "0.1.0":
        modules.append(importlib.import_module("lostcities_env.training.ppo"))
    found = {f"{m.__name__}.{name}": getattr(m, name) for m in modules for name in m.__all__}
    found |= {f"errors.{n}": error for n, error in vars(errors).items() if n.endswith("Error")}
    return found | {"exploit": exploit.exploit}


def returned(folder):
    """One of each kind of object that the public functions give."""
    game, policy = lc.Game(seed=0), lc.load_agent("champion")
    ladder, run = lc.ladder(["greedy", "random"], 1), training.train(TINY, folder)
    found = {
        "game": game,
        "view": game.view(),
        "record": game.record(),
        "vector_game": lc.VectorGame(1),
        "aec": lc.raw_env(),
        "single": gymnasium.make("LostCities-v0").unwrapped,
        "vector": gymnasium.make_vec("LostCities-v0"),
        "bot": lc.load_agent("greedy"),
        "search": lc.load_agent("search:greedy"),
        "policy": policy,
        "policy.network": policy.network,
        "policy.weights": policy.weights,
        "ladder": ladder,
        "rating": ladder.ratings[0],
        "result": ladder.pairings[0],
        "run": run,
        "config": run.config,
        "sb3_env": sb3.LostCitiesVecEnv(1),
        "self_play_callback": sb3.SelfPlayCallback(),
    }
    found |= {f"config.{name}": part for name, part in run.config if is_ours(part)}
    return found if lc.__version__ == "0.1.0" else found | returned_since_0_2_0(run)


def returned_since_0_2_0(run):
    from lostcities_env.training.ppo import PpoLearner

    class Spy(PpoLearner):
        def __init__(self, setup):
            super().__init__(setup)
            found.update(setup=setup, workers=setup.workers, learner=self)

        def samples(self, rollout, schedule):
            found.update(rollout=rollout, turns=rollout.turns, schedule=schedule)
            return super().samples(rollout, schedule)

    game, comparison = lc.Game(seed=0), training.compare(run)
    game.step(8)
    review = lc.review(game.record())
    found = {
        "review": review,
        "move": review.moves[0],
        "mixture": lc.Mixture(["greedy"]),
        "network": training.load_network("champion"),
        "comparison": comparison,
        "group": comparison.groups[0],
        "log": comparison.groups[0].logs[0],
        "sweep": training.sweep(TINY, run.path.parent, {}),
    }
    globals()["Spy"] = Spy
    training.train(TINY, run.path.parent / "spied", {"trainer": f"{__name__}:Spy"})
    return found | {"collector": found["learner"].collectors[0]}


def public_names():
    """For each name, its parameters if it is a function or a class of ours, and else None."""
    names = {}
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        for name, thing in exported().items():
            is_error = inspect.isclass(thing) and issubclass(thing, Exception)
            takes_arguments = callable(thing) and not is_error and thing is not training.Config
            names[name] = parameters(thing) if takes_arguments else None
            if inspect.isclass(thing):
                names |= {f"{name}.{member}": listed for member, listed in members(thing)}
        for name, thing in returned(f"{folder}/run").items():
            names |= {f"{name}.{member}": listed for member, listed in members(thing)}
    for name, command in typer.main.get_command(app).commands.items():
        names |= {f"lostcities {name} {flag}": None for p in command.params for flag in p.opts}
    return names


if __name__ == "__main__":
    lines = (f"{json.dumps(name)}: {json.dumps(listed)}" for name, listed in public_names().items())
    print("{\n" + ",\n".join(lines) + "\n}")
