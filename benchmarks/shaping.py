"""Whether settings that users would try fall into a trap: paced, and on the ramp of 0.2.0."""

import argparse
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import fmean

import lostcities_env as lc
from lostcities_env.training import Run

from release import RELEASE, ROOT, python_with, unpacked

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
FEWEST_EXPEDITIONS, FEWEST_WAGERS = 2, 1


def trained(package_folder, setting, turns, seed, horizon):
    """The last tenth of the run's training games, and its policy's 4,000 against `heuristic`."""
    with tempfile.TemporaryDirectory() as out:
        keys = [f"budget.turns={turns}", "budget.minutes=null", "evaluation.deals=0", "device=cpu"]
        keys += [] if "horizon" in setting else [f"ppo.horizon={horizon}"]
        command = ["-m", "lostcities_env", "train", "quick", "--out", out, f"seed={seed}", *keys]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        process = python_with(package_folder, *command, *setting.split(), **pipes)
        if (log := process.communicate()[0]) and process.returncode:
            raise SystemExit(log)
        run = Run(out)
        last_rows = [row for row in run.metrics if row["progress"] > 0.9 and "wagers" in row]
        habits = [fmean(row[name] for row in last_rows) for name in ("expeditions", "wagers")]
        result = lc.evaluate(out, "heuristic", 2000, rounds=run.config.env.rounds, trust_code=True)
        return habits, result


def habits_text(expeditions, wagers):
    text = f"{expeditions:.1f}, {wagers:.1f}"
    return f"**{text}**" if expeditions < FEWEST_EXPEDITIONS or wagers < FEWEST_WAGERS else text


def cell(habits, result):
    saved = habits_text(result.expeditions, result.wagers)
    return f"{result.win_rate:.0%} ({habits_text(*habits)}; {saved})"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, nargs="+", default=[330_000, 1_000_000])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--horizon", type=int, default=32, help="for both releases alike")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--no-peer", action="store_true", help=f"leave out release {RELEASE}")
    args = parser.parse_args()
    folders = {"paced": ROOT} | ({} if args.no_peer else {"ramp": unpacked()})
    columns = [(name, turns) for turns in args.turns for name in folders]

    print("Wins against heuristic (expeditions, wagers in training; those of the saved policy).\n")
    print("| `quick`, with |", " | ".join(f"{name}, {turns:,}" for name, turns in columns), "|")
    print("|---" * (1 + len(columns)) + "|")
    with ThreadPoolExecutor(args.jobs) as pool:
        start = partial(pool.submit, trained, seed=args.seed, horizon=args.horizon)
        rows = {s: [start(folders[name], s, turns) for name, turns in columns] for s in SETTINGS}
        for setting, runs in rows.items():
            cells = " | ".join(cell(*run.result()) for run in runs)
            print(f"| {f'`{setting}`' if setting else 'nothing changed'} | {cells} |", flush=True)
