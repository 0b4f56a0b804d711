"""Masked double DQN as a trainer, on one core. Run it with: lostcities train training/dqn.yaml

It has a dueling head, n-step returns, and advantage learning (Bellemare et al., 2016).
"""

import copy
import random
from collections import deque

import gymnasium
import torch
from torch import nn

import lostcities_env as lc
from lostcities_env.training import SavedAgent

STEPS = 16  # of each game in an update


class QNetwork(nn.Module):
    def __init__(self, colors, hidden):
        super().__init__()
        self.layout = lc.observation_layout(colors)
        self.color = nn.Linear(150, hidden)
        self.table = nn.Linear(58, hidden)
        self.body = nn.Linear(hidden, hidden)
        self.head = nn.Linear(hidden, 22)

    def forward(self, observations, masks):
        observations = torch.as_tensor(observations)
        by_color = observations[:, :-58].unflatten(1, (-1, 150))
        table = observations[:, None, -58:]
        h = (self.color(by_color / 3) + self.table(table / 8)).relu()
        # Each colour values playing its ten ranks, discarding them, its pile, and the position.
        scores = self.head(h + self.body(h).relu())

        colors = observations[:, self.layout["slot_colors"]].long()
        ranks = observations[:, self.layout["slot_ranks"]]
        plays = 22 * colors.clamp(min=0) + ranks  # an empty slot's colour is -1
        cards = scores.flatten(1).gather(1, torch.cat([plays, plays + 10], dim=1))
        draws = nn.functional.pad(scores[..., 20] - 0.1, (1, 0))  # the deck comes first
        turns = (cards[:, :, None] + draws[:, None]).flatten(1)
        legal = torch.as_tensor(masks) != 0
        mean = (turns * legal).sum(1, keepdim=True) / legal.sum(1, keepdim=True)
        position = scores[..., 21].sum(1, keepdim=True)
        return (position + turns - mean).masked_fill(~legal, -torch.inf)


def load(tensors, **shape):
    q = QNetwork(**shape)
    q.load_state_dict(tensors)

    def choose(observations, masks):
        return q(observations, masks).argmax(1)

    return lc.ObservationAgent(choose, whole_turn=True, batched=True)


class Dqn:
    def __init__(
        self, setup, hidden=64, epsilon=0.05, gamma=0.97, memory=400, n_step=1, passes=1, gap=0.0
    ):
        env = setup.config.env
        self.epsilon = epsilon
        self.gamma = gamma
        self.n_step = n_step
        self.passes = passes  # gradient steps for each step of the games
        self.gap = gap  # the share of a turn's shortfall from the best that its target loses too
        self.shape = {"colors": env.colors, "hidden": hidden}
        self.q = QNetwork(**self.shape)
        self.target = copy.deepcopy(self.q).requires_grad_(False)
        self.adam = torch.optim.Adam(self.q.parameters())
        self.replay = deque(maxlen=memory)
        self.seen = None
        self.env = gymnasium.make_vec(
            "LostCities-v0",
            env.num_envs,
            rules=env.rules,
            opponent=setup.opponent or "greedy",
            whole_turn=True,
            reward="score",
            autoreset_mode="SameStep",
            observation_dtype="int8",  # a quarter of the replay's memory
        )

    def update(self, schedule):
        if self.seen is None:
            self.seen, _ = self.env.reset(seed=random.getrandbits(63))
        self.env.set_shaping(schedule.expedition_cost, schedule.wager_bonus)
        self.adam.param_groups[0]["lr"] = schedule.learning_rate
        for _ in range(STEPS):
            self.play()
            for _ in range(self.passes):
                loss = self.learn()
        turns = 2 * STEPS * self.env.num_envs  # the opponent's turns count too
        return turns, {"q_loss": loss}

    def play(self):
        """Take an epsilon-greedy turn in each game, and add the step to the replay."""
        before = self.seen
        values = self.q(*before.values()).detach()
        explores = torch.rand(len(values), 1) < self.epsilon
        noise = 1e6 * explores * torch.rand(values.shape)  # an illegal turn stays at -inf
        actions = (values + noise).argmax(1, keepdim=True)
        self.seen, rewards, done, _, _ = self.env.step(actions[:, 0])
        self.replay.append((before, actions, torch.tensor(rewards), torch.tensor(done), self.seen))

    def learn(self):
        """Take a gradient step on `n_step` steps of the replay in a row, and move the target."""
        length = min(self.n_step, len(self.replay))
        first = random.randint(0, len(self.replay) - length)
        loss = self.loss([self.replay[first + later] for later in range(length)])
        loss.backward()
        self.adam.step()
        self.adam.zero_grad()
        for slow, fast in zip(self.target.parameters(), self.q.parameters(), strict=True):
            slow.lerp_(fast.detach(), 0.02)
        return loss.item()

    def loss(self, steps):
        before, actions, *_ = steps[0]
        *_, after = steps[-1]
        with torch.no_grad():
            best_actions = self.q(*after.values()).argmax(1, keepdim=True)
            targets = self.target(*after.values()).gather(1, best_actions)[:, 0]
        for _, _, rewards, done, _ in reversed(steps):
            targets = rewards / 40 + self.gamma * targets.masked_fill(done, 0)
        if self.gap:
            old = self.target(*before.values())
            targets -= self.gap * (old.max(1).values - old.gather(1, actions)[:, 0])
        values = self.q(*before.values()).gather(1, actions)[:, 0]
        return nn.functional.huber_loss(values, targets)

    def weights(self):
        return SavedAgent(f"{__name__}:load", self.q.state_dict(), self.shape)

    def state(self):
        """The replay is left out for its size, and fills again after a resume."""
        return {name: getattr(self, name).state_dict() for name in ("q", "target", "adam")}

    def restore(self, state):
        for name, saved in state.items():
            getattr(self, name).load_state_dict(saved)
