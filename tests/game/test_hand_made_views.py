"""`make test` runs these again with bounds checks on."""

from dataclasses import replace

import pytest

import lostcities_env as lc

from helpers import advanced, tampered_views


def test_legal_actions_must_agree_with_the_cards():
    ended = advanced(0, 10_000).view()
    for view in (ended, lc.Game(seed=0).view()):
        with pytest.raises(lc.InputError, match="legal_actions disagree"):
            lc.load_agent("heuristic").act(replace(view, legal_actions=tuple(range(8, 16))))


def test_a_tampered_view_is_refused_or_played_legally():
    bot, played = lc.load_agent("heuristic"), 0
    for view in tampered_views(3000):
        try:
            action = bot.act(view)
        except lc.InputError:
            continue
        played += 1
        lc.Game.from_view(view, 0).step(action)
    assert 100 < played < 1500


def test_messages_name_the_real_fault():
    record = lc.Game(seed=0).record()
    with pytest.raises(lc.InputError, match=r"it has 59, and lacks \w+ \w+$"):
        lc.Game(decks=[record.decks[0][:-1]])
    with pytest.raises(lc.InputError, match="should be a whole number such as 1, not '1'"):
        lc.Record.from_json(record.to_json().replace('"version":1', '"version":"1"'))
