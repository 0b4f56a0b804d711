"""What search gains over its own base agent, against the time that it takes on one core."""

import timing  # isort: skip  # noqa: F401 (it limits NumPy's threads)

import argparse
import time

import lostcities_env as lc


def table_row(spec, deals, rounds, seed):
    base = spec.split(":", 1)[1]
    lc.evaluate(f"search[deals=2]:{base}", base, deals=1)  # compiles
    began = time.process_time()
    result = lc.evaluate(spec, base, deals, rounds=rounds, seed=seed, adjust_luck=True)
    seconds = (time.process_time() - began) / (result.games * rounds * result.length / 2)
    (least, most), (low, high) = result.adjusted_margin_ci, result.adjusted_win_rate_ci
    return (
        f"| `{spec}` | {rounds} | {deals} | {seconds:.3f} "
        f"| {result.adjusted_margin:+.2f} ({least:+.2f} to {most:+.2f}) "
        f"| {result.adjusted_win_rate:.1%} ({low:.1%} to {high:.1%}) |"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("specs", nargs="*", default=["search:champion"])
    parser.add_argument("--deals", type=int, default=500)
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    print(f"| agent | rounds | deals | seconds a turn | points a game | win rate |\n{'|---' * 6}|")
    for spec in args.specs:
        print(table_row(spec, args.deals, args.rounds, args.seed), flush=True)
