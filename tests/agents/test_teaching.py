"""What a learner can ask of a shipped agent."""

import numpy as np
import pytest

import lostcities_env as lc


@pytest.mark.parametrize("spec", ["heuristic", "champion", "own_code:Wasteful"])
def test_batch_actions_are_the_agents_own_in_either_action_space(spec):
    steps, turns = (lc.VectorGame(6, 0, whole_turn=w, on_illegal="raise") for w in (False, True))
    agent = lc.load_agent(spec)
    for _ in range(55):
        for _phase in ("card", "draw"):
            actions = lc.batch_actions(agent, steps)
            assert actions.tolist() == [agent.act(steps.view(row)) for row in range(6)]
            steps.step(actions)
        turns.step(lc.batch_actions(agent, turns))
        assert np.array_equal(steps.state(), turns.state())


def test_log_probabilities_are_those_of_the_card_and_then_the_draw():
    champion, games = lc.load_agent("champion"), lc.VectorGame(8, 0, whole_turn=True)
    for _ in range(30):
        games.step(lc.batch_actions(champion, games))
    chances = np.exp(champion.log_probabilities(*games.observe().values())).reshape(8, 16, 6)
    for row in range(8):
        by_card = champion.probabilities(games.view(row))[:16]
        assert chances[row].sum(axis=1) == pytest.approx(by_card, abs=1e-4)
    with pytest.raises(lc.InputError, match="whole_turn=True"):
        champion.log_probabilities(*lc.VectorGame(2).observe().values())


@pytest.mark.parametrize(("colors", "rounds"), [(5, 1), (6, 3)])
def test_the_value_predicts_real_results_from_either_seat_in_either_phase(colors, rounds):
    champion, rng, records = lc.load_agent("champion"), np.random.default_rng(0), []
    keep = {"on_record": lambda _deal, seat, record: seat or records.append(record)}
    lc.evaluate("champion", "champion", 300, colors, rounds, **keep)
    values, margins = [], []
    for record in records:
        view = record.replay(rng.integers(len(record.actions))).view(seat := int(rng.integers(2)))
        values.append(champion.value(view, deals=16))
        margins.append(record.scores[seat] - record.scores[1 - seat])
    errors = np.subtract(margins, values)
    assert abs(errors.mean()) < 3 * errors.std() / 300**0.5
    assert np.polyfit(values, margins, 1)[0] == pytest.approx(1, abs=0.2)
    assert errors.var() < 0.7 * np.var(margins)


def test_like_colours_tie_exactly_so_that_batching_changes_no_move():
    champion, games = lc.load_agent("champion"), lc.VectorGame(301, 0, colors=6)
    alone = [champion.act(games.view(row)) for row in range(301)]
    assert lc.batch_actions(champion, games).tolist() == alone
    blank = np.zeros((7, 958), np.int8)
    features = champion.network.encode(blank)
    assert (features == features[0]).all()
