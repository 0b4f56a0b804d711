"""What a language model is asked, and how its reply is read."""

import hashlib
import random
from dataclasses import fields, replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lostcities_env as lc
from lostcities_env.game.prompts import after_refusal
from lostcities_env.game.replies import legal_moves, move_in
from lostcities_env.pages.play_help import help_text

from helpers import advanced, deck_with, random_views

HAND = [(4, 7), (1, 0), (3, 10), (0, 2)]
VARIANTS = [{}, {"colors": 6, "rounds": 3}, {"rules": "small"}, {"rules": "tiny"}]


def read(reply):
    """The move in a reply, for a hand with `HAND`, and cards on the white pile."""
    view = lc.Game(decks=[deck_with(HAND)]).view()
    unseen = next(value for value in range(2, 11) if (2, value) not in view.hand)
    view = replace(view, piles=((), (), (unseen,), (), ()), deck_size=view.deck_size - 1)
    return lc.describe(view, move_in(view, reply), whole_turn=True)


def test_the_text_of_version_1_never_changes():
    digest = hashlib.sha256()
    for rules in VARIANTS:
        for steps in (0, 7, 12, 41, 150, 10_000):
            game = advanced(1, steps, **rules)
            for seat in (0, 1):
                digest.update(lc.prompt(game.view(seat)).encode())
    for reply in ("", "play red 3, draw deck", "discard red 7, draw red", "play red 7, draw blue"):
        with pytest.raises(lc.IllegalActionError) as refusal:
            read(reply)
        digest.update(after_refusal("", str(refusal.value)).encode())
    assert digest.hexdigest()[:16] == "7e2aec684a968ba6"


def test_it_shows_no_hidden_card():
    for seed, view in enumerate(random_views(3, rounds=3)):
        assert lc.prompt(lc.Game.from_view(view, seed).view()) == lc.prompt(view)


def test_it_shows_all_that_the_view_holds():
    views = [view for seed in range(4) for view in random_views(seed, rounds=3) if view.laid]
    derived = {"colors", "phase", "legal_actions", "rounds", "piles_close_after", "variant"}
    for name in {field.name for field in fields(lc.View)} - derived:
        view = views[-1]
        differing = (one for one in views if getattr(one, name) != getattr(view, name))
        if name == "blocked_pile":  # the prompt says whether the laid card was discarded
            view = next(one for one in views if one.blocked_pile is not None)
            differing = (one for one in views if one.blocked_pile is None)
        changed = replace(view, **{name: getattr(next(differing), name)})
        assert lc.prompt(changed) != lc.prompt(view), name


@pytest.mark.parametrize("rules", VARIANTS, ids=str)
def test_it_has_the_browsers_rules_and_every_legal_turn(rules):
    game = advanced(2, 6, **rules)
    text = lc.prompt(game.view())
    paragraphs = [" ".join(paragraph) for paragraph in help_text(game.rules)]
    assert [one for one in paragraphs if one not in text] == [paragraphs[-2]]  # how to tap a card
    mask = lc.observe(game.view(), whole_turn=True)["action_mask"]
    turns = {lc.describe(game.view(), turn, whole_turn=True) for turn in mask.nonzero()[0]}
    listed = text.partition("Legal moves\n")[2].partition("\n\n")[0].splitlines()
    assert sorted(listed) == sorted(turns)


def test_every_listed_move_reads_as_itself_after_any_other():
    rng = random.Random(0)
    for view in random_views(4, colors=6):
        moves = legal_moves(view)
        first, last = (rng.choice(list(moves)) for _ in range(2))
        assert move_in(view, f"Maybe {first}? No.\n{last}") == moves[last]


@pytest.mark.parametrize(
    ("reply", "move"),
    [
        (
            "<think>discard green 10, draw deck?</think>\nPLAY RED 7, DRAW DECK",
            "play red 7, draw deck",
        ),
        ("**Move:** `discard blue wager`, *draw white*.", "discard blue wager, draw white"),
        ('```json\n{"why": "safe", "move": "play red 7, draw deck"}\n```', "play red 7, draw deck"),
        (r'{"answer": "Safe.\nplay red 7, draw deck"}', "play red 7, draw deck"),
        ('{"action": "play", "card": "green 10", "draw": "white"}', "play green 10, draw white"),
        (
            '{"action":"discard","color":"red","value":7,"draw_from":"deck"}',
            "discard red 7, draw deck",
        ),
        ('{"card": "play yellow 2", "draw": "draw deck"}', "play yellow 2, draw deck"),
        ("1. Play Yellow 2\n2. Draw from the deck", "play yellow 2, draw deck"),
        (
            "I'll play my red 7 on the red expedition, then I'll take the white card.",
            "play red 7, draw white",
        ),
        (
            "Discarding the 7 of red to the discard pile and drawing from the deck",
            "discard red 7, draw deck",
        ),
        ("play red 7, draw deck. Next turn I may play green 10.", "play red 7, draw deck"),
    ],
)
def test_replies_are_read_as_models_write_them(reply, move):
    assert read(reply) == move


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("play red 7", "it names no move"),
        ("display red 7, draw deck", "it names no move"),
        ("play red 7 to the discard pile, draw deck", "it names no move"),
        ("play red 7, draw deck. No: play red 3, draw deck", "you do not hold the red 3"),
        ("play red 7, draw blue", "that pile is empty"),
        ("play purple 7, draw deck", "cannot read 'play purple 7, draw deck'"),
    ],
)
def test_a_reply_whose_last_move_is_not_legal_is_refused_with_the_reason(reply, reason):
    with pytest.raises(lc.IllegalActionError, match=reason):
        read(reply)


@pytest.mark.timeout(30)  # a search that took the square of the length would need hours
@pytest.mark.parametrize(
    "piece", ["play red 7 ", "a", "9", " ", "draw ", "{[*\\", "play red 7 draw deck "]
)
def test_a_megabyte_is_read(piece):
    reply = piece * (2**20 // len(piece))
    assert read(f"{reply} discard red 7, draw deck") == "discard red 7, draw deck"


WORDS = st.sampled_from(
    [
        "play",
        "discard",
        "draw",
        "take",
        "red",
        "blue",
        "purple",
        "deck",
        "wager",
        "w",
        "7",
        "2",
        "77",
        "0",
        ",",
        "the",
    ]
)


@given(st.text() | st.lists(WORDS, max_size=12).map(" ".join), st.booleans())
def test_any_reply_is_a_legal_move_or_is_refused(reply, is_drawing):
    view = advanced(0, 30 + is_drawing).view()
    try:
        move = move_in(view, reply)
    except lc.IllegalActionError:
        return
    assert move in legal_moves(view).values()
