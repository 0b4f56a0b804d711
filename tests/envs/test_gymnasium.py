import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode

import lostcities_env as lc

import referee
from helpers import POLICY, ThroughViews, same, sample

pytestmark = pytest.mark.filterwarnings("ignore:.*forfeited")


def make(**options):
    return gymnasium.make("LostCities-v0", **options)


def make_vec(num_envs, **options):
    return gymnasium.make_vec("LostCities-v0", num_envs=num_envs, **options)


@pytest.mark.parametrize(
    "options",
    [{}, {"opponent": "random", "colors": 6, "rounds": 3}, {"whole_turn": True, "seat": 1}],
    ids=str,
)
def test_gymnasium_checks(options):
    check_env(make(**options).unwrapped)


@pytest.mark.parametrize("seat", [0, 1])
@pytest.mark.parametrize(
    "opponent", ["greedy", POLICY, ThroughViews("greedy")], ids=["bot", "policy", "own"]
)
def test_score_rewards_sum_to_the_margin_from_either_seat(seat, opponent):
    env, rng = (
        make(opponent=opponent, seat=seat, reward="score", rounds=3),
        np.random.default_rng(0),
    )
    observation, done, total = env.reset(seed=seat)[0], False, 0
    while not done:
        assert same(observation, lc.observe(env.unwrapped.game.view(seat)))
        assert np.array_equal(env.unwrapped.action_masks(), observation["action_mask"])
        observation, reward, done, truncated, info = env.step(
            sample(observation["action_mask"], rng)
        )
        total += reward
        assert (type(done), truncated, info["illegal"]) == (bool, False, False)
    assert total == info["scores"][seat] - info["scores"][1 - seat]
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(8)


def test_the_opponent_does_not_shift_the_deals_and_both_seats_come_up():
    def deals(opponent):
        env = make(opponent=opponent).unwrapped
        env.reset(seed=0)
        return [(env.reset()[1]["seat"], env.record().decks) for _ in range(12)]

    assert deals("random") == deals("heuristic")
    assert {seat for seat, _ in deals("random")} == {0, 1}


@pytest.mark.parametrize("seat", [0, 1])
def test_a_forfeit_costs_the_offender(seat):
    env = make(seat=seat)
    env.reset(seed=0)
    _, reward, done, _, info = env.step(16)
    assert (reward, done, info["illegal"]) == (-1, True, True)


def test_an_illegal_action_of_the_opponent_always_raises():
    cheat = lc.ObservationAgent(lambda observation, mask: 16, name="cheat", stateless=True)
    for env in (make(opponent=cheat, seat=1), make_vec(2, opponent=cheat, seat=1)):
        with pytest.raises(lc.IllegalActionError, match="cheat"):
            env.reset()


@pytest.mark.parametrize("maker", [make, lambda **options: make_vec(4, **options)])
def test_a_pickled_copy_goes_on_alike(maker):
    env, rng = maker(opponent="random", whole_turn=True).unwrapped, np.random.default_rng(0)
    observation, _ = env.reset(seed=0)
    twins = [pickle.loads(pickle.dumps(env)), copy.deepcopy(env)]
    for _ in range(15):
        action = sample(observation["action_mask"], rng)
        observation = env.step(action)[0]
        assert all(same(twin.step(action)[0], observation) for twin in twins)


@pytest.mark.parametrize("whole_turn", [False, True])
def test_the_vector_environment_plays_as_the_single_one(whole_turn):
    options = {"seat": 1, "reward": "score", "rounds": 3, "whole_turn": whole_turn}
    single, vector, rng = make(**options), make_vec(2, **options), np.random.default_rng(0)
    decks = {"decks": referee.shuffled_decks(5, 3, 0)}
    observation, done = single.reset(options=decks)[0], False
    vector.reset(options=decks)
    while not done:
        action = sample(observation["action_mask"], rng)
        observation, reward, done, _, info = single.step(action)
        observations, rewards, dones, _, infos = vector.step([action, action])
        assert same(observation, {key: value[1] for key, value in observations.items()})
        assert (reward, done, info["scores"]) == (rewards[1], dones[1], tuple(infos["scores"][1]))


def test_next_step_ignores_the_action_after_an_end():
    env = make_vec(2, on_illegal="forfeit", seat=0)
    assert env.metadata["autoreset_mode"] == AutoresetMode.NEXT_STEP
    env.reset(seed=0)
    observation, rewards, done, _, info = env.step([99, 8])
    assert (rewards.tolist(), done.tolist(), info["illegal"].tolist()) == (
        [-1, 0],
        [True, False],
        [True, False],
    )
    assert not observation["action_mask"][0].any()
    observation, rewards, done, _, info = env.step([99, 16])
    assert not np.any([rewards, done, info["illegal"]])
    assert env.view(0).turn == 0
    assert np.array_equal(env.action_masks(), observation["action_mask"])


