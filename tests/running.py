"""Helpers for tests that train."""

import contextlib
import json
import shutil
import signal
import subprocess
import time

from lostcities_env.training import Run, load_config, train
from lostcities_env.training.config import dump_config

from helpers import COMMAND

STALE_LAUNCHER = {"RANK": "1", "WORLD_SIZE": "2", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": "0"}


def untimed(run):
    return [{k: v for k, v in row.items() if "second" not in k} for row in run.metrics]


def assert_same_run(path, expected):
    assert Run(path).policy.read_bytes() == expected.policy.read_bytes()
    assert untimed(Run(path)) == untimed(expected)


def stop_at(turns):
    return lambda row: row["turns"] < turns


def resumed_after(turns, config, folder):
    """A run that was stopped after so many turns, and then resumed to its end."""
    train(config, folder, on_metrics=stop_at(turns))
    return train(config, folder, resume=True)


def copy_at(turns, folder, name):
    """An `on_metrics` that copies the run in `folder / "whole"`, as a kill would leave it."""

    def copy(row):
        if row["turns"] >= turns and not (folder / name).exists():
            shutil.copytree(folder / "whole", folder / name)

    return copy


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def config_file(folder, config):
    (folder / "c.yaml").write_text(json.dumps(config))
    return folder / "c.yaml"


@contextlib.contextmanager
def child(command, **options):
    """A process that cannot outlast its test, and that has the default for every signal.

    It would otherwise inherit what the tests ignore: a hang-up under nohup, or Ctrl-C after `&`.
    """

    def default_signals():
        signal.pthread_sigmask(signal.SIG_SETMASK, [])
        for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
            signal.signal(number, signal.SIG_DFL)

    with subprocess.Popen(command, preexec_fn=default_signals, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def started(tmp_path, config, rows, command=COMMAND):
    """A real `lostcities train`, once it has logged so many rows."""
    out = tmp_path / "run"
    arguments = ["train", config_file(tmp_path, config), "--out", out, "--resume"]
    with child([*command, *arguments], stderr=subprocess.PIPE, text=True) as process:
        while not (out / "metrics.jsonl").exists() or len(Run(out).metrics) < rows:
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.01)
        yield process


def logged_run(path, config, rows=40, win_rate=0.6, **values):
    """A run folder with made-up metrics, for the readers of runs."""
    path.mkdir(parents=True, exist_ok=True)
    (path / "config.yaml").write_text(
        dump_config(load_config(config, {"budget.turns": 16_384 * rows}))
    )
    healthy = {"score": 30, "expeditions": 4, "wagers": 3, "piles_closed": 0, "kl": 0.01}
    wins = {"win_rate": win_rate, "win_rate_low": win_rate - 0.03, "win_rate_high": win_rate + 0.03}
    lines = (
        json.dumps({"turns": 16_384 * n, "seconds": n} | healthy | values | wins) + "\n"
        for n in range(1, rows + 1)
    )
    (path / "metrics.jsonl").write_text("".join(lines))
    return Run(path)
