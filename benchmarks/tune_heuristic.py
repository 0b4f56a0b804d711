"""Tune the heuristic's constants by paired games, with an evolution strategy.

Each generation tries mirrored changes on the same deals, against `greedy` and the current
style, and moves along those that gained points.
`heuristic-v1` is frozen: a new result needs a new name.
"""

import argparse

import numpy as np

import lostcities_env as lc
from lostcities_env._core.heuristic import Style
from lostcities_env.agents.bots import Bot


def bot(log_style):
    return Bot("heuristic-v1", style=Style(*np.exp(log_style)))


def tune(generations, trials=16, deals=400, spread=0.2):
    rng, centre = np.random.default_rng(0), np.log(Style())
    for generation in range(generations):
        changes, gains = rng.normal(size=(trials, len(centre))), []
        for trial, change in enumerate(changes):
            games = {"deals": deals, "colors": 5 + trial % 2, "seed": 10**6 + rng.integers(10**9)}
            rival = "greedy" if trial % 8 < 6 else bot(centre)
            up, down = (
                lc.evaluate(bot(centre + sign * spread * change), rival, **games).margin
                for sign in (1, -1)
            )
            gains.append(up - down)
        pace = 1 - 0.8 * generation / generations
        centre = centre + pace * spread * (gains @ changes) / (trials * np.std(gains)) * 2
    return Style(*np.exp(centre).round(2).tolist())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--generations", type=int, default=130)
    print(tune(parser.parse_args().generations))
