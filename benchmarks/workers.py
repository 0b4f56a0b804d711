"""Two workers in one run, against two runs side by side, which is all that two cores can give."""

import subprocess
import sys
import tempfile
from pathlib import Path

from lostcities_env.training import Run

from timing import HEADER, compare


def turns_per_second(*workers_of_runs):
    with tempfile.TemporaryDirectory() as folder:
        runs = [Run(Path(folder, str(number))) for number in range(len(workers_of_runs))]
        command = [sys.executable, "-m", "lostcities_env", "train", "quick", "device=cpu"]
        command += ["budget.minutes=0.15", "evaluation.deals=0"]
        processes = [
            subprocess.Popen([*command, f"workers={workers}", "--out", run], stdout=sys.stderr)
            for run, workers in zip(runs, workers_of_runs, strict=True)
        ]
        if any(process.wait() for process in processes):
            raise SystemExit("a run failed")
        spans = [(run.metrics[1], run.metrics[-2]) for run in runs]
    return sum((b["turns"] - a["turns"]) / (b["seconds"] - a["seconds"]) for a, b in spans)


if __name__ == "__main__":
    print(HEADER)
    compare("`workers: 2`", lambda: turns_per_second(2), lambda: turns_per_second(1, 1), repeats=5)
