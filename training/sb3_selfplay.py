"""Your own Stable-Baselines3 script, from the parts of the `sb3` trainer."""

import argparse

from sb3_contrib import MaskablePPO

import lostcities_env as lc
from lostcities_env.training import sb3


def learning_rate(left):
    """A warm-up, and then a linear decay. `left` is the share of the steps that are left."""
    warming = 0.1 + 20 * (1 - left)
    # `left` passes 0 in the last rollout, and a negative rate would undo the learning.
    return 0.005 * max(min(left, warming), 0.02)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=4_000_000)
    parser.add_argument("--out", default="sb3.safetensors")
    args = parser.parse_args()

    env = sb3.LostCitiesVecEnv(
        512, reward="score", reward_scale=1 / 40, piles_close_after=100, curriculum=True
    )
    model = MaskablePPO(
        sb3.ColorSharingPolicy,
        env,
        learning_rate=learning_rate,
        n_steps=32,
        batch_size=1024,
        n_epochs=1,
        gamma=1.0,
        gae_lambda=0.85,
        ent_coef=0.04,
        seed=0,
    )
    callbacks = [sb3.SelfPlayCallback(), sb3.EvaluationCallback()]
    model.learn(args.steps, callbacks)
    sb3.save_policy(model, args.out)
    print(lc.evaluate(args.out, "heuristic"))
