import copy
import warnings

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env
from text_models import listed_moves, sure

import lostcities_env as lc


def make(**options):
    return gymnasium.make("LostCitiesText-v0", **options)


@pytest.mark.parametrize("options", [{}, {"on_illegal": "random", "rules": "small"}], ids=str)
def test_gymnasium_checks(options):
    with warnings.catch_warnings(action="error"):
        check_env(make(**options).unwrapped, skip_render_check=True)


def test_it_plays_the_usual_environments_games_with_the_same_rewards():
    options = {"opponent": "random", "rules": "small", "reward": "score", "curriculum": True}
    text, usual = make(**options), gymnasium.make("LostCities-v0", whole_turn=True, **options)
    for seed in range(3):
        prompt, info = text.reset(seed=seed)
        usual.reset(seed=seed)
        text = copy.deepcopy(text)
        done = False
        while not done:
            view = usual.unwrapped.game.view()
            assert prompt == lc.prompt(view)
            move = listed_moves(prompt)[0]
            prompt, reward, done, _, info = text.step(f"My move: **{move.upper()}**")
            assert (reward, done) == usual.step(lc.parse_action(view, move, whole_turn=True))[1:3]
            assert (info["move"], info["reason"], info["illegal"]) == (move, "", False)
        assert prompt.endswith("The game is over.")
    assert text.unwrapped.curriculum.state() == usual.unwrapped.curriculum.state()


@pytest.mark.filterwarnings("error")
def test_a_long_row_of_replies_without_a_move_forfeits_and_never_raises():
    env = make()
    for seed in range(150):
        assert env.reset(seed=seed)[1]["reason"] == ""
        _, reward, done, _, info = env.step("I resign \N{PLAYING CARD BACK}")
        assert (reward, done, info["illegal"]) == (-1, True, True)
        assert info["reason"].startswith("it names no move")


def test_a_reply_without_a_move_may_be_replaced_at_random():
    env = make(on_illegal="random", prompt=lambda view: f"{lc.prompt(view)}\n\nBonne chance\xa0!")
    moves = set()
    prompt, _ = env.reset(seed=0)
    for _ in range(8):
        legal = listed_moves(prompt)
        prompt, _, done, _, info = env.step("")
        assert (done, info["illegal"], info["move"] in legal) == (False, True, True)
        moves.add(legal.index(info["move"]))
    assert (len(moves) > 3, prompt.endswith("!")) == (True, True)


def test_a_vector_of_them_steps():
    envs = gymnasium.make_vec("LostCitiesText-v0", num_envs=2)
    prompts, _ = envs.reset(seed=0)
    _, _, done, _, info = envs.step((sure(prompts[0]), "pass"))
    assert (list(done), list(info["illegal"])) == ([False, True], [False, True])


def test_bad_input_is_refused():
    for options in ({"whole_turn": False}, {"on_illegal": "raise"}, {"prompt": "Play well"}):
        with pytest.raises(lc.InputError, match=next(iter(options))):
            make(**options)
    env = make().unwrapped
    env.reset(seed=0)
    with pytest.raises(lc.InputError, match="text of a reply, not int"):
        env.step(3)
