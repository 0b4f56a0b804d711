"""What is each kind of knowledge worth? Train `quick` on other inputs, some with hidden cards.

Run it with: python benchmarks/seeing.py --jobs 2
It rewrites the first values of each colour's block, which are those that the built-in network
reads. One arm cheats, so no policy from here is kept.
"""

import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from itertools import product

import numpy as np

import lostcities_env as lc
from lostcities_env._core import layout
from lostcities_env.agents.policy.architecture import PRIVILEGED, input_scale, privileged_blocks
from lostcities_env.evaluation.statistics import mean_interval
from lostcities_env.training import train

ARMS = {
    "table": "the table as it lies, as plain sets of cards",
    "memory": "that, and all that it could remember",
    "cheat": "that, and the opponent's whole hand",
    "full": "the usual observation, with its derived features",
}
SEEDS = (0, 1, 2)
ROWS = 2048
GAMES_A_ROW = 10

AT = lc.observation_layout()
BLOCKS = AT["hand"][:, :1]  # where each colour's block begins
DERIVED = BLOCKS + np.arange(10, 93)
DERIVED_OF_TABLE = np.hstack([AT[name] for name in ("queued", "opponent_queued", "spare_turns")])
# The second card of each pile goes here, as a set. The network scales these places unevenly.
SECOND = BLOCKS + np.arange(60, 70)
UNSCALED = np.round(1 / input_scale(layout.COLOR_INPUTS)[60:70]).astype(np.int8)
VALUES = np.arange(1, 11, dtype=np.int8)  # as a pile holds them


def rewritten(games, seen, arm):
    """The arm's sets of cards take the places of the derived features."""
    new = seen.copy()
    new[:, DERIVED] = 0
    new[:, DERIVED_OF_TABLE] = 0
    new[:, AT["playable"]] = seen[:, AT["expedition"]]
    new[:, AT["gifts"]] = seen[:, AT["opponent_expedition"]]
    new[:, AT["to_come"]] = seen[:, AT["pile_top"]]
    if arm == "table":
        return new

    buried = seen[:, AT["pile"][:, 1:], None] == VALUES  # [games, colors, depth, values]
    new[:, AT["opponent_prospects"]] = buried.sum(axis=2, dtype=np.int8)
    new[:, SECOND] = buried[:, :, 0] * UNSCALED
    other_hand = seen[:, AT["opponent_known"]]
    if arm == "cheat":
        other_hand = privileged_blocks(games.privileged())[..., PRIVILEGED["opponent_hand"]]
    new[:, AT["pile_top"]] = other_hand
    return new


def show_only(arm):
    observe = lc.VectorGame.observe

    def observe_arm(games):
        seen = observe(games)
        return seen | {"observation": rewritten(games, seen["observation"], arm)}

    lc.VectorGame.observe = observe_arm


def margins_against_heuristic(policy):
    """Each row plays equally many games, so that short games count no more than long ones."""
    games = lc.VectorGame(ROWS, seed=5, whole_turn=True)
    seats = np.arange(ROWS) % 2
    played = np.zeros(ROWS, int)
    margins = []
    while played.min() < GAMES_A_ROW:
        observations, masks = games.observe().values()
        actions = lc.batch_actions("heuristic", games)
        own = games.player == seats
        if own.any():
            actions[own] = policy.log_probabilities(observations[own], masks[own]).argmax(1)
        games.step(actions)
        ended = games.finished
        seat_0_leads = ended.scores[:, 0] - ended.scores[:, 1]
        leads = np.where(seats[ended.rows] == 0, seat_0_leads, -seat_0_leads)
        margins.extend(leads[played[ended.rows] < GAMES_A_ROW])
        played[ended.rows] += 1
    return np.array(margins)


def measure(arm, seed, turns):
    """The win rate in percent, and the margin. It changes `VectorGame`, so give it a process."""
    if arm != "full":
        show_only(arm)
    settings = {"budget.turns": turns, "seed": seed, "evaluation.deals": 0}
    with tempfile.TemporaryDirectory() as folder:
        run = train("quick", f"{folder}/run", settings, progress=False)
        margins = margins_against_heuristic(lc.load_agent(run))
    return 50 * (np.sign(margins).mean() + 1), margins.mean()


def cell(values, sign=""):
    low, high = mean_interval(values, -np.inf, np.inf)
    return f"{values.mean():{sign}.1f} ({low:{sign}.1f} to {high:{sign}.1f})"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=4_000_000)
    parser.add_argument("--jobs", type=int, default=1)
    args = parser.parse_args()
    with ProcessPoolExecutor(args.jobs, max_tasks_per_child=1) as pool:
        jobs = {case: pool.submit(measure, *case, args.turns) for case in product(ARMS, SEEDS)}
        print("| the policy sees | wins, % | points a game |\n|---|---|---|")
        for arm, words in ARMS.items():
            wins, margins = np.transpose([jobs[arm, seed].result() for seed in SEEDS])
            print(f"| {words} | {cell(wins)} | {cell(margins, '+')} |", flush=True)
