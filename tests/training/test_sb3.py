import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import SubprocVecEnv, VecNormalize

import lostcities_env as lc
from lostcities_env.training import sb3, train

from helpers import random_views, sample

SMALL = {"n_steps": 16, "batch_size": 32, "n_epochs": 1, "device": "cpu", "seed": 0}


class Discards(sb3.ColorSharingPolicy):
    def _evaluate(self, obs, action_masks):
        log_p, values = super()._evaluate(obs, action_masks)
        return (log_p - 50 * (torch.arange(96) < 48)).log_softmax(1), values


def test_a_subclass_of_our_policy_plays_as_itself_and_fits_no_file(tmp_path):
    model = MaskablePPO(Discards, sb3.LostCitiesVecEnv(2), **SMALL)
    assert lc.evaluate(sb3.to_agent(model), "greedy", 2).expeditions == 0
    with pytest.raises(lc.InputError, match="no subclass or hook"):
        sb3.save_policy(model, tmp_path / "mine.safetensors")


def test_stock_maskable_ppo_trains_and_becomes_an_agent():
    env = gymnasium.make("LostCities-v0", on_illegal="raise")
    model = MaskablePPO("MultiInputPolicy", env, **SMALL).learn(128)
    agent = sb3.to_agent(model)
    assert lc.evaluate(agent, "random", 4).games == 8
    with pytest.raises(lc.AgentError, match="trained with 5 colours"):
        lc.evaluate(agent, "random", 4, colors=6)
    with pytest.raises(lc.InputError, match="to_agent"):
        lc.evaluate(model, "random")
    with pytest.raises(lc.InputError, match="module:callable"):
        sb3.save_policy(model, "unused")


def test_stock_maskable_ppo_self_plays_in_subprocesses():
    options = {"on_illegal": "raise", "reward": "score", "piles_close_after": 0}
    env = make_vec_env(
        "lostcities_env:LostCities-v0", 2, env_kwargs=options, vec_env_cls=SubprocVecEnv
    )
    try:
        model = MaskablePPO("MultiInputPolicy", env, **SMALL)
        model.learn(256, [sb3.SelfPlayCallback(every=128), sb3.ShapingCallback(100)])
        assert len(model.ep_info_buffer) > 0
    finally:
        env.close()


def test_the_vec_env_reports_episodes_as_sb3_expects():
    env, rng = (
        sb3.LostCitiesVecEnv(8, seed=0, reward="score", reward_scale=0.5),
        np.random.default_rng(0),
    )
    observation, returns, ended = env.reset(), np.zeros(8), 0
    for _ in range(120):
        assert np.array_equal(np.stack(env.env_method("action_masks")), observation["action_mask"])
        observation, rewards, done, infos = env.step(sample(observation["action_mask"], rng))
        returns += rewards
        for row, info in enumerate(infos):
            assert ("episode" in info) == ("terminal_observation" in info) == done[row]
            if done[row]:
                margin = info["scores"][info["seat"]] - info["scores"][1 - info["seat"]]
                assert info["episode"]["r"] == 2 * returns[row] == margin
                assert not info["terminal_observation"]["action_mask"].any()
                returns[row], ended = 0, ended + 1
    assert ended > 8


def test_the_parts_work_together_and_the_export_plays_as_the_model(tmp_path):
    env = sb3.LostCitiesVecEnv(8, colors=6, on_illegal="raise")
    model = MaskablePPO(sb3.ColorSharingPolicy, env, policy_kwargs={"width": 8}, **SMALL)
    pool, evaluation = (
        sb3.SelfPlayCallback(size=2, every=128),
        sb3.EvaluationCallback(every=256, deals=4),
    )
    model.learn(512, [pool, evaluation, sb3.ShapingCallback(100)])
    assert len(env.env.opponent.members) == 2
    assert [steps for steps, _ in evaluation.results] == [0, 256, 512]
    assert np.isfinite(evaluate_policy(model, env, 4)[0])

    model.save(tmp_path / "model.zip")
    sb3.save_policy(
        MaskablePPO.load(tmp_path / "model.zip", device="cpu"), tmp_path / "policy.safetensors"
    )
    agent = lc.load_agent(tmp_path)
    for view in list(random_views(0, 6))[::2]:
        action, _ = model.predict(lc.observe(view, whole_turn=True), deterministic=True)
        assert agent.act(view) == action // 7


