"""What each part of the recipe is worth: train without it, for the same number of turns."""

import argparse
import statistics
import tempfile

import lostcities_env as lc
from lostcities_env.training import train

# So short a run needs a longer ramp and more steps than `quick`, or it never learns to wager.
SHORT_RUN = {"shaping.ramp": 0.2, "ppo.minibatch": 1024}
WITHOUT = {
    "nothing": {},
    "SOAP": {"ppo.optimizer": "adam", "ppo.learning_rate": 0.005},
    "subtracting luck": {"ppo.subtract_luck": False},
    "shaping": {"shaping.ramp": 0},
    "the log barrier": {"ppo.barrier": 0},
    "the warm-up": {"ppo.warmup": 0},
    "the belief head": {"ppo.belief_weight": 0},
    "averaging weights": {"ppo.average_updates": 1},
}


def win_rate(overrides, seed, turns):
    budget = {"seed": seed, "budget.minutes": None, "budget.turns": turns, "evaluation.deals": 0}
    with tempfile.TemporaryDirectory() as folder:
        return lc.evaluate(
            train("quick", folder, budget | SHORT_RUN | overrides), deals=4000
        ).win_rate


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--turns", type=int, default=800_000)
    args = parser.parse_args()
    for part, overrides in WITHOUT.items():
        mean = statistics.fmean(win_rate(overrides, seed, args.turns) for seed in args.seeds)
        print(f"| {part} | {mean:.1%} |", flush=True)
