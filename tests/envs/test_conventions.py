"""What Gymnasium's own environments accept, and what its wrappers assume."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.wrappers.vector import NumpyToTorch

import lostcities_env as lc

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
@pytest.mark.filterwarnings("error:the reset option")
def test_a_reset_option_that_was_meant_for_us_is_never_dropped_in_silence(make):
    env = make()
    env.reset(options={"options": 1})  # as PettingZoo's own test does
    for name, hint in (("deck", "mean 'decks'"), ("seed", "seed=..."), ("colors", "is made")):
        with pytest.warns(UserWarning, match=f"'{name}' has no effect.*{hint}"):
            env.reset(options={name: 1})
