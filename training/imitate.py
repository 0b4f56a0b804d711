"""Collect the champion's opinions of its own games, clone it, and measure the clone."""

import argparse

import numpy as np
import torch
from torch import nn

import lostcities_env as lc

LAYOUT = lc.observation_layout(colors=5)


class Student(nn.Module):
    """One small network for every colour, which scores that colour's cards and its pile."""

    def __init__(self, width=96):
        super().__init__()
        self.color, self.table = nn.Linear(96, width), nn.Linear(23, width)
        self.own, self.shared = nn.Linear(width, width), nn.Linear(width, width)
        self.head = nn.Linear(width, 21)  # playing each of ten cards, discarding each, the pile

    def forward(self, observations, masks):
        by_color = observations[:, :750].unflatten(1, (5, 150))[..., :96] / 2
        h = (self.color(by_color) + self.table(observations[:, None, 750:773] / 2)).relu()
        scores = self.head(h + (self.own(h) + self.shared(h.mean(1, keepdim=True))).relu())

        colors, ranks = (observations[:, LAYOUT[f"slot_{x}"]].long() for x in ("colors", "ranks"))
        places = 21 * colors + ranks
        cards = scores.flatten(1).gather(1, torch.cat([places, places + 10], dim=1))
        draws = nn.functional.pad(scores[..., 20], (1, 0))  # the deck scores 0
        turns = (cards[:, :, None] + draws[:, None, :]).flatten(1)
        return turns.masked_fill(masks == 0, -1e9).log_softmax(1)


def collect(turns, num_envs=1024):
    teacher = lc.load_agent("champion", seed=0, temperature=1)  # sampling varies the positions
    games, steps = lc.VectorGame(num_envs, seed=0, whole_turn=True), []
    for _ in range(max(turns // num_envs, 1)):
        observations, masks = games.observe().values()
        steps.append((observations, masks, np.exp(teacher.log_probabilities(observations, masks))))
        games.step(lc.batch_actions(teacher, games))
    return [torch.from_numpy(np.concatenate(column)) for column in zip(*steps, strict=True)]


def clone(observations, masks, targets, epochs, minibatch=256):
    student = Student()
    optimizer = torch.optim.Adam(student.parameters())
    steps = epochs * (len(targets) // minibatch)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.006, total_steps=steps)
    for epoch in range(epochs):
        for rows in torch.randperm(len(targets)).view(-1, minibatch):
            loss = -(targets[rows] * student(observations[rows], masks[rows])).sum(1).mean()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
        print(f"epoch {epoch + 1}: cross-entropy {loss.item():.3f}")
    return student


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=409_600)
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--deals", type=int, default=4000)
    args = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # the teacher's tiniest probabilities would slow every step
    torch.manual_seed(0)

    student = clone(*collect(args.turns), args.epochs)

    @torch.no_grad()
    def choose(observations, masks):
        return student(torch.from_numpy(observations), torch.from_numpy(masks)).argmax(1).numpy()

    agent = lc.ObservationAgent(choose, whole_turn=True, batched=True, name="clone")
    print(lc.evaluate(agent, "heuristic", args.deals))
