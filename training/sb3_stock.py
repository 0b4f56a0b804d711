"""Stock MaskablePPO, with its own flat network, on the plain Gymnasium environment."""

import argparse

from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env

import lostcities_env as lc
from lostcities_env.training import sb3

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1_000_000)
    steps = parser.parse_args().steps

    options = {"opponent": "greedy", "reward": "score", "piles_close_after": 60}
    env = make_vec_env("LostCities-v0", n_envs=32, env_kwargs=options)
    model = MaskablePPO(
        "MultiInputPolicy",
        env,
        learning_rate=1e-3,
        n_steps=128,
        batch_size=512,
        n_epochs=2,
        gamma=1.0,
        gae_lambda=0.9,
        ent_coef=0.01,
        seed=0,
    )
    model.learn(steps, sb3.ShapingCallback(ramp_steps=steps // 2, wager_bonus=0))
    print(lc.evaluate(sb3.to_agent(model), "greedy"))
