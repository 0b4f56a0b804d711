"""The points that a review says an agent loses, beside the margin that it really loses by."""

import timing  # isort: skip  # noqa: F401 (it limits NumPy's threads)

import argparse

import numpy as np

import lostcities_env as lc
from lostcities_env.evaluation import points_lost

REAL_DEALS = 5000


def table_row(agent, colors, deals, seed):
    seats = []

    def review_game(_deal, seat, record):
        seats.append(points_lost.Seat(agent, lc.review(record, seats=[seat]), seat, command=""))

    lc.evaluate(agent, "champion", deals, colors=colors, seed=seed, on_record=review_game)
    (found,) = points_lost.summarize(seats).agents
    in_split = np.mean([abs(seat.review.split()[f"seat_{seat.seat}"]) for seat in seats])
    real = lc.evaluate("champion", agent, REAL_DEALS, colors=colors, seed=seed)
    margin = points_lost.PointsLost(real.margin, real.margin_ci)
    return f"| `{agent}` | {colors} | {margin} | {found.lost} | {in_split:.1f} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agents", nargs="*", default=["heuristic", "greedy"])
    parser.add_argument("--colors", type=int, nargs="+", default=[5, 6])
    parser.add_argument("--deals", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    print(f"| agent | colours | loses by | points lost | clear mistakes alone |\n{'|---' * 5}|")
    for agent in args.agents:
        for colors in args.colors:
            print(table_row(agent, colors, args.deals, args.seed), flush=True)
