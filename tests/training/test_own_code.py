"""Users' encoders and trainers, and a saved policy as an ordinary torch module."""

import copy
import shutil
import subprocess
import sys

import numpy as np
import onnxruntime
import pytest
import torch

import lostcities_env as lc
from lostcities_env.errors import ConfigError, TrainingError
from lostcities_env.training import Run, Weights, load_config, load_network, sweep, train
from lostcities_env.training.network import network_of, weights_of
from training import grow

import own_code
from helpers import POLICY, ROOT, TINY, sample
from running import assert_same_run, resumed_after, stop_at

OWN = {key: value for key, value in TINY.items() if key != "network.blocks"}
OWN |= {"network.encoder": "own_code:Noisy", "network.encoder_options": {"dropout": 0.2}}
AVERAGED = OWN | {"budget.turns": 8192, "ppo.average_updates": 4}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return train(AVERAGED, tmp_path_factory.mktemp("own"))


def positions(colors=5, rounds=1, steps=25):
    games = lc.VectorGame(50, 0, colors=colors, rounds=rounds, whole_turn=True)
    for _ in range(steps):
        games.step(lc.batch_actions("heuristic", games))
    return games


def test_an_encoder_with_dropout_and_buffers_resumes_exactly(run, tmp_path):
    train(AVERAGED, tmp_path, on_metrics=stop_at(6000))
    train(AVERAGED, tmp_path, resume=True)
    assert_same_run(tmp_path, run)


def test_buffers_are_averaged_with_the_weights(run):
    (latest,) = torch.load(max(run.path.glob("checkpoints/*.ckpt")))["workers"]
    saved = load_network(run, trust_code=True).state_dict()
    assert not torch.equal(*(s["encoder.norm.running_var"] for s in (saved, latest["network"])))
    assert saved["encoder.norm.num_batches_tracked"] == 64


def test_its_file_needs_trust_and_then_serves_every_command(run, cli):
    code, _, err = cli("eval", run.path)
    assert (code, "own_code:Noisy" in err, f"{run.path}[trust_code=true]" in err) == (2, True, True)
    spec, tiny = f"{run.path}[trust_code=true]", ["budget.turns=256", "env.num_envs=8"]
    for command in (
        ["ladder", spec, "greedy", "--deals", 2],
        ["eval", f"search[deals=2,moves=2]:{spec}", "--deals", 1, "--piles-close-after", 0],
        ["exploit", spec, *tiny, "evaluation.deals=0", "device=cpu", "--deals", 2],
        ["replay", spec, "--against", "greedy"],
    ):
        assert cli(*command)[0] == 0, command


@pytest.mark.parametrize("more", [{"trainer": "sb3"}, {"workers": 2}, {"env.both_colors": True}])
def test_it_trains_on_from_a_file_with_either_trainer_and_with_workers(run, tmp_path, more):
    other = train(OWN, tmp_path, more | {"init_from": run.path})
    first, second = (load_network(r, trust_code=True).encoder for r in (run, other))
    assert 0 < (first.color.weight - second.color.weight).abs().mean() < 0.05
    assert second.dropout.p == 0.2


