"""Whether settings that users would try fall into a trap: never playing, or never wagering."""

import argparse
import tempfile
from pathlib import Path
from statistics import fmean

import lostcities_env as lc
from lostcities_env.training import load_config, sweep

SETTINGS = [
    "",
    "ppo.learning_rate=0.001",
    "ppo.learning_rate=0.003",
    "ppo.learning_rate=0.035",
    "ppo.optimizer=adam ppo.learning_rate=0.001",
    "ppo.optimizer=adam ppo.learning_rate=0.005",
    "env.num_envs=2048",
    "ppo.horizon=4",
    "ppo.horizon=4 env.num_envs=1024 ppo.learning_rate=0.02",
    "ppo.gae_lambda=0.2",
    "ppo.gae_lambda=0.95",
    "network.encoder=training.mlp:FlatMlp",
    "network.encoder=training.transformer:ColorTransformer",
    "trainer=sb3",
    "env.rounds=3",
    "opponent=heuristic",
]
TURNS = (330_000, 1_000_000)
FEWEST_EXPEDITIONS, FEWEST_WAGERS = 2, 1


def cell(run):
    """Its win rate, with a cross if its last training games or its saved policy show a trap."""
    rows = [row for row in run.metrics if row["progress"] > 0.9 and "wagers" in row]
    result = lc.evaluate(run, "heuristic", 2000, trust_code=True)
    expeditions = min(fmean(row["expeditions"] for row in rows), result.expeditions)
    wagers = min(fmean(row["wagers"] for row in rows), result.wagers)
    is_trapped = expeditions < FEWEST_EXPEDITIONS or wagers < FEWEST_WAGERS
    return f"{result.win_rate:.0%}{' ✗' * is_trapped}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=f"{__doc__} Run it from the repository's top.")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=2)
    args = parser.parse_args()
    configs = [load_config("quick", ["evaluation.deals=0", *text.split()]) for text in SETTINGS]

    print("| `quick`, with |", " | ".join(f"{turns:,} turns" for turns in TURNS), "|")
    print("|---|---|---|")
    with tempfile.TemporaryDirectory() as out:
        done = sweep(configs, Path(out), {"budget.turns": TURNS, "seed": args.seed}, args.jobs)
        if done.failed:
            raise SystemExit(done.failed)
        for setting, *runs in zip(SETTINGS, done.runs[::2], done.runs[1::2], strict=True):
            label = f"`{setting}`" if setting else "nothing changed"
            print(f"| {label} | {' | '.join(map(cell, runs))} |", flush=True)
