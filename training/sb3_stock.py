"""Stock MaskablePPO, with its own flat network, and settings that learn."""

import argparse

from sb3_contrib import MaskablePPO
from torch import nn

import lostcities_env as lc
from lostcities_env.training import sb3

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=2_000_000)
    steps = parser.parse_args().steps

    # Raw points would let the critic's gradient drown the policy's.
    env = sb3.LostCitiesVecEnv(
        256,
        opponent="greedy",
        whole_turn=False,
        reward="score",
        reward_scale=1 / 40,
        curriculum=True,
    )
    model = MaskablePPO(
        "MultiInputPolicy",
        env,
        learning_rate=lambda left: 1e-3 * max(left, 0.05),
        n_steps=32,
        batch_size=512,
        n_epochs=1,
        gamma=1.0,
        gae_lambda=0.8,
        ent_coef=0.01,
        policy_kwargs={"activation_fn": nn.ReLU},
        seed=0,
    )
    model.learn(steps)
    print(lc.evaluate(sb3.to_agent(model), "greedy"))