@pytest.mark.parametrize(
    ("encoder", "options", "message"),
    [
        ("nowhere:Net", {}, "cannot import 'nowhere:Net'"),
        ("own_code:Noisy", {"depth": 2}, "'depth'.*It takes colors, width, dropout"),
        ("own_code:Faulty", {"fault": "flat"}, r"\[3, 5, 8\], and returned one of shape \[3, 40\]"),
        ("own_code:Faulty", {"fault": "nan"}, "not finite"),
        ("own_code:Faulty", {"fault": "plain list"}, "once it is saved and loaded.*ModuleList"),
        ("own_code:Faulty", {"fault": "class attribute"}, "once it is saved and loaded"),
        ("own_code:Faulty", {"fault": "plain statistic"}, "once it is saved and loaded"),
        ("own_code:Faulty", {"fault": "attention"}, "mixes games.*batch_first=True"),
        ("own_code:Faulty", {"fault": "batch mean"}, "mixes games"),
        ("own_code:Faulty", {"fault": "memory"}, "when it is called again"),
        ("own_code:Faulty", {"fault": "dropout"}, "when it is called again"),
        ("own_code:Faulty", {"fault": "squeeze"}, "given a batch of one game"),
        ("own_code:Faulty", {"fault": "in place"}, "taking the gradient .* inplace operation"),
        ("own_code:Faulty", {"fault": "root"}, "the gradient of .* is not finite"),
        (lambda **_: None, {}, "a class or a function from the top level"),
    ],
)
def test_a_bad_encoder_is_refused_before_the_folder_is_made(tmp_path, encoder, options, message):
    settings = {"network.encoder": encoder, "network.encoder_options": options}
    with pytest.raises(ConfigError, match=message):
        train(OWN | settings, tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.filterwarnings("error")
def test_a_sound_encoder_with_attention_dropout_and_batch_norm_passes_without_a_word(tmp_path):
    settings = {"network.encoder": "own_code:Faulty", "network.encoder_options": {"fault": "none"}}
    assert train(OWN | settings, tmp_path, {"budget.turns": 1}).stopped == "budget spent"


def test_features_that_turn_nan_in_play_stop_the_run_cleanly(tmp_path):
    options = {"network.encoder_options": {"fault": "nan in play"}}
    with pytest.raises(TrainingError, match="outputs are not finite"):
        train(OWN | options | {"network.encoder": "own_code:Faulty"}, tmp_path)


class Grown(own_code.Noisy):
    def __init__(self, **options):
        super().__init__(**options)
        self.extra = torch.nn.Linear(1, 1)


class Squashed(own_code.Noisy):
    def forward(self, by_color, table):
        return super().forward(by_color, table).tanh()


@pytest.mark.parametrize(
    ("changed", "message"), [(Grown, r"extra\.weight"), (Squashed, "other outputs")]
)
def test_a_changed_encoder_is_refused_in_play_and_on_a_resume(
    run, tmp_path, monkeypatch, changed, message
):
    path = shutil.copytree(run.path, tmp_path / "run")
    monkeypatch.setattr(own_code, "Noisy", changed)
    for policy in (path, *Run(path).policies.values()):
        with pytest.raises(lc.InputError, match=message):
            lc.load_agent(policy, trust_code=True)
    with pytest.raises(lc.InputError, match=f"(?s)(?=.*change it back).*{message}"):
        train(AVERAGED, path, resume=True)
    assert (path / "policy.safetensors").read_bytes() == run.policy.read_bytes()


def test_a_resume_runs_no_encoder_that_only_the_folder_names(run, tmp_path, monkeypatch):
    path = shutil.copytree(run.path, tmp_path / "theirs")
    monkeypatch.setattr(own_code, "Noisy", pytest.fail)
    with pytest.raises(ConfigError, match=r"own encoder, own_code:Noisy.*trust_code=True"):
        train("match", path, {"init_from": "champion"}, resume=True)


def test_a_learner_may_keep_numpy_values(tmp_path):
    config = TINY | {"trainer": "own_code:KeepsNumpy"}
    train(config, tmp_path, on_metrics=stop_at(1))
    assert train(config, tmp_path, resume=True).stopped == "budget spent"
    assert np.ndarray not in torch.serialization.get_safe_globals()


@pytest.mark.parametrize("key", ["network.encoder", "opponent"])
def test_a_class_of_a_notebook_is_refused_where_another_process_needs_it(
    tmp_path, monkeypatch, key
):
    mine = own_code.Spy if key == "opponent" else own_code.Noisy
    monkeypatch.setattr(sys.modules["__main__"], "Mine", mine, raising=False)
    config = OWN | {key: "__main__:Mine"}
    with pytest.raises(ConfigError, match=r"the other workers cannot import it.*'mine:Mine'"):
        train(config, tmp_path / "run", {"workers": 2})
    with pytest.raises(ConfigError, match="a sweep's processes cannot import it"):
        sweep(config, tmp_path / "sweep", {"seed": [0, 1]})
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float64, 1e-4), (torch.float16, 0.05)])
def test_the_module_follows_another_number_type(run, dtype, tolerance):
    games = positions()
    inputs, states = [*map(torch.tensor, games.observe().values())], torch.tensor(games.state())
    for plain in (load_network("champion"), load_network(run, trust_code=True)):
        other = copy.deepcopy(plain).to(dtype)
        assert other(*inputs).dtype == torch.promote_types(dtype, torch.float32)
        assert (other(*inputs).exp() - plain(*inputs).exp()).abs().max() < tolerance
        assert (other.value(states) - plain.value(states)).abs().max() < 10 * tolerance
        assert Weights.from_bytes(weights_of(other).to_bytes()).shape == plain.shape


def test_an_error_in_the_users_code_shows_their_traceback(cli):
    options = ["network.encoder=own_code:Faulty", "network.encoder_options.fault=other"]
    code, _, err = cli("train", "quick", *options)
    assert (code, "own_code.py" in err, "KeyError: 'other'" in err) == (2, True, True)


@pytest.mark.parametrize("name", ["transformer", "mlp"])
def test_the_example_configs_train(tmp_path, name):
    config = load_config(ROOT / "training" / f"{name}.yaml")
    small = {key: value for key, value in TINY.items() if key != "network.blocks"}
    assert train(config, tmp_path, small).config.network.encoder.startswith(f"training.{name}:")


