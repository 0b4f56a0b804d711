"""Training against a full pool of eight earlier selves, with plain self-play as the peer."""

from timing import HEADER, compare  # isort: skip  (it limits the threads before torch loads)

import tempfile
from functools import partial

from lostcities_env.training import train

EVERY = 32_768
SETTINGS = {"device": "cpu", "evaluation.deals": 0, "budget.minutes": None}
SETTINGS |= {"budget.turns": 16 * EVERY}


def turns_per_second(config, overrides):
    with tempfile.TemporaryDirectory() as folder:
        rows = train(config, folder, SETTINGS | overrides).metrics
    first, last = next(row for row in rows if row["turns"] >= 8 * EVERY), rows[-1]
    return (last["turns"] - first["turns"]) / (last["seconds"] - first["seconds"])


if __name__ == "__main__":
    print(HEADER)
    for opponent in ({"past": 1}, {"self": 1, "past": 1}):
        league = partial(turns_per_second, "league", {"opponent": opponent, "pool.every": EVERY})
        compare(f"`opponent: {opponent}`", league, partial(turns_per_second, "quick", {}), 3)
