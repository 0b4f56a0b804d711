"""Stepping speed, as ratios to peers that are measured in the same run, on one core."""

from timing import HEADER, compare, rate  # isort: skip  (it limits NumPy's threads)

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial

import gymnasium
import pettingzoo

import lostcities_env as lc

from workloads import aec, vector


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


if __name__ == "__main__":
    tic_tac_toe = aec(pettingzoo.make("aec", "classic/tictactoe-v3"))
    as_default = vector(1024, dtype="float32", opponent="heuristic")
    large = vector(100_000)
    print(HEADER)
    for name, work, peer in (
        ("AEC steps, with the defaults", aec(lc.env()), tic_tac_toe),
        ("vector steps, with the defaults", as_default, tic_tac_toe),
        ("vector steps, int8 against `random`", vector(1024), tic_tac_toe),
        ("games in `lc.evaluate`", evaluation, tic_tac_toe),
        ("OpenSpiel gin rummy steps", gin_rummy(), tic_tac_toe),
        ("stock `MaskablePPO` steps", stock_sb3(), tic_tac_toe),
        ("100,000 games, against 1,000", large, vector(1000)),
        ("100,000 games on two threads, against one", vector(100_000, threads=2), large),
    ):
        compare(name, partial(rate, work), partial(rate, peer))
    with tempfile.TemporaryDirectory() as folder:
        cold, warm = first_step(folder), statistics.median(first_step(folder) for _ in range(5))
    print(f"\nTo the first step: {cold:.1f} s cold, {warm:.2f} s warm.")
    print(f"A game's state: {lc.Game().batch.games.itemsize} bytes.")
