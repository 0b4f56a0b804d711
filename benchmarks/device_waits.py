"""How often one update of the `gpu` config waits for the device.

It is counted on the tests' pretend GPU. The games and the width are cut, which changes no count.
"""

import sys
from pathlib import Path

from lostcities_env.training import Setup, Workers, load_config
from lostcities_env.training.network import random_weights
from lostcities_env.training.ppo import PpoLearner
from lostcities_env.training.scheduler import Scheduler

SMALLER = {"env.num_envs": 64, "ppo.minibatch": 64, "network.width": 8, "workers": 1}

if __name__ == "__main__":
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    from devices.pretend_gpu import GPU, pretend_gpu, waits

    config = load_config("gpu", SMALLER)
    with pretend_gpu():
        learner = PpoLearner(Setup(config, random_weights(config.shape, 0), None, Workers(), GPU))
        waits.clear()
        learner.update(Scheduler(config).at(0.5))
        learner.weights()  # rank 0 reads them after each update
    print(f"{waits.total()} waits in an update")