def test_the_example_algorithm_logs_its_term_and_resumes_exactly(tmp_path):
    config = TINY | {"trainer": "training.magnet:Magnet", "trainer_options": {"pull": 1}}
    whole = train(config, tmp_path / "whole")
    assert whole.metrics[-1]["magnet_kl"] > 0
    assert whole.policy.read_bytes() != train(TINY, tmp_path / "plain").policy.read_bytes()
    assert_same_run(resumed_after(1000, config, tmp_path / "broken"), whole)
    with pytest.raises(ConfigError, match="It takes setup, pull, pace"):
        train(config, tmp_path / "wrong", {"trainer_options.push": 1})


@pytest.mark.parametrize("spec", ["champion", POLICY], ids=["gated", "plain"])
def test_only_its_new_weights_change_a_grown_network(spec, monkeypatch):
    monkeypatch.setattr(grow, "NEW_WEIGHT_SCALE", 0)
    small, sizes = load_network(spec), {"width": 111, "blocks": 4, "critic_blocks": 2}
    large = network_of(grow.grown(weights_of(small), **sizes))
    assert large.shape == small.shape._replace(**sizes)
    games = positions()
    inputs = [torch.from_numpy(array) for array in games.observe().values()]
    states = torch.from_numpy(games.state())
    assert torch.allclose(large(*inputs), small(*inputs), atol=1e-3)
    assert torch.allclose(large.value(states), small.value(states), atol=1e-3)
    with pytest.raises(SystemExit, match="can only grow"):
        grow.grown(weights_of(small), width=1)


def test_the_grown_champion_is_as_strong(tmp_path):
    subprocess.check_call([sys.executable, grow.__file__, "champion", tmp_path / "grown"])
    assert lc.load_agent(tmp_path / "grown").weights.shape.width == 128
    assert abs(lc.evaluate(tmp_path / "grown", "champion", 200).margins.mean()) < 1


@pytest.mark.parametrize(
    ("settings", "heads"),
    [
        ({}, ("margin", "luck", "belief")),
        ({"ppo.subtract_luck": False}, ("margin", "belief")),
        ({"trainer": "sb3"}, ("margin",)),
        ({"trainer": "sb3", "ppo.objective": "win"}, ()),
    ],
)
def test_the_file_says_which_heads_were_trained(tmp_path, settings, heads):
    policy = lc.load_agent(train(TINY, tmp_path, settings | {"budget.turns": 1}))
    assert (policy.weights.heads, policy.has_critic) == (heads, "luck" in heads)


@pytest.mark.parametrize(("colors", "rounds", "steps"), [(5, 1, 25), (6, 3, 90)])
def test_the_module_agrees_with_the_numpy_policy(colors, rounds, steps):
    games, network = positions(colors, rounds, steps), load_network("champion")
    policy, (observations, masks) = lc.load_agent("champion"), games.observe().values()
    with torch.no_grad():
        log_p = network(torch.tensor(observations).double(), torch.tensor(masks).bool()).numpy()
        values = network.value(torch.tensor(games.state())).numpy()
    assert (log_p[masks == 0] < -1e4).all()
    assert np.exp(log_p) == pytest.approx(
        np.exp(policy.log_probabilities(observations, masks)), abs=1e-4
    )
    leads = policy.expected_leads(games.batch)
    assert values == pytest.approx(leads * (1 - 2 * games.player), abs=0.01)


@pytest.mark.filterwarnings("ignore")
def test_it_exports_for_any_batch_size_and_picks_the_same_moves(tmp_path):
    network, games = load_network("champion"), positions()
    example = tuple(torch.tensor(part[:3]) for part in games.observe().values())
    batch = {0: torch.export.Dim("games")}
    program = torch.export.export(network, example, dynamic_shapes=(batch, batch))
    torch.onnx.export(program, f=tmp_path / "policy.onnx", verbose=False)
    session, rng = onnxruntime.InferenceSession(tmp_path / "policy.onnx"), np.random.default_rng(0)
    for size in (1, 7, 50):
        observations, masks = (part[:size] for part in games.observe().values())
        tensors = torch.tensor(observations), torch.tensor(masks)
        (log_p,) = session.run(None, {"observations": observations, "masks": masks})
        expected = network(*tensors).argmax(1).tolist()
        assert log_p.argmax(1).tolist() == program.module()(*tensors).argmax(1).tolist() == expected
        games.step(sample(games.observe()["action_mask"], rng))


@pytest.mark.parametrize("trainer", ["selfplay", "sb3", "lostcities_env.training.ppo:PpoLearner"])
def test_our_own_code_trains_beside_a_second_copy_of_the_package(trainer, tmp_path, monkeypatch):
    """That is the working folder after `pip install .` in a clone."""
    only_sources = shutil.ignore_patterns("__pycache__", "*.safetensors")
    shutil.copytree(ROOT / "lostcities_env", tmp_path / "lostcities_env", ignore=only_sources)
    monkeypatch.chdir(tmp_path)
    assert train(TINY, "run", {"trainer": trainer, "budget.turns": 1}).stopped == "budget spent"
