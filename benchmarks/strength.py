"""Agents against `heuristic` and the spike's two saved policies, with five colours and six."""

import argparse

from spike_agent import load_spike

import lostcities_env as lc

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agents", nargs="+")
    parser.add_argument("--spike", required=True, help="the folder with the spike's policies")
    parser.add_argument("--against", nargs="+", default=["heuristic", "two-minutes.npz"])
    parser.add_argument("--colors", type=int, nargs="+", default=[5, 6])
    parser.add_argument("--deals", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    for agent in args.agents:
        for name in args.against:
            rival = load_spike(args.spike, name) if name.endswith(".npz") else name
            for colors in args.colors:
                result = lc.evaluate(agent, rival, args.deals, colors, seed=args.seed)
                low, high = result.win_rate_ci
                print(
                    f"{result.agent} against {result.opponent}, {colors} colours: "
                    f"{result.win_rate:.1%} ({low:.1%} to {high:.1%}), {result.margin:+.1f} points",
                    flush=True,
                )
