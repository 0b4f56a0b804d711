"""One run of a sweep, in a process of its own, which saves and stops if the sweep dies."""

import os
import signal
import sys
import tempfile
import threading
from pathlib import Path

from ...errors import cause_of
from ...text import shell
from .. import signals
from ..config import Config, dump_config, load_config
from ..runs.distributed import LAUNCHERS_VARIABLES
from ..runs.run import Run
from ..runs.train import train_run

POLL_SECONDS = 0.2


def train_apart(
    run: Run, config: Config, trust_code: bool, stop: threading.Event, progress: dict[Path, float]
) -> str | None:
    """Train until the end or until `stop`, and keep `progress` current. Returns any failure."""
    if stop.is_set():
        return None
    run.path.mkdir(parents=True, exist_ok=True)
    env = {name: value for name, value in os.environ.items() if name not in LAUNCHERS_VARIABLES}
    env["NO_COLOR"] = "1"  # its output goes to a file
    with tempfile.TemporaryDirectory() as scratch, (run.path / "train.log").open("ab") as log:
        file = Path(scratch, "config.yaml")
        cause = Path(scratch, "cause.txt")
        file.write_text(dump_config(config, given_only=True), "utf-8")
        arguments: list[object] = [file, run.path, cause]
        if trust_code:
            arguments.append("--trust-code")
        # Leaving this block closes the child's input. On Windows, a signal would kill it unsaved.
        with signals.start_child(__name__, *arguments, env=env, stdout=log, stderr=log) as child:
            while child.poll() is None and not stop.wait(POLL_SECONDS):
                progress[run.path] = run.progress
        progress[run.path] = run.progress
        if cause.exists():
            return cause.read_text("utf-8")
    code = child.returncode
    if code < 0:
        hint = ", as happens when memory runs out" if code == -9 else ""
        return f"it was killed by signal {-code} ({signal.strsignal(-code)}){hint}"
    return f"it ended with exit code {code}" if code else None


def _main(config: Path, out: Path, cause: Path, trust_code: bool) -> None:
    signals.when_parent_lets_go(lambda: signal.raise_signal(signal.SIGTERM))
    try:
        with shell.running_a_command():
            train_run(
                load_config(config),
                out,
                resume=True,
                on_metrics=None,
                trust_code=trust_code,
                progress=True,
            )
    except signals.Interrupted as stop:
        cause.write_text(str(stop), "utf-8", "replace")
        sys.exit(stop.exit_code)
    except BaseException as error:
        cause.write_text(cause_of(error), "utf-8", "replace")
        raise


if __name__ == "__main__":
    _main(Path(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3]), "--trust-code" in sys.argv[4:])
