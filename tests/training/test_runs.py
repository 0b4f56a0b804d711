"""Run folders and resuming. Where a process must die, a real one does."""

import multiprocessing
import os
import platform
import shutil
import signal
import socket
import subprocess
import sys
from importlib import metadata
from itertools import combinations
from pathlib import Path

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch.optim.optimizer import register_optimizer_step_post_hook

import lostcities_env as lc
from lostcities_env.errors import ConfigError, RunError, TrainingError
from lostcities_env.training import Run, train

from helpers import DATA, POLICY, TINY
from running import assert_same_run, child, config_file, resumed_after, started, stop_at

LONG = TINY | {"budget.turns": 8192, "ppo.average_updates": 3, "env.rounds": 3}
ENDLESS = TINY | {"budget.turns": 10**9}


def patched(code):
    """The command, after some code that arranges an accident."""
    return [sys.executable, "-c", f"{code}\nfrom lostcities_env.cli.app import main; main()"]


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return train(LONG, tmp_path_factory.mktemp("unbroken"))


def test_a_run_folder_holds_the_whole_story(unbroken):
    assert unbroken.config.env.rounds == 3
    assert [row["turns"] for row in unbroken.metrics] == list(range(256, 8193, 256))
    assert "win_rate" in unbroken.metrics[-1]
    (launch,) = unbroken.history
    assert launch["stopped"] == "budget spent"
    assert launch["versions"]["torch"] == metadata.version("torch")
    assert (launch["precision"], launch["code"]) == ("float32", None)
    assert launch["processor"] in Path("/proc/cpuinfo").read_text() + platform.machine()
    assert len(list((unbroken.path / "checkpoints").glob("*.ckpt"))) == 3
    events = EventAccumulator(str(unbroken.path / "tensorboard")).Reload().Scalars("entropy")
    assert [event.value for event in events] == pytest.approx(
        [row["entropy"] for row in unbroken.metrics]
    )


def test_kills_even_in_the_middle_of_a_save_lose_nothing(tmp_path, unbroken):
    with started(tmp_path, LONG, rows=5) as process:
        process.kill()
    die_while_saving = """
import os, signal
def fsync(fd, real=os.fsync):
    if ".ckpt" in os.readlink(f"/proc/self/fd/{fd}"):
        os.ftruncate(fd, 1000)
        os.kill(os.getpid(), signal.SIGKILL)
    real(fd)
os.fsync = fsync"""
    with started(tmp_path, LONG, 0, patched(die_while_saving)) as process:
        assert process.wait() == -signal.SIGKILL
    assert list((tmp_path / "run" / "checkpoints").glob(".*.partial"))
    train(LONG, tmp_path / "run", resume=True)
    assert_same_run(tmp_path / "run", unbroken)
    assert not list(tmp_path.rglob("*.partial"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP])
def test_a_signal_saves_and_says_how_to_go_on(tmp_path, number):
    with started(tmp_path, ENDLESS, rows=3) as process:
        with pytest.raises(RunError, match=r"another process.*delete .*\.lock"):
            train(ENDLESS, tmp_path / "run", resume=True)
        process.send_signal(number)
        message = process.communicate()[1]
    assert process.returncode == 128 + number
    assert "--resume" in message
    assert "Traceback" not in message
    run = Run(tmp_path / "run")
    assert run.stopped == number.name
    assert int(max(run.path.glob("checkpoints/*.ckpt")).stem) == run.metrics[-1]["turns"]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2])
@pytest.mark.parametrize("turns", [256, 512], ids=["on the way", "in the last update"])
def test_a_schedulers_signal_saves_and_is_never_swallowed(tmp_path, number, turns):
    def send(row):
        assert signal.getsignal(number) != signal.SIG_DFL  # or it would end the tests
        if row["turns"] == turns:
            signal.raise_signal(number)

    with pytest.raises(KeyboardInterrupt, match=f"Stopped by {number.name}, and saved"):
        train(TINY, tmp_path, {"budget.turns": 512}, on_metrics=send)
    assert Run(tmp_path).stopped == (number.name if turns == 256 else "budget spent")
    assert int(max(tmp_path.glob("checkpoints/*.ckpt")).stem) == turns


def test_under_nohup_a_hang_up_does_not_stop_the_run(tmp_path):
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        run = train(TINY, tmp_path, on_metrics=lambda _: signal.raise_signal(signal.SIGHUP))
    finally:
        signal.signal(signal.SIGHUP, before)
    assert run.stopped == "budget spent"


def test_a_process_that_is_forked_during_a_run_has_the_usual_handlers(tmp_path):
    def fork(_row):
        stop = signal.raise_signal
        child = multiprocessing.get_context("fork").Process(target=stop, args=[signal.SIGTERM])
        child.start()
        child.join()
        assert child.exitcode == -signal.SIGTERM

    assert train(TINY, tmp_path, {"budget.turns": 1}, on_metrics=fork).stopped == "budget spent"


