"""Masked double DQN as a trainer, on one core. Run it with: lostcities train training/dqn.yaml"""

import copy
import random
from collections import deque

import gymnasium
import torch
from torch import nn

import lostcities_env as lc
from lostcities_env.training import SavedAgent


class QNetwork(nn.Module):
    def __init__(self, colors, hidden):
        super().__init__()
        self.layout = lc.observation_layout(colors)
        self.color, self.table = nn.Linear(150, hidden), nn.Linear(58, hidden)
        self.body, self.head = nn.Linear(hidden, hidden), nn.Linear(hidden, 22)

    def forward(self, observations, masks):
        x, masks = torch.as_tensor(observations), torch.as_tensor(masks)
        h = self.color(x[:, :-58].unflatten(1, (-1, 150)) / 3) + self.table(x[:, None, -58:] / 8)
        # Each colour values playing its ten ranks, discarding them, its pile, and the position.
        scores = self.head(h.relu() + self.body(h.relu()).relu())
        colors = x[:, self.layout["slot_colors"]].long().clamp(min=0)  # an empty slot's is -1
        plays = 22 * colors + x[:, self.layout["slot_ranks"]]
        cards = scores.flatten(1).gather(1, torch.cat([plays, plays + 10], 1))
        draws = scores[..., 21].sum(1, True) + nn.functional.pad(scores[..., 20] - 0.1, (1, 0))
        return (cards[:, :, None] + draws[:, None]).flatten(1).masked_fill(masks == 0, -torch.inf)


def load(tensors, **shape):
    (q := QNetwork(**shape)).load_state_dict(tensors)
    return lc.ObservationAgent(lambda *seen: q(*seen).argmax(1), whole_turn=True, batched=True)


class Dqn:
    def __init__(self, setup, hidden=64, epsilon=0.05, gamma=0.97, memory=400):
        env, self.epsilon, self.gamma = setup.config.env, epsilon, gamma
        self.shape, self.replay = {"colors": env.colors, "hidden": hidden}, deque(maxlen=memory)
        self.target = copy.deepcopy(q := QNetwork(**self.shape)).requires_grad_(False)
        self.q, self.adam, self.seen = q, torch.optim.Adam(q.parameters()), None
        options = {"whole_turn": True, "reward": "score", "autoreset_mode": "SameStep"}
        options |= {"rules": env.rules, "opponent": setup.opponent or "greedy"}
        options |= {"observation_dtype": "int8"}  # a quarter of the replay's memory
        self.env = gymnasium.make_vec("LostCities-v0", env.num_envs, **options)

    def update(self, schedule):
        self.seen = self.seen or self.env.reset(seed=random.getrandbits(63))[0]
        self.env.set_shaping(schedule.expedition_cost, schedule.wager_bonus)
        self.adam.param_groups[0]["lr"] = schedule.learning_rate
        for _ in range(16):
            values = self.q(*(seen := self.seen).values()).detach()
            explores = torch.rand(len(values), 1) < self.epsilon
            actions = (values + 1e6 * explores * torch.rand(values.shape)).argmax(1, True)
            self.seen, rewards, done, _, _ = self.env.step(actions[:, 0])
            self.replay.append((seen, actions, *map(torch.tensor, (rewards, done)), self.seen))
            (loss := self.loss(*random.choice(self.replay))).backward()
            self.adam.step()
            self.adam.zero_grad()
            for slow, fast in zip(self.target.parameters(), self.q.parameters(), strict=True):
                slow.lerp_(fast.detach(), 0.02)
        return 16 * 2 * self.env.num_envs, {"q_loss": loss.item()}  # the opponent's turns count

    def loss(self, seen, actions, rewards, done, after):
        later = self.target(*after.values()).gather(1, self.q(*after.values()).argmax(1, True))
        goals = rewards / 40 + self.gamma * later[:, 0].masked_fill(done, 0)
        return nn.functional.huber_loss(self.q(*seen.values()).gather(1, actions)[:, 0], goals)

    def weights(self):
        return SavedAgent(f"{__name__}:load", self.q.state_dict(), self.shape)

    def state(self):  # the replay is left out for its size, and fills again after a resume
        return {name: getattr(self, name).state_dict() for name in ("q", "target", "adam")}

    def restore(self, state):
        for name, saved in state.items():
            getattr(self, name).load_state_dict(saved)
