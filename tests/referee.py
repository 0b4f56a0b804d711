"""Lost Cities in plain Python, written apart from the product: slow, and easy to check by eye.

It offers the same `Game` and `View`, so one test can drive both engines.
"""

import random
from dataclasses import dataclass
from typing import NamedTuple

WAGER = 0
DISCARD, DRAW_DECK, DRAW_PILE = 8, 16, 17
Piles = tuple[tuple[int, ...], ...]
USUAL = {"max_value": 10, "wager_cards": 3, "hand_size": 8}
USUAL |= {"cost": 20, "bonus": 20, "bonus_length": 8}


class Card(NamedTuple):
    color: int
    value: int


class Turn(NamedTuple):
    card: Card
    discarded: bool
    taken: Card | None  # None: the draw was from the deck


@dataclass(frozen=True)
class View:
    colors: int
    player: int
    phase: str
    hand: tuple[Card, ...]
    expeditions: Piles
    opponent_expeditions: Piles
    known: tuple[Card, ...]
    opponent_known: tuple[Card, ...]
    piles: Piles
    laid: Card | None
    blocked_pile: int | None
    last_turn: Turn | None
    deck_size: int
    turn: int
    piles_close_after: int
    starter: int
    round: int
    rounds: int
    banked: tuple[int, int]
    legal_actions: tuple[int, ...]
    variant: tuple[tuple[str, int], ...]


def full_deck(colors, **variant):
    rules = USUAL | variant
    values = [WAGER] * rules["wager_cards"] + list(range(2, rules["max_value"] + 1))
    return [Card(c, v) for c in range(colors) for v in values]


def shuffled_decks(colors, rounds, seed, **variant):
    rng, cards = random.Random(seed), full_deck(colors, **variant)
    return [rng.sample(cards, len(cards)) for _ in range(rounds)]


def expedition_score(values, **variant):
    if not values:
        return 0
    rules = USUAL | variant
    bonus = rules["bonus"] if len(values) >= rules["bonus_length"] else 0
    return (sum(values) - rules["cost"]) * (1 + values.count(WAGER)) + bonus


class Game:
    def __init__(self, colors=5, rounds=1, seed=None, decks=None, piles_close_after=400, **variant):
        self.colors, self.rounds, self.piles_close_after = colors, rounds, piles_close_after
        self.variant = {
            key: variant[key] for key in USUAL if variant.get(key, USUAL[key]) != USUAL[key]
        }
        self.hand_size = (USUAL | variant)["hand_size"]
        self.decks = decks or shuffled_decks(colors, rounds, seed, **variant)
        self.round, self.banked, self.done = 0, [0, 0], False
        self._deal(starter=0)

    def _deal(self, starter):
        self.deck = [Card(*card) for card in self.decks[self.round]]
        self.hands = [sorted(self.deck.pop(0) for _ in range(self.hand_size)) for _seat in (0, 1)]
        self.expeditions = [[[] for _ in range(self.colors)] for _ in range(2)]
        self.piles, self.known = [[] for _ in range(self.colors)], [[], []]
        self.starter = self.player = starter
        self.laid, self.blocked, self.last_turn, self.turn = None, None, None, 0

    @property
    def scores(self):
        return tuple(
            banked + sum(expedition_score(values, **self.variant) for values in expeditions)
            for banked, expeditions in zip(self.banked, self.expeditions, strict=True)
        )

    def legal_actions(self):
        if self.done:
            return ()
        if self.laid is None:
            mine = self.expeditions[self.player]
            hand = enumerate(self.hands[self.player])
            plays = [i for i, (c, v) in hand if v >= max(mine[c], default=WAGER)]
            return (*plays, *range(DISCARD, DISCARD + self.hand_size))
        if self.turn >= self.piles_close_after:
            return (DRAW_DECK,)
        piles = [c for c, pile in enumerate(self.piles) if pile and c != self.blocked]
        return (DRAW_DECK, *(DRAW_PILE + c for c in piles))

    def step(self, action):
        if action not in self.legal_actions():
            raise ValueError(f"illegal action {action}")
        if self.laid is None:
            self._lay(self.hands[self.player].pop(action % 8), discard=action >= DISCARD)
        else:
            self._draw(action)

    def _lay(self, card, discard):
        if card in self.known[self.player]:
            self.known[self.player].remove(card)
        (self.piles if discard else self.expeditions[self.player])[card.color].append(card.value)
        self.laid, self.blocked = card, card.color if discard else None

    def _draw(self, action):
        me = self.player
        if action == DRAW_DECK:
            card = self.deck.pop(0)
        else:
            card = Card(action - DRAW_PILE, self.piles[action - DRAW_PILE].pop())
            self.known[me].append(card)
        self.hands[me] = sorted([*self.hands[me], card])
        taken = None if action == DRAW_DECK else card
        self.last_turn = Turn(self.laid, self.blocked is not None, taken)
        self.player, self.laid, self.blocked, self.turn = 1 - me, None, None, self.turn + 1
        if self.deck:
            return
        if self.round + 1 == self.rounds:
            self.done = True
            return
        self.banked, self.round = list(self.scores), self.round + 1
        first, second = self.banked
        self._deal(starter=1 - self.starter if first == second else int(second > first))

    def view(self, player=None):
        me = self.player if player is None else player
        return View(
            colors=self.colors,
            player=me,
            phase="card" if self.laid is None else "draw",
            hand=tuple(self.hands[me]),
            expeditions=tuple(map(tuple, self.expeditions[me])),
            opponent_expeditions=tuple(map(tuple, self.expeditions[1 - me])),
            known=tuple(sorted(self.known[me])),
            opponent_known=tuple(sorted(self.known[1 - me])),
            piles=tuple(map(tuple, self.piles)),
            laid=self.laid,
            blocked_pile=self.blocked,
            last_turn=self.last_turn,
            deck_size=len(self.deck),
            turn=self.turn,
            piles_close_after=self.piles_close_after,
            starter=self.starter,
            round=self.round,
            rounds=self.rounds,
            banked=(self.banked[me], self.banked[1 - me]),
            legal_actions=self.legal_actions() if me == self.player else (),
            variant=tuple(self.variant.items()),
        )