def test_a_programs_own_handler_keeps_its_signal(tmp_path):
    handled = []
    before = signal.signal(signal.SIGUSR1, lambda *_: handled.append(True))
    try:
        train(
            TINY,
            tmp_path,
            {"budget.turns": 512},
            False,
            lambda _: signal.raise_signal(signal.SIGUSR1),
        )
    finally:
        signal.signal(signal.SIGUSR1, before)
    assert len(handled) == 2


def test_a_disk_that_takes_no_more_stops_the_run_cleanly(tmp_path, unbroken):
    train(LONG, tmp_path / "run", on_metrics=stop_at(1024))
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))"
    with started(tmp_path, LONG, 0, patched(limit)) as process:
        message = process.communicate()[1]
    assert process.returncode == 1
    assert "File too large" in message
    assert "Traceback" not in message
    train(LONG, tmp_path / "run", resume=True)
    assert_same_run(tmp_path / "run", unbroken)


def test_a_damaged_checkpoint_falls_back_to_the_one_before(tmp_path, unbroken):
    assert train(LONG, tmp_path, on_metrics=stop_at(2304)).stopped == "on_metrics returned False"
    newest = max(tmp_path.glob("checkpoints/*.ckpt"))
    content = bytearray(newest.read_bytes())
    content[len(content) // 2] ^= 1
    newest.write_bytes(content)
    with pytest.warns(UserWarning, match="damaged; falling back"):
        train(LONG, tmp_path, resume=True)
    assert_same_run(tmp_path, unbroken)


@pytest.mark.parametrize("trainer", ["selfplay", "sb3"])
def test_a_loss_that_is_not_finite_leaves_the_last_checkpoint_whole(tmp_path, trainer):
    def poison(_optimizer, *_):
        if poisoned:
            _optimizer.param_groups[0]["params"][0].data.fill_(torch.nan)

    poisoned, config = [], TINY | {"trainer": trainer}
    with (
        register_optimizer_step_post_hook(poison),
        pytest.raises(TrainingError, match="not finite"),
    ):
        train(config, tmp_path, on_metrics=lambda row: row["turns"] < 1000 or poisoned.append(1))
    assert "not finite" in Run(tmp_path).stopped
    lc.load_agent(tmp_path)
    assert train(config, tmp_path, resume=True).stopped == "budget spent"


def test_resuming_is_exact_against_a_random_opponent_with_both_colours(tmp_path):
    config = TINY | {"opponent": "random", "env.both_colors": True, "ppo.objective": "win"}
    resumed = resumed_after(768, config, tmp_path / "broken")
    assert_same_run(resumed, train(config, tmp_path / "whole"))


def test_a_folder_is_only_continued_on_request_and_as_the_same_run(tmp_path):
    before = train(TINY, tmp_path).metrics
    with pytest.raises(RunError, match="resume=True"):
        train(TINY, tmp_path)
    with pytest.raises(RunError, match=r"seed was 0 and is now 1; env\.colors was 5 and is now 6"):
        train(TINY, tmp_path, {"seed": 1, "env.colors": 6}, resume=True)
    with pytest.raises(RunError, match=r"budget\.turns was 2048"):
        train(TINY, tmp_path, {"budget.turns": 256}, resume=True)
    assert train(TINY, tmp_path, resume=True).metrics == before

    longer = train(TINY, tmp_path, {"budget.turns": 4096}, resume=True).metrics
    assert (longer[: len(before)], longer[-1]["turns"]) == (before, 4096)
    fresh = train(TINY, tmp_path / "fresh", {"budget.turns": 4096}).metrics
    rates = ([row["learning_rate"] for row in rows[len(before) :]] for rows in (longer, fresh))
    assert next(rates) == next(rates)


def test_a_budget_in_minutes_ends_the_run(tmp_path):
    *_, before_last, last = train(ENDLESS, tmp_path, {"budget.minutes": 0.01}).metrics
    assert before_last["seconds"] <= 0.6 <= last["seconds"]


def test_a_run_folder_of_version_1_still_resumes(tmp_path):
    path = shutil.copytree(DATA / "run-v1", tmp_path / "run")
    before = Run(path).metrics
    after = train(path / "config.yaml", path, resume=True).metrics
    assert after[: len(before)] == before
    assert after[-1]["turns"] == 2048 > before[-1]["turns"]


def test_init_from_takes_the_weights_and_their_shape(tmp_path):
    config = {k: v for k, v in TINY.items() if "network" not in k} | {"ppo.learning_rate": 1e-9}
    source = shutil.copy(POLICY, tmp_path / "source")
    train(config, tmp_path / "run", {"init_from": source}, on_metrics=stop_at(512))
    os.remove(source)
    run = train(config, tmp_path / "run", {"init_from": source}, resume=True)
    start, end = (lc.load_agent(spec).weights for spec in (POLICY, run))
    assert end.tensors["head.weight"] == pytest.approx(start.tensors["head.weight"], abs=1e-5)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"init_from": POLICY, "network.width": 9}, "network.width is 9"),
        ({"init_from": "greedy"}, "not a saved policy"),
        ({"opponent": "gredy"}, "opponent: unknown agent"),
        pytest.param(
            {"device": "cuda"},
            "no CUDA device",
            marks=pytest.mark.skipif(torch.cuda.is_available(), reason="a GPU"),
        ),
    ],
)
def test_mistakes_are_caught_before_any_file_is_written(tmp_path, overrides, message):
    with pytest.raises(ConfigError, match=message):
        train(TINY, tmp_path / "run", overrides)
    assert not (tmp_path / "run").exists()


