"""What earlier releases stored still opens. Their files are never made again."""

import json
import pickle
import shutil
from itertools import pairwise

import numpy as np
import pytest
from sb3_contrib import MaskablePPO

import lostcities_env as lc
from lostcities_env.training import Run, Schedule, load_config, sb3, train

from helpers import DATA
from public_names import accepts_all_calls, public_names, returned

RELEASE, SECOND_RELEASE = DATA / "release-0.1.0", DATA / "release-0.2.0"
THIRD_RELEASE = DATA / "release-0.3.0"


# Saved defaults must draw no warning. Both runs set pool.every, which self-play does not read.
@pytest.mark.filterwarnings("error:(?!pool.every).*has no effect", "ignore:pool.every")
@pytest.mark.parametrize("trainer", ["selfplay", "sb3"])
def test_an_interrupted_run_resumes_on_its_schedule(tmp_path, trainer):
    path = shutil.copytree(RELEASE / f"{trainer}-run", tmp_path / "run")
    before = Run(path).metrics
    after = train(path / "config.yaml", path, resume=True).metrics
    assert after[: len(before)] == before
    assert after[-1]["turns"] >= 8192 > before[-1]["turns"]
    for earlier, row in pairwise(after):
        assert row["wager_bonus"] / after[0]["wager_bonus"] == pytest.approx(
            max(1 - earlier["progress"] / 0.3, 0)
        )


def test_an_sb3_model_makes_its_moves_and_trains_on():
    model = MaskablePPO.load(RELEASE / "model.zip", sb3.LostCitiesVecEnv(4), device="cpu")
    policy = sb3.ColorSharingPolicy.load(RELEASE / "policy.pth", device="cpu")
    expected = json.loads((RELEASE / "expected.json").read_text())["model_actions"]
    firsts = [lc.observe(lc.Game(seed=seed).view(), whole_turn=True) for seed in range(20)]
    for loaded in (model, policy):
        assert [loaded.predict(first, deterministic=True)[0] for first in firsts] == expected
    assert model.learn(64, reset_num_timesteps=False).num_timesteps == 320


def test_a_pickled_game_view_and_record_agree_and_play_on():
    game, view, record = (
        pickle.loads((RELEASE / f"{name}.pickle").read_bytes())
        for name in ("game", "view", "record")
    )
    assert game.view() == view == record.replay().view()
    assert game.record(("a", "b")) == record == lc.Record.from_json(record.to_json())
    bot = lc.load_agent("heuristic")
    while not game.done:
        game.step(bot.act(game.view()))
    assert game.record().replay().scores == game.scores


def test_a_run_with_its_own_encoder_and_its_record_from_0_2_0(tmp_path):
    record = lc.Record.load(SECOND_RELEASE / "record.json")
    policy = lc.load_agent(SECOND_RELEASE / "encoder-run", trust_code=True)
    assert record.digests == (policy.digest, "")
    for step in range(0, len(record.actions), 4):
        assert policy.act(record.replay(step).view()) == record.actions[step]
    folder = shutil.copytree(SECOND_RELEASE / "encoder-run", tmp_path / "run")
    run = train(folder / "config.yaml", folder, resume=True)
    assert [row["turns"] for row in run.metrics] == list(range(256, 2049, 256))


@pytest.mark.filterwarnings("error:.*has no effect")
@pytest.mark.parametrize("name", ["ramp-run", "opponents-run", "sb3-run"])
def test_a_run_of_0_2_0_resumes_on_the_default_ramp_of_that_release(tmp_path, name):
    """The policy that `opponents-run` names is gone, so it meets the copy that it kept."""
    path = shutil.copytree(SECOND_RELEASE / name, tmp_path / "run")
    before = Run(path).metrics
    after = train(path / "config.yaml", path, resume=True).metrics
    assert after[: len(before)] == before
    assert after[-1]["turns"] >= 4096 > before[-1]["turns"]
    for earlier, row in pairwise(after):
        assert row["wager_bonus"] == pytest.approx(3 * max(1 - earlier["progress"] / 0.9, 0))


def test_a_script_that_names_quick_resumes_its_run_of_0_2_0_though_quick_was_retuned(tmp_path):
    path = shutil.copytree(SECOND_RELEASE / "quick-run", tmp_path / "run")
    settings = {"budget.minutes": None, "budget.turns": 4096, "env.num_envs": 32, "device": "cpu"}
    settings |= {"network.width": 8, "network.blocks": 1, "evaluation.deals": 0}
    for on_metrics in (lambda _row: False, None):  # the second launch finds a checkpoint of today
        with pytest.warns(UserWarning, match=r"began with ppo\.horizon=32, and keeps it"):
            run = train("quick", path, settings, resume=True, on_metrics=on_metrics)
    assert [row["turns"] for row in run.metrics] == [1024, 2048, 3072, 4096]


