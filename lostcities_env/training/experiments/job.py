"""One run of a sweep, in its own process: `python -m ... CONFIG OUT CAUSE [--trust-code]`."""

import signal
import sys
from pathlib import Path

from ...errors import cause_of
from ..config import load_config
from ..runs import signals
from ..runs.train import train_run


def main(config: Path, out: Path, cause: Path, trust_code: bool) -> None:
    signals.when_parent_lets_go(lambda: signal.raise_signal(signal.SIGTERM))
    try:
        train_run(load_config(config), out, resume=True, on_metrics=None, trust_code=trust_code)
    except signals.Interrupted as stop:
        cause.write_text(str(stop), "utf-8", "replace")
        sys.exit(stop.exit_code)
    except BaseException as error:
        cause.write_text(cause_of(error), "utf-8", "replace")
        raise


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3]), "--trust-code" in sys.argv[4:])
