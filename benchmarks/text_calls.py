"""How many calls a language model needs for a margin of ±5 points, and how well they overlap.

A bot stands behind the text. Run it with: python benchmarks/text_calls.py
"""

import time

import numpy as np
from scipy import stats

import lostcities_env as lc

DEALS = 400
PAIRINGS = [
    ("small", "greedy", "heuristic"),
    ("small", "heuristic", "champion-small"),
    ("standard", "greedy", "heuristic"),
    ("standard", "heuristic", "champion"),
]
WANTED = 5  # points either side
SLOW_SECONDS = 0.1


class BotBehindText:
    """Replies to each prompt with a bot's turn. It finds the view by the prompt's text."""

    def __init__(self, bot):
        self.bot = lc.load_agent(bot)
        self.views = {}
        self.lengths = []

    def prompt(self, view):
        text = lc.prompt(view)
        self.views[text] = view
        self.lengths.append(len(text))
        return text

    def complete(self, prompt):
        game = lc.Game.from_view(self.views[prompt], seed=0)
        words = []
        for _phase in ("card", "draw"):
            action = self.bot.act(game.view())
            words.append(lc.describe(game.view(), action))
            game.step(action)
        return ", ".join(words)


def half_width(deviation, deals):
    return stats.t.ppf(0.975, deals - 1) * deviation / deals**0.5


def deals_needed(interval):
    """The fewest deals whose interval would be narrow enough, at the spread of this one's."""
    low, high = interval
    deviation = (high - low) / 2 / half_width(1, DEALS)
    deals = 2
    while half_width(deviation, deals) > WANTED:
        deals += 1
    return deals


def count_calls():
    print("| rules | the bot behind the text | against | plain | luck-adjusted | characters |")
    for rules, bot, opponent in PAIRINGS:
        model = BotBehindText(bot)
        agent = lc.TextAgent(model.complete, prompt=model.prompt)
        result = lc.evaluate(agent, opponent, DEALS, rules=rules, adjust_luck=True)
        assert not result.fallbacks
        cells = [rules, bot, opponent]
        for interval in (result.margin_ci, result.adjusted_margin_ci):
            deals = deals_needed(interval)
            cells.append(f"{deals * result.text_turns / DEALS:,.0f} ({deals} deals)")
        print("|", " | ".join([*cells, f"{np.mean(model.lengths):,.0f}"]), "|")


def time_overlap():
    def slow(prompt):
        time.sleep(SLOW_SECONDS)
        return prompt.partition("Legal moves\n")[2].splitlines()[0]

    seconds = {}
    for concurrency in (1, 16):
        began = time.perf_counter()
        lc.evaluate(lc.TextAgent(slow, concurrency=concurrency), deals=10, rules="small")
        seconds[concurrency] = time.perf_counter() - began
    print(f"16 calls at once are {seconds[1] / seconds[16]:.1f} times as fast as one")


if __name__ == "__main__":
    count_calls()
    time_overlap()
