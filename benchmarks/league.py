"""Training in a league, on four rules, and all in torch, each beside plain `quick`."""

from timing import HEADER, compare  # isort: skip  (it limits the threads before torch loads)

import tempfile
from functools import partial

from lostcities_env.training import train

EVERY = 32_768
SETTINGS = {"device": "cpu", "evaluation.deals": 0, "budget.minutes": None}
SETTINGS |= {"budget.turns": 16 * EVERY}
LISTS = {
    "four rules": [
        "standard",
        "cost=10,max_value=8",
        "cost=25,hand_size=6",
        "cost=15,wager_cards=1",
    ],
    "four numbers of colours": ["colors=3", "colors=4", "colors=5", "colors=6"],
}


def turns_per_second(config, overrides):
    with tempfile.TemporaryDirectory() as folder:
        rows = train(config, folder, SETTINGS | overrides).metrics
    first, last = next(row for row in rows if row["turns"] >= 8 * EVERY), rows[-1]
    return (last["turns"] - first["turns"]) / (last["seconds"] - first["seconds"])


if __name__ == "__main__":
    print(HEADER)
    plain = partial(turns_per_second, "quick", {})
    for opponent in ({"past": 1}, {"self": 1, "past": 1}):
        league = partial(turns_per_second, "league", {"opponent": opponent, "pool.every": EVERY})
        compare(f"`opponent: {opponent}`", league, plain, 3)
    for name, rules in LISTS.items():
        compare(name, partial(turns_per_second, "quick", {"env.rules": rules}), plain, 3)
    in_torch = {"trainer": "lostcities_env.training.ppo:PpoLearner"}
    compare("`PpoLearner` in torch", partial(turns_per_second, "quick", in_torch), plain, 7)
