"""What search gains over its own base agent, against the time that it takes on one core."""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import argparse
import time

import lostcities_env as lc

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("specs", nargs="*", default=["search:champion"])
    parser.add_argument("--deals", type=int, default=600)
    args = parser.parse_args()
    for spec in args.specs:
        base = spec.split(":", 1)[1]
        lc.evaluate(spec, base, deals=1, seed=1)  # compiles
        began = time.process_time()
        result = lc.evaluate(spec, base, args.deals)
        seconds = (time.process_time() - began) / (result.games * result.length / 2)
        (low, high), (worst, best) = result.margin_ci, result.win_rate_ci
        print(
            f"| `{result.agent}` | {seconds:.3f} | {result.deals} "
            f"| {result.margin:+.1f} ({low:+.1f} to {high:+.1f}) "
            f"| {result.win_rate:.1%} ({worst:.1%} to {best:.1%}) |",
            flush=True,
        )
