"""What Gymnasium's own environments accept, and what its wrappers assume."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.wrappers import FlattenObservation, RescaleObservation
from gymnasium.wrappers.vector import NumpyToTorch

import lostcities_env as lc
from lostcities_env.game.batch import Batch

from helpers import same, sample


def native_and_sync(**options):
    return (
        gymnasium.make_vec("LostCities-v0", 3, mode, **options)
        for mode in ("vector_entry_point", "sync")
    )


def test_a_list_of_seeds_and_a_seeded_partial_reset_deal_what_gymnasiums_vector_does():
    native, sync = native_and_sync(seat=0)
    assert same(native.reset(seed=[5, 1, 9])[0], sync.reset(seed=[5, 1, 9])[0])
    (ours, info), (theirs, _) = (
        envs.reset(seed=[2, 3, 4], options={"reset_mask": np.array([True, False, True])})
        for envs in (native, sync)
    )
    assert same(ours, theirs)
    assert info["_scores"].tolist() == [True, False, True]


def test_max_episode_steps_truncates_as_gymnasiums_does():
    for envs in native_and_sync(max_episode_steps=3):
        seen, rng, flags = envs.reset(seed=0)[0], np.random.default_rng(0), []
        for _ in range(8):
            seen, _, _, truncated, _ = envs.step(sample(seen["action_mask"], rng))
            flags.append(bool(truncated.all()))
        assert flags == [False, False, True, False] * 2


def test_float_observations_and_array_scores_pass_through_numpy_to_torch():
    for envs in native_and_sync(observation_dtype="float32", scores_as_array=True):
        assert envs.reset(seed=0)[0] in envs.observation_space
        seen, info = NumpyToTorch(envs).reset(seed=0)
        assert (seen["observation"].dtype, info["scores"].shape) == (torch.float32, (3, 2))
    env = lc.env(observation_dtype="float32")
    env.reset(seed=0)
    assert (env.state().dtype, env.last()[4]["scores"]) == (np.float32, (0, 0))


def from_read_only_memory(games):
    buffers = []
    data = pickle.dumps(games, protocol=5, buffer_callback=buffers.append)
    return pickle.loads(data, buffers=[bytes(buffer.raw()) for buffer in buffers])


@pytest.mark.parametrize("clone", [copy.copy, from_read_only_memory])
def test_a_copy_is_a_game_of_its_own(clone):
    games, env = lc.VectorGame(2, 0), lc.env()
    env.reset(seed=0)
    clone(games).step([8, 8])
    clone(env).step(8)
    assert games.view(0).phase == env.game.view().phase == "card"


@pytest.mark.parametrize(
    "make",
    [lc.env, lambda: gymnasium.make("LostCities-v0"), lambda: gymnasium.make_vec("LostCities-v0")],
)
def test_a_reset_option_that_was_meant_for_us_is_refused(make):
    env = make()
    env.reset(options={"options": 1, "name": 2})  # as PettingZoo's own test does
    for name, hint in {
        "deck": "decks",
        "seed": "seed=",
        "colors": "is made",
        "mask": "reset_mask",
    }.items():
        with pytest.raises(lc.InputError, match=f"'{name}' would have no effect.*{hint}"):
            env.reset(options={name: 1})


def test_observations_are_floats_by_default_and_survive_rescaling():
    flat = FlattenObservation(gymnasium.make("LostCities-v0"))
    assert len(np.unique(RescaleObservation(flat, 0.0, 1.0).reset(seed=0)[0])) > 10
    vector, aec = gymnasium.make_vec("LostCities-v0"), lc.env()
    aec.reset()
    seen = vector.reset()[0], aec.last()[0], lc.VectorGame(1).observe()
    assert [one["observation"].dtype for one in seen] == [np.float32, np.float32, np.int8]


@pytest.mark.filterwarnings("ignore:.*forfeited")
@pytest.mark.parametrize("kind", ["aec", "single", "vector", "games"])
def test_a_long_row_of_forfeits_raises_unless_they_were_asked_for(kind):
    def forfeit(times, **options):
        env = {
            "aec": lambda: lc.env(**options),
            "single": lambda: gymnasium.make("LostCities-v0", **options),
            "vector": lambda: gymnasium.make_vec("LostCities-v0", **options),
            "games": lambda: lc.VectorGame(1, **options),
        }[kind]()
        for _ in range(times):
            getattr(env, "reset", list)()
            env.step([16] if kind in ("vector", "games") else 16)

    forfeit(100)
    forfeit(200, on_illegal="forfeit")
    with pytest.raises(lc.IllegalActionError, match=r"all forfeited.*action_mask"):
        forfeit(200)


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
def test_an_attribute_that_is_set_is_obeyed_or_refused(make):
    env = make("LostCities-v0", reward="score").unwrapped
    env.opponent, env.seat, env.expedition_cost = "greedy", 1, 0
    assert np.all(env.reset(seed=0)[1]["seat"] == 1)
    assert (env.opponent.name, env.expedition_cost, env.colors) == ("greedy-v1", 0, 5)
    for name in ("colors", "cost", "whole_turn", "reward"):
        with pytest.raises(lc.InputError, match=f"'{name}' is fixed"):
            setattr(env, name, 1)


def test_a_million_games_with_open_piles_keep_their_logs_within_two_gigabytes():
    games = np.broadcast_to(lc.Game().batch.games, 10**6)
    assert Batch(lc.Rules(piles_close_after=10**9), games, logged=True).logs.nbytes <= 2**31
