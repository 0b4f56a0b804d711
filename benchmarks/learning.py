"""Training speed: how it scales to two workers, and how soon it overtakes the earlier recipe."""

import argparse
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from spike_agent import load_spike

import lostcities_env as lc
from lostcities_env.training import train


def scaling(folder, repeats=3):
    def speed(workers, repeat):
        settings = {"workers": workers, "budget.minutes": 0.2, "evaluation.deals": 0}
        rows = train("quick", folder / f"speed-{workers}-{repeat}", settings).metrics
        return (rows[-1]["turns"] - rows[1]["turns"]) / (rows[-1]["seconds"] - rows[1]["seconds"])

    pairs = [(speed(1, repeat), speed(2, repeat)) for repeat in range(repeats)]
    for one, two in pairs:
        print(f"turns a second: {one:,.0f} on one worker, {two:,.0f} on two")
    print(
        f"median ratio {statistics.median(two / one for one, two in pairs):.2f}; the target is 1.7"
    )


def race(folder, spike, seeds):
    for seed in seeds:
        rival = folder / f"spike-{seed}.npz"
        command = [
            sys.executable,
            "-B",
            "learn.py",
            "--seconds=180",
            f"--seed={seed}",
            f"--out={rival}",
        ]
        subprocess.run(command, cwd=spike, check=True, stdout=sys.stderr)
        for seconds in (90, 60):
            settings = {"seed": seed, "workers": 1, "budget.minutes": seconds / 60}
            run = train("quick", folder / f"quick-{seed}-{seconds}", settings)
            result = lc.evaluate(run, load_spike(spike, rival), deals=4000)
            low, high = result.win_rate_ci
            print(
                f"seed {seed}: quick after {seconds} s wins {result.win_rate:.1%} "
                f"({low:.1%} to {high:.1%}) against the spike after 180 s",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spike", type=Path, help="the folder with the spike's learn.py")
    parser.add_argument("--seeds", type=int, nargs="*", default=[0, 1, 2])
    parser.add_argument("--skip-scaling", action="store_true")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if not args.skip_scaling:
            scaling(Path(scratch))
        if args.spike:
            race(Path(scratch), args.spike.resolve(), args.seeds)
