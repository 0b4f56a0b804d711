"""Tune a reference of the benchmark. Each gets the same search, and none sees the test deals.

From the top of the repository: python benchmarks/tuning.py plain runs/tuning
It notes each trial in benchmarks/tuned/METHOD/trials.json, and goes on from there when it is run
again. The best trial on each task becomes benchmarks/tuned/METHOD/TASK.yaml.
"""

import argparse
import json
import math
import random
from pathlib import Path
from typing import NamedTuple

import yaml

from lostcities_env.benchmark import TASKS
from lostcities_env.benchmark.tasks import OPPONENT
from lostcities_env.training import sweep

TUNED = Path(__file__).parent / "tuned"
FIRST_TASK = "standard-300k-v1"
FIRST_TASK_TRIALS = 24  # some at random, one at `GUESS`, and the others near the best so far
RANDOM_TRIALS = 15
LATER_TRIALS = 6  # on each other task: the first task's best, and then near the best so far
LONGEST_TASK = "standard-4m-v1"  # its second trial is at `LONG_GUESS`
SEED = 100
DEALS = 4000
LONGEST_TASK_DEALS = 16_000  # its trials end within a point or two of each other

# Each is drawn evenly on a logarithmic scale. A nearby trial may leave its range.
RANGES = {
    "batch": (1024, 4096),  # turns in an update, rounded to a power of two
    "minibatches": (2, 8),  # in each pass, rounded to a power of two
    "passes": (2, 6),
    "rate": (1 / 3, 3),  # as a multiple of the method's usual one
    "reach": (1.4, 10),  # 1 / (1 - lambda), or the DQN's n-step
    "exploration": (0.01, 0.1),  # the entropy's weight, or the DQN's epsilon
    "width": (32, 64),  # rounded to a multiple of 16
    "own": (1 / 3, 3),  # as a multiple of the usual value of the method's own setting
}
# What did best in a few trials of our own recipe, before any search.
GUESS = {"batch": 2048, "minibatches": 4, "passes": 3, "rate": 1.17, "reach": 2}
GUESS |= {"exploration": 0.04, "width": 48, "own": 1, "gated": True}
# The same for a long run, where a wider network and a longer reach have time to pay.
LONG_GUESS = {"batch": 4096, "passes": 2, "reach": 3.3, "width": 64}
# Settings that were chosen by hand for long runs of two baselines. Each has one more trial there.
LONG_RUN_TURNS = 2_000_000
NARROW = {"network.width": 48, "network.gated": False, "network.critic_blocks": 0, "ppo.clip": 0.2}
CHOSEN_BY_HAND = {
    "plain": {
        **NARROW,
        "ppo.learning_rate": 0.008,
        "env.num_envs": 512,
        "ppo.horizon": 16,
        "ppo.minibatch": 1024,
        "ppo.epochs": 4,
        "ppo.gae_lambda": 0.8,
        "ppo.entropy": 0.04,
    },
    "sb3": {
        **NARROW,
        "ppo.learning_rate": 0.007,
        "env.num_envs": 1024,
        "ppo.horizon": 32,
        "ppo.minibatch": 2048,
        "ppo.epochs": 1,
        "ppo.gae_lambda": 0.85,
        "ppo.entropy": 0.05,
        "pool.every": 200_000,
        "ppo.warmup": 0.02,
    },
}
NEARBY_SPREAD = 0.3  # the deviation of a nearby trial, as a share of each logarithmic range
CHANCE_TO_MOVE = 0.5  # that a nearby trial changes any one setting
# A task with k times the turns begins with k to these powers times the first task's best.
POWERS = {"batch": 0.45, "passes": -0.3}
# Without shaping, the entropy is annealed further, and our recipe strengthens its barrier.
UNSHAPED_BARRIER = 0.6
UNSHAPED_FINAL_ENTROPY_SHARE = 0.02


class Method(NamedTuple):
    base: str
    usual_rate: float
    own_key: str
    usual_own: float


METHODS = {
    "efficient": Method("efficient", 0.006, "ppo.clip", 0.2),
    "plain": Method("plain", 0.003, "ppo.clip", 0.2),
    "mmd": Method("mmd", 0.006, "ppo.kl_weight", 0.3),
    "sb3": Method("sb3", 0.005, "ppo.clip", 0.2),
    "dqn": Method("../../../training/dqn.yaml", 0.0015, "trainer_options.gamma", 0.02),  # 1 - gamma
}
ONE_GAME_ONLY = ("sb3", "dqn")


def tasks_of(method):
    """The tasks that a method can train on, the first task first."""
    names = sorted(TASKS, key=lambda name: (name != FIRST_TASK, TASKS[name].turns))
    if method in ONE_GAME_ONLY:
        return [name for name in names if len(TASKS[name].training_rules) == 1]
    return names


def random_point(rng):
    point = {name: low * (high / low) ** rng.random() for name, (low, high) in RANGES.items()}
    return point | {"gated": rng.random() < 0.5}


def point_near(best, rng):
    point = dict(best)
    for name, (low, high) in RANGES.items():
        if rng.random() < CHANCE_TO_MOVE:
            point[name] *= (high / low) ** rng.gauss(0, NEARBY_SPREAD)
    if rng.random() < CHANCE_TO_MOVE / 2:
        point["gated"] = not point["gated"]
    return point