def test_the_pickles_of_0_2_0_play_on_as_they_did():
    game, view, games = (
        pickle.loads((SECOND_RELEASE / f"{name}.pickle").read_bytes())
        for name in ("game", "view", "vector-game")
    )
    expected = json.loads((SECOND_RELEASE / "expected.json").read_text())
    assert game.view() == view
    bot = lc.load_agent("heuristic")
    while not game.done:
        game.step(bot.act(game.view()))
    assert list(game.record().replay().scores) == expected["game_scores"]
    assert games.record(0).replay().view() == games.view(0)
    rewards = sum(games.step(lc.batch_actions("heuristic", games))[0] for _ in range(100))
    assert rewards[:, 0].tolist() == expected["vector_game_rewards"]


def test_a_league_on_a_variant_from_0_3_0_with_its_record_and_pickle(tmp_path):
    record = lc.Record.load(THIRD_RELEASE / "record.json")
    policy = lc.load_agent(THIRD_RELEASE / "league-run")
    assert (str(record.rules), record.digests) == ("small", (policy.digest, ""))
    for step in range(0, len(record.actions), 4):
        assert policy.act(record.replay(step).view()) == record.actions[step]
    game = pickle.loads((THIRD_RELEASE / "game.pickle").read_bytes())
    assert game.view() == record.replay(11).view()
    folder = shutil.copytree(THIRD_RELEASE / "league-run", tmp_path / "run")
    run = train(folder / "config.yaml", folder, resume=True)
    assert [row["turns"] for row in run.metrics] == list(range(256, 4097, 256))


def test_a_saved_agent_of_0_3_0_reaches_its_loader():
    assert lc.load_agent(THIRD_RELEASE / "saved-agent.safetensors", trust_code=True).number == 7


def test_no_public_name_of_a_release_has_gone():
    now, broken = public_names(), []
    two_forms = {(RELEASE, "policy.choose"), (RELEASE, "policy.network.draw_luck")}  # see below
    for release in (RELEASE, SECOND_RELEASE, THIRD_RELEASE):
        for name, old in json.loads((release / "names.json").read_text()).items():
            is_checked = old is not None and (release, name) not in two_forms
            if name not in now or (is_checked and not accepts_all_calls(old, now[name])):
                broken.append((release.name, name, old, now.get(name)))
    assert broken == []


def test_the_named_tuples_of_0_2_0_unpack_into_as_many_names(tmp_path):
    old = json.loads((SECOND_RELEASE / "names.json").read_text())
    tuples = {n: t for n, t in returned(tmp_path / "run").items() if isinstance(t, tuple)}
    assert {"policy.weights", "turns", "rollout"} <= tuples.keys()
    assert {f"{name}.{field}" for name, t in tuples.items() for field in t._fields} <= old.keys()


@pytest.mark.parametrize(
    ("new", "fits"),
    [
        (["a", "b=", "c=", ":d="], True),
        (["a", "c=", "b="], False),
        (["a", "b"], False),
        (["a", ":b="], False),
        (["a", "b=", ":c"], False),
    ],
)
def test_a_signature_may_only_gain_optional_parameters(new, fits):
    assert accepts_all_calls(["a", "b="], new) == fits


def test_the_policys_methods_of_0_1_0_give_what_they_gave():
    policy, games = lc.load_agent("champion"), lc.VectorGame(3, seed=0, whole_turn=True)
    observations, masks = games.observe().values()
    network, hidden = policy.network, games.state()[:, observations.shape[1] :]
    with pytest.warns(DeprecationWarning, match="is deprecated; use") as warned:  # noqa: PT031
        h = network.trunk(observations)
        judged = network.judge(h, hidden)
        cards, draws = policy.logits(h, observations, masks)
        turns = policy.choose(h, observations, masks=masks)
        belief, margins = network.layer("belief", h)[0, 0], network.margin_to_come(judged)
        luck = network.draw_luck(judged, hidden, np.array([3, 35, 100]))
    assert [warning.filename for warning in warned] == [__file__] * 7
    expected = json.loads((RELEASE / "champion-outputs.json").read_text())
    for given, name in zip((cards, draws, turns, belief, margins, luck), expected, strict=True):
        assert given == pytest.approx(np.array(expected[name]), abs=2e-3), name
    assert policy.choose(policy.outputs(observations, masks), masks).tolist() == expected["turns"]


@pytest.mark.parametrize(
    ("settings", "ramp"), [({}, 0.1), ({"init_from": "champion"}, 0), ({"shaping.ramp": 0.4}, 0.4)]
)
def test_a_configs_ramp_is_that_of_0_1_0(settings, ramp):
    with pytest.warns(DeprecationWarning, match="shaping.ramp"):
        assert load_config(settings).ramp == ramp


@pytest.mark.parametrize(("budget", "ramp"), [(600_000, 180_000), (1.2e6, 300_000), (1e8, 5e6)])
def test_the_default_ramp_of_0_2_0_is_kept_for_its_runs(budget, ramp):
    halfway = Schedule.at(load_config({}), ramp / 2 / budget, ramp / 2)
    assert halfway.expedition_cost == pytest.approx(10)
