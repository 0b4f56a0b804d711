"""Train by self-play from Python, stop early if it goes well, and measure the result.

python training/selfplay.py runs/script seed=1
"""

import sys

import lostcities_env as lc
from lostcities_env.training import train


def keep_going(row):
    return row.get("win_rate_low", 0) < 0.6


if __name__ == "__main__":
    out, *overrides = sys.argv[1:] or ["runs/script"]
    run = train("quick", out, overrides, on_metrics=keep_going)
    print(lc.evaluate(run.policy, "heuristic"))
