import gc
import os
from pathlib import Path

os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")  # Numba checks no bounds unless it is asked to
os.environ["SDL_VIDEODRIVER"] = os.environ["SDL_AUDIODRIVER"] = "dummy"

import pytest
from hypothesis import settings

os.environ["PYTHONPATH"] = os.pathsep.join(
    filter(None, [str(Path(__file__).parent / "startup"), os.environ.get("PYTHONPATH")])
)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_collection_finish():
    """The libraries' millions of objects are no garbage, so the collector need not search them."""
    gc.freeze()
    gc.set_threshold(20_000)


def pytest_terminal_summary(terminalreporter):
    skipped = terminalreporter.stats.get("skipped", [])
    if count := sum("needs chromium" in str(report.longrepr) for report in skipped):
        message = f"The pages were NOT tested: {count} tests need chromium on the PATH."
        terminalreporter.write_line(message, yellow=True, bold=True)


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs the command in this process, in an empty folder. Returns (exit code, stdout, stderr)."""
    from lostcities_env.cli.app import main

    monkeypatch.chdir(tmp_path)

    def run(*args):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(arg) for arg in args])
        return stop.value.code, *capsys.readouterr()

    return run