def assert_ranks_agree(path):
    content = max(path.glob("checkpoints/*.ckpt"))
    for first, second in combinations(torch.load(content, weights_only=True)["workers"], 2):
        torch.testing.assert_close(first["network"], second["network"], rtol=0, atol=0)
        # Weights are broadcast, but the optimisers agree only if the gradients were averaged.
        torch.testing.assert_close(first["optimizer"]["state"], second["optimizer"]["state"])
        assert not torch.equal(first["games"][0]["rows"], second["games"][0]["rows"])
        # The file holds what they share once.
        assert first["network"]["head.weight"] is second["network"]["head.weight"]
        assert first["optimizer"]["state"][0]["left"] is second["optimizer"]["state"][0]["left"]


def test_a_worker_that_dies_stops_the_run_and_resuming_goes_on(tmp_path):
    config = ENDLESS | {"workers": 2}
    with started(tmp_path, config, rows=3) as process:
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text()
        os.kill(int(children), signal.SIGKILL)
        message = process.communicate()[1]
    assert process.returncode == 1
    assert "has died" in message
    assert "Traceback" not in message
    goal = Run(tmp_path / "run").metrics[-1]["turns"] + 1024
    run = train(config, tmp_path / "run", resume=True, on_metrics=stop_at(goal))
    assert [row["turns"] for row in run.metrics] == list(range(512, goal + 1, 512))
    assert_ranks_agree(run.path)


def test_two_torchrun_launchers_train_together(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    config = config_file(tmp_path, TINY)
    launchers = [
        child(
            [
                *(
                    sys.executable,
                    "-m",
                    "torch.distributed.run",
                    "--nnodes=2",
                    f"--node-rank={node}",
                ),
                *("--master-addr=127.0.0.1", f"--master-port={port}", "--local-addr=127.0.0.1"),
                *("-m", "lostcities_env", "train", config, "--out", tmp_path / f"node-{node}"),
            ],
            env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"},
        )
        for node in (0, 1)
    ]
    with launchers[0] as first, launchers[1] as second:
        assert [first.wait(timeout=200), second.wait(timeout=200)] == [0, 0]
    assert Run(tmp_path / "node-0").config.workers == 2
    assert not (tmp_path / "node-1").exists()
    assert_ranks_agree(tmp_path / "node-0")


def test_torchrun_restarts_a_failed_attempt(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    config = TINY | {"trainer": "own_code:FailsOnce"}
    subprocess.run(
        [
            *(sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"),
            *("--master-addr=127.0.0.1", f"--master-port={port}", "--local-addr=127.0.0.1"),
            *("--max-restarts=1", "-m", "lostcities_env", "train", config_file(tmp_path, config)),
            *("--out", tmp_path / "run", "--resume"),
        ],
        cwd=DATA.parent,
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"},
        check=True,
        timeout=200,
    )
    run = Run(tmp_path / "run")
    assert (len(run.history), run.stopped) == (2, "budget spent")
    assert [row["turns"] for row in run.metrics] == [512, 1024, 1536, 2048]


def test_three_workers_step_on_their_mean_gradient_and_stay_equal_despite_rounding(tmp_path):
    run = train(TINY, tmp_path, {"workers": 3, "trainer": "own_code:NotesItsGradient"})
    workers = torch.load(max(tmp_path.glob("checkpoints/*.ckpt")))["workers"]
    assert [worker["gradient"] for worker in workers] == pytest.approx([1e-3] * 3)
    assert [row["turns"] for row in run.metrics] == [768, 1536, 2304]
    assert_ranks_agree(tmp_path)


def test_the_error_of_another_worker_is_the_runs(tmp_path):
    settings = {"workers": 2, "trainer": "own_code:FailsLater", "trainer_options.how": "raises"}
    with pytest.raises(TrainingError, match="worker 1 failed: ValueError: the first line"):
        train(TINY, tmp_path, settings)


def test_a_short_run_is_evaluated_ten_times_unless_its_config_says_how_often(tmp_path):
    short = TINY | {"evaluation.every": None, "env.num_envs": 8, "budget.turns": 1280}
    for name, every, count in [("unset", None, 10), ("set", 10**6, 1)]:
        rows = train(short, tmp_path / name, {"evaluation.every": every}).metrics
        evaluated = [row["turns"] for row in rows if "win_rate" in row]
        assert evaluated == list(range(1280 // count, 1281, 1280 // count))
