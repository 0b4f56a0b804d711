"""Every public position of a small game, with the hands that each seat may hold there."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._core import public_moves
from .._core.best_response import Graph, Hands
from .._core.public_moves import MAX_KINDS, MOVE, POSITION, count_in, pack_of
from .._core.state import Array
from ..errors import InputError
from . import codec
from .batch import Batch
from .cards import CODES, full_set
from .rules import Rules

# A game's size is its public histories, times the mover's hands in each, times a hand's turns.
# That bounds both the time of a walk and the memory of a policy.
MAX_SIZE = 400_000_000
_SAMPLED_POSITIONS = 2000  # in each turn, to estimate the size


class _Level(NamedTuple):
    """The positions after some number of turns."""

    paths: Array  # [positions, turns]: the moves of one history that reaches each
    histories: Array  # how many reach each
    positions: Array
    moves: Array  # of one position after another; a `child` is a place in the next level


class PublicGraph:
    """Making it lists the positions, and refuses rules that have too many."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        # The kinds of cards, and how many of each there are.
        self._copies = Counter(CODES[card] for card in full_set(rules))
        self._kinds = np.array(list(self._copies))
        self._require_one_small_round()
        self._paths, positions, moves = self._every_position()
        self._hand_packs = self._packs_of(rules.hand_size)
        self.hands = self._tables_of_hands()
        spans, possible_hands = self._possible_hands(positions)

        movers = np.repeat(np.arange(self.turns + 1) % 2, list(map(len, self._paths)))
        starts, stops = spans[np.arange(len(positions)), movers].T
        self._view_counts = (stops - starts) * (positions["moves"] > 0)
        self.views = int(self._view_counts.sum())
        self.graph = Graph(
            positions=positions,
            first_moves=_starts(positions["moves"]),
            moves=moves,
            first_views=_starts(self._view_counts),
            spans=spans,
            possible_hands=possible_hands,
        )

    @property
    def turns(self) -> int:
        """Those of the longest round."""
        return len(self._paths) - 1

    @property
    def orders_of_hands(self) -> Array:
        """For each hand, the number of different orders in which it can be dealt."""
        counts = count_in(self._hand_packs[:, None], np.arange(len(self._kinds)))
        return np.array([_orders(hand) for hand in counts.tolist()], float)

    @property
    def orders_of_deck(self) -> int:
        """The number of different orders of all the cards."""
        return _orders(list(self._copies.values()))

    def batches_of_views(self, size: int) -> Iterator[Batch]:
        """Yield a game for each mover's view, in the order of a policy's rows."""
        graph = self.graph
        new_game = self._new_game()
        first = 0  # the number of this turn's first position
        for turn, paths in enumerate(self._paths):
            numbers = first + np.arange(len(paths))
            numbers = numbers.repeat(self._view_counts[numbers])  # one for each view
            for start in range(0, len(numbers), size):
                own = numbers[start : start + size]
                views = graph.first_views[first] + start + np.arange(len(own))
                places = graph.spans[own, turn % 2, 0] + views - graph.first_views[own]
                hands = self.hands.kinds[graph.possible_hands[places]]
                games = codec.blank_games(self.rules, len(own))
                public_moves.fill_views(new_game, self._kinds, paths[own - first], hands, games)
                yield Batch(self.rules, games)
            first += len(paths)

    def _require_one_small_round(self) -> None:
        rules = self.rules
        if rules.rounds > 1:
            raise InputError(
                f"an exact best response is for 1 round, and the rules {rules} have {rules.rounds}"
            )
        size = self._size_up_to_limit()
        if size > MAX_SIZE:
            raise InputError(
                f"the rules {rules} are too large to solve exactly: their size, in public "
                f"histories x hands x turns, is {size:.2g} or more, and the limit is "
                f"{MAX_SIZE:.2g}. Use rules such as tiny, or train a best response"
            )

    def _size_up_to_limit(self) -> float:
        """An estimate of the game's size, which stops counting once it is past the limit."""
        rules = self.rules
        turns_of_a_hand = 2 * rules.hand_size * (rules.colors + 1)
        # First count only the last turns of the rounds that discard a new kind of card each time.
        kinds = len(self._kinds)
        histories = math.perm(kinds, min(rules.deck_size - 1, kinds))
        last_hands = math.comb(2 * rules.hand_size + 1, rules.hand_size)
        if histories * last_hands * turns_of_a_hand > MAX_SIZE:
            return histories * last_hands * turns_of_a_hand
        assert kinds <= MAX_KINDS  # any more are past the limit by that count

        size = 0.0
        for turn, level in enumerate(self._levels(at_most=_SAMPLED_POSITIONS)):
            hands = _hand_counts(level.positions, mover=turn % 2)
            size += level.histories @ hands * turns_of_a_hand
            if size > MAX_SIZE:
                break
        return size

    def _every_position(self) -> tuple[list[Array], Array, Array]:
        """The paths of each level, and the `positions` and the `moves` of a `Graph`."""
        levels = list(self._levels())
        listed = 0
        for level in levels:
            listed += len(level.positions)
            level.moves["child"] += listed
        positions = np.concatenate([level.positions for level in levels])
        moves = np.concatenate([level.moves for level in levels])
        return [level.paths for level in levels], positions, moves

    def _levels(self, at_most: float = math.inf) -> Iterator[_Level]:
        """Yield each level in turn. A sample stands for one with more positions than `at_most`."""
        new_game = self._new_game()
        rng = np.random.default_rng(0)
        paths = np.empty((1, 0), MOVE)
        histories: Array = np.ones(1)
        while len(paths):
            if len(paths) > at_most:
                drawn = rng.choice(len(paths), int(at_most), p=histories / histories.sum())
                paths = paths[drawn]
                histories = np.full(len(paths), histories.sum() / len(paths))
            positions = np.empty(len(paths), POSITION)
            public_moves.describe(new_game, self._kinds, paths, positions)
            parents = np.arange(len(paths), dtype=np.int32).repeat(positions["moves"])
            moves = np.empty(len(parents), MOVE)
            keys = np.empty(len(parents), np.uint64)
            public_moves.list_moves(new_game, self._kinds, paths, moves, keys)
            _, firsts, children = np.unique(keys, return_index=True, return_inverse=True)
            moves["child"] = children
            yield _Level(paths, histories, positions, moves)
            paths = np.column_stack([paths[parents[firsts]], moves[firsts]])
            histories = np.bincount(children, weights=histories[parents])

    def _new_game(self) -> Array:
        """A game at its deal, and room for the two in which the core replays paths."""
        batch = Batch(self.rules, codec.blank_games(self.rules, 3))
        batch.restart()
        return batch.games

    def _packs_of(self, size: int) -> Array:
        """The pack of every distinct hand of so many cards, in rising order."""
        cards = [kind for kind, copies in enumerate(self._copies.values()) for _ in range(copies)]
        hands = itertools.combinations(map(pack_of, cards), size)
        return np.unique([sum(hand) for hand in hands])

    def _tables_of_hands(self) -> Hands:
        packs = self._hand_packs
        short_packs = self._packs_of(self.rules.hand_size - 1)
        every_kind = np.arange(len(self._kinds))
        counts = count_in(packs[:, None], every_kind)
        kinds = np.tile(every_kind, len(packs)).repeat(counts.ravel()).reshape(len(packs), -1)
        slots_before = counts.cumsum(axis=1) - counts
        return Hands(
            kinds=kinds,
            first_slots=np.where(counts > 0, slots_before, -1),
            without=np.searchsorted(short_packs, packs[:, None] - pack_of(kinds)),
            short_packs=short_packs,
            with_card=np.searchsorted(packs, short_packs[:, None] + pack_of(every_kind)),
        )

    def _possible_hands(self, positions: Array) -> tuple[Array, Array]:
        """The `spans` and the `possible_hands` of a `Graph`. Alike seats share one span."""
        known = positions["known"].ravel()
        unplaced = positions["unplaced"].repeat(2)
        # A count takes at most two of its three bits, so the third marks those that are negative.
        borrowed = 4 * pack_of(np.arange(len(self._kinds))).sum()
        firsts, alike = _distinct_pairs(known, unplaced)
        lists = []
        for first in firsts:
            hidden = self._hand_packs - known[first]
            is_possible = (hidden | (unplaced[first] - hidden)) & borrowed == 0
            lists.append(np.flatnonzero(is_possible).astype(np.int32))
        counts = np.array(list(map(len, lists)))
        spans = np.column_stack([_starts(counts), counts.cumsum()])
        return spans[alike].reshape(-1, 2, 2), np.concatenate(lists)


def _hand_counts(positions: Array, mover: int) -> Array:
    """How many hands may move at each position, if no two wagers were alike."""
    from scipy.special import comb

    hidden = positions["hidden"]
    hands = comb(positions["deck_size"] + hidden.sum(axis=1), hidden[:, mover])
    return hands * (positions["moves"] > 0)


def _distinct_pairs(first: Array, second: Array) -> tuple[Array, Array]:
    """The place of one of each distinct pair, and the number of each pair among those."""
    _, first_numbers = np.unique(first, return_inverse=True)
    _, second_numbers = np.unique(second, return_inverse=True)
    pairs = first_numbers * len(second) + second_numbers
    _, places, numbers = np.unique(pairs, return_index=True, return_inverse=True)
    return places, numbers


def _starts(counts: Array) -> Array:
    """Where each part begins, if parts of these sizes lie one after another."""
    return counts.cumsum(dtype=np.int64) - counts


def _orders(copies: list[int]) -> int:
    """The number of different orders of a multiset."""
    return math.factorial(sum(copies)) // math.prod(map(math.factorial, copies))
