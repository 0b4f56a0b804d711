"""An agent is in several games at once only if it says that it can be."""

import copy
import pickle
import threading

import gymnasium
import numpy as np
import pytest

import lostcities_env as lc
from lostcities_env.training import train

from helpers import DATA, TINY

BOT = lc.load_agent("heuristic")


def cautious(view, turns):
    """The heuristic's move, but it opens nothing after its seat's eighth turn."""
    action = BOT.act(view)
    opens = action < 8 and not view.expeditions[view.hand[action].color]
    return action + 8 * (opens and turns > 8)


class Stateless:
    def new_game(self):
        return self

    def act(self, view):
        return cautious(view, view.turn // 2 + 1)


class Counts:
    turns = 0

    def act(self, view):
        if view.phase == "card":
            self.turns = 1 if view.turn < 2 else self.turns + 1
        return cautious(view, self.turns)


class CountsInSlots:
    __slots__ = ("turns",)
    act = Counts.act


class Wraps:
    def __init__(self):
        self.inner, self.log = Counts(), []

    def act(self, view):
        self.log.append(view)
        return self.inner.act(view)


class Lists:
    def __init__(self):
        self.memory = {"views": []}

    def act(self, view):
        views = self.memory["views"]
        if view.turn < 2 and view.phase == "card":
            views.clear()
        views.append(view)
        return cautious(view, len(views) // 2 + 1)


def margins(a, b):
    return lc.evaluate(a, b, 4).margins.tolist()


def first_legal(_observation, mask):
    return mask.argmax()


def scores_in_a_batch(opponent, games=4, **options):
    envs = gymnasium.make_vec("LostCities-v0", games, opponent=opponent, whole_turn=True, **options)
    envs.reset(seed=0)
    return [envs.step(np.full(games, 48))[4]["scores"].tolist() for _ in range(60)]


@pytest.mark.parametrize("kind", [Counts, CountsInSlots, Wraps, Lists])
def test_an_evaluation_gives_the_result_of_one_game_at_a_time(kind):
    assert margins(kind(), "greedy") == margins(Stateless(), "greedy") != margins(BOT, "greedy")
    assert margins(lc.Mixture([kind()]), "greedy") == margins(Stateless(), "greedy")


@pytest.mark.parametrize("kind", [Counts, CountsInSlots, Wraps, Lists])
def test_one_object_keeps_its_seats_apart(kind):
    agent = kind()
    assert margins(agent, agent) == margins(Stateless(), Stateless())
    own, expected = (lc.collect([one], 200)["actions"] for one in (agent, Stateless()))
    assert own.tolist() == expected.tolist()


def test_what_cannot_be_copied_is_refused_in_both_seats():
    locked = Counts()
    locked.lock = threading.Lock()
    with pytest.raises(lc.InputError, match=r"both seats.*cannot be copied.*new_game"):
        lc.evaluate(locked, locked, 1)
    with pytest.raises(lc.InputError, match=r"both seats.*stateless=True"):
        lc.collect([lc.ObservationAgent(first_legal)], 10)


PLACES = {
    "a vector environment": scores_in_a_batch,
    "a mixture in one": lambda agent: scores_in_a_batch(["greedy", agent]),
    "a sync vector": lambda agent: scores_in_a_batch(agent, vectorization_mode="sync"),
    "set_opponent": lambda agent: gymnasium.make_vec("LostCities-v0", 2).set_opponent(agent),
    "a batch": lambda agent: lc.batch_actions(agent, lc.VectorGame(2)),
    "a search": lambda agent: lc.Search(lc.Mixture([agent]).members[0], lc.Effort(deals=2)),
}


@pytest.mark.parametrize("place", PLACES)
def test_several_games_at_once_need_the_line_that_the_refusal_gives(place):
    with pytest.raises(lc.InputError, match=r"'Lists'.*def new_game\(self\): return self"):
        PLACES[place](Lists())
    with pytest.raises(lc.InputError, match=r"'first_legal'.*stateless=True"):
        PLACES[place](lc.ObservationAgent(first_legal))
    PLACES[place](Stateless())
    PLACES[place](lc.ObservationAgent(first_legal, stateless=True))


def test_a_run_refuses_such_an_opponent_before_it_makes_a_folder(tmp_path):
    with pytest.raises(lc.InputError, match=r"opponent: .*new_game"):
        train(TINY, tmp_path / "run", {"opponent": "own_code:Fragile"})
    assert not (tmp_path / "run").exists()


def test_one_game_after_another_needs_no_line():
    assert scores_in_a_batch(Lists(), games=1) == scores_in_a_batch(Stateless(), games=1)
    agent = Lists()
    for _ in range(2):  # the first environment is left in the middle of its game
        env = gymnasium.make("LostCities-v0", opponent=agent, whole_turn=True)
        env.reset(seed=0)
        env.step(48)
    assert copy.deepcopy(env).step(48)[4] == env.step(48)[4]


def test_an_agent_with_an_initial_state_is_not_stateless():
    with pytest.raises(lc.InputError, match="not stateless"):
        lc.ObservationAgent(first_legal, initial_state=[0], stateless=True)


def test_an_environment_that_swapped_its_opponents_variables_goes_on():
    stored = DATA / "release-0.4.0" / "env-with-own-opponent.pickle"
    env, scores = pickle.loads(stored.read_bytes())
    assert [env.step(48)[4]["scores"] for _ in scores] == scores


def test_a_count_of_calls_covers_the_whole_evaluation():
    class CountsCalls(Stateless):
        calls = 0

        def act(self, view):
            self.calls += 1
            return super().act(view)

    agent = CountsCalls()
    result = lc.evaluate(agent, Stateless(), 3)
    assert agent.calls == result.games * result.length


def test_a_function_with_a_counter_in_its_closure_plays_one_game_at_a_time():
    turn_digits, turns = lc.observation_layout()["turn"], 0

    def choose(observation, mask):
        nonlocal turns
        turn = observation[turn_digits] @ [100, 10, 1]
        turns = 0 if turn < 2 else turns + 1
        assert turns == turn // 2
        return mask.argmax()

    agent = lc.ObservationAgent(choose, whole_turn=True)
    assert len(margins(agent, "greedy")) == 4
