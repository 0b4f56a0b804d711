"""The network's passes in NumPy, held to torch's."""

import functools
import re
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import lostcities_env as lc
from lostcities_env.errors import TrainingError
from lostcities_env.training import Setup, Weights, Workers, load_config, train
from lostcities_env.training.ppo import Collector, PpoLearner, by_hand, losses
from lostcities_env.training.ppo.fast_learner import FastPpoLearner
from lostcities_env.training.scheduler import Scheduler

from helpers import TINY, random_rules

CPU = torch.device("cpu")
SETTINGS = {
    "network.width": st.integers(1, 70),
    "network.blocks": st.integers(0, 3),
    "network.gated": st.booleans(),
    "network.critic_blocks": st.integers(0, 2),
    "ppo.objective": st.sampled_from(["margin", "win"]),
    "ppo.clip": st.sampled_from([0.02, 0.2, 1]),
    "ppo.entropy": st.sampled_from([0, 0.04, 3]),
    "ppo.barrier": st.sampled_from([0, 0.03, 2]),
    "ppo.value_weight": st.sampled_from([0, 1, 2.5]),
    "ppo.belief_weight": st.sampled_from([0, 0.03, 1.5]),
    "ppo.subtract_luck": st.booleans(),
    "env.num_envs": st.sampled_from([1, 7, 40]),
}


def learner_of(keys, seed=0, kind=PpoLearner):
    """A learner with no weight at zero, so that every path carries a gradient."""
    config, rng = load_config({"network.precision": "float32"} | keys), np.random.default_rng(seed)
    sizes = config.shape.tensors()
    tensors = {
        n: rng.normal(0, 0.6 / size[-1] ** 0.5, size).astype("f") for n, size in sizes.items()
    }
    return kind(Setup(config, Weights(config.shape, tensors), None, Workers(), CPU))


def assert_close(ours, exact, name):
    # A saturated tanh leaves only its last bit to the gradient, and NumPy rounds it otherwise.
    floor = 1e-5 if name.startswith("odds.") else 1e-6
    np.testing.assert_allclose(ours, exact, 1e-3, 2e-5 * np.abs(exact).max() + floor, err_msg=name)


@settings(max_examples=40)
@given(st.fixed_dictionaries(SETTINGS), st.randoms(use_true_random=True), st.integers(0, 99))
def test_the_loss_the_metrics_and_the_gradients_are_autograds(keys, rules_rng, seed):
    learner = learner_of(keys | {"env.rules": random_rules(rules_rng), "ppo.horizon": 20}, seed)
    network, schedule = learner.network, Scheduler(learner.config).at(0.99)
    batch = learner.samples(learner.collect(learner.collectors[0], schedule), schedule)
    noise = np.random.default_rng(seed).normal(0, 0.2, len(batch))
    batch.log_probabilities += torch.from_numpy(noise)  # so that some ratios are clipped

    outputs = network.outputs(batch.observations, batch.masks, batch.privileged)
    loss = learner.loss(batch, outputs, schedule)
    names, weights = zip(*network.named_parameters(), strict=True)
    exact = dict(zip(names, torch.autograd.grad(loss.total, weights), strict=True))
    arrays = {name: field.numpy() for name, field in vars(batch).items()}
    passes = by_hand.ByHand(network, by_hand.arrays_of(network), learn=True)
    gradients, metrics = passes.gradients(arrays, learner.config.ppo, schedule.entropy_weight)
    assert (gradients.keys(), metrics.keys()) == (exact.keys(), loss.metrics.keys())
    for name, value in (exact | loss.metrics).items():
        assert_close((gradients | metrics)[name], value.detach().numpy(), name)


