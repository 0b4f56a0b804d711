"""What search gains over its own base agent, against the time that it takes on one core."""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import argparse
import math
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from lostcities_env.agents.playouts import Playouts

import lostcities_env as lc

PART = 30  # deals of each seed
REPLAYS = 64


def gain_by_move(record, seat, base, rng):
    """Sum what each changed move gains, with the true hands and the deck shuffled afresh.

    The sum has the same mean as the margin over both seats, and far less noise.
    """
    game, total = lc.Game(decks=record.decks), 0.0
    for action in record.actions:
        view = game.view()
        if view.player == seat and action != (usual := base.act(view)):
            replays = game.batch.take(np.zeros(REPLAYS, int))
            deck = replays.games["decks"][:, 0, : len(record.decks[0])][:, -view.deck_size :]
            rng.permuted(deck, axis=1, out=deck)
            changed, unchanged = Playouts(base).outcomes(view, replays, np.array([action, usual]))
            total += (changed - unchanged).mean()
        game.step(action)
    return total


def play_part(spec, seed):
    """For each of this seed's deals: the margin, the gain by move, and the seconds a turn."""
    base_spec, games = spec.split(":", 1)[1], []
    base = lc.load_agent(base_spec)
    lc.evaluate(f"search[deals=2]:{base_spec}", base, deals=1)  # compiles
    began = time.process_time()
    result = lc.evaluate(spec, base, PART, seed=seed, on_record=lambda *game: games.append(game))
    seconds = (time.process_time() - began) / (result.games * result.length / 2)

    rng, gains = np.random.default_rng(seed), np.zeros(PART)
    for deal, seat, record in games:
        gains[deal] += gain_by_move(record, seat, base, rng) / 2
    return np.column_stack([result.margins.mean(axis=1), gains, np.full(PART, seconds)])


def table_row(spec, deals):
    margin, gain, seconds = deals.mean(axis=0)
    reach = 1.96 * deals.std(axis=0, ddof=1) / len(deals) ** 0.5
    return (
        f"| `{spec}` | {seconds:.3f} | {len(deals)} "
        f"| {margin:+.1f} ± {reach[0]:.1f} | {gain:+.1f} ± {reach[1]:.1f} |"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("specs", nargs="*", default=["search:champion"])
    parser.add_argument("--deals", type=int, default=600, help=f"rounded up to parts of {PART}")
    parser.add_argument("--jobs", type=int, default=1, help="processes; no result depends on it")
    args = parser.parse_args()
    with ProcessPoolExecutor(args.jobs) as pool:
        for spec in args.specs:
            parts = []
            for part in pool.map(partial(play_part, spec), range(math.ceil(args.deals / PART))):
                parts.append(part)
                print(table_row(spec, np.vstack(parts)), file=sys.stderr, flush=True)
            print(table_row(spec, np.vstack(parts)), flush=True)
