"""How soon `quick` beats `heuristic`, now and in the last release. It also draws the plot."""

import argparse
import math
import statistics
import sys
import tempfile
from pathlib import Path

from matplotlib.figure import Figure

import lostcities_env as lc
from lostcities_env.training import Run

from release import RELEASE, ROOT, python_with, unpacked

GOAL = 0.6
SNAPSHOTS = ["checkpoint_every=262144", "keep_checkpoints=1000", "evaluation.deals=0"]


def trained(package_folder, out, seed):
    command = ["-m", "lostcities_env", "train", "quick", "--out", out, f"seed={seed}", "device=cpu"]
    if python_with(package_folder, *command, *SNAPSHOTS, stdout=sys.stderr).wait():
        raise SystemExit("a run failed")
    return Run(out)


def curve(run):
    """(seconds, win rate) for each snapshot, measured afterwards so as to cost the run no time."""
    seconds = {0: 0} | {row["turns"]: row["seconds"] for row in run.metrics}
    return [
        (seconds[int(file.stem)], lc.evaluate(file, "heuristic", 2000, seed=1).win_rate)
        for file in sorted(run.path.glob("checkpoints/*.safetensors"))
    ]


def plot(curves, file):
    figure = Figure((7, 3.2), dpi=130, layout="constrained")
    axes = figure.subplots()
    for seed, points in curves.items():
        axes.plot(*zip(*points[1:], strict=True), label=f"seed {seed}")
    axes.axhline(0.5, color="#777777", linewidth=0.8, linestyle="dashed")
    axes.set(xlabel="seconds of training, on one core", ylabel="wins against heuristic", xlim=0)
    axes.yaxis.set_major_formatter(lambda rate, _place: f"{rate:.0%}")
    axes.grid(color="#e8e8e8")
    axes.spines[:].set_visible(False)
    axes.legend(frameon=False, loc="lower right")
    figure.savefig(file)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--plot", type=Path, help="an image file for this checkout's curves")
    args = parser.parse_args()
    releases = {"now": ROOT, RELEASE: unpacked()}
    curves, times = {}, {name: [] for name in releases}
    print(f"| release | seed | seconds to {GOAL:.0%} | turns | final win rate |\n{'|---' * 5}|")
    with tempfile.TemporaryDirectory() as scratch:
        for seed in args.seeds:
            for name, folder in releases.items():
                run = trained(folder, Path(scratch, f"{name}-{seed}"), seed)
                points, final = curve(run), lc.evaluate(run, "heuristic", 4000).win_rate
                times[name].append(next((at for at, rate in points if rate >= GOAL), math.inf))
                curves.setdefault(seed, points)
                turns = run.metrics[-1]["turns"]
                row = f"| {name} | {seed} | {times[name][-1]:.0f} | {turns:,} | {final:.1%} |"
                print(row, flush=True)
    print({name: round(statistics.fmean(seconds)) for name, seconds in times.items()})
    if args.plot:
        plot(curves, args.plot)
