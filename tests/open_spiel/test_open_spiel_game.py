"""`python_lost_cities`, checked with OpenSpiel's own tools and against the referee."""

import copy
import pickle
import random
from collections import Counter, defaultdict

import numpy as np
import pyspiel
import pytest
from open_spiel.python import rl_environment
from open_spiel.python.observation import make_observation

import lostcities_env as lc
from lostcities_env import open_spiel

import referee
from helpers import SOLVABLE, random_rules

ONE_CARD_DECK = {"colors": 3, "max_value": 3, "wager_cards": 1, "hand_size": 4, "rounds": 3}
SMALL_MATCH = {"colors": 2, "max_value": 4, "hand_size": 2, "cost": 3, "rounds": 3}
COLORS = ["yellow", "blue", "white", "green", "red", "purple"]


def load(**parameters):
    return pyspiel.load_game("python_lost_cities", parameters)


def random_states(game, seed):
    """Each state of a random game, its end included."""
    state, rng = game.new_initial_state(), random.Random(seed)
    while not state.is_terminal():
        yield state
        state = state.child(rng.choice(state.legal_actions()))
    yield state


def card_in(text):
    color, value = text.split()[-2:]
    return COLORS.index(color), 0 if value == "wager" else int(value)


@pytest.mark.parametrize(
    ("parameters", "games"),
    [
        ({}, 1),
        ({"rounds": 3, "colors": 6, "piles_close_after": 20, "reward": "score"}, 1),
        (SOLVABLE, 10),
        (ONE_CARD_DECK, 5),
        (SMALL_MATCH, 3),
    ],
)
def test_random_sim_test_passes(parameters, games):
    game = load(**parameters)
    assert isinstance(game, open_spiel.LostCitiesGame)
    pyspiel.random_sim_test(game, games, serialize=True, verbose=False)


