"""Tianshou: masked DQN in the first seat of the PettingZoo environment, against random play."""

import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.multiagent.marl import MultiAgentOffPolicyAlgorithm
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.algorithm.random import MARLRandomDiscreteMaskedOffPolicyAlgorithm
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, PettingZooEnv
from tianshou.utils.net.common import Net
from tianshou.utils.torch_utils import policy_within_training_step

import lostcities_env as lc


def make_env():
    return PettingZooEnv(lc.env(whole_turn=True, on_illegal="raise"))


if __name__ == "__main__":
    env = make_env()
    shape = env.observation_space["observation"].shape
    actions = env.action_space
    network = Net(state_shape=shape, action_shape=actions.n, hidden_sizes=[64])
    policy = DiscreteQLearningPolicy(model=network, action_space=actions, eps_training=0.2)
    learner = DQN(policy=policy, optim=AdamOptimizerFactory(lr=1e-3), target_update_freq=20)
    rival = MARLRandomDiscreteMaskedOffPolicyAlgorithm(actions)
    both = MultiAgentOffPolicyAlgorithm(algorithms=[learner, rival], env=env)

    buffer = VectorReplayBuffer(10_000, 4)
    collector = Collector(both, DummyVectorEnv([make_env] * 4), buffer, exploration_noise=True)
    collector.reset()
    with policy_within_training_step(both.policy):
        for _ in range(3):
            games = collector.collect(n_step=1000).n_collected_episodes
            losses = both.update(buffer, sample_size=256).get_loss_stats_dict()
            print(f"games {games}, {losses}")

    def choose(observation, mask):
        values, _ = network(observation)
        return values.masked_fill(torch.from_numpy(mask) == 0, -torch.inf).argmax(1).numpy()

    agent = lc.ObservationAgent(choose, whole_turn=True, batched=True, name="tianshou")
    print(lc.evaluate(agent, "random", deals=100))
