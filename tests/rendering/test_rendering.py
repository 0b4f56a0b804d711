import copy

import gymnasium
import numpy as np
import pytest
from pettingzoo import test as pettingzoo_checks

import lostcities_env as lc
from lostcities_env.rendering import picture

from helpers import advanced, sample


@pytest.mark.parametrize("colors", [5, 6])
def test_pettingzoos_render_test(colors):
    pettingzoo_checks.render_test(
        lambda render_mode: lc.env(colors=colors, render_mode=render_mode)
    )


def test_a_picture_shows_the_view_and_nothing_hidden():
    game = advanced(0, 61)
    frame = picture.pixels(game.view())
    assert np.array_equal(frame, picture.pixels(lc.Game.from_view(game.view(), 1).view()))
    game.step(16)
    assert not np.array_equal(frame, picture.pixels(game.view(0)))


def test_an_environment_with_a_window_can_be_copied():
    env = lc.env(render_mode="human")
    env.reset()
    assert copy.deepcopy(env).game.view() == env.game.view()
    env.close()


def test_record_video(tmp_path):
    env = gymnasium.make("LostCities-v0", render_mode="rgb_array", whole_turn=True)
    env = gymnasium.wrappers.RecordVideo(env, str(tmp_path / "videos"))
    observation, _ = env.reset(seed=0)
    for _ in range(4):
        observation, *_ = env.step(sample(observation["action_mask"], np.random.default_rng(0)))
    env.close()
    (video,) = tmp_path.glob("videos/*.mp4")
    assert video.stat().st_size > 5000
