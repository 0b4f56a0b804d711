"""TorchRL: masked PPO against `greedy`, through its Gymnasium wrapper and its collector."""

import gymnasium
import torch
from tensordict.nn import TensorDictModule
from torch import nn
from torchrl.collectors import Collector
from torchrl.envs import DTypeCastTransform, GymWrapper, TransformedEnv
from torchrl.modules import MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

import lostcities_env as lc

if __name__ == "__main__":
    game = gymnasium.make("LostCities-v0", opponent="greedy", whole_turn=True)
    cast = DTypeCastTransform(torch.int8, torch.bool, in_keys=["action_mask"])
    env = TransformedEnv(GymWrapper(game, categorical_action_encoding=True), cast)

    def network(outputs):
        inputs = game.observation_space["observation"].shape[0]
        return nn.Sequential(nn.Linear(inputs, 64), nn.ReLU(), nn.Linear(64, outputs))

    scores = network(game.action_space.n)
    actor = ProbabilisticActor(
        TensorDictModule(scores, in_keys=["observation"], out_keys=["logits"]),
        in_keys={"logits": "logits", "mask": "action_mask"},
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )
    critic = ValueOperator(network(1), in_keys=["observation"])
    advantages = GAE(gamma=1.0, lmbda=0.9, value_network=critic)
    ppo = ClipPPOLoss(actor, critic)
    optimizer = torch.optim.Adam(ppo.parameters(), 1e-3)

    for batch in Collector(
        env, actor, frames_per_batch=500, total_frames=1500, auto_register_policy_transforms=False
    ):
        if not batch["action_mask"].gather(1, batch["action"][:, None]).all():
            raise SystemExit("the collector ignored the mask")
        with torch.no_grad():
            advantages(batch)
        losses = ppo(batch)
        loss = losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        print(f"games {batch['next', 'done'].sum()}, loss {loss:.3f}")

    def choose(observation, mask):
        logits = scores(torch.from_numpy(observation).float())
        return logits.masked_fill(torch.from_numpy(mask) == 0, -torch.inf).argmax(1).numpy()

    agent = lc.ObservationAgent(choose, whole_turn=True, batched=True, name="torchrl")
    print(lc.evaluate(agent, "random", deals=100))
