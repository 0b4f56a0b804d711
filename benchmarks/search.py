"""What search gains over its own base agent, against the time that it takes on one core."""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import argparse
import time

import numpy as np

import lostcities_env as lc
from lostcities_env.agents.playouts import Playouts

REPLAYS = 96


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


def table_row(spec, deals):
    base_spec, games = spec.split(":", 1)[1], []
    base = lc.load_agent(base_spec)
    lc.evaluate(f"search[deals=2]:{base_spec}", base, deals=1, seed=1)  # compiles
    began = time.process_time()
    result = lc.evaluate(spec, base, deals, on_record=lambda *game: games.append(game))
    seconds = (time.process_time() - began) / (result.games * result.length / 2)
    print(result, flush=True)

    rng, gains = np.random.default_rng(0), np.zeros(deals)
    for deal, seat, record in games:
        gains[deal] += gain_by_move(record, seat, base, rng) / 2
    (low, high), reach = result.margin_ci, 1.96 * gains.std(ddof=1) / deals**0.5
    return (
        f"| `{result.agent}` | {seconds:.3f} | {deals} "
        f"| {result.margin:+.1f} ({low:+.1f} to {high:+.1f}) | {gains.mean():+.1f} ± {reach:.1f} |"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("specs", nargs="*", default=["search:champion"])
    parser.add_argument("--deals", type=int, default=600)
    args = parser.parse_args()
    for spec in args.specs:
        print(table_row(spec, args.deals), flush=True)
