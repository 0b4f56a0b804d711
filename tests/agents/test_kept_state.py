"""Agents that keep a game's state in themselves, with no `new_game` to say so."""

import gymnasium
import numpy as np
import pytest

import lostcities_env as lc

BOT = lc.load_agent("heuristic")


def cautious(view, turns):
    """The heuristic's move, but it opens nothing after its seat's eighth turn."""
    action = BOT.act(view)
    opens = action < 8 and not view.expeditions[view.hand[action].color]
    return action + 8 * (opens and turns > 8)


class Stateless:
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
        self.views = []

    def act(self, view):
        if view.turn < 2 and view.phase == "card":
            self.views.clear()
        self.views.append(view)
        return cautious(view, len(self.views) // 2 + 1)


def margins(a, b):
    return lc.evaluate(a, b, 4).margins.tolist()


def scores_in_a_batch(opponent):
    envs = gymnasium.make_vec("LostCities-v0", 4, opponent=opponent, whole_turn=True)
    envs.reset(seed=0)
    return [envs.step(np.full(4, 48))[4]["scores"].tolist() for _ in range(60)]


@pytest.mark.parametrize("kind", [Counts, CountsInSlots, Wraps, Lists])
def test_an_evaluation_gives_the_result_of_one_game_at_a_time(kind):
    assert margins(kind(), "greedy") == margins(Stateless(), "greedy") != margins(BOT, "greedy")
    assert margins(lc.Mixture([kind()]), "greedy") == margins(Stateless(), "greedy")


@pytest.mark.parametrize("kind", [Counts, CountsInSlots, Wraps])
def test_one_object_keeps_its_seats_apart(kind):
    agent = kind()
    assert margins(agent, agent) == margins(Stateless(), Stateless())
    assert scores_in_a_batch(agent) == scores_in_a_batch(Stateless())


def test_a_memory_that_cannot_be_kept_apart_is_refused():
    with pytest.raises(lc.AgentError, match=r"keeps in 'views'.*new_game"):
        scores_in_a_batch(Lists())


def test_a_count_of_calls_covers_the_whole_evaluation():
    class CountsCalls(Stateless):
        calls = 0

        def act(self, view):
            self.calls += 1
            return super().act(view)

    result = lc.evaluate(agent := CountsCalls(), Stateless(), 3)
    assert agent.calls == result.games * result.length


def test_a_function_with_a_counter_in_its_closure_is_kept_apart_too():
    turn_digits, turns = lc.observation_layout()["turn"], 0

    def choose(observation, mask):
        nonlocal turns
        turn = observation[turn_digits] @ [100, 10, 1]
        turns = 0 if turn < 2 else turns + 1
        assert turns == turn // 2
        return mask.argmax()

    agent = lc.ObservationAgent(choose, whole_turn=True)
    assert len(margins(agent, "greedy")) == 4
    assert len(scores_in_a_batch(agent)) == 60
