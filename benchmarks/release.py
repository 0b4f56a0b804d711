"""This checkout's speed as a ratio to that of release 0.4.0, which is unpacked from git."""

import contextlib
import io
import os
import subprocess
import sys
import tarfile
from functools import partial
from pathlib import Path

from timing import HEADER, compare
from workloads import AGAINST_RELEASE

ROOT = Path(__file__).resolve().parents[1]
RELEASE, COMMIT = "0.4.0", "86dcbb8"


def unpacked():
    folder = ROOT / "build" / f"release-{RELEASE}"
    if not folder.exists():
        archive = subprocess.check_output(["git", "archive", COMMIT], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
    return folder


def python_with(package_folder, *arguments, **options):
    """A Python process that imports `lostcities_env` from that folder."""
    environment = os.environ | {"PYTHONPATH": str(package_folder)}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.Popen(command, cwd=package_folder, env=environment, text=True, **options)


@contextlib.contextmanager
def timer(package_folder):
    def measure(name):
        print(name, file=process.stdin, flush=True)
        return float(process.stdout.readline())

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with python_with(package_folder, ROOT / "benchmarks" / "workloads.py", **pipes) as process:
        yield measure


if __name__ == "__main__":
    print(HEADER)
    with timer(ROOT) as now, timer(unpacked()) as then:
        for name in AGAINST_RELEASE:
            if all(word in name for word in sys.argv[1:]):
                repeats = 5 if "trained" in name else 101
                compare(name, partial(now, name), partial(then, name), repeats)
