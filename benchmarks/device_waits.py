"""How often one update of the `gpu` config waits for the device, here and in release 0.2.0.

It is counted on the tests' pretend GPU. The games and the width are cut, which changes no count.
"""

import subprocess
import sys

from release import RELEASE, ROOT, python_with, unpacked

SMALLER = {"env.num_envs": 64, "ppo.minibatch": 64, "network.width": 8, "workers": 1}


def count_waits():
    sys.path.append(str(ROOT / "tests"))
    from devices.pretend_gpu import GPU, pretend_gpu, waits

    from lostcities_env import __version__
    from lostcities_env.training.config import Schedule, load_config
    from lostcities_env.training.network import random_weights
    from lostcities_env.training.ppo.learner import PpoLearner, Setup

    if __version__ == RELEASE:
        from lostcities_env.training.runs.workers import Workers
    else:
        from lostcities_env.training.workers import Workers

    config = load_config("gpu", SMALLER)
    with pretend_gpu():
        learner = PpoLearner(Setup(config, random_weights(config.shape, 0), None, Workers(), GPU))
        waits.clear()
        learner.update(Schedule.at(config, 0.5))
        learner.weights()  # the leader reads them after each update
    return waits.total()


if __name__ == "__main__":
    if sys.argv[1:] == ["--count"]:
        print(count_waits())
        sys.exit()
    script = ROOT / "benchmarks" / "device_waits.py"
    now, then = (
        int(python_with(folder, script, "--count", stdout=subprocess.PIPE).communicate()[0])
        for folder in (ROOT, unpacked())
    )
    print(f"{now} waits in an update, and {then} in release {RELEASE}: a ratio of {now / then:.2f}")
