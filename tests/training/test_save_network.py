import numpy as np
import pytest
import torch

import lostcities_env as lc
from lostcities_env.training import Encoder, Network, Shape, load_network, save_network


def test_a_changed_network_plays_as_it_was_saved_and_claims_no_stale_critic(tmp_path):
    network, path = load_network("champion-small").double(), tmp_path / "mine.safetensors"
    with torch.no_grad():
        network.head.weight.mul_(-1)
    save_network(network, path)
    policy = lc.load_agent(path)
    seen = lc.VectorGame(8, seed=0, rules="small", whole_turn=True).observe().values()
    expected = network(*map(torch.from_numpy, seen)).exp().detach().numpy()
    assert np.exp(policy.log_probabilities(*seen)) == pytest.approx(expected, abs=1e-4)
    assert (policy.weights.rules, policy.weights.heads) == (lc.Rules.of("small"), ())

    save_network(network, path, rules="cost=15", heads=["belief", "margin"])
    weights = lc.load_agent(path).weights
    assert (weights.rules.cost, weights.heads) == (15, ("margin", "belief"))


def test_a_list_of_rules_is_kept_or_given(tmp_path):
    path = tmp_path / "mine.safetensors"
    listed = (lc.Rules.of("small"), lc.Rules())
    save_network(Network(Shape(8, 1)), path, rules=["small", "standard"])
    save_network(load_network(path), path)
    assert lc.load_agent(path).trained_on == listed
    save_network(load_network(path), path, rules="cost=15")
    assert lc.load_agent(path).trained_on == (lc.Rules(cost=15),)


class Squashed(Network):
    def encode(self, observations):
        return super().encode(observations).tanh()


class OtherCritic(Network):
    def _critic(self, seen, privileged):
        return super()._critic(seen, privileged).tanh()


def with_a_hook():
    network = Network(Shape(8, 1))
    network.embed.register_forward_hook(lambda _layer, _inputs, outputs: 2 * outputs)
    return network


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_subclass_that_plays_alike_is_saved_and_left_as_it_was(tmp_path, dtype):
    network = OtherCritic(Shape(8, 1)).to(dtype)
    save_network(network, tmp_path / "mine")
    assert (network.training, network.head.weight.dtype) == (True, dtype)
    assert lc.evaluate(tmp_path / "mine", deals=1).games == 2


def with_another_layer():
    network = Network(Shape(8, 1))
    network.extra = torch.nn.Linear(2, 2)
    return network


class Unlisted(torch.nn.Module):
    def __init__(self, colors, width):
        super().__init__()
        self.own, self.hidden = torch.nn.Linear(width, width), [torch.nn.Linear(150, width)]

    def forward(self, by_color, table):
        return self.own(self.hidden[0](by_color))


@pytest.mark.parametrize(
    ("make", "heads", "message"),
    [
        (lambda: torch.nn.Linear(2, 2), (), "expected a Network"),
        (with_another_layer, (), "'extra.bias' is unknown"),
        (lambda: Squashed(Shape(8, 1)), (), "gives other outputs"),
        (lambda: OtherCritic(Shape(8, 1)), "margin", "gives other outputs"),
        (with_a_hook, (), "gives other outputs"),
        (lambda: Network(Shape(8, 1)), "value", "must be one of 'margin'"),
        (lambda: Network(Shape(8, 1, encoder=Encoder("torch:Unlisted", {}, 5))), (), "state_dict"),
    ],
)
def test_what_would_not_play_as_trained_is_refused(tmp_path, monkeypatch, make, heads, message):
    monkeypatch.setattr(torch, "Unlisted", Unlisted, raising=False)
    with pytest.raises(lc.InputError, match=message):
        save_network(make(), tmp_path / "mine.safetensors", heads=heads)
    assert list(tmp_path.iterdir()) == []
