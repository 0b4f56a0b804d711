"""`make soak`: ten million games with the invariants checked, and fuzzing of files and views."""

import argparse
import random
import tempfile
from pathlib import Path

import numba
import numpy as np

import lostcities_env as lc
from lostcities_env._core.cards import COUNTS, card_count, score, whole_color
from lostcities_env.game import seeds
from lostcities_env.game.batch import Batch
from lostcities_env.game.options import Options
from lostcities_env.training import load_config

from helpers import DATA, POLICY, random_rules, tampered_views

CHUNK = 5000
BOTS = [lc.load_agent(name) for name in ("random", "greedy", "heuristic")]
ONE_OF_EACH = np.array([1 << (code & 15) for code in range(128)] + [0] * 128)  # -1 is no card


def sets_of(cards, present, colors):
    """Lists of cards [games, n] as one set for each colour [games, colors]."""
    places = np.arange(len(cards))[:, None] * colors + np.maximum(cards >> 4, 0)
    weights = ONE_OF_EACH[cards] * present
    return np.bincount(places.ravel(), weights.ravel(), len(cards) * colors).reshape(-1, colors)


def check(batch):
    games, rules, colors = batch.games, batch.rules, batch.rules.colors
    count, scores = card_count(rules), np.array([score(rules, cards) for cards in range(2048)])
    held, known, laid = (games[name][..., :colors] for name in ("held", "known", "expeditions"))
    decks = games["decks"][batch.rows, games["round"], :count]
    deck = sets_of(decks, np.arange(count)[::-1] < games["deck_size"][:, None], colors)
    stacked = np.arange(12) < games["pile_sizes"][:, :colors, None]
    piled = (ONE_OF_EACH[games["piles"][:, :colors]] * stacked).sum(2)
    assert (piled == games["piled"][:, :colors]).all()
    assert (deck + piled + held.sum(1) + laid.sum(1) == whole_color(rules)).all(), (
        "cards are conserved"
    )
    for seat in (0, 1):
        hand = games["hands"][:, seat, : rules.hand_size]
        assert (np.diff(hand) >= 0).all()
        assert (sets_of(hand, True, colors) == held[:, seat]).all()
    assert (COUNTS[known] <= COUNTS[held]).all()
    assert (games["scores"] == games["banked"] + scores[laid].sum(2)).all()


def play(games):
    rng = random.Random(0)
    for start in range(0, games, CHUNK):
        standard = {"colors": rng.choice([5, 6]), "rounds": rng.choice([1, 1, 1, 3])}
        standard["piles_close_after"] = rng.choice([0, 30, 60, 400])
        options = Options(rules=rng.choice([standard, random_rules(rng)]), reward="score")
        batch = Batch.dealt(options.rules, seeds.series(0, "soak", CHUNK, start))
        players, seats, paid = rng.choices(BOTS, k=2), np.zeros(CHUNK, np.int8), np.zeros(CHUNK)
        midway, rows = rng.randrange(40), batch.rows
        for turn in range(options.rules.longest_game):
            players[turn % 2].play(batch, rows)
            report = batch.report(seats, options.scheme)
            paid += report.rewards
            if turn == midway:
                check(batch)
            if not len(rows := np.flatnonzero(~report.done)):
                break
        assert report.done.all(), "every game ends"
        assert (paid == report.scores @ [1, -1]).all(), "rewards sum to the margin"
        check(batch)
    print(f"{games:,} games: the invariants hold")


def mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(min(len(data), rng.choice([2000, len(data)])) + 1)
        elsewhere = rng.randrange(len(data) + 1)
        filler = rng.choice(
            [
                rng.randbytes(1),
                bytes([rng.choice(b"0123456789-.e:[]{}&*!\"'\\\n\t ,")]),
                b"",
                data[elsewhere : elsewhere + 12],
            ]
        )
        data[at : at + rng.choice([0, 1, 1, 8])] = filler
    return data


def fuzz(name, load, samples, tries):
    rng, refused = random.Random(0), 0
    contents = [Path(sample).read_bytes() for sample in samples]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "fuzzed")
        for _ in range(tries):
            path.write_bytes(mutated(rng.choice(contents), rng))
            try:
                load(path)
            except lc.LostCitiesError:
                refused += 1
    print(f"{tries:,} damaged {name}: {refused:,} refused, and only with our own errors")


def fuzz_views(tries):
    assert numba.config.BOUNDSCHECK, "set NUMBA_BOUNDSCHECK=1"
    agents = [*BOTS, lc.load_agent("champion"), lc.load_agent("search[deals=2]:greedy")]
    uses, refused = [lc.observe, lc.Game.from_view, *(agent.act for agent in agents)], 0
    for view in tampered_views(tries):
        for use in uses:
            try:
                use(view)
            except lc.InputError:
                refused += 1
    print(f"{tries:,} tampered views: {refused:,} of {tries * len(uses):,} uses refused; no crash")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=10_000_000)
    parser.add_argument("--files", type=int, default=20_000)
    parser.add_argument("--views", type=int, help="fuzz this many views, and do nothing else")
    args = parser.parse_args()
    if args.views:
        fuzz_views(args.views)
        parser.exit()
    configs = [*DATA.glob("configs/*/*"), DATA / "run-v1" / "config.yaml"]
    fuzz("configs", load_config, configs, args.files)
    fuzz("policies", lambda path: lc.load_agent(path).act(lc.Game().view()), [POLICY], args.files)
    fuzz("records", lc.Record.load, [DATA / "record-v1.json"], args.files)
    play(args.games)
