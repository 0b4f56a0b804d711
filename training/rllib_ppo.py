"""RLlib: masked PPO in both seats of the PettingZoo environment, with two env runners."""

import ray
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.multi_rl_module import MultiRLModuleSpec
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv
from ray.tune.registry import register_env
from torch import nn

import lostcities_env as lc


class MaskedModule(TorchRLModule, ValueFunctionAPI):
    def setup(self):
        self.trunk = nn.Sequential(
            nn.Linear(self.observation_space["observation"].shape[0], 64), nn.ReLU()
        )
        self.policy = nn.Linear(64, self.action_space.n)
        self.value = nn.Linear(64, 1)

    def _forward(self, batch, **kwargs):
        seen = batch[Columns.OBS]
        logits = self.policy(self.trunk(seen["observation"].float()))
        return {Columns.ACTION_DIST_INPUTS: logits.masked_fill(seen["action_mask"] == 0, -1e9)}

    def compute_values(self, batch, embeddings=None):
        return self.value(self.trunk(batch[Columns.OBS]["observation"].float()))[..., 0]


if __name__ == "__main__":
    ray.init(num_cpus=3, include_dashboard=False, _node_ip_address="127.0.0.1")
    register_env("lost_cities", lambda _: PettingZooEnv(lc.env(whole_turn=True)))
    algorithm = (
        PPOConfig()
        .environment("lost_cities")
        .env_runners(num_env_runners=2)
        .multi_agent(policies={"both"}, policy_mapping_fn=lambda *args, **kwargs: "both")
        .rl_module(
            rl_module_spec=MultiRLModuleSpec(rl_module_specs={"both": RLModuleSpec(MaskedModule)})
        )
        .training(train_batch_size_per_learner=2000, minibatch_size=500, num_epochs=2, gamma=1.0)
        .build_algo()
    )
    for _ in range(3):
        metrics = algorithm.train()
        length = metrics["env_runners"]["episode_len_mean"]
        loss = metrics["learners"]["both"]["total_loss"]
        print(f"turns a game {length:.0f}, loss {loss:.3f}")
    module = algorithm.get_module("both")

    def choose(observation, mask):
        seen = {"observation": torch.from_numpy(observation), "action_mask": torch.from_numpy(mask)}
        logits = module.forward_inference({Columns.OBS: seen})[Columns.ACTION_DIST_INPUTS]
        return logits.argmax(1).numpy()

    agent = lc.ObservationAgent(choose, whole_turn=True, batched=True, name="rllib")
    print(lc.evaluate(agent, "random", deals=100))
    algorithm.stop()