@pytest.mark.parametrize("keys", [{}, {"network.gated": True, "network.critic_blocks": 2}])
def test_an_update_is_the_one_that_torch_makes(keys, monkeypatch):
    monkeypatch.setattr(by_hand, "_CHUNK_UNITS", 0)
    monkeypatch.setattr(by_hand, "_FEWEST_GAMES", 12)  # so that every pass has several chunks
    keys = TINY | keys | {"env.rules": ["standard", "small"], "ppo.optimizer": "adam"}
    keys |= {"ppo.learning_rate": 1e-4, "ppo.horizon": 24}
    ours = learner_of(keys, kind=FastPpoLearner)
    exact = learner_of(keys)
    assert (ours.gradient_path, exact.gradient_path) == ("by hand", "autograd")
    for learner in (ours, exact):
        learner._opponent = lc.load_agent("greedy")
    schedule = Scheduler(ours.config).at(0.5)
    (_, metrics), (_, expected) = ours.update(schedule), exact.update(schedule)
    assert metrics == pytest.approx(expected, rel=1e-3, abs=1e-5)
    for name, tensor in exact.weights().tensors.items():
        np.testing.assert_allclose(ours.weights().tensors[name], tensor, atol=2e-5, err_msg=name)


@pytest.mark.parametrize("method", ["loss", "learn", "step", "precision"])
@pytest.mark.parametrize("place", ["subclass", "instance", "class"])
def test_an_override_is_never_ignored(method, place, monkeypatch):
    calls, original = [], getattr(PpoLearner, method)

    def override(self, *arguments):
        calls.append(self.network.training)
        return original(self, *arguments)

    members = {method: override} if place == "subclass" else {}
    learner = learner_of(TINY, kind=type("Own", (PpoLearner,), members))
    if place == "instance":
        setattr(learner, method, functools.partial(override, learner))
    if place == "class":
        monkeypatch.setattr(PpoLearner, method, override)
    learner.update(Scheduler(learner.config).at(0.5))
    assert (learner.gradient_path, calls.count(True) >= 2) == ("autograd", True)


EDITS = {
    "a logged term": lambda loss, outputs: loss.plus("size", outputs.draw_logits.mean(), 0),
    "a small term": lambda loss, outputs: loss._replace(
        total=loss.total + 1e-3 * outputs.draw_logits.square().mean()
    ),
    "a scale": lambda loss, _outputs: loss._replace(total=1.01 * loss.total),
}


@pytest.mark.parametrize("edit", EDITS)
def test_a_default_run_stops_if_the_loss_was_edited(edit, tmp_path, monkeypatch):
    original = PpoLearner.loss

    def edited(self, batch, outputs, schedule):
        return EDITS[edit](original(self, batch, outputs, schedule), outputs)

    monkeypatch.setattr(PpoLearner, "loss", edited)
    with pytest.raises(TrainingError, match=r"disagrees with PpoLearner\.loss") as refusal:
        train(TINY, tmp_path / "fast")
    trainer = re.search(r"trainer=([\w.]+:\w+)", str(refusal.value))[1]
    assert train(TINY, tmp_path / "plain", {"trainer": trainer, "budget.turns": 1}).progress == 1


def test_a_default_run_stops_if_the_clipping_was_edited(tmp_path, monkeypatch):
    original = losses.clipped_surrogate
    monkeypatch.setattr(losses, "clipped_surrogate", lambda *given: original(*given[:2], clip=9))
    with pytest.raises(TrainingError, match="the gradient of"):
        train(TINY, tmp_path)


def test_a_default_run_stops_if_the_step_was_edited(tmp_path, monkeypatch):
    original = PpoLearner.step
    monkeypatch.setattr(PpoLearner, "step", lambda self, loss: original(self, 2 * loss))
    with pytest.raises(TrainingError, match="the gradient of"):
        train(TINY, tmp_path)


@settings(max_examples=30)
@given(st.fixed_dictionaries(SETTINGS), st.randoms(use_true_random=True), st.integers(0, 99))
def test_the_check_of_the_first_gradient_passes_any_config(keys, rules_rng, seed):
    keys |= {"env.rules": random_rules(rules_rng), "ppo.horizon": 2 + seed % 9}
    learner = learner_of(keys, seed, FastPpoLearner)
    assert "grad_norm" in learner.update(Scheduler(learner.config).at(0))[1]


