"""Make the benchmark's reference results, and their figure. It takes about two core-hours.

From the top of the repository: python benchmarks/references.py runs/references --jobs 2
Run it again to go on.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from lostcities_env.benchmark import TASKS

ROOT = Path(__file__).parents[1]
ONE_GAME = [name for name, task in TASKS.items() if len(task.training_rules) == 1]
METHODS = {
    "quick": (["quick"], list(TASKS)),
    "plain": (["plain"], list(TASKS)),
    "sb3": (["sb3"], ONE_GAME),
    "dqn": (["training/dqn.yaml", "budget=null"], ONE_GAME),
}


def measure(folder, jobs):
    references = {task: {} for task in TASKS}
    for method, (config, tasks) in METHODS.items():
        flags = ["--out", folder / method, f"--jobs={jobs}", *(f"--task={task}" for task in tasks)]
        command = [sys.executable, "-m", "lostcities_env", "benchmark", *config, *flags]
        subprocess.run(command, cwd=ROOT, check=True)
        for task, entry in json.loads((folder / method / "results.json").read_bytes()).items():
            references[task][method] = entry
    return references


def draw(references):
    figure = Figure((11, 2.8), layout="constrained")
    panels = figure.subplots(1, len(TASKS), sharey=True)
    for axes, (task, methods) in zip(panels, references.items(), strict=True):
        for place, entry in enumerate(methods.values()):
            rates = 100 * np.array(entry["win_rates"])
            axes.bar(place, rates.mean(), color=f"C{place}", alpha=0.45)
            axes.plot(
                place + np.linspace(-0.2, 0.2, len(rates)), rates, "o", color=f"C{place}", ms=3
            )
        axes.axhline(50, color="#777777", linewidth=0.8, linestyle="dashed")
        axes.set_xticks(range(len(methods)), methods)
        axes.set_xlim(-0.6, len(METHODS) - 0.4)
        axes.set_title(task, fontsize="medium")
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("wins against heuristic-v1, %")
    return figure


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--jobs", type=int, default=1)
    args = parser.parse_args()
    results = measure(args.folder.resolve(), args.jobs)
    text = json.dumps(results, indent=1) + "\n"
    (ROOT / "lostcities_env/benchmark/references.json").write_text(text, "utf-8")
    draw(results).savefig(ROOT / "docs/images/benchmark.png", dpi=110)
