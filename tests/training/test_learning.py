import numpy as np
import pytest
import torch

import lostcities_env as lc
from lostcities_env.agents.policy import Policy
from lostcities_env.agents.policy.architecture import Shape
from lostcities_env.agents.policy.file import Weights
from lostcities_env.training import train
from lostcities_env.training.health import TrapWatch
from lostcities_env.training.network import network_of
from lostcities_env.training.ppo.rollout import Collector
from lostcities_env.training.ppo.soap import Soap
from lostcities_env.training.ppo.targets import compute_targets

from helpers import SOLVABLE, TINY, sample


def test_self_play_learns_to_beat_greedy_from_random_weights(tmp_path):
    """Over ten seeds it wins 71% to 73%. Ten untrained networks win at most 15%."""
    settings = {"budget.turns": 400_000, "budget.minutes": None, "evaluation.deals": 0}
    settings |= {"env.num_envs": 256, "ppo.horizon": 16, "ppo.minibatch": 512}
    run = train("quick", tmp_path, settings)
    result = lc.evaluate(run, "greedy", 500)
    assert result.win_rate > 0.6
    assert result.wagers > 1


@pytest.mark.parametrize("colors", [5, 6])
@pytest.mark.parametrize("shape", [Shape(8, 2), Shape(9, 2, gated=True, critic_blocks=2)])
def test_numpy_and_torch_compute_the_same_network(colors, shape):
    rng = np.random.default_rng(0)
    tensors = {k: rng.normal(0, 0.3, size).astype("f") for k, size in shape.tensors().items()}
    policy, network = Policy(Weights(shape, tensors), "random"), network_of(Weights(shape, tensors))
    games = lc.VectorGame(32, 0, colors=colors, whole_turn=True, rounds=3, reward="score")
    for _ in range(200):
        games.step(sample(games.observe()["action_mask"], rng))
    inputs = (*games.observe().values(), games.batch.privileged())
    actions = sample(inputs[1], rng)
    games.batch.step(games.batch.rows, actions, whole_turn=True)
    observations, masks, privileged = map(torch.from_numpy, inputs)

    ours = policy.outputs(*inputs)
    our_luck = policy.network.draw_luck(ours.critic_features, inputs[2], games.batch.games)
    with torch.no_grad():
        theirs = network.outputs(observations, masks, privileged)
        luck = network.draw_luck(
            theirs.critic_features, observations, privileged, torch.from_numpy(actions)
        )
    for computed, expected in zip((*ours, our_luck), (*theirs, luck.sum(1)), strict=True):
        largest = float(expected[expected > -1e8].abs().max())
        assert computed == pytest.approx(expected.numpy(), abs=1e-4 * largest)


def test_luck_averages_zero_and_takes_noise_out_of_the_advantages():
    network = network_of(lc.load_agent("champion").weights)
    games = lc.VectorGame(256, 0, whole_turn=True, reward="score")
    rollout = Collector(games, network, np.random.default_rng(0)).collect(48)
    luck = rollout.margin.luck
    assert abs(luck.sum(2).mean()) < 4 * luck.sum(2).std() / (48 * 256) ** 0.5
    calm, noisy = (
        compute_targets(margin, rollout.win, rollout.turns.players, 0.8, False).advantages.var()
        for margin in (rollout.margin, rollout.margin._replace(luck=0 * luck))
    )
    assert calm < 0.6 * noisy


def test_soap_evens_out_its_steps_where_correlated_gradients_skew_adams():
    def skew(optimizer_class):
        torch.manual_seed(0)
        mixing = torch.logspace(0, -2, 12)[:, None] * torch.linalg.qr(torch.randn(12, 12)).Q
        weight, steps = torch.zeros(4, 12, requires_grad=True), []
        optimizer = optimizer_class([weight])
        for _ in range(1200):
            before, weight.grad = weight.detach().clone(), torch.randn(4, 12) @ mixing
            optimizer.step()
            steps.append(weight.detach() - before)
        return torch.linalg.cond(torch.cat(steps[-400:]))

    assert skew(Soap) < 3
    assert skew(torch.optim.Adam) > 50


def test_where_no_expedition_repays_the_default_run_is_one_without_shaping(tmp_path):
    config = {key: TINY[key] for key in TINY if "piles" not in key} | {"budget.turns": 768}
    for rules in ("max_value=6", SOLVABLE):
        paced, plain = (
            train(
                config | {"env.rules": rules, "shaping.ramp": ramp},
                tmp_path / f"{len(rules)}{ramp}",
            )
            for ramp in (None, 0)
        )
        assert paced.policy.read_bytes() == plain.policy.read_bytes()


def test_bfloat16_trains(tmp_path):
    plain, rounded = (
        train(TINY, tmp_path / name, {"network.precision": name}).metrics
        for name in ("float32", "bfloat16")
    )
    assert rounded[0]["entropy"] != plain[0]["entropy"]
    assert rounded[0]["entropy"] == pytest.approx(plain[0]["entropy"], rel=0.05)


@pytest.mark.parametrize(
    ("row", "habits"), [((4, 3), []), ((4, 0), ["wagering"]), ((0, 0), ["playing", "wagering"])]
)
def test_each_trap_is_reported_once(row, habits):
    watch, row = TrapWatch(), {"turns": 1, "expeditions": row[0], "wagers": row[1]}
    messages = [message for _ in range(30) for message in watch.warnings(row)]
    assert [message.split("never ")[1].split(":")[0] for message in messages] == habits
