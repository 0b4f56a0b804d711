"""The core under other rules. `make test` runs this file with bounds checks too."""

import random

import numpy as np
import pytest

import lostcities_env as lc
from lostcities_env._core import endgame
from lostcities_env.envs.spaces import state_space
from lostcities_env.game.options import Options

import referee
from helpers import SOLVABLE, random_rules

ONE_CARD_DECK = {"colors": 3, "max_value": 3, "wager_cards": 1, "hand_size": 4, "cost": 1}
EDGES = [SOLVABLE, ONE_CARD_DECK, ONE_CARD_DECK | {"rounds": 3}, {"colors": 6, "hand_size": 1}]
VARIANTS = EDGES + [random_rules(random.Random(seed)) for seed in range(200)]


def positions(keys, seed):
    """Our game and the referee's, before each step of random play and at its end."""
    rng, theirs = random.Random(seed), referee.Game(seed=seed, **keys)
    ours = lc.Game(decks=theirs.decks, rules=keys)
    while not theirs.done:
        yield ours, theirs
        action = rng.choice(theirs.legal_actions())
        ours.step(action)
        theirs.step(action)
    yield ours, theirs


def test_the_variants_reach_the_edges():
    every = [lc.Rules(**keys) for keys in VARIANTS[len(EDGES) :]]
    for key, edge in {"colors": 2, "hand_size": 1, "wager_cards": 0, "deck_size": 1}.items():
        assert sum(getattr(rules, key) == edge for rules in every) >= 5, key


def test_the_core_agrees_with_the_referee():
    for seed, keys in enumerate(VARIANTS):
        for ours, theirs in positions(keys, seed):
            assert (ours.done, ours.scores) == (theirs.done, theirs.scores), keys
            assert [vars(ours.view(s)) for s in (0, 1)] == [vars(theirs.view(s)) for s in (0, 1)]
            illegal = set(range(23)) - set(theirs.legal_actions())
            with pytest.raises(lc.IllegalActionError):
                ours.step(random.Random(seed + theirs.turn).choice(sorted(illegal)))
        assert lc.Record.from_json(ours.record().to_json()).replay().view() == ours.view()


def test_a_shuffled_deck_holds_the_cards_of_its_rules():
    for seed, keys in enumerate(VARIANTS):
        for deck in lc.Game(seed=seed, rules=keys).record().decks:
            assert sorted(deck) == referee.full_deck(**keys)


def test_observations_stay_in_their_space_and_show_the_rules_cards_and_scores():
    for seed, keys in enumerate(VARIANTS[:60]):
        space, at = state_space(Options(rules=keys)), lc.observation_layout(keys["colors"])
        for ours, theirs in positions(keys, seed):
            view, batch = ours.view(), ours.batch
            seen, mask = lc.observe(view).values()
            assert np.array_equal(seen, batch.observe(batch.rows, False)["observation"][0])
            assert np.concatenate([seen, batch.privileged()[0]]) in space
            assert tuple(mask.nonzero()[0]) == theirs.legal_actions()
            hidden = len(theirs.hands[1 - view.player]) - len(view.opponent_known)
            assert seen[at["unseen"]].sum() == view.deck_size + hidden
            points = [referee.expedition_score(values, **keys) for values in view.expeditions]
            assert seen[at["score"]][:, 0].tolist() == [
                np.clip(round(p / 5), -15, 15) for p in points
            ]


def test_whole_turns_are_the_legal_pairs_of_steps():
    for seed, keys in enumerate(VARIANTS[:30]):
        for ours, _ in positions(keys, seed):
            if ours.view().phase == "card":
                pairs = []
                for card in ours.legal_actions():
                    (laid := ours.copy()).step(card)
                    pairs += [card * (keys["colors"] + 1) + d - 16 for d in laid.legal_actions()]
                assert lc.observe(ours.view(), True)["action_mask"].nonzero()[0].tolist() == pairs


def test_a_game_from_any_view_agrees_with_it_and_plays_to_the_end():
    for seed, keys in enumerate(VARIANTS):
        views = [ours.view(seed % 2) for ours, _ in positions(keys, seed)]
        view = random.Random(seed).choice(views)
        game = lc.Game.from_view(view, seed)
        assert (game.view(seed % 2), game.rules) == (view, lc.Rules(**keys))
        while not game.done:
            game.step(game.legal_actions()[0])
        lc.observe(game.view(0))  # refuses a view whose cards do not add up


@pytest.mark.parametrize("name", ["random", "greedy", "heuristic", "champion"])
def test_agents_play_every_variant_and_the_rewards_sum_to_the_margin(name):
    for seed, keys in enumerate(VARIANTS[:40]):
        games = lc.VectorGame(4, seed, rules=keys, reward="score", on_illegal="raise")
        paid, ended = np.zeros(4), 0
        while ended < 4:
            paid += games.step(lc.batch_actions(name, games))[0][:, 0]
            rows = games.finished.rows
            assert paid[rows].tolist() == (games.finished.scores @ [1, -1]).tolist()
            paid[rows], ended = 0, ended + len(rows)


def test_a_forfeit_costs_more_than_any_margin():
    keys = {"colors": 2, "cost": 100, "bonus": 100, "bonus_length": 12}
    games = lc.VectorGame(1, 0, rules=keys, reward="score")
    with pytest.warns(UserWarning, match="forfeited"):
        rewards, _ = games.step([-1])
    assert rewards[0, 0] < -2 * 400


def test_the_solver_finds_the_best_last_moves():
    """It allows one draw from a pile, so the piles are closed here."""

    def best_lead(game):
        if game.done:
            return game.scores[0] - game.scores[1]
        leads = []
        for action in game.legal_actions():
            (after := game.copy()).step(action)
            leads.append(best_lead(after))
        return (min if game.player else max)(leads)

    for seed, keys in enumerate(VARIANTS[:25]):
        games = positions(keys | {"rounds": 1, "piles_close_after": 0}, seed)
        game = next(ours for ours, theirs in games if len(theirs.deck) <= 2)
        assert endgame.solved_leads(game.batch.games, 0).tolist() == [best_lead(game)]
