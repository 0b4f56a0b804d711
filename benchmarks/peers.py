"""Our vector environment beside other libraries' card games, on one core.

`make bench-peers` installs them in an environment of its own, and runs this. As for ours, only the
step is timed, with its observations, masks and resets. Choosing the actions is not.
"""

from timing import HEADER, compare, rate  # isort: skip  (it limits NumPy's threads)

import random
import time
from functools import partial

import jax
import jaxmarl
import numpy as np
import pgx
import pyspiel
from pgx.experimental import auto_reset

from workloads import random_actions, vector

GAMES = 1024


def in_jax(init, step, masks_of):
    """`step(key, state, action)` and `init(key)` are for one game."""
    rng, keys = np.random.default_rng(0), jax.random.split(jax.random.PRNGKey(0), GAMES)
    state = jax.vmap(init)(keys)

    @jax.jit
    @jax.vmap
    def step_all(key, state, action):
        key, used = jax.random.split(key)
        return key, step(used, state, action)

    def work():
        nonlocal keys, state
        actions = random_actions(np.asarray(masks_of(state)), rng)
        began = time.perf_counter()
        keys, state = jax.block_until_ready(step_all(keys, state, actions))
        return GAMES, time.perf_counter() - began

    for _ in range(50):  # JAX compiles more than once, as the state's types settle
        work()
    return work


def in_pgx(name):
    env = pgx.make(name)
    step = auto_reset(env.step, env.init)
    work = in_jax(env.init, lambda k, s, a: step(s, a, k), lambda s: s.legal_action_mask)
    return work, f"{np.prod(env.observation_shape)} values"


def hanabi_in_jaxmarl():
    env = jaxmarl.make("hanabi")

    def with_masks(observations, state):
        legal = env.get_legal_moves(state)
        return observations, state, jax.numpy.stack([legal[agent] for agent in env.agents])

    def step(key, before, actions):
        return with_masks(
            *env.step(key, before[1], dict(zip(env.agents, actions, strict=True)))[:2]
        )

    work = in_jax(lambda key: with_masks(*env.reset(key)), step, lambda state: state[2])
    return work, f"{env.obs_size} values for each of two players"


def hanabi_in_open_spiel():
    rules = pyspiel.load_game("hanabi")

    def game():
        began, choosing = time.perf_counter(), 0
        state, steps = rules.new_initial_state(), 0
        while not state.is_terminal():
            if not state.is_chance_node():
                state.observation_tensor()
                steps += 1
            legal, paused = state.legal_actions(), time.perf_counter()
            action = random.choice(legal)
            choosing += time.perf_counter() - paused
            state.apply_action(action)
        return steps, time.perf_counter() - began - choosing

    return game, f"{rules.observation_tensor_size()} values"


if __name__ == "__main__":
    ours = partial(rate, vector(GAMES))
    print(HEADER)
    for name, (work, size) in {
        "Pgx's Leduc hold'em": in_pgx("leduc_holdem"),
        "Pgx's Sparrow Mahjong": in_pgx("sparrow_mahjong"),
        "JaxMARL's Hanabi": hanabi_in_jaxmarl(),
        "OpenSpiel's Hanabi, one game at a time": hanabi_in_open_spiel(),
    }.items():
        compare(f"{name}: {size}", ours, partial(rate, work))
