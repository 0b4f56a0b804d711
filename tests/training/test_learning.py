import numpy as np
import pytest
import torch

import lostcities_env as lc
from lostcities_env.agents.architecture import POINTS_PER_UNIT, Shape
from lostcities_env.agents.policy import Policy
from lostcities_env.agents.policy_file import Weights
from lostcities_env.training import load_config, train
from lostcities_env.training.advantages import lambda_returns
from lostcities_env.training.exploit import exploit
from lostcities_env.training.metrics import TrapWatch
from lostcities_env.training.network import Network
from lostcities_env.training.rollout import Collector
from lostcities_env.training.soap import Soap

from helpers import POLICY, TINY, sample


def test_self_play_learns_to_beat_greedy_from_random_weights(tmp_path):
    settings = {"budget.turns": 800_000, "shaping.ramp": 0.2, "ppo.minibatch": 1024}
    run = train("quick", tmp_path, {"budget.minutes": None, **settings})
    result = lc.evaluate(run, "greedy", 500)
    assert result.win_rate_ci[0] > 0.55
    assert result.wagers > 1


@pytest.mark.parametrize("colors", [5, 6])
@pytest.mark.parametrize("shape", [Shape(8, 2), Shape(9, 2, gated=True, critic_blocks=2)])
def test_numpy_and_torch_compute_the_same_network(colors, shape):
    rng = np.random.default_rng(0)
    tensors = {k: rng.normal(0, 0.3, size).astype("f") for k, size in shape.tensors().items()}
    policy, network = Policy(Weights(shape, tensors), "random"), Network.of(Weights(shape, tensors))
    games = lc.VectorGame(32, 0, colors=colors, whole_turn=True, rounds=3, reward="score")
    for _ in range(200):
        games.step(sample(games.observe()["action_mask"], rng))
    (observations, masks), hidden = games.observe().values(), games.batch.hidden()
    our_belief = policy.belief(games.view(3))
    ppo = load_config({"ppo.horizon": 2}).ppo
    inputs = Collector(games, network, rng, None).collect(ppo)[0].take(torch.arange(32)).inputs

    with torch.no_grad():
        h = network.trunk(inputs.colors, inputs.table)
        (cards, draws), belief = network.logits(h, inputs.places), network.belief(h)
        judged = network.judge(h, inputs.hidden)
        margin = POINTS_PER_UNIT * network.margins(judged).sum(1)
        luck = POINTS_PER_UNIT * network.draw_luck(judged, inputs.laid, inputs.surprise).sum(1)

    ours = policy.network
    our_h, places = ours.trunk(observations), inputs.places.gather(1, inputs.cards)[:, 0].numpy()
    our_cards, our_draws = policy.logits(our_h, observations, masks)
    our_judged, offered = ours.judge(our_h, hidden), inputs.card_mask.numpy()
    for computed, expected in (
        (our_cards[offered], cards[offered]),
        (our_draws, draws),
        (our_belief, belief[:, 3]),
        (ours.margin_to_come(our_judged), margin),
        (ours.draw_luck(our_judged, hidden, places) * (inputs.draws[:, 0] == 0).numpy(), luck),
    ):
        assert computed == pytest.approx(expected.numpy(), abs=1e-4 * float(expected.abs().max()))


def test_returns_follow_each_seat_even_when_one_moves_twice():
    def returns(gae_lambda, goes_on=(1, 1, 1, 1)):
        rewards, values = np.array([1.0, 2, 4, 8]), np.array([10.0, 20, 30, 40, 50])
        players = np.array([0, 1, 1, 0, 1])[:, None]
        arrays = [np.reshape(a, (-1, 1, 1)) for a in (rewards, values, goes_on)]
        return lambda_returns(arrays[0], arrays[1], players, arrays[2], gae_lambda).ravel().tolist()

    assert returns(0) == [1 - 2 - 4 + 40, 2 + 30, 4 - 8 + 50, 8 - 50]
    assert returns(1) == [1 - 2 - 4 + 8 - 50, 2 + 4 - 8 + 50, 4 - 8 + 50, 8 - 50]
    assert returns(1, goes_on=(1, 0, 1, 1))[:2] == [1 - 2, 2]


def test_luck_averages_zero_and_takes_noise_out_of_the_advantages():
    network = Network.of(lc.load_agent("champion").weights)

    def collect(subtract_luck):
        games = lc.VectorGame(256, 0, whole_turn=True, reward="score")
        ppo = load_config({"ppo": {"horizon": 48, "subtract_luck": subtract_luck}}).ppo
        return Collector(games, network, np.random.default_rng(0), None).collect(ppo)[0]

    (inputs, targets), (_, noisy) = collect(True), collect(False)
    with torch.no_grad():
        judged = network.judge(network.trunk(inputs.colors, inputs.table), inputs.hidden)
        luck = network.draw_luck(judged, inputs.laid, inputs.surprise).sum(1)
    assert abs(luck.mean()) < 4 * luck.std() / len(luck) ** 0.5
    assert targets.advantage.var() < 0.6 * noisy.advantage.var()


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


def test_exploit_starts_from_the_agents_weights_and_beats_a_weak_one(tmp_path):
    settings = {
        "budget.turns": 200_000,
        "budget.minutes": None,
        "workers": 1,
        "evaluation.deals": 0,
    }
    settings |= {"env.num_envs": 256, "ppo.minibatch": 512, "ppo.learning_rate": 0.005}
    result = exploit(POLICY, tmp_path, deals=500, overrides=settings)
    assert result.win_rate_ci[0] > 0.5
    assert lc.load_agent(tmp_path).weights.shape == lc.load_agent(POLICY).weights.shape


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
