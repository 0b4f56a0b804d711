"""Our agents in OpenSpiel, and its bots in our evaluations."""

import copy
import itertools
import random
from dataclasses import asdict

import gymnasium
import numpy as np
import pyspiel
import pytest
from open_spiel.python.algorithms import evaluate_bots, ismcts, mcts
from open_spiel.python.bots.uniform_random import UniformRandomBot

import lostcities_env as lc
from lostcities_env import open_spiel
from lostcities_env.training import train

from helpers import SOLVABLE, TINY, advanced

SMALL = asdict(lc.Rules.of("small"))


def load(**parameters):
    return pyspiel.load_game("python_lost_cities", parameters)


def decisions(game, seed):
    state, rng = game.new_initial_state(), random.Random(seed)
    while not state.is_terminal():
        if state.is_player_node():
            yield state
        state = state.child(rng.choice(state.legal_actions()))


def in_words(state, policy):
    return {state.action_to_string(a): p for a, p in policy.action_probabilities(state).items()}


def random_bot(game, player):
    return UniformRandomBot(player, np.random.RandomState(player))


def test_their_bot_brings_its_rules_and_a_run_on_others_is_refused_at_once(tmp_path, monkeypatch):
    def make():
        return open_spiel.as_agent(random_bot, load(**SMALL))

    assert lc.evaluate(make(), deals=1).rules == lc.Rules.of("small")
    monkeypatch.setattr(lc, "their_bot", make, raising=False)
    config = TINY | {"opponent": "lostcities_env:their_bot", "env.rules": "small"}
    with pytest.raises(lc.InputError, match=r"cannot play the rules .* env\.piles_close_after"):
        train(config, tmp_path / "run")
    assert not (tmp_path / "run").exists()
    fitting = {"env.piles_close_after": 400, "env.num_envs": 2, "budget.turns": 1}
    assert train(config, tmp_path / "run", fitting).progress == 1


def test_an_environment_with_their_bot_can_be_copied():
    env = gymnasium.make("LostCities-v0", opponent=open_spiel.as_agent(random_bot, load()), seat=1)
    env.reset(seed=0)
    twin = copy.deepcopy(env)
    twin.step(8)
    twin.step(16)
    assert (env.unwrapped.game.view().turn, twin.unwrapped.game.view().turn) == (1, 3)


@pytest.mark.parametrize("spec", ["heuristic", "champion", "search[deals=2]:greedy"])
def test_a_policy_is_sure_of_the_agents_move(spec):
    game, agent = load(**SMALL), lc.load_agent(spec, seed=0)
    for state in decisions(game, 0):
        chances, view = in_words(state, open_spiel.as_policy(spec, game)), state.view()
        assert chances[lc.describe(view, agent.act(view))] == sum(chances.values()) == 1
        assert len(chances) == len(state.legal_actions())


@pytest.mark.parametrize(
    "spec", ["random", "champion[temperature=3]", lc.Mixture(["greedy", "random"])]
)
def test_a_policy_has_the_frequencies_of_an_agent_that_samples(spec):
    game, agent = load(), lc.load_agent(spec, seed=0)
    firsts = (next(decisions(game, seed)) for seed in itertools.count())
    state = next(state for state in firsts if len(set(state.view().hand)) < 8)  # it has twins
    moves = [lc.describe(state.view(), agent.new_game().act(state.view())) for _ in range(2000)]
    for move, chance in in_words(state, open_spiel.as_policy(spec, game)).items():
        assert moves.count(move) / 2000 == pytest.approx(chance, abs=0.045)


def test_a_mixtures_earlier_moves_show_which_member_plays():
    game, greedy = load(), lc.load_agent("greedy")
    policy = open_spiel.as_policy(lc.Mixture(["greedy", "random"]), game)
    states = list(itertools.islice(decisions(game, 0), 9))
    assert states[1].view().laid != states[0].view().hand[greedy.act(states[0].view()) % 8]
    assert in_words(states[-1], policy) == pytest.approx(
        in_words(states[-1], open_spiel.as_policy("random", game))
    )


def test_an_agent_with_memory_sees_its_own_moves_in_order():
    class Remembers:
        def new_game(self):
            seen.clear()
            return self

        def act(self, view):
            seen.append(view)
            return view.legal_actions[0]

    seen, states = [], list(decisions(game := load(**SMALL), 0))
    open_spiel.as_policy(Remembers(), game).action_probabilities(states[-1])
    assert seen == [s.view() for s in states if s.current_player() == states[-1].current_player()]


def test_our_bots_play_in_their_evaluation():
    game, rng = load(**SMALL, reward="score"), np.random.RandomState(0)
    bots = [open_spiel.as_bot("heuristic", game), open_spiel.as_bot("random", game, seed=0)]
    leads = [evaluate_bots.evaluate_bots(game.new_initial_state(), bots, rng)[0] for _ in range(10)]
    leads += [pyspiel.evaluate_bots(game.new_initial_state(), bots, seed)[0] for seed in range(10)]
    assert sum(lead > 0 for lead in leads) > 14