def first_point_on(task, best):
    growth = task.turns / TASKS[FIRST_TASK].turns
    return best | {name: best[name] * growth**power for name, power in POWERS.items()}


def next_point(method, task, trials):
    own = trials[task.name]
    rng = random.Random(f"{method} {task.name} {len(own)}")
    if task.name == FIRST_TASK and len(own) < RANDOM_TRIALS:
        return random_point(rng)
    if task.name == FIRST_TASK and len(own) == RANDOM_TRIALS:
        return GUESS
    if not own:
        return first_point_on(task, best_of(trials[FIRST_TASK])["point"])
    if task.name == LONGEST_TASK and len(own) == 1:
        return own[0]["point"] | LONG_GUESS
    return point_near(best_of(own)["point"], rng)


def best_of(trials):
    return max(trials, key=lambda trial: trial["win_rate"])


def settings_at(point, method, task):
    """The keys of a config, for a point of the search."""
    usual = METHODS[method]
    batch = min(power_of_two_near(point["batch"]), power_of_two_near(task.turns / 20))
    passes = max(round(point["passes"]), 1)
    reach = max(point["reach"], 1)
    width = 16 * max(round(point["width"] / 16), 1)
    exploration = two_digits(point["exploration"])
    own = two_digits(usual.usual_own * point["own"])
    settings = {"ppo.learning_rate": two_digits(usual.usual_rate * point["rate"])}
    if method == "dqn":
        return settings | {
            "opponent": {"self": 1},
            "env.num_envs": batch // 32,
            "trainer_options.gap": 0.7,
            "trainer_options.passes": passes,
            "trainer_options.n_step": round(reach),
            "trainer_options.epsilon": exploration,
            "trainer_options.hidden": 2 * width,
            usual.own_key: round(1 - own, 4),
        }

    samples = batch // 2 if method == "sb3" else batch  # it learns from one seat
    settings |= {
        "env.num_envs": batch // 16,
        "ppo.horizon": 16 * samples // batch,
        "ppo.minibatch": samples // power_of_two_near(point["minibatches"]),
        "ppo.epochs": passes,
        "ppo.gae_lambda": round(1 - 1 / reach, 2),
        "ppo.entropy": exploration,
        "network.width": width,
        "network.gated": point["gated"],
        "network.critic_blocks": int(point["gated"]),
        usual.own_key: min(own, 1) if usual.own_key == "ppo.clip" else own,
    }
    if not task.allows_shaping:
        settings["ppo.final_entropy_share"] = UNSHAPED_FINAL_ENTROPY_SHARE
        if method == "efficient":
            settings["ppo.barrier"] = UNSHAPED_BARRIER
    if method == "sb3":
        settings |= {"pool.every": task.turns // 30, "ppo.warmup": 0.05}
    return settings


def power_of_two_near(number):
    return 2 ** max(round(math.log2(number)), 0)


def two_digits(number):
    return float(f"{number:.2g}")


def write_config(file, method, settings):
    file.write_text(yaml.safe_dump({"extends": METHODS[method].base, **settings}, sort_keys=False))


def next_trial(method, task, trials):
    """The settings to try next, and the point that they come from. None after the last."""
    searched = FIRST_TASK_TRIALS if task.name == FIRST_TASK else LATER_TRIALS
    done = len(trials[task.name])
    if done < searched:
        point = next_point(method, task, trials)
        return {"point": point, "settings": settings_at(point, method, task)}
    if done == searched and task.turns >= LONG_RUN_TURNS and method in CHOSEN_BY_HAND:
        return {"settings": CHOSEN_BY_HAND[method]}
    return None


def run_trial(trial, method, task, out):
    """The trial with its result, which is the final win rate on the run's own validation deals."""
    config = TUNED / method / "trial.yaml"
    write_config(config, method, trial["settings"])
    overrides = {
        "seed": SEED,
        "evaluation.against": OPPONENT,
        "evaluation.deals": LONGEST_TASK_DEALS if task.name == LONGEST_TASK else DEALS,
        "evaluation.every": 10**9,
    }
    done = sweep(config, out, overrides, task=task)
    config.unlink()
    if done.failed:
        (cause,) = done.failed.values()
        return trial | {"win_rate": 0.0, "failure": cause}
    last = done.runs[0].metrics[-1]
    return trial | {"win_rate": last["win_rate"], "seconds": last["seconds"]}


def tune(method, task, folder):
    file = TUNED / method / "trials.json"
    file.parent.mkdir(parents=True, exist_ok=True)
    trials = json.loads(file.read_text()) if file.exists() else {}
    own = trials.setdefault(task.name, [])
    while trial := next_trial(method, task, trials):
        own.append(run_trial(trial, method, task, folder / method / task.name / str(len(own))))
        file.write_text(json.dumps(trials, indent=1) + "\n")
        print(method, task.name, f"{own[-1]['win_rate']:.1%}", own[-1]["settings"], flush=True)
    write_config(TUNED / method / f"{task.name}.yaml", method, best_of(own)["settings"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("method", choices=METHODS)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--task", action="append", choices=TASKS, help="all of them if unset")
    args = parser.parse_args()
    for name in tasks_of(args.method):
        if name in (args.task or TASKS):
            tune(args.method, TASKS[name], args.folder)
