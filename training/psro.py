"""PSRO: each new policy is a best response to the equilibrium of all the agents before it."""

import argparse

import lostcities_env as lc
from lostcities_env.training import load_config, train

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("out", help="the folder for the runs; run it again to go on")
parser.add_argument("overrides", nargs="*", help="KEY=VALUE, for each best response")
parser.add_argument("--iterations", type=int, default=4)
parser.add_argument("--deals", type=int, default=1000)
args = parser.parse_args()

(rules,) = load_config("quick", args.overrides).env.real_rules
population = ["greedy", "heuristic"]
start = None
for iteration in range(args.iterations):
    # The equilibrium is chosen on deals of its own, which the final table does not use.
    ladder = lc.ladder(population, args.deals, seed=1 + iteration, rules=rules)
    mixture = {r.agent: share for r, share in zip(ladder.ratings, ladder.equilibrium, strict=True)}
    config = {"extends": "quick", "opponent": mixture, "init_from": start, "seed": iteration}
    start = str(train(config, f"{args.out}/{iteration}", args.overrides, resume=True).path)
    population.append(start)

print(lc.ladder(population, args.deals, rules=rules))
