"""What we assume of the libraries, and of the settings of the user's process."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import lostcities_env as lc
from lostcities_env.evaluation.paired import play_game
from lostcities_env.training import Network, Shape, hardware, load_network, save_network, train
from lostcities_env.training.runs.distributed import launchers_place

from helpers import DATA, TINY
from running import STALE_LAUNCHER, assert_same_run


def python(code, **variables):
    subprocess.run([sys.executable, "-c", code], env=os.environ | variables, check=True)


def test_configs_read_alike_without_libyaml():
    python(f"""
import pathlib, sys
sys.modules["yaml._yaml"] = None
from lostcities_env.training import load_config
folder = pathlib.Path({str(DATA / "configs")!r})
for file in (folder / "same").iterdir():
    assert load_config(file) == load_config(folder / "clean.yaml"), file
""")


def test_any_thread_can_limit_blas_after_we_have():
    code = """
from concurrent.futures import ThreadPoolExecutor
from threadpoolctl import threadpool_info, threadpool_limits
import lostcities_env as lc

def counts():
    return {pool["num_threads"] for pool in threadpool_info() if "numpy" in pool["filepath"]}

def limited():
    with threadpool_limits(1):
        return counts()

with ThreadPoolExecutor(2) as pool:
    list(pool.map(lambda seed: lc.evaluate("champion", deals=50, seed=seed), range(4)))
    assert (counts(), limited()) == ({2}, {1})
    lc.evaluate("champion", deals=1)
    assert (pool.submit(limited).result(), counts()) == ({1}, {2})
"""
    python(code, OPENBLAS_NUM_THREADS="2")


@pytest.mark.parametrize(
    ("variables", "local_rank"),
    [({"LOCAL_RANK": "2", "SLURM_LOCALID": "0"}, 2), ({"SLURM_LOCALID": "1"}, 1), ({}, 5)],
)
def test_each_worker_of_a_machine_takes_another_gpu(monkeypatch, variables, local_rank):
    for name, value in (STALE_LAUNCHER | {"RANK": "5", "WORLD_SIZE": "8"} | variables).items():
        monkeypatch.setenv(name, value)
    assert launchers_place().local_rank == local_rank


@pytest.mark.parametrize(
    ("variables", "workers", "threads"),
    [
        ({}, 2, 6),
        ({"SLURM_CPUS_PER_TASK": "4"}, 2, 2),
        ({"SLURM_CPUS_PER_TASK": "4", "WORLD_SIZE": "16"}, 16, 4),
        ({"LOCAL_WORLD_SIZE": "4", "WORLD_SIZE": "16"}, 16, 3),
    ],
)
def test_threads_beside_a_gpu_keep_to_the_jobs_cores(monkeypatch, variables, workers, threads):
    monkeypatch.setattr("os.cpu_count", lambda: 256)
    monkeypatch.setattr("os.sched_getaffinity", lambda _process: set(range(12)), raising=False)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert hardware.game_threads(torch.device("cuda"), workers) == threads


def test_nothing_raises_when_numpy_is_strict(tmp_path):
    with np.errstate(all="raise"):
        assert len(lc.collect(["champion[temperature=1]"], 50)["actions"]) >= 50
        record = play_game("search[deals=2]:champion", "greedy", lc.Rules.of("small"), 0)
        assert lc.replay(record, policy="champion").html
        assert lc.review(record).moves
        assert train(TINY, tmp_path).progress == 1


def test_a_new_network_lies_on_the_default_device():
    with torch.device("meta"):
        network = Network(Shape(8, 1))
    assert {tensor.device.type for tensor in (*network.parameters(), *network.buffers())} == {
        "meta"
    }


@pytest.mark.parametrize(
    "settings", [{}, {"trainer": "sb3"}, {"network.encoder": "training.mlp:FlatMlp"}], ids=str
)
def test_the_default_device_changes_no_run_and_no_policy(tmp_path, settings):
    config = TINY | {"budget.turns": 256} | settings
    usual = train(config, tmp_path / "usual")
    with torch.device("meta"):
        run = train(config, tmp_path / "run")
        save_network(load_network(run, trust_code=True), tmp_path / "copy")
        result = lc.evaluate(tmp_path / "copy", deals=2, trust_code=True)
    assert_same_run(run, usual)
    assert result.margin == lc.evaluate(usual, deals=2, trust_code=True).margin


def test_a_run_outlives_its_tensorboard_folder_and_makes_another(tmp_path):
    def delete(row):
        if row["turns"] == 512:
            shutil.rmtree(tmp_path / "tensorboard")

    train(TINY, tmp_path, {"budget.turns": 1024}, on_metrics=delete)
    events = EventAccumulator(str(tmp_path / "tensorboard")).Reload().Scalars("entropy")
    assert [event.step for event in events] == [768, 1024]


def test_a_run_goes_on_where_tensorboard_cannot_write(tmp_path):
    (tmp_path / "tensorboard").touch()
    with pytest.warns(UserWarning, match="goes on without TensorBoard"):
        assert train(TINY, tmp_path, {"budget.turns": 512}).progress == 1