@pytest.mark.parametrize(
    "rules",
    [
        SMALL | {"rounds": 3},
        {"colors": 6},
        {"colors": 3, "max_value": 3, "wager_cards": 1, "hand_size": 4, "cost": 1, "rounds": 3},
    ],
)
def test_an_agent_that_goes_there_and_back_plays_the_same_games(rules):
    game = load(**rules)
    back = open_spiel.as_agent(lambda game, _player: open_spiel.as_bot("heuristic", game), game)
    ours, theirs = (lc.evaluate(a, "greedy", 2, rules=rules) for a in ("heuristic", back))
    assert theirs.margins.tolist() == ours.margins.tolist()


def test_their_bot_gets_its_true_information_state_and_no_hidden_card():
    class Spy(UniformRandomBot):
        def step(self, state):
            given.append(state)
            return super().step(state)

    game, given = load(piles_close_after=30), []
    agent = open_spiel.as_agent(lambda _game, seat: Spy(seat, np.random.RandomState(0)), game)
    player, leaks = agent.new_game(), 0
    state, rng = game.new_initial_state(), random.Random(0)
    while not state.is_terminal():
        action = rng.choice(state.legal_actions())
        if state.current_player() == 1:
            action = state.string_to_action(lc.describe(state.view(), player.act(state.view())))
            assert given[-1].information_state_string(1) == state.information_state_string(1)
            leaks += given[-1].view(0).hand == state.view(0).hand and state.view().deck_size > 10
        state.apply_action(action)
    assert (leaks, len(given) > 40) == (0, True)


def test_their_bots_play_in_a_ladder_an_environment_and_the_terminal(cli, monkeypatch):
    def searching(game, _player):
        rng = np.random.RandomState(0)
        return ismcts.ISMCTSBot(game, mcts.RandomRolloutEvaluator(1, rng), 2, 5, random_state=rng)

    game = load(**SOLVABLE)
    makers = [
        searching,
        lambda _game, seat: pyspiel.make_uniform_random_bot(seat, 0),
        lambda game, seat: pyspiel.make_stateful_random_bot(game, seat, 0),
        lambda game, _seat: pyspiel.MCTSBot(
            game, pyspiel.RandomRolloutEvaluator(1, 0), 2, 5, 10, False, 0, False
        ),
    ]
    ladder = lc.ladder([open_spiel.as_agent(make, game) for make in makers], 2, rules=SOLVABLE)
    assert "searching" in [rating.agent for rating in ladder.ratings]

    agent = open_spiel.as_agent(random_bot, load())
    env = gymnasium.make("LostCities-v0", opponent=agent, seat=1).unwrapped
    env.reset(seed=0)
    assert env.game.view().turn == 1

    monkeypatch.setattr("own_code.spiel_bot", lambda: agent, raising=False)
    monkeypatch.setattr("builtins.input", lambda _prompt: "quit")
    code, out, _ = cli("play", "--against", "own_code:spiel_bot", "--seat", 1)
    assert (code, "Turn 2." in out) == (0, True)


def test_mistakes_name_the_cause():
    agent = open_spiel.as_agent(random_bot, load())
    with pytest.raises(lc.AgentError, match="its game has the rules standard, and not small"):
        lc.evaluate(agent, deals=1, rules="small")
    for steps in (1, 8):
        with pytest.raises(lc.InputError, match="cannot join a game that is under way"):
            agent.new_game().act(advanced(0, steps).view())
    with pytest.raises(lc.InputError, match=r"needs a function make_bot\(game, player\)"):
        open_spiel.as_agent(random_bot(None, 0), load())
    with pytest.raises(lc.InputError, match=r"expected pyspiel.load_game"):
        open_spiel.as_policy("greedy", pyspiel.load_game("kuhn_poker"))
    with pytest.raises(lc.InputError, match="only for the player who is to move"):
        open_spiel.as_policy("greedy", load()).action_probabilities(load().new_initial_state())


def test_an_agent_that_samples_is_refused_as_a_policy_and_plays_as_a_bot():
    rng = np.random.default_rng(0)
    agent = lc.ObservationAgent(lambda _, mask: rng.choice(np.flatnonzero(mask)))
    state = next(decisions(game := load(), 0))
    with pytest.raises(lc.InputError, match="samples its moves"):
        open_spiel.as_policy(agent, game)(state)
    assert open_spiel.as_bot(agent, game).step(state) in state.legal_actions()


def test_a_policy_answers_for_a_state_of_a_cached_tree():
    game = load(**SOLVABLE)
    policy, cached = (
        open_spiel.as_policy("greedy", game),
        pyspiel.load_game(f"cached_tree(game={game})"),
    )
    own, wrapped = (one.new_initial_state().child(0).child(1) for one in (game, cached))
    assert policy(own) == policy(wrapped)
