"""Clone the champion from a data set of its games, save the clone, and measure it."""

import argparse

import torch

import lostcities_env as lc
from lostcities_env.training import Network, Shape, save_network


def clone(data, epochs, minibatch=512):
    observations = torch.from_numpy(data["observations"])
    masks = torch.from_numpy(data["action_masks"])
    actions = torch.from_numpy(data["actions"])
    network = Network(Shape(width=48, blocks=2))
    optimizer = torch.optim.Adam(network.parameters())
    steps = epochs * len(actions.split(minibatch))
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.01, total_steps=steps)
    for epoch in range(epochs):
        for rows in torch.randperm(len(actions)).split(minibatch):
            log_probabilities = network(observations[rows], masks[rows])
            loss = torch.nn.functional.nll_loss(log_probabilities, actions[rows].long())
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
        print(f"epoch {epoch + 1}: cross-entropy {loss.item():.3f}")
    return network


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=1_000_000)
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--deals", type=int, default=4000)
    parser.add_argument("--out", default="clone.safetensors")
    args = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # the tiniest probabilities would slow every step
    torch.manual_seed(0)

    data = lc.collect(["champion[temperature=1]"], args.turns)  # sampling varies the positions
    save_network(clone(data, args.epochs), args.out)
    print(lc.evaluate(args.out, "heuristic", args.deals))