def test_a_history_is_a_game_of_the_referee_with_the_true_chances():
    for seed in range(25):
        keys = random_rules(random.Random(seed))
        states, cards = (
            list(random_states(load(**keys, reward="score"), seed)),
            referee.full_deck(**keys),
        )
        steps = list(zip(states, states[-1].history(), strict=False))
        came = [card_in(s.action_to_string(action)) for s, action in steps if s.is_chance_node()]
        decks = [came[start : start + len(cards)] for start in range(0, len(came), len(cards))]
        theirs, chosen = referee.Game(decks=decks, **keys), 0
        for state, action in steps:
            if state.is_chance_node():
                left = Counter(decks[chosen // len(cards)][chosen % len(cards) :])
                chances = {
                    card_in(state.action_to_string(a)): p for a, p in state.chance_outcomes()
                }
                assert chances == {card: copies / left.total() for card, copies in left.items()}
                chosen += 1
                continue
            view = theirs.view()
            assert (state.current_player(), vars(state.view())) == (theirs.player, vars(view))
            assert state.observation_tensor() == lc.observe(view)["observation"].tolist()
            named = {lc.describe(view, own): own for own in view.legal_actions}
            assert sorted(map(state.action_to_string, state.legal_actions())) == sorted(named)
            theirs.step(named[state.action_to_string(action)])
        lead = theirs.scores[0] - theirs.scores[1]
        assert (theirs.done, states[-1].returns()) == (True, [lead, -lead])


def test_the_default_reward_is_the_win():
    ends = [list(random_states(load(**SMALL_MATCH, **r), 0))[-1] for r in ({}, {"reward": "score"})]
    assert ends[0].returns() == np.sign(ends[1].returns()).tolist() != ends[1].returns()


def test_information_states_recall_all_that_was_seen_and_nothing_else():
    """Two histories must share an information state just when they looked the same all along."""
    game = load(**SOLVABLE | {"max_value": 3, "wager_cards": 1, "rounds": 3})
    met = defaultdict(list)
    for seed in range(150):
        seen = [(), ()]
        for state in random_states(game, seed):
            if state.is_player_node():
                for seat in (0, 1):
                    view = state.view(seat)
                    if view.round == 0:
                        seen[seat] += (view,)
                    else:
                        seen[seat] = None
                    keys = (
                        state.information_state_string(seat),
                        tuple(state.information_state_tensor(seat)),
                    )
                    met[seen[seat] is None].append((seen[seat], *keys))
    first_round, later = set(met[False]), set(met[True])
    assert len(met[False]) > len(first_round) > 300
    assert all(len({row[column] for row in first_round}) == len(first_round) for column in range(3))
    assert all(len({row[column] for row in later}) == len(later) for column in (1, 2))


@pytest.mark.parametrize("parameters", [{}, SMALL_MATCH, ONE_CARD_DECK])
def test_a_resampled_state_looks_the_same_to_its_player_and_differs_for_the_other(parameters):
    game, rng, differs = load(**parameters | {"piles_close_after": 30}), random.Random(0), 0
    states = [state for seed in range(4) for state in random_states(game, seed)]
    for state in rng.sample(states, 40):
        seat = rng.randrange(2)
        twin = state.resample_from_infostate(seat, rng.random)
        for method in ("information_state", "observation"):
            for form in ("string", "tensor"):
                assert getattr(twin, f"{method}_{form}")(seat) == getattr(
                    state, f"{method}_{form}"
                )(seat)
        assert (twin.current_player(), twin.returns()) == (state.current_player(), state.returns())
        assert len(twin.history()) == len(state.history())
        differs += twin.information_state_string(1 - seat) != state.information_state_string(
            1 - seat
        )
    assert differs > 15


def test_resampling_is_uniform_over_the_histories_that_fit():
    state = load(**SOLVABLE | {"hand_size": 2}).new_initial_state()
    for move in (
        *("deal yellow 2", "deal yellow 3", "deal blue 2", "deal blue 3"),
        *("play yellow 2", "draw deck", "deal yellow 4", "discard blue 2"),
    ):
        state.apply_action(state.string_to_action(move))
    sampler = pyspiel.UniformProbabilitySampler(0, 0.0, 1.0)
    hands = Counter(
        tuple(state.resample_from_infostate(0, sampler).history()[2:4]) for _ in range(400)
    )
    assert hands.keys() == {(3, 4), (4, 3), (3, 5), (5, 3)}
    assert min(hands.values()) > 70  # 3.5 standard deviations below the mean


def test_clones_and_pickles_go_on_by_themselves():
    state = list(random_states(load(**SMALL_MATCH), 0))[12]
    before = str(state)
    for twin in (state.clone(), pickle.loads(pickle.dumps(state))):
        assert (twin.history(), twin.legal_actions()) == (state.history(), state.legal_actions())
        while not twin.is_terminal():
            twin.apply_action(twin.legal_actions()[0])
    assert str(state) == before


def test_their_cfr_finds_the_value_that_a_separate_solver_gives():
    game = pyspiel.load_game(f"cached_tree(game={load(**SOLVABLE, reward='score')})")
    solver = pyspiel.CFRPlusSolver(game)
    for _ in range(40):
        solver.evaluate_and_update_policy()
    policy = solver.tabular_average_policy()
    value, _ = pyspiel.expected_returns(game.new_initial_state(), policy, -1, True)
    assert value == pytest.approx(-0.2, abs=0.005)


def test_their_environment_for_learners_runs():
    env = rl_environment.Environment(load(**SMALL_MATCH))
    step = env.reset()
    while not step.last():
        step = env.step([step.observations["legal_actions"][step.current_player()][0]])
    assert len(step.observations["info_state"][0]) == env.observation_spec()["info_state"][0]
    assert step.rewards == env.get_state.returns()


def test_bad_input_names_the_cause():
    for parameters, message in (
        ({"colors": 7}, "colors must be from 2 to 6, not 7"),
        ({"colors": 2, "max_value": 3}, "too few cards"),
        ({"reward": "points"}, "reward must be one of 'win', 'score'"),
        ({"piles_close_after": 10**6}, "lower piles_close_after"),
    ):
        with pytest.raises(lc.InputError, match=message):
            load(**parameters)
    state = next(state for state in random_states(load(), 0) if state.is_player_node())
    with pytest.raises(lc.IllegalActionError, match="action 100 is illegal"):
        state.apply_action(100)
    assert len(state.history()) == 16
    everything = pyspiel.IIGObservationType(
        perfect_recall=False, private_info=pyspiel.PrivateInfoType.ALL_PLAYERS
    )
    assert make_observation(load(), everything) is None


def test_a_game_survives_a_copy_and_a_pickle():
    game = load(**SOLVABLE, reward="score")
    for twin in (copy.copy(game), copy.deepcopy(game), pickle.loads(pickle.dumps(game))):
        assert (twin.rules, twin.reward) == (game.rules, "score")
        assert twin.new_initial_state().is_chance_node()
