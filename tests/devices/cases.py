"""Training on a GPU: a real one under `make test-gpu`, and a pretend one under `test_devices`."""

import os
from statistics import median
from unittest import mock

import pytest
import torch

import lostcities_env as lc
from lostcities_env.training import train
from lostcities_env.training.ppo import PpoLearner

from helpers import TINY
from running import stop_at

IS_PRETEND = bool(os.environ.get("PRETEND_GPU"))
BRIEF = TINY | {"device": "cuda", "ppo.horizon": 4, "ppo.minibatch": 8, "evaluation.deals": 1}
BRIEF |= {"env.num_envs": 16}
BRIEF |= {"budget.turns": 192}  # enough steps for SOAP to turn its bases, before and after a resume
ENCODER = {"network.encoder": "own_code:Noisy"}
CASES = {
    "self-play": {"ppo.objective": "win", "env.both_colors": True, "network.critic_blocks": 1},
    "sb3": {"trainer": "sb3", "budget.turns": 320},
    "own encoder": ENCODER | {"ppo.optimizer": "adam"},
    "own encoder under sb3": ENCODER | {"trainer": "sb3", "budget.turns": 320},
    "own loss": {"trainer": "training.magnet:Magnet"},
    "own learner": {"trainer": "own_code:OnItsDevice", "budget.turns": 768},
    "league": {"opponent": {"self": 1, "past": 1, "greedy": 1}, "pool.every": 64},
}
pytestmark = pytest.mark.filterwarnings("ignore:.* no effect")
needs_real_gpu = pytest.mark.skipif(IS_PRETEND, reason="needs a real GPU")


@pytest.fixture(autouse=True)
def gpu():
    """The type of device that `device: cuda` gives."""
    if not IS_PRETEND:
        assert torch.cuda.is_available(), f"torch {torch.__version__} finds no CUDA device"
        yield "cuda"
        return
    from devices.pretend_gpu import CPU, GPU, pretend_gpu

    def pick_device(name, _local_rank=0):
        return CPU if name == "cpu" else GPU

    with pretend_gpu(), mock.patch("lostcities_env.training.hardware.pick_device", pick_device):
        yield GPU.type


def assert_trains_and_resumes(config, folder, devices):
    """One update on each of the devices but the last, which ends the run."""
    rows = []
    for place, device in enumerate(devices, start=1):
        stop = stop_at(1) if place < len(devices) else None
        earlier, rows = rows, train(config, folder, {"device": device}, True, stop).metrics
        assert rows[:-1][: len(earlier)] == earlier
    assert config["budget.turns"] <= rows[-1]["turns"]
    assert lc.evaluate(folder, "greedy", deals=1, colors=5, trust_code=True).games == 2


@pytest.mark.parametrize("case", CASES)
def test_a_run_moves_from_the_gpu_to_the_cpu_and_back(tmp_path, case):
    assert_trains_and_resumes(BRIEF | CASES[case], tmp_path, ["cuda", "cpu", "cuda"])


def test_the_network_and_soap_are_on_the_gpu(tmp_path, gpu):
    with (
        mock.patch("torch.linalg.eigh", wraps=torch.linalg.eigh) as eigh,
        mock.patch.object(PpoLearner, "step", autospec=True, side_effect=PpoLearner.step) as step,
    ):
        train(BRIEF, tmp_path)
    assert {call.args[1].device.type for call in step.call_args_list} == {gpu}
    assert {call.args[0].device.type for call in eigh.call_args_list} == {gpu}


def test_a_tensor_left_on_the_cpu_is_caught(tmp_path):
    def keep_on_cpu(_collector, array):
        return torch.from_numpy(array)

    with (
        mock.patch("lostcities_env.training.ppo.rollout.Collector._tensor", keep_on_cpu),
        pytest.raises(RuntimeError, match=r"(one|the same) device"),
    ):
        train(BRIEF, tmp_path)


@needs_real_gpu
@pytest.mark.parametrize("case", ["self-play", "own encoder", "own loss", "league"])
def test_two_workers_share_the_gpu(tmp_path, case):
    config = BRIEF | CASES[case] | {"workers": 2, "budget.turns": 512}
    assert_trains_and_resumes(config, tmp_path, ["cuda", "cuda"])


@needs_real_gpu
@pytest.mark.parametrize(("name", "device"), [("quick", "cpu"), ("quick", "cuda"), ("gpu", "cuda")])
def test_a_packaged_config_trains_and_its_speed_is_printed(tmp_path, name, device):
    settings = {"device": device, "budget.minutes": 0.5, "evaluation.deals": 0}
    speeds = [row["turns_per_second"] for row in train(name, tmp_path, settings).metrics]
    print(f"\n{name} on {device}: {median(speeds):,.0f} turns a second")
    assert min(speeds) > 0
