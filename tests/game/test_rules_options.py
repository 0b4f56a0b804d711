"""How users state the rules, and what states them back."""

import json
import pickle
import random
from dataclasses import asdict, replace

import gymnasium
import pytest

import lostcities_env as lc
from lostcities_env.training import sb3

from helpers import advanced, random_rules

SMALL = lc.Rules(
    colors=3, max_value=7, wager_cards=2, hand_size=5, cost=10, bonus=10, bonus_length=5
)
TAKERS = {
    "game": lambda **keys: lc.Game(**keys).rules,
    "view": lambda **keys: lc.Game(**keys).view().rules,
    "record": lambda **keys: lc.Record.from_json(lc.Game(**keys).record().to_json()).rules,
    "aec": lambda **keys: lc.env(**keys).rules,
    "single": lambda **keys: gymnasium.make("LostCities-v0", **keys).unwrapped.rules,
    "vector": lambda **keys: gymnasium.make_vec("LostCities-v0", 2, **keys).rules,
    "games": lambda **keys: lc.VectorGame(2, **keys).view(0).rules,
    "sb3": lambda **keys: sb3.LostCitiesVecEnv(2, **keys).rules,
    "evaluate": lambda **keys: lc.evaluate("greedy", deals=1, **keys).rules,
    "ladder": lambda **keys: lc.ladder(["greedy", "random"], 1, **keys).pairings[0].rules,
}


@pytest.mark.parametrize("take", TAKERS.values(), ids=TAKERS)
def test_rules_are_an_object_a_name_a_mapping_text_or_keywords(take):
    for rules in (SMALL, "small", asdict(SMALL)):
        assert take(rules=rules) == take(rules=rules, colors=3) == SMALL
    assert take(**asdict(SMALL)) == SMALL
    assert (
        take(rules="small", rounds=3) == take(rules="small, rounds=3") == replace(SMALL, rounds=3)
    )
    assert take(rules="colors=3,cost=15") == lc.Rules(colors=3, cost=15)
    for rules in (SMALL, "small", {"colors": 3}):
        with pytest.raises(lc.InputError, match="colors is 5, but the rules set it to 3"):
            take(rules=rules, colors=5)


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"colors": 1}, "colors must be from 2 to 6, not 1"),
        ({"max_value": 11}, "max_value must be from 3 to 10"),
        ({"wager_cards": 4}, "wager_cards must be from 0 to 3"),
        ({"hand_size": 0}, "hand_size must be from 1 to 8"),
        ({"cost": -1}, "cost must be from 0 to 100"),
        ({"bonus": 2.5}, "bonus must be an integer"),
        ({"bonus_length": True}, "bonus_length must be an integer"),
        ({"colors": 2, "max_value": 6}, "too few cards.* make 16.* hand_size from 1 to 7"),
        ({"colours": 3}, "Did you mean 'colors'"),
        ("smal", "Did you mean 'small'.* The names are standard, small"),
        ("cost=1,cost=2", "each key once"),
        ("small,cost", "each key once"),
        (3, "rules must be lc.Rules, a mapping or a name"),
    ],
)
def test_bad_rules_name_the_cause(rules, message):
    with pytest.raises(lc.InputError, match=message):
        lc.Game(rules=rules)


def test_the_text_of_rules_reads_back():
    assert [str(r) for r in (lc.Rules(), SMALL, lc.Rules(6))] == ["standard", "small", "colors=6"]
    for seed in range(50):
        rules = lc.Rules(**random_rules(random.Random(seed)))
        assert (
            lc.Rules.of(str(rules)) == lc.Rules(**vars(rules)) == pickle.loads(pickle.dumps(rules))
        )


def test_a_deck_or_a_view_of_other_rules_is_refused():
    with pytest.raises(lc.InputError, match=r"not a card of the rules small.* from 2 to 7"):
        lc.Game(rules="small", decks=lc.Game(colors=3).record().decks)
    with pytest.raises(lc.InputError, match="not a full set of 36 cards, as the rules colors=3"):
        lc.Game(colors=3, decks=lc.Game(rules="small").record().decks)
    with pytest.raises(lc.InputError, match="not a view of a possible game"):
        lc.observe(replace(lc.Game(rules="small").view(), variant=()))


def test_a_view_of_a_variant_survives_json():
    view = advanced(0, 9, rules="small").view()
    assert lc.Game.from_view(lc.View(**json.loads(json.dumps(asdict(view))))).view() == view


def test_every_result_and_a_variants_record_hold_the_rules():
    for keys, version in (({"colors": 6, "rounds": 3}, 1), ({"colors": 4}, 3), ({"cost": 0}, 3)):
        stored = json.loads(lc.Game(**keys).record().to_json())
        result, rules = lc.evaluate("greedy", deals=1, **keys).to_dict(), asdict(lc.Rules(**keys))
        assert (stored["version"], result["rules"]) == (version, rules)
        assert stored.get("rules") == (rules if version == 3 else None)
        assert "variant" not in stored | result


def test_texts_state_the_rules_and_score_by_them():
    game = advanced(0, 12, rules="small")
    assert f"You (seat 0): {game.scores[0]}. Opponent: {game.scores[1]}" in str(game.view(0))
    assert "Rules: small." in str(game)
    assert "3 colours, 1 round, rules small" in str(lc.evaluate("greedy", deals=1, rules="small"))
    assert "rules small" in str(lc.ladder(["greedy", "random"], 1, rules="small"))


def test_the_adjustment_for_luck_has_no_bias_on_a_variant():
    result = lc.evaluate("heuristic", "greedy", 300, rules="small", adjust_luck=True)
    assert result.margin_ci[0] < result.adjusted_margin < result.margin_ci[1]


def test_the_curriculum_takes_its_floor_and_slack_from_the_rules():
    curriculum = lc.VectorGame(1, rules="small", curriculum=True).curriculum
    assert (curriculum.wager_floor, curriculum.slack) == pytest.approx((0.64, 1), abs=0.01)
    curriculum.follow(score=30, expeditions=2, wagers=1, rounds=100)
    assert curriculum.expedition_cost == 10
    assert lc.env(wager_cards=0, curriculum=True).curriculum.wager_bonus == 0
