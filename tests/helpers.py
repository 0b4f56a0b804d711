import random
import sys
from pathlib import Path

import numpy as np

import lostcities_env as lc

import referee

ROOT = Path(__file__).parents[1]
DATA = ROOT / "tests" / "data"
POLICY = str(DATA / "policy-v1.safetensors")
COMMAND = [sys.executable, "-m", "lostcities_env"]
TINY = {
    "device": "cpu",
    "env.num_envs": 32,
    "env.piles_close_after": 10,  # so that games end within a run
    "ppo.horizon": 8,
    "ppo.minibatch": 128,
    "network.width": 8,
    "network.blocks": 1,
    "evaluation.deals": 4,
    "evaluation.every": 1024,
    "checkpoint_every": 512,
    "budget.turns": 2048,
}
# The rules of a game that is small enough to solve.
SOLVABLE = {"colors": 2, "max_value": 4, "wager_cards": 0, "hand_size": 1, "cost": 5}
SOLVABLE |= {"piles_close_after": 2}


def random_views(seed, colors=5, rounds=1, **rules):
    """The mover's view before each step of a random game."""
    game, rng = lc.Game(colors, rounds, seed, **rules), random.Random(seed)
    while not game.done:
        yield game.view()
        game.step(rng.choice(game.legal_actions()))


def advanced(seed, steps, **rules):
    game, rng = lc.Game(seed=seed, **rules), random.Random(seed)
    for _ in range(steps):
        if not game.done:
            game.step(rng.choice(game.legal_actions()))
    return game


def random_rules(rng):
    """The keys of a variant, each of which is often at an end of its range."""

    def pick(low, high):
        return rng.choice([low, high, rng.randint(low, high), rng.randint(low, high)])

    keys = {"colors": pick(2, 6), "max_value": pick(3, 10), "wager_cards": pick(0, 3)}
    if rng.random() < 0.25:  # only a small, odd number of cards can leave a deck of one
        keys |= {"colors": 3, "max_value": pick(3, 5)}
    cards = keys["colors"] * (keys["max_value"] - 1 + keys["wager_cards"])
    keys |= {"hand_size": pick(1, min((cards - 1) // 2, 8)), "rounds": rng.choice([1, 1, 3])}
    keys |= {"cost": pick(0, 100) if rng.random() < 0.3 else pick(0, 15), "bonus": pick(0, 100)}
    return keys | {"bonus_length": pick(1, 12), "piles_close_after": pick(0, 60)}


def sample(mask, rng):
    """A random legal action for one mask, or for each of a batch."""
    return ((rng.random(mask.shape) + 1) * mask).argmax(axis=-1)


def deck_with(first_hand, second_hand=(), colors=5):
    """A deck that deals these cards, and then the others from the highest down."""
    rest = referee.full_deck(colors)
    for card in (*first_hand, *second_hand):
        rest.remove(card)
    hands = [
        [*hand, *(rest.pop() for _ in range(8 - len(hand)))] for hand in (first_hand, second_hand)
    ]
    return [*hands[0], *hands[1], *reversed(rest)]


def play(game, *moves):
    for move in moves:
        game.step(lc.parse_action(game.view(), move))
    return game


def same(first, second):
    return first.keys() == second.keys() and all(np.array_equal(first[k], second[k]) for k in first)


class ThroughViews:
    """Hides an agent's batched play, so that only `act` is used."""

    def __init__(self, spec):
        self.act = lc.load_agent(spec).act

    def new_game(self):
        return self


def tampered_views(count):
    """Real views with a field or two from another view, or with one value changed."""
    rng = random.Random(0)
    real = [view for seed in range(8) for view in ending_views(seed)]
    odd = [-1, 0, 1, 2, 5, 6, 7, 10, 11, 16, 22, 57, 255, 2**40, None, 1.5, "x", (), (0, 0)]

    def changed(value):
        if not isinstance(value, tuple) or not value or rng.random() < 0.1:
            return rng.choice(odd)
        at = rng.randrange(len(value))
        middle = rng.choice([(), (value[at],) * 2, (changed(value[at]),), (changed(value[at]),)])
        return (*value[:at], *middle, *value[at + 1 :])

    for _ in range(count):
        fields = dict(vars(rng.choice(real)))
        for name in rng.sample(sorted(fields), rng.choice([1, 1, 2])):
            fields[name] = rng.choice([changed(fields[name]), getattr(rng.choice(real), name)])
        yield lc.View(**fields)


def ending_views(seed):
    """Both seats' views of a short random game, its end included."""
    game, rng = lc.Game(5 + seed % 2, 1 + 2 * (seed % 4 == 3), seed, None, 30), random.Random(seed)
    while not game.done:
        game.step(rng.choice(game.legal_actions()))
        yield from (game.view(0), game.view(1))


SWEPT = ("runs/rates/ppo.learning_rate=0.01,seed=0", "runs/rates/ppo.learning_rate=0.003,seed=0")
_IN_SIGHT = """(element) => [...element.getClientRects()].every(({ left, right, top, bottom }) =>
    [top + 2, bottom - 2].every((y) =>
        element.contains(document.elementFromPoint((left + right) / 2, y))))"""


def in_sight(page, selector):
    """Whether all of that part of a page is on the screen, and nothing covers it."""
    return page.is_visible(selector) and page.locator(selector).evaluate(_IN_SIGHT)
