"""Agents with memory, and mixtures, which remember their choice of member."""

import copy
import io
import pickle

import gymnasium
import numpy as np
import pytest

import lostcities_env as lc
from lostcities_env.training import train

from helpers import TINY, same, sample
from running import stop_at

LAYOUT = lc.observation_layout()


def count_turns(observations, masks, states):
    """The state is the turns that this seat has taken, which the observation gives away too."""
    assert len(masks) > 0
    assert (states[:, 0] == observations[:, LAYOUT["turn"]] @ [100, 10, 1] // 2).all()
    return masks.argmax(axis=1), states + 1


def counter():
    return lc.ObservationAgent(count_turns, True, batched=True, initial_state=np.zeros(1))


@pytest.fixture(params=["own_code:Diarist", counter()], ids=["new_game", "initial_state"])
def agent(request):
    """Each raises if it is ever given another game's memory."""
    return request.param


def test_evaluations_keep_each_seats_memory_apart(agent):
    assert lc.evaluate(agent, agent, 5).margin == 0
    assert lc.ladder([agent, lc.Mixture([agent, "greedy"])], deals=5).pairings[0].games == 10


@pytest.mark.parametrize("whole_turn", [False, True])
def test_batch_actions_keep_it_too(agent, whole_turn):
    games, ended = lc.VectorGame(4, 0, whole_turn=whole_turn, on_illegal="raise"), 0
    for _ in range(200):
        ended += games.step(lc.batch_actions(agent, games))[1].sum()
    assert ended >= 8


@pytest.mark.parametrize("clone", [copy.copy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("batched", [False, True])
def test_a_copy_of_an_environment_carries_the_opponents_memory(agent, clone, batched):
    make = gymnasium.make_vec if batched else gymnasium.make
    env = make("LostCities-v0", opponent=agent, whole_turn=True, piles_close_after=0).unwrapped
    seen, rng = env.reset(seed=0)[0], np.random.default_rng(0)
    for _ in range(60):
        twin, action = clone(env), sample(seen["action_mask"], rng)
        seen, _, done, _, _ = env.step(action)
        assert same(seen, twin.step(action)[0])
        if done and not batched:
            seen = env.reset()[0]


@pytest.mark.parametrize("trainer", ["selfplay", "sb3"])
def test_training_against_one_resumes_with_whole_games(tmp_path, trainer):
    settings = dict.fromkeys(("opponent", "evaluation.against"), "own_code:Diarist")
    config = TINY | settings | {"trainer": trainer, "budget.turns": 1024}
    train(config, tmp_path, on_metrics=stop_at(1))
    assert "win_rate" in train(config, tmp_path, resume=True).metrics[-1]


def test_play_and_replay_take_one(cli, monkeypatch):
    game = lc.Game(seed=1)
    monkeypatch.setattr(
        "sys.stdin", io.StringIO(f"{lc.describe(game.view(), 8)}\ndeck\nhint\nhint\n")
    )
    code, out, _ = cli(
        "play", "--seed", 1, *(f"--{x}=own_code:Diarist" for x in ("against", "hints"))
    )
    assert (code, out.count("Diarist, would")) == (0, 2)
    assert cli("replay", "own_code:Diarist", "--against", "own_code:Diarist", "--rounds", 3)[0] == 0


def test_states_of_the_wrong_shape_are_refused():
    agent = lc.ObservationAgent(
        lambda _, masks, states: (masks.argmax(1), states[0]), batched=True, initial_state=[0, 0, 0]
    )
    with pytest.raises(lc.AgentError, match=r"\(2, 3\), not \(3,\)"):
        lc.evaluate(agent, deals=2)
    with pytest.raises(lc.InputError, match="new_game"):
        agent.act(lc.Game().view())


def test_a_mixtures_member_plays_a_whole_game_as_often_as_its_weight_says():
    mixed, *members = (
        lc.evaluate(agent, "greedy", 1000).margins
        for agent in (lc.Mixture(["heuristic", "greedy"], [3, 1]), "heuristic", "greedy")
    )
    assert ((mixed == members[0]) | (mixed == members[1])).all()
    assert (mixed == members[0])[members[0] != members[1]].mean() == pytest.approx(0.75, abs=0.03)


@pytest.mark.parametrize(
    ("agents", "weights", "message"),
    [
        ([], None, "at least one agent"),
        (["greedy", "random"], [1, -1], "at least 0"),
        (["greedy", "random"], [1], "one for each agent"),
        (["greedy"], [0], "above 0"),
    ],
)
def test_a_bad_mixture_is_refused(agents, weights, message):
    with pytest.raises(lc.InputError, match=message):
        lc.Mixture(agents, weights)
