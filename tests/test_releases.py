"""What earlier releases stored still opens. Their files are never made again."""

import json
import pickle
import shutil
from itertools import pairwise

import pytest
from sb3_contrib import MaskablePPO

import lostcities_env as lc
from lostcities_env.errors import RunError
from lostcities_env.training import Run, Weights, compare, sb3, train
from lostcities_env.training.runs.migrations import upgraded_config

from helpers import DATA

RELEASE, SECOND_RELEASE = DATA / "release-0.1.0", DATA / "release-0.2.0"
THIRD_RELEASE, FOURTH_RELEASE = DATA / "release-0.3.0", DATA / "release-0.4.0"
FIFTH_RELEASE = DATA / "release-0.5.0"
LATER_RELEASES = [SECOND_RELEASE, THIRD_RELEASE, FOURTH_RELEASE]
each_later_release = pytest.mark.parametrize("release", LATER_RELEASES, ids=lambda path: path.name)


def outputs_of(release):
    """What that release computed from its stored files."""
    name = "expected.json" if release == RELEASE else "outputs.json"
    return json.loads((release / name).read_text())


def unpickled(release, name):
    return pickle.loads((release / f"{name}.pickle").read_bytes())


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


@pytest.mark.parametrize("release", [RELEASE, *LATER_RELEASES], ids=lambda path: path.name)
def test_an_sb3_model_makes_its_moves_and_trains_on(release):
    model = MaskablePPO.load(release / "model.zip", sb3.LostCitiesVecEnv(4), device="cpu")
    policy = sb3.ColorSharingPolicy.load(release / "policy.pth", device="cpu")
    expected = outputs_of(release)["model_actions"]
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


def test_a_run_of_a_packaged_config_that_has_since_changed_resumes_by_its_own_config(tmp_path):
    path = shutil.copytree(SECOND_RELEASE / "quick-run", tmp_path / "run")
    settings = {"budget.minutes": None, "budget.turns": 4096, "env.num_envs": 32, "device": "cpu"}
    settings |= {"network.width": 8, "network.blocks": 1, "evaluation.deals": 0}
    with pytest.raises(RunError, match=r"horizon was 32 and is now 16.*train.*config\.yaml"):
        train("quick", path, settings, resume=True)
    run = train(path / "config.yaml", path, resume=True)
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


@each_later_release
def test_a_pickled_record_of_a_match_replays_to_its_pickled_view(release):
    record, view = unpickled(release, "match-record"), unpickled(release, "match-view")
    rules = "colors=6,rounds=3" if release == SECOND_RELEASE else "small,rounds=3"
    assert (str(record.rules), record.replay().view()) == (rules, view)
    assert lc.Record.from_json(record.to_json()) == record


@pytest.mark.parametrize("release", [*LATER_RELEASES, FIFTH_RELEASE], ids=lambda path: path.name)
def test_a_vector_game_that_was_pickled_with_its_agents_plays_on(release):
    games = unpickled(release, "vector-game-with-agents")
    rewards = sum(games.step(lc.batch_actions("champion", games))[0] for _ in range(60))
    assert rewards[:, 0].tolist() == pytest.approx(outputs_of(release)["vector_game_rewards"])


@pytest.mark.parametrize("release", [*LATER_RELEASES, FIFTH_RELEASE], ids=lambda path: path.name)
def test_a_pickled_environment_plays_on_against_its_policy(release):
    env = unpickled(release, "env")
    for scores in outputs_of(release)["env_scores"]:
        done = False
        while not done:
            _, _, done, _, info = env.step(48)
        assert list(info["scores"]) == scores
        env.reset()


def test_an_sb3_run_of_0_3_0_resumes(tmp_path):
    path = shutil.copytree(THIRD_RELEASE / "sb3-run", tmp_path / "run")
    before = Run(path).metrics
    after = train(path / "config.yaml", path, resume=True).metrics
    assert after[: len(before)] == before
    assert after[-1]["turns"] >= 2048 > before[-1]["turns"]


@pytest.mark.parametrize("release", [THIRD_RELEASE, FOURTH_RELEASE], ids=lambda path: path.name)
def test_a_saved_agent_reaches_its_loader(release):
    assert lc.load_agent(release / "saved-agent.safetensors", trust_code=True).number == 7


@pytest.mark.parametrize(("budget", "ramp"), [(600_000, 180_000), (1.2e6, 300_000), (1e8, 5e6)])
def test_the_default_ramp_of_0_2_0_is_kept_for_its_runs(tmp_path, budget, ramp):
    run = Run(shutil.copytree(SECOND_RELEASE / "ramp-run", tmp_path / "run"))
    (run.path / "config.yaml").write_text(f"budget: {{turns: {budget}}}")
    assert upgraded_config(run.config, run).shaping.ramp * budget == pytest.approx(ramp)


