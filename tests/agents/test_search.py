from dataclasses import replace

import numpy as np
import pytest

import lostcities_env as lc
from lostcities_env._core import endgame
from lostcities_env.agents.search import racing
from lostcities_env.agents.search.evaluators import CriticRollouts, Rollouts
from lostcities_env.agents.search.utility import Utility
from lostcities_env.game.sampling import sample_games

import referee
from helpers import advanced


def late_game(seed, deck_size, **rules):
    game, bot = lc.Game(seed=seed, **rules), lc.load_agent("heuristic")
    while (view := game.view()).deck_size > deck_size or view.round + 1 < view.rounds:
        game.step(bot.act(view))
    return game


def with_lead(view, lead):
    own, other = (
        sum(map(referee.expedition_score, e)) for e in (view.expeditions, view.opponent_expeditions)
    )
    return replace(view, banked=(other + lead, own))


@pytest.mark.parametrize("spec", ["search[deals=6]:champion", "search[deals=6]:random"])
def test_it_sees_only_the_view_and_is_repeatable_by_seed(spec):
    agent, twin = lc.load_agent(spec, seed=1), lc.load_agent(spec, seed=1)
    for seed in range(6):
        game = advanced(seed, 40 * seed, colors=5 + seed % 2, rounds=3)
        other = lc.Game.from_view(game.view(), seed)
        assert other.view(1 - game.player).hand != game.view(1 - game.player).hand
        turns = [a.turns(g.batch, g.batch.rows) for a, g in ((agent, game), (twin, other))]
        assert turns[0] == turns[1]


def test_it_improves_a_bot():
    result = lc.evaluate("search[deals=16]:greedy", "greedy", deals=16)
    assert result.agent == "search[deals=16]:greedy-v1"
    assert result.margin_ci[0] > 0


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("rounds", [1, 3])
def test_critic_rollouts_agree_with_whole_ones_and_are_less_noisy(seed, rounds):
    game, champion = late_game(seed, 11, rounds=rounds), lc.load_agent("champion")
    if seed % 2:
        game.step(champion.act(game.view()))  # to the draw phase
    view = game.view() if rounds == 1 else with_lead(game.view(), 0)
    sampled = sample_games(view, 200, np.random.default_rng(0))
    actions = np.array([champion.act(view)])
    whole, short = (
        kind(Utility(view, rounds > 1), champion).outcomes(sampled, actions)
        for kind in (Rollouts, CriticRollouts)
    )
    assert short.mean() == pytest.approx(whole.mean(), abs=1.5 + 3 * whole.std() / 200**0.5)
    assert rounds == 3 or short.std() < 0.9 * whole.std()


def test_a_move_drops_out_only_when_it_can_hardly_be_best():
    rng = np.random.default_rng(0)
    shared, own = rng.normal(0, 30, 100), rng.normal(0, 10, 100)
    own -= own.mean()
    outcomes = shared + np.array([0 * own, 0 * own + 0.5, own, own - 5])
    assert racing.contenders(outcomes, np.zeros(4)).tolist() == [1, 2]
    assert racing.contenders(outcomes, np.array([0, -2, -9, -9])).tolist() == [0]


@pytest.mark.parametrize("deals", [2, 15, 16, 100, 192])
def test_the_stages_add_up_to_the_deals(deals):
    stages = racing.stages(deals)
    assert sum(stages) == deals
    assert stages[0] >= min(deals, 8)


def minimax(batch, pile_draws):
    """Seat 0's lead in each game, by trying every whole turn, with no pruning."""
    leads, live = batch.games["scores"] @ [1, -1], np.flatnonzero(~batch.games["done"])
    for rows in np.array_split(live, len(live) // 2000 + 1) if len(live) else ():
        masks = batch.take(rows).masks(batch.games["player"][rows], whole_turn=True)
        from_pile = np.arange(masks.shape[1]) % (batch.rules.colors + 1) > 0
        parents, turns = np.nonzero(masks * (from_pile <= pile_draws[rows, None]))
        after, signs = batch.take(rows[parents]), 1 - 2 * batch.games["player"][rows]
        after.step(after.rows, np.ascontiguousarray(turns), whole_turn=True)
        values = signs[parents] * minimax(after, pile_draws[rows[parents]] - from_pile[turns])
        starts = np.searchsorted(parents, np.arange(len(rows)))
        leads[rows] = signs * np.maximum.reduceat(values, starts)
    return leads


@pytest.mark.parametrize("deck_size", range(1, endgame.MAX_DECK + 1))
def test_the_solver_agrees_with_plain_minimax(deck_size):
    for seed in range(2 if deck_size == endgame.MAX_DECK else 8):
        batch = late_game(seed, deck_size).batch
        assert batch.games["deck_size"] == deck_size
        plain = minimax(batch, np.array([endgame.PILE_DRAWS]))
        assert endgame.solved_leads(batch.games, 0) == plain


def test_action_values_are_expected_margins_that_the_seed_repeats():
    game, search = late_game(1, 6), lc.load_agent("search[deals=200]:champion", seed=0)
    view = game.view()
    values = search.action_values(view, also=[15])
    assert 15 in values
    for seed, is_same in ((0, True), (1, False)):
        other = lc.load_agent("search[deals=200]:champion", seed=seed)
        assert (other.action_values(view, also=[15]) == values) == is_same
    margin, error = values[lc.load_agent("champion").act(view)]
    assert 0 < error < 2
    assert margin == pytest.approx(lc.load_agent("champion").value(view), abs=6)
    with pytest.raises(lc.IllegalActionError, match="laid first"):
        search.action_values(view, also=[16])


def test_it_ignores_heads_that_were_not_trained(tmp_path):
    weights, view = lc.load_agent("champion").weights, late_game(0, 8).view()
    values = []
    for scale in (1, 50):
        tensors = weights.tensors | {"luck.weight": scale * weights.tensors["luck.weight"]}
        weights._replace(tensors=tensors, heads=("margin",)).save(tmp_path / "policy")
        values.append(lc.load_agent(f"search[deals=8]:{tmp_path}/policy", 0).action_values(view))
    assert values[0] == values[1]


@pytest.mark.parametrize(("rounds", "differs"), [(1, False), (3, True)])
def test_only_in_a_match_does_it_leave_the_best_margin_to_play_for_the_win(rounds, differs):
    """Both decisions sample the same deals, so noise cannot make them differ."""
    agent = lc.load_agent("search:heuristic", seed=0, deals=32, prior=0)
    views = [late_game(seed, 8, rounds=rounds).view() for seed in range(10)]
    views = [with_lead(view, -25) if rounds == 3 else view for view in views]
    for_margin = [agent.decision(view, for_win=False).best(32) for view in views]
    assert (list(map(agent.act, views)) != for_margin) == differs


def test_a_belief_moves_cards_into_the_other_hand():
    view, belief = lc.Game(seed=0).view(), np.zeros((5, 10))
    belief[2] = 2
    held = sample_games(view, 300, np.random.default_rng(0), belief).games["hands"][:, 1] >> 4
    assert (held == 2).mean() > 0.45