def test_same_step_hands_over_the_final_observation():
    env = make_vec(2, autoreset_mode=AutoresetMode.SAME_STEP)
    assert env.metadata["autoreset_mode"] == AutoresetMode.SAME_STEP
    env.reset(seed=0)
    observation, _, done, _, info = env.step([99, 8])
    assert (
        done.tolist()
        == info["_final_obs"].tolist()
        == info["final_info"]["illegal"].tolist()
        == [True, False]
    )
    assert not info["final_obs"][0]["action_mask"].any()
    assert observation["action_mask"][0].any()


def test_disabled_autoreset_waits_for_a_reset_mask():
    env = make_vec(2, autoreset_mode=AutoresetMode.DISABLED)
    env.reset(seed=0)
    done = env.step([99, 8])[2]
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step([8, 16])
    env.reset(options={"reset_mask": done})
    assert not env.step([8, 16])[2].any()


def test_gymnasiums_own_statistics_see_true_returns():
    env = gymnasium.wrappers.vector.RecordEpisodeStatistics(
        make_vec(16, reward="score", whole_turn=True)
    )
    observation, rng, ended = env.reset(seed=0)[0], np.random.default_rng(0), 0
    for _ in range(150):
        observation, _, done, _, info = env.step(sample(observation["action_mask"], rng))
        assert env.observation_space.contains(observation)
        for row in np.flatnonzero(done):
            own, other = info["scores"][row, [info["seat"][row], 1 - info["seat"][row]]]
            assert info["episode"]["r"][row] == own - other
            ended += 1
    assert ended > 32


def test_results_do_not_depend_on_the_threads():
    def run(threads):
        env, rng = (
            make_vec(1000, opponent="random", threads=threads, whole_turn=True),
            np.random.default_rng(0),
        )
        observation, _ = env.reset(seed=0)
        for _ in range(100):
            observation, *_ = env.step(sample(observation["action_mask"], rng))
        return observation

    assert same(run(1), run(3))


def test_shaping_reaches_every_environment():
    single, vector, aec = (
        make(seat=0, reward="score"),
        make_vec(1, seat=0, reward="score"),
        lc.env(reward="score"),
    )
    decks = {"decks": [referee.full_deck(5)]}  # slot 0 is a wager
    for env in (single, vector, aec):
        env.unwrapped.set_shaping(expedition_cost=1, wager_bonus=5)
        env.reset(options=decks)
    aec.step(0)
    assert single.step(0)[1] == vector.step([0])[1][0] == aec.rewards["player_0"] == -2 + 5
    assert aec.infos["player_0"]["scores"] == (-40, 0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"opponent": "heuristc"}, "Did you mean 'heuristic'"),
        ({"seat": 2}, "None, 0, 1"),
        ({"oponent": 1}, "opponent"),
    ],
)
def test_bad_options(options, message):
    for maker in (make, lambda **options: make_vec(2, **options)):
        with pytest.raises(ValueError, match=message):
            maker(**options)


@pytest.mark.filterwarnings("ignore:.*forfeited")
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize(
    "options",
    [
        {"opponent": "random", "reward": "score", "curriculum": True, "rules": "small,rounds=3"},
        {"opponent": "heuristic", "whole_turn": True, "max_episode_steps": 9, "wager_bonus": 2},
        {"opponent": "greedy", "observation_dtype": "int8", "seat": 1, "reward": "score"},
    ],
)
def test_the_single_call_against_a_bot_gives_what_the_general_step_does(mode, options):
    """With two threads, the environment takes the step that serves any opponent."""
    options = options | {"autoreset_mode": mode, "on_illegal": "forfeit"}
    envs = [gymnasium.make_vec("LostCities-v0", 8, threads=n, **options) for n in (1, 2)]
    results, rng = [env.reset(seed=0) for env in envs], np.random.default_rng(0)
    for _ in range(250):
        actions = sample(results[0][0]["action_mask"], rng) + 99 * (rng.random(8) < 0.003)
        results = [env.step(actions) for env in envs]
        assert data_equivalence(*results, exact=True)


@pytest.mark.parametrize("seat", [0, 1])
def test_the_state_shows_a_critic_the_other_hand_from_the_learners_side(seat):
    single = make(seat=seat, whole_turn=True).unwrapped
    many = make_vec(1, seat=seat, whole_turn=True).unwrapped
    with pytest.raises(gymnasium.error.ResetNeeded):
        many.state()
    seen, _ = single.reset(seed=3)
    many.reset(seed=[3])
    size = len(seen["observation"])
    done = False
    while not done:
        action = seen["action_mask"].argmax()
        seen, _, done, _, _ = single.step(action)
        many.step([action])
        state = single.state()
        assert single.state_space.contains(state)
        assert many.state_space.contains(many.state())
        assert np.array_equal(state[:size], seen["observation"])
        assert np.array_equal(state, many.state()[0])
        other_hand = [card.color for card in single.game.view(1 - seat).hand]
        by_color = state[size:].reshape(5, -1)[:, :10].sum(axis=1)
        assert list(by_color) == list(np.bincount(other_hand, minlength=5))
