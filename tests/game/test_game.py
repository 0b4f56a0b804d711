import copy
import pickle
from dataclasses import FrozenInstanceError, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lostcities_env as lc

import referee
from helpers import advanced, deck_with, random_views, same

DECK = referee.full_deck(5)


def test_views_are_immutable_plain_data():
    game = advanced(0, 31)
    view, printed = game.view(), repr(game.view())
    game.step(16)
    assert repr(view) == printed
    assert "np." not in printed
    assert pickle.loads(pickle.dumps(view)) in {view}
    with pytest.raises(FrozenInstanceError):
        view.turn = 0


@pytest.mark.parametrize(
    "clone", [lc.Game.copy, copy.copy, copy.deepcopy, lambda g: pickle.loads(pickle.dumps(g))]
)
def test_a_copy_is_the_same_game_and_shares_nothing(clone):
    game = advanced(0, 20, rounds=3)
    twin, before = clone(game), game.record()
    assert twin.record() == before
    twin.step(8)
    twin.step(16)
    assert game.record() == before


def test_any_object_with_the_fields_is_a_view():
    game = referee.Game(seed=1)
    game.step(8)
    ours = lc.Game.from_view(game.view()).view()
    assert same(lc.observe(game.view(), True), lc.observe(ours, True))
    assert lc.load_agent("heuristic").act(game.view()) == 16


@pytest.mark.parametrize("action", [1.0, "1", None, True, np.float32(8), [8], np.array([8, 9])])
def test_an_action_must_be_an_integer(action):
    with pytest.raises(TypeError, match="must be an integer"):
        lc.Game().step(action)


@pytest.mark.parametrize("action", [np.int8(8), np.uint64(8), np.array(8)])
def test_numpy_integers_are_actions(action):
    game = lc.Game()
    game.step(action)
    assert game.view().phase == "draw"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"colors": 7}, "colors must be from 2 to 6"),
        ({"colors": 5.0}, "colors must be an integer"),
        ({"rounds": True}, "rounds must be one of 1, 3"),
        ({"seed": -1}, "seed must be at least 0"),
        ({"piles_close_after": 2**40}, "piles_close_after must be from 0"),
        ({"decks": [DECK[:-1]]}, "lacks red 10"),
        ({"decks": [[DECK[5], *DECK[1:]]]}, "lacks yellow wager and has too many of yellow 4"),
        ({"decks": [DECK], "rounds": 3}, "one deck for each round: 3, not 1"),
        ({"decks": [[(5, 2), *DECK[1:]]]}, r"\(5, 2\) is not a card"),
        ({"decks": [[(0, 256), *DECK[1:]]]}, "is not a card"),
        ({"decks": DECK}, "is not a card"),
        ({"decks": 3}, "one list of"),
    ],
)
def test_bad_options_name_the_cause(options, message):
    with pytest.raises(ValueError, match=message):
        lc.Game(**options)


@pytest.mark.parametrize(
    "change",
    [
        {"deck_size": 120},
        {"deck_size": 3},
        {"hand": ()},
        {"piles": ((2,) * 40,) * 5},
        {"opponent_known": ((0, 2),) * 9},
        {"player": 2},
        {"round": 1},
        {"blocked_pile": 9},
        {"laid": (7, 7)},
        {"expeditions": ()},
    ],
    ids=str,
)
def test_an_impossible_view_never_reaches_the_core(change):
    view = replace(advanced(0, 20).view(), **change)
    for use in (lc.observe, lc.Game.from_view, lc.load_agent("heuristic").act):
        with pytest.raises(lc.InputError, match="not a view of a possible game"):
            use(view)


def test_words_and_actions_are_inverses():
    for view in random_views(2, 6):
        for action in view.legal_actions:
            text = lc.describe(view, action)
            parsed = lc.parse_action(view, text)
            assert lc.describe(view, parsed) == text
            assert parsed == action or (text.endswith("wager") and parsed < action)


@pytest.mark.parametrize("form", ["{}.", "**{}**", "**{}.**", "* {}!", "`{}`\n", '"{}".', "_{}_"])
def test_a_move_may_be_a_sentence_or_markdown(form):
    for view in (advanced(0, 30).view(), advanced(0, 31).view()):
        for text in (lc.describe(view, action) for action in view.legal_actions):
            assert lc.describe(view, lc.parse_action(view, form.format(text.title()))) == text


def test_short_forms():
    game = lc.Game(decks=[deck_with([(1, 0), (2, 0), (3, 7)])])
    texts = ("P g7", "d bw", "discard w w", "play green 7")
    assert [lc.parse_action(game.view(), text) for text in texts] == [2, 8, 9, 2]
    assert lc.describe(game.view(), 2) == "play green 7"


@given(
    st.text() | st.from_regex(r"(p|d|draw|take) ?[rybwgp]\w{0,3} ?(\d|w)?", fullmatch=True),
    st.booleans(),
)
def test_any_text_is_a_legal_action_or_our_error(text, drawing):
    view = advanced(0, 30 + drawing).view()
    try:
        action = lc.parse_action(view, text)
    except lc.IllegalActionError:
        return
    assert action in view.legal_actions


def test_printing_shows_the_table_and_no_hidden_card():
    game = advanced(4, 40)
    assert str(game) == str(game.view()) == str(lc.Game.from_view(game.view(), 1))
    assert f"Deck: {game.view().deck_size}" in str(game)


@pytest.mark.parametrize("rules", ["small", "colors=2,wager_cards=0,hand_size=1"])
def test_the_hint_for_a_move_that_cannot_be_read_names_legal_ones(rules):
    game = lc.Game(seed=0, rules=rules)
    for _ in range(4):
        view = game.view()
        with pytest.raises(lc.IllegalActionError) as refusal:
            lc.parse_action(view, "play red 7")
        examples = str(refusal.value).partition("try ")[2].split(" or ")
        actions = [lc.parse_action(view, text) for text in examples]
        assert actions[0] == view.legal_actions[0]
        game.step(actions[-1])
