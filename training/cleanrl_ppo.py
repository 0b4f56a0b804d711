"""Self-play PPO in one file, in the style of CleanRL. It needs only torch and `VectorGame`."""

import argparse

import numpy as np
import torch
from torch import nn
from torch.distributions import Categorical

import lostcities_env as lc

COLORS = 5
GAMES = 256
HORIZON = 32
MINIBATCH = 512
WIDTH = 48
LEARNING_RATE = 3e-3
GAE_LAMBDA = 0.85
CLIP = 0.2
ENTROPY = 0.04

LAYOUT = {name: torch.from_numpy(at) for name, at in lc.observation_layout(COLORS).items()}
COLOR_WIDTH = int(LAYOUT["hand"][1, 0])
USED = int(LAYOUT["unseen"][0, 0])  # a colour's derived features come before this part


class Agent(nn.Module):
    """The same weights read every colour, and score its cards rather than the hand's slots."""

    def __init__(self):
        super().__init__()
        self.color = nn.Linear(USED, WIDTH)
        self.deck = nn.Linear(13, WIDTH)
        self.own = nn.Linear(WIDTH, WIDTH)
        self.others = nn.Linear(WIDTH, WIDTH)
        self.head = nn.Linear(WIDTH, 22)  # ten plays, ten discards, this pile, a value
        nn.init.zeros_(self.head.weight)

    def forward(self, observation, mask):
        blocks = observation[:, : COLORS * COLOR_WIDTH].reshape(-1, COLORS, COLOR_WIDTH)
        deck = self.deck(observation[:, LAYOUT["deck_at_most"]].float())
        h = (self.color(blocks[..., :USED] / 2) + deck[:, None]).relu()
        mixed = self.own(h) + self.others(h.mean(1, keepdim=True))
        out = self.head(h + mixed.relu())

        colors = observation[:, LAYOUT["slot_colors"]].long()
        slots = 22 * colors + observation[:, LAYOUT["slot_ranks"]]
        cards = out.flatten(1).gather(1, torch.cat([slots, slots + 10], 1))
        draws = nn.functional.pad(out[..., 20], (1, 0), value=2.0)  # the deck comes first
        logits = (cards[:, :, None] + draws[:, None, :]).flatten(1)
        policy = Categorical(logits=logits.masked_fill(mask == 0, -1e9), validate_args=False)
        return policy, out[..., 21].sum(1)


@torch.no_grad()
def collect(agent, games):
    rows = []
    for _ in range(HORIZON):
        observation, mask = map(torch.from_numpy, games.observe().values())
        policy, value = agent(observation, mask)
        action = policy.sample()
        player = games.player
        rewards, done = games.step(action.numpy())
        reward = torch.from_numpy(rewards[np.arange(GAMES), player]) / 40
        alive = torch.from_numpy(~done).float()
        rows.append((observation, mask, action, policy.log_prob(action), value, reward, alive))
    *batch, value, reward, alive = map(torch.stack, zip(*rows, strict=True))

    # In one round the seats alternate, so a seat's next state is two turns on.
    advantage = torch.zeros_like(value)
    for t in reversed(range(HORIZON - 2)):
        later = alive[t + 1] * (value[t + 2] + GAE_LAMBDA * advantage[t + 2]) - reward[t + 1]
        advantage[t] = reward[t] + alive[t] * later - value[t]
    return [column[:-2].flatten(0, 1) for column in (*batch, advantage, advantage + value)]


def update(agent, optimizer, observation, mask, action, old_log_p, advantage, target):
    advantage = (advantage - advantage.mean()) / advantage.std()
    for rows in torch.randperm(len(action)).split(MINIBATCH):
        policy, value = agent(observation[rows], mask[rows])
        ratio = (policy.log_prob(action[rows]) - old_log_p[rows]).exp()
        gain = torch.min(ratio * advantage[rows], ratio.clamp(1 - CLIP, 1 + CLIP) * advantage[rows])
        loss = (value - target[rows]).square() - gain - ENTROPY * policy.entropy()
        optimizer.zero_grad()
        loss.mean().backward()
        nn.utils.clip_grad_norm_(agent.parameters(), 1.0)
        optimizer.step()


def train(turns):
    torch.manual_seed(0)
    torch.set_num_threads(1)
    agent = Agent()
    optimizer = torch.optim.Adam(agent.parameters())
    # Without the curriculum, the learner finds that it is safest to discard everything.
    games = lc.VectorGame(
        GAMES, seed=0, whole_turn=True, reward="score", piles_close_after=80, curriculum=True
    )
    for progress in np.arange(0, 1, GAMES * HORIZON / turns):
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - progress)
        update(agent, optimizer, *collect(agent, games))
    return agent


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=2_000_000)
    trained = train(parser.parse_args().turns).requires_grad_(False)

    def choose(observation, mask):
        policy, _ = trained(torch.from_numpy(observation), torch.from_numpy(mask))
        return policy.mode.numpy()

    agent = lc.ObservationAgent(choose, whole_turn=True, batched=True, name="cleanrl")
    result = lc.evaluate(agent, "greedy")
    print(result)
    if result.win_rate_ci[0] <= 0.5:
        raise SystemExit("it does not beat greedy yet")