@each_later_release
def test_a_runs_policies_have_the_colours_and_rounds_of_its_config(release):
    run, record = release / "six-match-run", lc.Record.load(release / "six-match-record.json")
    for policy in (run, *run.glob("checkpoints/*.safetensors"), *run.glob("policies/*")):
        assert str(lc.evaluate(policy, deals=1).rules) == "colors=6,rounds=3"
    assert record.digests[0] == lc.load_agent(run).digest  # of the file as it was stored


def test_a_run_of_0_3_0_with_both_colours_was_trained_on_both():
    with pytest.raises(lc.InputError, match=r"different rules: standard .*; colors=6"):
        lc.evaluate(THIRD_RELEASE / "both-colors-run")


def test_a_run_of_0_4_0_with_both_colours_keeps_its_games_and_its_measure(tmp_path):
    path = shutil.copytree(FOURTH_RELEASE / "both-colors-run", tmp_path / "run")
    setting = compare(path).groups[0].setting
    assert setting.endswith("6 colours, 1 round, rules colors=6")
    run = train(path / "config.yaml", path, resume=True)
    assert (run.progress, compare(run).groups[0].setting) == (1, setting)
    assert [str(rules) for rules in Weights.load(run).trained_on] == ["colors=6", "standard"]


@pytest.mark.parametrize(
    "stored",
    [
        *(FOURTH_RELEASE / name for name in ("many-rules-run", "sb3-run", "encoder-run")),
        *(FIFTH_RELEASE / name for name in ("mmd-run", "sb3-run")),
    ],
    ids=lambda path: f"{path.parent.name}/{path.name}",
)
def test_a_run_plays_and_resumes(tmp_path, stored):
    path = shutil.copytree(stored, tmp_path / "run")
    assert lc.evaluate(path, deals=1, rules="standard", trust_code=True).games == 2
    before = Run(path).metrics
    after = train(path / "config.yaml", path, resume=True).metrics
    assert after[: len(before)] == before
    assert after[-1]["turns"] >= 2048 > before[-1]["turns"]


def test_a_policy_a_game_and_the_benchmarks_results_of_0_4_0():
    policy = lc.load_agent(FOURTH_RELEASE / "many-rules-run")
    assert list(map(str, policy.trained_on)) == ["small", "cost=15"]
    assert unpickled(FOURTH_RELEASE, "game").view() == unpickled(FOURTH_RELEASE, "match-view")
    (own, *_) = lc.training.compare(FOURTH_RELEASE / "results.json").by_task["small-300k-v1"]
    assert (own.entry.win_rates[0], own.entry.margins[0]) == (0.5249375, -3.954)
    assert [round(100 * rate, 1) for rate in (own.win_rate, *own.win_rate_ci)] == [52.5, 52.1, 52.9]


def test_the_policies_and_the_game_of_0_5_0_play_as_they_did():
    outputs = outputs_of(FIFTH_RELEASE)
    whole = lc.load_agent(FIFTH_RELEASE / "whole-observation.safetensors")
    assert lc.evaluate(whole, deals=10).margins.tolist() == outputs["whole_observation_margins"]
    saved = lc.load_agent(FIFTH_RELEASE / "saved-agent.safetensors", trust_code=True)
    assert lc.evaluate(saved, deals=2).margins.tolist() == outputs["saved_agent_margins"]
    assert str(unpickled(FIFTH_RELEASE, "game").view()) == outputs["game_view"]


def test_a_log_of_0_5_0_answers_every_call(tmp_path):
    log = shutil.copy(FIFTH_RELEASE / "calls.jsonl", tmp_path)
    agent = lc.TextAgent(lambda _prompt: pytest.fail("it was asked again"), log=log, name="first")
    result = lc.evaluate(agent, "greedy", 1, rules="tiny")
    assert result.margins.tolist() == outputs_of(FIFTH_RELEASE)["logged_margins"]


def test_the_benchmarks_results_of_0_5_0_keep_their_curves():
    (own, *_) = lc.training.compare(FIFTH_RELEASE / "results.json").by_task["standard-50k-v1"]
    stored = json.loads((FIFTH_RELEASE / "results.json").read_text())["standard-50k-v1"]
    assert own.entry.curve.win_rates == stored["curve"]["win_rates"]
    assert own.entry.seconds == stored["seconds"]
