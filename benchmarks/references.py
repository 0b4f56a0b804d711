"""Make the benchmark's reference results, its players' scores, and their figure.

From the top of the repository: python benchmarks/references.py runs/references --jobs 2
Run it again to go on. With --method or --task, the other results stay as they are.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from lostcities_env.agents.specs import CHAMPIONS
from lostcities_env.benchmark import TASKS, score
from lostcities_env.benchmark.standings import Standings, references, task_rows
from lostcities_env.benchmark.tasks import OPPONENT
from lostcities_env.evaluation.judges import shipped

from tuning import tasks_of

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "lostcities_env" / "benchmark"
METHODS = ("efficient", "mmd", "plain", "sb3", "dqn", "quick")
SCORES = ("win_rate", "win_rate_ci", "margin", "margin_ci")


def config_of(method):
    """`quick` is the row for no tuning. Each other method has a config for each of its tasks."""
    return "quick" if method == "quick" else f"benchmarks/tuned/{method}"


def measure(method, task, folder, jobs):
    flags = ["--out", folder / method, "--task", task, "--jobs", str(jobs)]
    command = [sys.executable, "-m", "lostcities_env", "benchmark", config_of(method), *flags]
    subprocess.run(command, cwd=ROOT, check=True)
    return json.loads((folder / method / "results.json").read_bytes())[task]


def store(method, task, entry):
    file = PACKAGE / "references.json"
    stored = json.loads(file.read_bytes())
    entries = stored.get(task, {}) | {method: entry}
    stored[task] = {name: entries[name] for name in METHODS if name in entries}
    write(file, {name: stored[name] for name in TASKS if name in stored})


def players_of(task):
    players = {}
    for name in dict.fromkeys(["greedy-v1", OPPONENT, task.reference_player]):
        result = score(shipped(name) if name in CHAMPIONS else name, task)
        players[name] = {key: getattr(result, key) for key in SCORES}
    return players


def write(file, content):
    file.write_text(json.dumps(content, indent=1) + "\n", "utf-8")


def draw():
    methods = references()
    rows = {name: task_rows(task, methods) for name, task in TASKS.items()}
    figure = Standings(rows, left_out={}).plot()
    (ROOT / "docs/images/benchmark.png").write_bytes(figure.as_file(".png", dpi=100))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--method", action="append", choices=METHODS, help="all of them if unset")
    parser.add_argument("--task", action="append", choices=TASKS, help="all of them if unset")
    parser.add_argument("--jobs", type=int, default=1)
    args = parser.parse_args()
    if not args.method:
        write(PACKAGE / "players.json", {name: players_of(task) for name, task in TASKS.items()})
    for task in args.task or TASKS:
        for method in args.method or METHODS:
            if task in tasks_of(method):
                store(method, task, measure(method, task, args.folder.resolve(), args.jobs))
    draw()
