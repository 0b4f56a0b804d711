"""Games that agree with a view."""

import hashlib

import numpy as np

from .._core import sampling
from .._core.cards import VALUES, card_of
from .._core.state import Array
from . import codec, seeds
from .batch import Batch
from .observing import observation_layout, observe
from .rules import COLOR_COUNTS, rules_of
from .view import View

_UNSEEN = {colors: observation_layout(colors)["unseen"] for colors in COLOR_COUNTS}


def rng_of_view(view: View, seed: int) -> np.random.Generator:
    """A stream that depends on the view and the seed alone."""
    digest = hashlib.blake2b(observe(view)["observation"].tobytes()).hexdigest()
    return np.random.default_rng(seeds.derive(seed, digest))


def sample_games(
    view: View, count: int, rng: np.random.Generator, belief: Array | None = None
) -> Batch:
    """Deal the unseen cards at random, `count` times.

    `belief` [colors, 10] adds to each card's log-odds of being in the other hand.
    """
    game = codec.write_view(view)
    rules = rules_of(view)
    copies = observe(view)["observation"][_UNSEEN[rules.colors]]
    places = np.repeat(np.arange(copies.size), copies.ravel())  # one for each unseen card
    colors, ranks = np.divmod(places, len(VALUES))
    cards = card_of(colors, np.take(VALUES, ranks)).astype(np.int8)

    # Pareto sampling: the cards with the highest noisy log-odds make up the hand.
    log_odds = 0 if belief is None else belief[colors, ranks]
    keys = rng.logistic(log_odds, size=(count, len(cards)))
    orders = cards[np.argsort(-keys, axis=1)]
    deck = orders[:, len(cards) - view.deck_size :]
    rng.permuted(deck, axis=1, out=deck)

    games = codec.from_raw(codec.raw(game).repeat(count, axis=0))
    games["deal_rng"], games["agent_rng"] = rng.bit_generator.random_raw((2, count, 1))
    sampling.place_hidden(games, 1 - int(view.player), orders)
    return Batch(rules, games)
