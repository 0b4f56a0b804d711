"""Make a trained policy wider and deeper, so that `init_from` can go on with more room."""

import argparse

import numpy as np

import lostcities_env as lc
from lostcities_env.training import random_weights

# Small, so that the policy plays much as before, but not zero, so that the new units learn.
NEW_WEIGHT_SCALE = 0.05


def grown(weights, **sizes):
    """The same policy in a larger network. Each old tensor fills a corner of its new one."""
    if any(size < getattr(weights.shape, name) for name, size in sizes.items()):
        raise SystemExit(f"a network can only grow, and this one is {weights.shape.settings()}")
    fresh = random_weights(weights.shape._replace(**sizes), seed=0)
    tensors = {name: NEW_WEIGHT_SCALE * tensor for name, tensor in fresh.tensors.items()}
    for name, old in weights.tensors.items():
        # A gated layer holds its values and then its gates, and each half grows.
        parts = 2 if weights.shape.gated and name.startswith(("own.", "context.")) else 1
        for small, large in zip(np.split(old, parts), np.split(tensors[name], parts), strict=True):
            corner = tuple(slice(size) for size in small.shape)
            large[corner] = small
    return weights._replace(shape=fresh.shape, tensors=tensors)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("policy", help="a policy file, a run folder or a champion")
    parser.add_argument("out", help="the policy file to write")
    parser.add_argument("--width", type=int, default=128)
    parser.add_argument("--blocks", type=int, default=5)
    parser.add_argument("--critic-blocks", type=int, default=2)
    args = parser.parse_args()

    sizes = {"width": args.width, "blocks": args.blocks, "critic_blocks": args.critic_blocks}
    grown(lc.load_agent(args.policy).weights, **sizes).save(args.out)
