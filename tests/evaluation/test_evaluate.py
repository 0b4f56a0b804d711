import re
import sys
import tracemalloc

import numpy as np
import pytest

import lostcities_env as lc
from lostcities_env.evaluation import paired, statistics
from lostcities_env.evaluation.bradley_terry import Fit
from lostcities_env.training import train

import own_code
import referee
from helpers import TINY


def records(a, b, deals, **options):
    found = {}
    result = lc.evaluate(
        a, b, deals, on_record=lambda *args: found.update({args[:2]: args[2]}), **options
    )
    return result, found


def test_every_figure_agrees_with_the_referee():
    result, games = records("heuristic", "random", 6, rounds=3, piles_close_after=62)
    scores, rounds = [], []
    for (deal, seat), record in games.items():
        assert record.decks == games[deal, 0].decks
        game = referee.Game(5, 3, decks=record.decks, piles_close_after=62)
        for action in record.actions:
            if action == 16 and len(game.deck) == 1:
                mine = game.expeditions[seat]
                rounds.append((sum(map(bool, mine)), sum(e.count(0) for e in mine), game.turn + 1))
            game.step(action)
        scores.append((game.scores[seat], game.scores[1 - seat]))
        assert result.margins[deal, seat] == scores[-1][0] - scores[-1][1]
    assert (result.score, result.opponent_score) == pytest.approx(np.mean(scores, axis=0))
    assert (result.expeditions, result.wagers, result.length) == pytest.approx(
        np.mean(rounds, axis=0)
    )
    assert 0 < result.piles_closed == np.mean([turns > 62 for *_, turns in rounds]) < 1
    assert result.wins + result.draws + result.losses == result.games == 12


def test_a_deal_depends_only_on_the_seed_its_number_and_the_rules(monkeypatch):
    _, many = records("greedy", "greedy", 9)
    monkeypatch.setattr(paired, "_CHUNK", 3)
    _, few = records("random", "heuristic", 7)
    _, other = records("greedy", "greedy", 9, seed=1)
    assert all(few[key].decks == many[key].decks for key in few)
    assert not {r.decks for r in other.values()} & {r.decks for r in many.values()}


@pytest.mark.parametrize("trainer", ["selfplay", "sb3"])
def test_training_and_its_evaluations_have_other_deals(tmp_path, trainer):
    def hands_dealt(use):
        own_code.Spy.first_hands = set()
        use("own_code:Spy")
        return own_code.Spy.first_hands

    config = TINY | {"trainer": trainer, "budget.turns": 1, "evaluation.deals": 8}
    in_training = hands_dealt(lambda spy: train(config, tmp_path / "a", {"opponent": spy}))
    in_its_evaluations = hands_dealt(
        lambda spy: train(config, tmp_path / "b", {"evaluation.against": spy})
    )
    in_eval = hands_dealt(lambda spy: lc.evaluate("greedy", spy, 16))
    assert (len(in_training) >= 16, len(in_its_evaluations), len(in_eval)) == (True, 16, 32)
    assert not in_eval & (in_training | in_its_evaluations)


def test_pairing_cancels_the_luck_of_the_deal_but_not_that_of_the_agents():
    result = lc.evaluate("heuristic", "heuristic", 200)
    assert (result.win_rate, result.margin) == (0.5, 0)
    assert -1 < result.margin_ci[0] < 0 < result.margin_ci[1] < 1
    assert lc.evaluate("random", "random", 200).margins.sum(axis=1).any()


@pytest.mark.parametrize("deals", [40, 200])
def test_the_intervals_cover_the_truth_about_95_times_in_100(deals):
    everything = lc.evaluate("heuristic", "greedy", 40_000)
    samples = np.random.default_rng(0).choice(everything.margins, (2000, deals))
    wins = np.array([statistics.win_rate_interval(statistics.pair_points(s)) for s in samples])
    margins = np.array([statistics.mean_interval(s.mean(axis=1), -999, 999) for s in samples])
    for intervals, truth in ((wins, everything.win_rate), (margins, everything.margin)):
        assert 0.93 < np.mean((intervals[:, 0] <= truth) & (truth <= intervals[:, 1])) < 0.975


def test_a_sweep_and_a_single_deal_have_honest_intervals():
    low, high = statistics.win_rate_interval(np.ones(100))
    assert (0.96 < low < 0.975, high) == (True, 1)
    assert lc.evaluate("heuristic", "random", 1).win_rate_ci == (0, 1)