def test_spaces_that_do_not_fit_get_advice():
    with pytest.raises(lc.InputError, match="whole_turn=True"):
        MaskablePPO(sb3.ColorSharingPolicy, gymnasium.make("LostCities-v0"))
    with pytest.raises(lc.InputError, match="not those of LostCities-v0"):
        sb3.to_agent(MaskablePPO("MlpPolicy", gymnasium.make("CartPole-v1")))


def test_the_sb3_trainer_learns(tmp_path):
    """Over ten seeds it wins 39% to 50%. Ten untrained networks win at most 13%."""
    settings = {"budget.turns": 150_000, "budget.minutes": None, "evaluation.deals": 0}
    settings |= {"env.num_envs": 128, "ppo.horizon": 16, "ppo.minibatch": 512, "network.width": 24}
    run = train("sb3", tmp_path, settings | {"shaping.ramp": 0.5, "device": "cpu"})
    result = lc.evaluate(run, "greedy", 300)
    assert result.win_rate > 0.25
    assert result.expeditions > 2  # against greedy, never playing wins often too


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning", "ignore:.*torch.jit.trace")
def test_a_trace_of_the_policy_picks_the_same_moves():
    policy = MaskablePPO(sb3.ColorSharingPolicy, sb3.LostCitiesVecEnv(4), **SMALL).policy
    games, rng = lc.VectorGame(64, 0, whole_turn=True), np.random.default_rng(0)

    class Greedy(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.policy = policy

        def forward(self, observations, masks):
            return self.policy({"observation": observations, "action_mask": masks}, True)[0]

    traced = torch.jit.trace(Greedy(), [torch.tensor(x[:3]) for x in games.observe().values()])
    for _ in range(20):
        seen = [torch.tensor(x) for x in games.observe().values()]
        assert torch.equal(traced(*seen), Greedy()(*seen))
        games.step(sample(seen[1].numpy(), rng))


def test_a_normalised_model_plays_with_its_statistics_or_is_refused(tmp_path):
    raw = sb3.LostCitiesVecEnv(8, 0, whole_turn=False, observation_dtype="float32")
    env = VecNormalize(raw, norm_obs_keys=["observation"])
    model = MaskablePPO("MultiInputPolicy", env, **SMALL).learn(256)
    model.save(tmp_path / "model.zip")
    env.save(tmp_path / "statistics.pkl")
    spec = f"lostcities_env.training.sb3:load[path={tmp_path}/model.zip"
    agents = [sb3.to_agent(model), lc.load_agent(f"{spec},normalizer={tmp_path}/statistics.pkl]")]
    for view in list(random_views(0))[:30]:
        seen = lc.observe(view)
        own, _ = model.predict(
            env.normalize_obs(seen), deterministic=True, action_masks=seen["action_mask"]
        )
        assert [agent.act(view) for agent in agents] == [own, own]
    with pytest.raises(lc.InputError, match="normalizer="):
        lc.load_agent(f"{spec}]")
    with pytest.raises(lc.InputError, match=r"sb3:load\[path=.*model.zip"):
        lc.load_agent(tmp_path / "model.zip")


def test_callbacks_go_on_in_a_second_learn_and_with_a_second_model():
    selves, evaluation = sb3.SelfPlayCallback(50, 128), sb3.EvaluationCallback("greedy", 128, 1)
    model = MaskablePPO(sb3.ColorSharingPolicy, sb3.LostCitiesVecEnv(4, 0), **SMALL)
    for times in (1, 2):
        model.learn(256, [selves, evaluation])
        assert (len(selves.selves), len(evaluation.results)) == (2 * times, 3 * times)
    other = MaskablePPO(sb3.ColorSharingPolicy, sb3.LostCitiesVecEnv(4, 0), **SMALL)
    assert other.learn(64, selves).get_env().get_attr("opponent")[0].name == "mixture(sb3)"


def test_a_setting_is_obeyed_or_objected_to():
    env = sb3.LostCitiesVecEnv(2, 0)
    env.set_attr("opponent", "greedy")
    assert env.env.opponent.name == "greedy-v1"
    env.set_attr("expedition_cost", 5)
    assert env.get_attr("expedition_cost") == [5, 5]
    assert env.get_attr("action_space") == [env.action_space] * 2
    with pytest.raises(lc.InputError, match="'colors' is fixed"):
        env.set_attr("colors", 6)
    with pytest.raises(lc.InputError, match="whole batch"):
        env.set_options([{}, {"decks": None}])
    with pytest.raises(lc.InputError, match="net_arch has no effect"):
        MaskablePPO(sb3.ColorSharingPolicy, env, policy_kwargs={"net_arch": [8]}, **SMALL)


@pytest.mark.filterwarnings("error:.*VecNormalize")
def test_the_guard_against_a_lost_normaliser_is_right_both_ways(tmp_path):
    def floats():
        return sb3.LostCitiesVecEnv(4, 0, observation_dtype="float32")

    for name, options in (
        ("seen", {"norm_obs_keys": ["observation"]}),
        ("paid", {"norm_obs": False}),
    ):
        model = MaskablePPO("MultiInputPolicy", VecNormalize(floats(), **options), **SMALL)
        model.learn(64).save(tmp_path / name)
    assert sb3.to_agent(MaskablePPO.load(tmp_path / "paid")).name == "sb3"
    for lost in (
        MaskablePPO.load(tmp_path / "seen", floats()),
        MaskablePPO.load(tmp_path / "seen"),
    ):
        for given in (lost, lost.policy):
            with pytest.raises(lc.InputError, match="trained under VecNormalize"):
                sb3.to_agent(given)
    assert (
        sb3.to_agent(MaskablePPO.load(tmp_path / "paid", floats()), normalizer=False).name == "sb3"
    )
    assert sb3.to_agent(model.policy).name == "sb3"
    fresh = VecNormalize(floats(), norm_obs_keys=["observation"])
    with pytest.raises(lc.InputError, match="this VecNormalize is new"):
        sb3.to_agent(MaskablePPO.load(tmp_path / "seen", fresh))


def test_a_compiled_policy_is_unwrapped():
    model = MaskablePPO(sb3.ColorSharingPolicy, sb3.LostCitiesVecEnv(4), **SMALL)
    digest = sb3.to_agent(model).digest
    model.policy.network = torch.compile(model.policy.network, backend="eager")
    model.policy = torch.compile(model.policy, backend="eager")
    agent = sb3.to_agent(model, deterministic=False)
    assert (agent.digest, agent.name) == (digest, "sb3[deterministic=false]")


def test_an_unsound_encoder_is_named_under_plain_sb3_and_never_becomes_an_agent(tmp_path):
    own = {"encoder": "own_code:Faulty", "encoder_options": {"fault": "plain list"}}
    with pytest.warns(UserWarning, match="once it is saved and loaded"):
        model = MaskablePPO(sb3.ColorSharingPolicy, sb3.LostCitiesVecEnv(4), policy_kwargs=own)
    with pytest.raises(lc.InputError, match="once it is saved and loaded"):
        sb3.to_agent(model)
    with pytest.raises(lc.InputError, match="once it is saved and loaded"):
        sb3.save_policy(model, tmp_path / "policy")
