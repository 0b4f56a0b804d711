import json

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lostcities_env as lc
from lostcities_env.errors import RecordError

from helpers import DATA, advanced, sample


@given(st.integers(0, 1000), st.integers(0, 1200), st.sampled_from([5, 6]), st.sampled_from([1, 3]))
def test_a_record_replays_exactly(seed, steps, colors, rounds):
    game = advanced(seed, steps, colors=colors, rounds=rounds)
    again = lc.Record.from_json(game.record().to_json()).replay()
    assert (again.view(0), again.view(1)) == (game.view(0), game.view(1))


def test_version_1_still_opens():
    record = lc.Record.load(DATA / "record-v1.json")
    game = record.replay()
    assert game.done
    assert game.scores == record.scores != (0, 0)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"actions": [8, 16, 8, 3]}, r"move 4 \(turn 2\) goes wrong: action 3 is illegal"),
        ({"actions": [8, 16.0]}, "move 2 .* must be an integer"),
        ({"scores": [1, 2]}, "the scores are"),
        ({"version": 4}, "upgrade"),
        ({"version": "1"}, "should be a whole number such as 1, not '1'$"),
        ({"format": "other"}, "not a game record"),
        ({"decks": [[[0, 2]]]}, "not a full set"),
        ({"agents": [1, 2]}, "agents.0: input should be a valid string"),
        ({"forfeiter": 1}, "not their move"),
        ({"colours": 5}, "Did you mean 'colors'"),
    ],
)
def test_a_damaged_record_is_refused(tmp_path, change, message):
    path = tmp_path / "game.json"
    path.write_text(json.dumps(json.loads(advanced(0, 8).record().to_json()) | change))
    with pytest.raises(RecordError, match=f"game.json: .*{message}"):
        lc.Record.load(path)


def test_environments_give_records():
    rng = np.random.default_rng(0)
    env = gymnasium.make("LostCities-v0", whole_turn=True, rounds=3)
    observation, done = env.reset(seed=0)[0], False
    while not done:
        observation, _, done, _, info = env.step(sample(observation["action_mask"], rng))
    assert env.unwrapped.record().replay().scores == info["scores"]

    games = lc.VectorGame(3, seed=0)
    for _ in range(501):
        games.step(sample(games.observe()["action_mask"], rng))
    assert games.record(2).replay().view() == games.view(2)


def test_a_forfeit_is_recorded_and_a_sampled_game_has_no_record():
    game = advanced(0, 3)
    with pytest.raises(RecordError, match="sampled"):
        lc.Game.from_view(game.view()).record()
    game.forfeit()
    record = lc.Record.from_json(game.record().to_json())
    assert (record.forfeiter, record.replay().done) == (1, True)
    assert not lc.observe(game.view())["action_mask"].any()