def test_a_default_run_trains_whatever_torchs_default_type_is(tmp_path):
    torch.set_default_dtype(torch.float64)
    try:
        assert train(TINY, tmp_path, {"budget.turns": 512}).progress == 1
    finally:
        torch.set_default_dtype(torch.float32)


def test_a_subclass_plays_with_the_network_that_it_has_changed():
    learner, calls = learner_of(TINY), []
    learner.network.embed.register_forward_hook(lambda *_: calls.append(1))
    learner.collect(learner.collectors[0], Scheduler(learner.config).at(0.5))
    assert len(calls) == TINY["ppo.horizon"] + 1


@pytest.mark.filterwarnings("ignore:.* no effect")
def test_an_encoder_keeps_the_rollout_of_our_layers_in_numpy(tmp_path):
    more = {"network.encoder": "training.mlp:FlatMlp"}
    with mock.patch.object(Collector, "_decide", side_effect=AssertionError):
        run = train(TINY | more, tmp_path, {"budget.turns": 1, "ppo.learning_rate": 1e-9})
    assert run.metrics[0]["kl"] < 1e-6  # torch gives the probabilities that were sampled from


@pytest.mark.parametrize(
    ("field", "change"),
    [
        ("observations", torch.Tensor.float),
        ("masks", torch.Tensor.bool),
        ("advantages", torch.Tensor.double),
    ],
)
def test_a_subclass_may_give_its_samples_other_types(field, change):
    class Changed(PpoLearner):
        def samples(self, rollout, schedule):
            samples = super().samples(rollout, schedule)
            return replace(samples, **{field: change(getattr(samples, field))})

    usual, changed = learner_of(TINY), learner_of(TINY, kind=Changed)
    schedule = Scheduler(usual.config).at(0.5)
    expected = usual.update(schedule)[1]
    assert changed.update(schedule)[1] == pytest.approx(expected, rel=1e-2, abs=1e-4)


@pytest.mark.parametrize("options", [{}, {"whole_turn": True, "observation_dtype": "float32"}])
def test_a_collector_refuses_games_that_the_kernels_would_misread(options):
    with pytest.raises(lc.InputError, match="whole_turn=True and int8"):
        Collector(lc.VectorGame(8, **options), learner_of(TINY).network, np.random.default_rng(0))


@pytest.mark.filterwarnings("ignore:.* no effect")
@pytest.mark.parametrize(
    ("more", "path"),
    [
        ({}, "by hand"),
        ({"opponent": {"self": 1, "past": 1}, "ppo.objective": "win"}, "by hand"),
        ({"network.precision": "bfloat16"}, "autograd"),
        ({"network.encoder": "training.mlp:FlatMlp"}, "autograd"),
        ({"trainer": "training.magnet:Magnet"}, "autograd"),
    ],
)
def test_a_run_records_its_path(tmp_path, more, path):
    assert train(TINY | more, tmp_path, {"budget.turns": 1}).history[0]["gradients"] == path


def test_sampling_follows_the_probabilities_and_never_takes_an_illegal_turn():
    learner, games = learner_of(TINY), lc.VectorGame(1, seed=3, whole_turn=True)
    for _ in range(12):
        games.step(lc.batch_actions("random", games))
    arrays = (*games.observe().values(), games.privileged())
    names = "observations", "masks", "privileged"
    seen = {n: a.repeat(20_000, axis=0) for n, a in zip(names, arrays, strict=True)}
    uniforms = np.random.default_rng(0).random((2, 20_000), np.float32)
    uniforms[:, :2] = 0, np.nextafter(np.float32(1), 0)
    network = by_hand.ByHand(learner.network, by_hand.arrays_of(learner.network))
    actions = network.decide(seen, uniforms, np.full(20_000, -1))["actions"]
    chances = learner.network(*map(torch.from_numpy, arrays[:2]))[0].exp().detach().numpy()
    assert chances[actions].min() > 0
    assert np.bincount(actions, minlength=96) / 20_000 == pytest.approx(chances, abs=0.01)
