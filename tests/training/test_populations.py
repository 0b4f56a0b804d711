"""Opponents in training: who plays which game, and whose turns are learnt from."""

import numpy as np
import pytest
import torch

import lostcities_env as lc
from lostcities_env.errors import ConfigError
from lostcities_env.training import SavedAgent, load_config, train
from lostcities_env.training.opponents import Population
from lostcities_env.training.ppo import PpoLearner
from lostcities_env.training.runs.plan import prepare
from lostcities_env.training.scheduler import Scheduler
from lostcities_env.training.workers import Workers

import own_code
from helpers import POLICY, TINY
from running import assert_same_run, stop_at

LEAGUE = {"opponent": {"self": 1, "past": 2, "random": 0.5, POLICY: 0.5}}
LEAGUE |= {"pool.size": 2, "pool.every": 256, "budget.turns": 3072}


def rollout_and_samples(settings, kind=PpoLearner):
    setup = prepare(load_config(TINY, settings), None, False).setup(Workers())
    learner, schedule = kind(setup), Scheduler(setup.config).at(1)
    rollout = learner.collect(learner.collectors[0], schedule)
    return rollout, learner.samples(rollout, schedule)


@pytest.mark.parametrize(
    "settings",
    [LEAGUE, LEAGUE | {"trainer": "sb3"}, LEAGUE | {"trainer": "sb3", "opponent": None}],
    ids=["selfplay", "sb3", "sb3's default"],
)
def test_a_league_resumes_bit_for_bit(tmp_path, settings):
    whole = train(TINY | settings, tmp_path / "whole")
    for turns in (1, 1500, 10**9):
        train(TINY | settings, tmp_path / "broken", resume=True, on_metrics=stop_at(turns))
    assert_same_run(tmp_path / "broken", whole)
    (pools,) = torch.load(max(whole.path.glob("checkpoints/*.ckpt")))["pools"]
    assert sorted(pools["past"]["selves"])[-2:] == [row["turns"] for row in whole.metrics[-2:]]


def test_a_game_keeps_its_opponent_while_the_pool_turns_over():
    def numbered(number):
        return SavedAgent("own_code:load_numbered", {"number": np.array(number)})

    population = Population({"past": 1}, {}, numbered(0), size=2, every=1)
    env = lc.envs.vector.LostCitiesVectorEnv(32, population, whole_turn=True)
    own_code.Numbered.games = []
    env.reset(seed=0)
    for turns in range(1, 60):
        env.step(np.full(32, 48))  # discard the first card, and draw from the deck
        population.follow(turns, numbered(turns))

    # A change of opponent would start a game of the new one in the middle of the round.
    assert {first_turn for _, first_turn in own_code.Numbered.games} == {0, 1}
    assert len({number for number, _ in own_code.Numbered.games}) > 4
    assert len(population.state()["past"]["selves"]) < 8


def test_each_member_gets_its_share_of_the_games():
    settings = {"opponent": {"self": 3, "greedy": 1, "past": 0}, "env.num_envs": 2000}
    rollout, samples = rollout_and_samples(settings | {"ppo.horizon": 2})
    against_self = rollout.own_turns.all(0)
    assert against_self.float().mean() == pytest.approx(0.75, abs=0.03)
    assert len(samples) == 2000 + against_self.sum()


@pytest.mark.parametrize(
    ("settings", "kind"),
    [
        ({"opponent": "greedy"}, PpoLearner),
        ({"opponent": {"greedy": 1}}, PpoLearner),
        ({}, own_code.AgainstGreedy),
    ],
)
def test_an_opponents_turns_are_not_learnt_from(settings, kind):
    rollout, samples = rollout_and_samples(settings, kind)
    actions, own = rollout.turns.actions[:-1], rollout.own_turns
    assert (actions[~own] % 6 == 0).all()  # greedy always draws from the deck
    assert (actions[own] % 6 > 0).any()
    assert own.sum() == own.numel() / 2
    assert torch.equal(samples.actions, actions[own])


def test_the_stall_penalty_falls_on_draws_from_a_pile():
    (_, plain), (_, penalised) = (rollout_and_samples({"ppo.stall_penalty": p}) for p in (0, 0.5))
    from_pile = plain.actions % 6 > 0
    assert 0 < from_pile.sum() < len(plain)
    assert plain.advantages - penalised.advantages == pytest.approx(0.5 * from_pile, abs=1e-6)


@pytest.mark.parametrize("trainer", ["selfplay", "sb3"])
def test_game_metrics_are_those_of_the_learners_seat(tmp_path, trainer):
    """The opponent opens no expedition, so the mean of both seats would be at most 2.5."""
    settings = {"trainer": trainer, "opponent": "own_code:Spy", "env.num_envs": 4}
    settings |= {"ppo.horizon": 128, "ppo.learning_rate": 1e-9, "budget.turns": 1}
    assert train(TINY, tmp_path, settings).metrics[-1]["expeditions"] > 4


@pytest.mark.parametrize(
    ("opponent", "message"),
    [
        ({"self": 1, "past": -1}, "the weight of past is -1: expected a number from 0"),
        ({"self": 0, "past": 0}, "at least one weight above 0"),
        ({}, "at least one weight above 0"),
        ({"self": "lots"}, "the weight of self is 'lots'"),
        ({"self": 1, "gredy": 1}, "unknown agent 'gredy'"),
        (["self", "greedy"], "only as a key of the opponent's mapping"),
    ],
)
def test_a_bad_population_is_refused_before_the_folder_is_made(tmp_path, opponent, message):
    with pytest.raises(ConfigError, match=message):
        train(TINY, tmp_path / "run", {"opponent": opponent})
    assert not (tmp_path / "run").exists()
