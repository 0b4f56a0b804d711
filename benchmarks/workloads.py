"""The work that is timed. It uses only what release 0.4.0 has too, and so runs under either.

As a script, it reads the name of a workload from each line of its input, and prints its rate.
"""

from timing import rate  # isort: skip  (it limits NumPy's threads)

import functools
import itertools
import random
import sys
import tempfile
import time

import gymnasium
import numpy as np

import lostcities_env as lc

INT8 = {"observation_dtype": "int8"}
ENCODER = {"network.encoder": "training.mlp:FlatMlp"}
MAGNET = {"trainer": "training.magnet:Magnet"}
PLAIN_SUBCLASS = {"trainer": "lostcities_env.training.ppo:PpoLearner"}


def aec(env):
    def game():
        env.reset()
        steps = 0
        for _ in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
            else:
                env.step(random.choice(observation["action_mask"].nonzero()[0].tolist()))
                steps += 1
        return steps, None

    return game


def random_actions(masks, rng):
    return (rng.integers(1, 2**15, masks.shape, np.int16) * masks).argmax(-1)


def vector(games, threads=1, dtype="int8", opponent="random"):
    """Only `step` is timed, with its observations and masks. Choosing the actions is not."""
    env = gymnasium.make_vec(
        "LostCities-v0", num_envs=games, opponent=opponent, threads=threads, observation_dtype=dtype
    )
    rng, (observation, _) = np.random.default_rng(0), env.reset(seed=0)

    def step():
        nonlocal observation
        actions = random_actions(observation["action_mask"], rng)
        began = time.perf_counter()
        observation = env.step(actions)[0]
        return games, time.perf_counter() - began

    for _ in range(160):  # into the middle of the games, where the piles are full
        step()
    return step


def single(opponent):
    env = gymnasium.make("LostCities-v0", opponent=opponent, **INT8)

    def game():
        (observation, _), steps, seconds, done = env.reset(), 0, 0, False
        while not done:
            action = random.choice(observation["action_mask"].nonzero()[0].tolist())
            began = time.perf_counter()
            observation, _, done, _, _ = env.step(action)
            steps, seconds = steps + 1, seconds + time.perf_counter() - began
        return steps, seconds

    return game


def on_views(function):
    game, bot, views = lc.Game(seed=0), lc.load_agent("heuristic"), []
    while not game.done:
        views.append(game.view())
        game.step(bot.act(views[-1]))
    return lambda: (len(list(map(function, views))), None)


def training(config, settings, updates):
    """Turns a second, without the first two updates."""
    from lostcities_env.training import train

    def run():
        count, quiet = itertools.count(-1), {"evaluation.deals": 0, "workers": 1, "device": "cpu"}
        with tempfile.TemporaryDirectory() as folder:
            _, first, *_, last = train(
                config, folder, quiet | settings, on_metrics=lambda _row: next(count) < updates
            ).metrics
        return last["turns"] - first["turns"], last["seconds"] - first["seconds"]

    return run


AGAINST_RELEASE = {
    "vector `step()`, 64 games, int8": lambda: vector(64),
    "vector `step()`, 1,024 games, int8": lambda: vector(1024),
    "vector `step()`, 64 games, float32": lambda: vector(64, dtype="float32"),
    "vector `step()`, 1,024 games, float32": lambda: vector(1024, dtype="float32"),
    "AEC steps": lambda: aec(lc.env(**INT8)),
    "`lc.observe(view)`": lambda: on_views(lc.observe),
    "`heuristic.act(view)`": lambda: on_views(lc.load_agent("heuristic").act),
    "`champion.act(view)`": lambda: on_views(lc.load_agent("champion").act),
    "a Gymnasium step against `champion`": lambda: single("champion"),
    "turns trained by `quick`": lambda: training("quick", {}, updates=16),
    "turns trained by `quick` with an encoder": lambda: training("quick", ENCODER, updates=6),
    "turns trained by a subclass with its own loss": lambda: training("quick", MAGNET, updates=6),
    "turns trained by a subclass that overrides nothing": lambda: training(
        "quick", PLAIN_SUBCLASS, updates=6
    ),
    "turns trained by `league`": lambda: training("league", {}, updates=16),
    "turns trained by `sb3`": lambda: training("sb3", {}, updates=2),
    "turns trained by `match`": lambda: training("match", {}, updates=1),
    "turns trained by `champion-1`": lambda: training("champion-1", {}, updates=2),
}

if __name__ == "__main__":
    made = functools.cache(lambda name: AGAINST_RELEASE[name]())
    for line in sys.stdin:
        print(rate(made(line.strip()), duration=0.05), flush=True)