@pytest.mark.parametrize(
    "mistake", [lambda: 1 / 0, lambda: 99, lambda: 8.0, lambda: None, sys.exit]
)
def test_a_faulty_agent_stops_the_evaluation_with_its_name_seed_and_turn(mistake):
    class Faulty:
        def act(self, view):
            self.view = view
            return mistake() if view.turn == 4 else 8 if view.phase == "card" else 16

    agent = Faulty()
    with pytest.raises(lc.AgentError, match=r"agent 'Faulty' at turn 5, .* seed \d+") as raised:
        lc.evaluate(agent, "greedy", 3)
    deal = lc.Game(seed=int(re.search(r"seed (\d+)", str(raised.value))[1]))
    assert agent.view.hand[-1] in deal.record().decks[0][:8] + deal.record().decks[0][16:20]


def test_ten_times_the_deals_cost_only_their_margins():
    def peak(deals):
        tracemalloc.start()
        lc.evaluate("heuristic", "greedy", deals)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    lc.evaluate("heuristic", "greedy", 1)  # compiling takes memory too
    assert peak(10_000) < 1.2 * peak(1000)


def simulated_points(elos, deals, rng):
    gaps = np.array([a - b for i, a in enumerate(elos) for b in elos[i + 1 :]])
    return (rng.random((2, deals, len(gaps))) < 1 / (1 + 10 ** (-gaps / 400))).mean(axis=0)


@pytest.mark.parametrize(
    ("elos", "most"),
    [([-150, 0, 50, 100], 0.985), ([-900, 200, 320, 380], 1)],
    ids=["close", "one swept"],
)
def test_the_intervals_of_ratings_and_of_differences_cover_the_truth(elos, most):
    rng, covered, widths = np.random.default_rng(0), [], []
    for _ in range(60):
        fit = Fit(4, simulated_points(elos, 100, rng).T)
        estimates = [fit.rating(0), fit.rating(3), fit.difference(3, 1), fit.difference(2, 1)]
        truths = [elos[0], elos[3], elos[3] - elos[1], elos[2] - elos[1]]
        for true, (_, (low, high)) in zip(truths, estimates, strict=True):
            covered.append(low <= true <= high)
        widths.append(high - low)
    assert 0.92 < np.mean(covered) <= most
    assert np.mean(widths) < 100  # a swept player does not blur the others' difference


def test_an_agent_that_loses_every_game_has_a_finite_rating():
    elo, (low, high) = Fit(3, np.column_stack([np.zeros((50, 2)), np.full(50, 0.5)]).T).rating(0)
    assert -2000 < low < elo < high < -100


def test_a_large_ladder_fits_few_resamples_and_gets_the_same_intervals(monkeypatch):
    elos = [-1200, *np.linspace(0, 400, 29)]
    fit = Fit(30, simulated_points(elos, 100, np.random.default_rng(0)).T)
    intervals = []
    for effort in (1, 10**9):
        monkeypatch.setattr("lostcities_env.evaluation.bradley_terry._EFFORT", effort)
        intervals.append(np.array([fit.rating(29).interval, fit.difference(29, 1).interval]))
    assert intervals[0] == pytest.approx(intervals[1], abs=4)
    with pytest.raises(lc.InputError, match="the limit is 256"):
        lc.ladder(["greedy"] * 257)


def test_a_ladder_measures_from_its_reference():
    ladder = lc.ladder(["heuristic", "greedy", "random"], deals=50, reference="greedy")
    first, second, _ = ladder.ratings
    assert (ladder.reference, second.elo_vs_reference) == ("greedy-v1", 0)
    assert first.elo_vs_reference == pytest.approx(first.elo - second.elo)
    assert "(2)" in str(lc.ladder(["search[deals=2]:greedy"] * 2, deals=1))
    with pytest.raises(lc.InputError, match="not among the agents"):
        lc.ladder(["greedy", "random"], reference="champion")


def test_a_ladder_orders_the_agents_and_tells_twins_apart():
    ladder = lc.ladder(["random", "heuristic", "greedy", "greedy"], deals=100)
    names = [rating.agent for rating in ladder.ratings]
    assert (names[0], names[3], sorted(names[1:3])) == (
        "heuristic-v1",
        "random-v1",
        ["greedy-v1", "greedy-v1 (2)"],
    )
    assert len(ladder.pairings) == 6
    assert sum(rating.elo for rating in ladder.ratings) == pytest.approx(0, abs=1e-6)
