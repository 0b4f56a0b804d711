"""Stepping speed, as ratios to peers that are measured in the same run, on one core."""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import random
import statistics
import subprocess
import sys
import tempfile
import time

import gymnasium
import numpy as np
import pettingzoo

import lostcities_env as lc

SECONDS, REPEATS = 0.4, 5


def rate(work):
    """Units a second. `work` returns its units, and the seconds that count if not all do."""
    units = seconds = 0
    deadline = time.perf_counter() + SECONDS
    while (began := time.perf_counter()) < deadline:
        done, timed = work()
        units, seconds = units + done, seconds + (timed or time.perf_counter() - began)
    return units / seconds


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


def vector(games, threads=1):
    """Only `step` is timed, with its observations and masks. Choosing the actions is not."""
    env = gymnasium.make_vec("LostCities-v0", num_envs=games, opponent="random", threads=threads)
    rng, (observation, _) = np.random.default_rng(0), env.reset(seed=0)

    def step():
        nonlocal observation
        mask = observation["action_mask"]
        actions = (rng.integers(1, 2**15, mask.shape, np.int16) * mask).argmax(1)
        began = time.perf_counter()
        observation = env.step(actions)[0]
        return games, time.perf_counter() - began

    for _ in range(160):  # into the middle of the games, where the piles are full
        step()
    return step


def evaluation():
    return lc.evaluate("heuristic", "greedy", 2000).games, None


def gin_rummy():
    import pyspiel

    rules = pyspiel.load_game("gin_rummy")

    def game():
        state, steps = rules.new_initial_state(), 0
        while not state.is_terminal():
            if not state.is_chance_node():
                state.observation_tensor()
                steps += 1
            state.apply_action(random.choice(state.legal_actions()))
        return steps, None

    return game


def stock_sb3():
    from sb3_contrib import MaskablePPO

    model = MaskablePPO("MultiInputPolicy", gymnasium.make("LostCities-v0"), device="cpu")

    def rollout():
        model.learn(model.n_steps)
        return model.n_steps, None

    return rollout


def first_step(cache):
    code = "import lostcities_env as lc; e = lc.env(); e.reset(); e.last(); e.step(8)"
    began, environment = time.perf_counter(), os.environ | {"NUMBA_CACHE_DIR": cache}
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)
    return time.perf_counter() - began


def compare(name, work, peer, target=None):
    """Each is timed right beside the other, so that a machine's changes of pace cancel."""
    work(), peer()
    pairs = [(rate(work), rate(peer)) for _ in range(REPEATS)]
    own, other = map(statistics.median, zip(*pairs, strict=True))
    ratio = statistics.median(a / b for a, b in pairs)
    print(f"| {name} | {own:,.0f} | {other:,.0f} | {ratio:.3g} | {target or ''} |", flush=True)


if __name__ == "__main__":
    tic_tac_toe = aec(pettingzoo.make("aec", "classic/tictactoe-v3"))
    print("| what | a second | its peer | ratio | target |\n|---|---|---|---|---|")
    compare("AEC steps", aec(lc.env()), tic_tac_toe, 10)
    compare("vector steps, 1,024 games", vector(1024), tic_tac_toe, 150)
    compare("games in `lc.evaluate`", evaluation, tic_tac_toe, 2)
    compare("OpenSpiel gin rummy steps", gin_rummy(), tic_tac_toe)
    compare("stock `MaskablePPO` steps", stock_sb3(), tic_tac_toe)
    large = vector(100_000)
    compare("1,000 games, against 100,000", vector(1000), large, "at most 1.5")
    compare("100,000 games on two threads, against one", vector(100_000, threads=2), large)
    with tempfile.TemporaryDirectory() as folder:
        cold, warm = first_step(folder), statistics.median(first_step(folder) for _ in range(5))
    print(f"\nTo the first step: {cold:.1f} s cold, {warm:.2f} s warm.")
    print(f"A game's state: {lc.Game().batch.games.itemsize} bytes.")
