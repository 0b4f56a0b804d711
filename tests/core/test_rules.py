import json
import os
import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lostcities_env as lc
from lostcities_env.game.cards import expedition_score

import referee
from helpers import DATA, advanced, deck_with, play

RULES = st.fixed_dictionaries(
    {
        "colors": st.sampled_from([5, 6]),
        "rounds": st.sampled_from([1, 3]),
        "piles_close_after": st.sampled_from([0, 1, 30, 400]),
    }
)
SEEDS = st.integers(0, 2**64)


@pytest.mark.parametrize("case", json.loads((DATA / "scoring.json").read_text()), ids=str)
def test_worked_scores(case):
    cards = [(0, value) for value in case["expedition"]]
    rest = [card for card in referee.full_deck(5) if card.color] + [
        (0, v)
        for v in (
            Counter(c.value for c in referee.full_deck(1)) - Counter(case["expedition"])
        ).elements()
    ]
    # Seat 0 is dealt the first eight, and draws the others on every second turn.
    deck = cards[:8] + [rest.pop(0) for _ in range(16 - len(cards[:8]))]
    for card in cards[8:]:
        deck += [card, rest.pop(0)]
    game = lc.Game(decks=[deck + rest])
    for card in cards:
        for action in (game.view().hand.index(card), 16, 15, 16):
            game.step(action)
    assert game.scores == (case["score"], 0)
    assert expedition_score(case["expedition"]) == case["score"]


@pytest.mark.parametrize("colors", [5, 6])
@pytest.mark.parametrize(("rounds", "games"), [(1, 900), (3, 100)])
def test_every_view_agrees_with_the_referee(colors, rounds, games):
    for seed in range(games if os.environ.get("SOAK") else games // 5):
        rng, decks = random.Random(seed), referee.shuffled_decks(colors, rounds, seed)
        rules = {"decks": decks, "piles_close_after": 400 if seed % 10 == 0 else seed % 30}
        ours, theirs = lc.Game(colors, rounds, **rules), referee.Game(colors, rounds, **rules)
        while True:
            for seat in (0, 1):
                assert vars(ours.view(seat)) == vars(theirs.view(seat))
            assert (ours.player, ours.done, ours.scores) == (
                theirs.player,
                theirs.done,
                theirs.scores,
            )
            if theirs.done:
                break
            action = rng.choice(theirs.legal_actions())
            ours.step(action)
            theirs.step(action)


def test_only_a_discard_blocks_its_pile_and_only_for_that_draw():
    game = lc.Game(decks=[deck_with([(0, 2), (0, 3), (0, 4)], [(0, 5), (1, 5)])])
    play(game, "discard yellow 2")
    assert game.legal_actions() == (16,)
    play(game, "deck", "play yellow 5")
    assert game.legal_actions() == (16, 17)


def test_three_wagers_go_before_any_number():
    game = lc.Game(decks=[deck_with([(0, 0)] * 3 + [(1, 0), (1, 2)])])
    for move in ["play yellow wager"] * 3 + ["play blue 2"]:
        play(game, move, "deck").step(15)
        game.step(16)
    assert game.scores[0] == -80 - 18
    with pytest.raises(lc.IllegalActionError, match="wagers go before the first number"):
        play(game, "play blue wager")


def test_with_level_totals_the_second_player_starts_the_next_round():
    game, starters = lc.Game(rounds=3, seed=0), {}
    while not game.done:
        starters[game.view().round] = game.view().starter
        game.step(8)
        game.step(16)
    assert starters == {0: 0, 1: 1, 2: 0}
    assert game.scores == (0, 0)


@given(RULES, SEEDS, st.lists(st.integers(-3, 25) | st.integers(), max_size=300))
def test_any_actions_conserve_the_cards_and_illegal_ones_change_nothing(rules, seed, actions):
    game = lc.Game(seed=seed, **rules)
    for action in actions:
        before = game.batch.games.tobytes()
        if action in game.legal_actions():
            game.step(action)
            continue
        with pytest.raises(lc.IllegalActionError):
            game.step(action)
        assert game.batch.games.tobytes() == before
    view = game.view(0)
    deck = game.record().decks[view.round][12 * view.colors - view.deck_size :]
    stacks = (view.expeditions, view.opponent_expeditions, view.piles)
    table = [(color, value) for by in stacks for color, values in enumerate(by) for value in values]
    assert sorted([*view.hand, *game.view(1).hand, *table, *deck]) == referee.full_deck(view.colors)


@given(RULES, SEEDS)
def test_every_game_ends_even_if_both_stall(rules, seed):
    game = lc.Game(seed=seed, **rules)
    for _ in range(2 * game.rules.longest_game):
        if not game.done:
            game.step(game.legal_actions()[-1])
    assert game.done


@given(SEEDS, st.permutations(range(6)))
def test_renaming_colours_commutes_with_play(seed, renamed):
    deck, rng = referee.shuffled_decks(6, 1, seed)[0], random.Random(seed)
    game = lc.Game(6, decks=[deck], piles_close_after=40)
    twin = lc.Game(6, decks=[[(renamed[c], v) for c, v in deck]], piles_close_after=40)
    layout = lc.observation_layout(6)
    while not game.done:
        action, view = rng.choice(game.legal_actions()), game.view()
        if action < 16:
            color, value = view.hand[action % 8]
            twin.step(twin.view().hand.index((renamed[color], value)) + action // 8 * 8)
        else:
            twin.step(16 if action == 16 else 17 + renamed[action - 17])
        game.step(action)
        assert game.scores == twin.scores
    ours, theirs = (lc.observe(g.view())["observation"] for g in (game, twin))
    for at in (at for at in layout.values() if at.ndim == 2):
        assert (ours[at] == theirs[at[renamed]]).all()


@given(RULES, SEEDS, st.integers(0, 500), st.sampled_from([0, 1]))
def test_resampling_hidden_cards_keeps_the_view_and_plays_to_the_end(rules, seed, steps, seat):
    view = advanced(seed, steps, **rules).view(seat)
    game = lc.Game.from_view(view, seed)
    assert game.view(seat) == view
    assert not Counter(view.opponent_known) - Counter(game.view(1 - seat).hand)
    while not game.done:
        game.step(game.legal_actions()[0])
    lc.observe(game.view(0))  # refuses a view whose cards do not add up
    lc.observe(game.view(1))


def test_sampled_hands_are_uniform():
    view = lc.Game(seed=3).view()
    held = Counter(
        card for seed in range(1500) for card in lc.Game.from_view(view, seed).view(1).hand
    )
    numbers = [count for card, count in held.items() if card.value]
    assert len(numbers) == 45 - sum(card.value > 0 for card in view.hand)
    assert all(abs(count - 1500 * 8 / 52) < 55 for count in numbers)  # four standard deviations


def test_shuffles_are_uniform_and_neighbouring_seeds_share_no_deals():
    first, second = (lc.VectorGame(6000, seed).batch.games["decks"][:, 0, :60] for seed in (1, 2))
    assert not {deck.tobytes() for deck in first} & {deck.tobytes() for deck in second}
    places = (first == 16 + 7).sum(axis=0)
    assert ((places - 100) ** 2 / 100).sum() < 99  # chi-squared, 59 degrees, p = 0.001


def test_a_game_fits_in_a_kilobyte():
    assert lc.Game().batch.games.itemsize < 1024
