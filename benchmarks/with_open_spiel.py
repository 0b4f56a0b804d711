"""OpenSpiel's algorithms on Lost Cities, beside ours. Each command gives rows of one table."""

import tempfile
import time
from dataclasses import asdict

import numpy as np
import pyspiel
import torch
import typer
from open_spiel.python import rl_environment
from open_spiel.python.algorithms import best_response, ismcts, mcts

import lostcities_env as lc
from lostcities_env import open_spiel
from lostcities_env.training import train

SIX_CARDS = "tiny,max_value=3,wager_cards=1,cost=2,piles_close_after=2"
QUIET = {"budget.minutes": None, "evaluation.deals": 0, "device": "cpu"}

app = typer.Typer(help=__doc__)


def game_of(rules):
    return pyspiel.load_game("python_lost_cities", asdict(lc.Rules.of(rules)) | {"reward": "score"})


@app.command()
def search(rules: str = "small", simulations: int = 100, deals: int = 50):
    """Their ISMCTS, with random rollouts, against heuristic."""
    rng = np.random.RandomState(0)

    def make_bot(game, _player):
        rollouts = mcts.RandomRolloutEvaluator(1, rng)
        bot = ismcts.ISMCTSBot(game, rollouts, game.rules.cost, simulations, random_state=rng)
        bot.set_resampler(lambda state, player: state.resample_from_infostate(player, rng.rand))
        return bot

    print(
        lc.evaluate(
            open_spiel.as_agent(make_bot, game_of(rules), "ISMCTS"), deals=deals, rules=rules
        )
    )


class AveragePolicyBot(pyspiel.Bot):
    """Plays the likeliest move of an NFSP agent's average policy."""

    def __init__(self, agent, env):
        super().__init__()
        self.agent, self.env = agent, env

    def step(self, state):
        from open_spiel.python.pytorch.nfsp import MODE

        self.env.set_state(state)
        with self.agent.temp_mode_as(MODE.AVERAGE_POLICY):
            return int(
                np.argmax(self.agent.step(self.env.get_time_step(), is_evaluation=True).probs)
            )


@app.command()
def learn(seconds: int = 120, deals: int = 500):
    """Their NFSP and our PPO, each on one core for the same time, on small. NFSP needs dm-tree."""
    from open_spiel.python.pytorch import nfsp

    torch.set_num_threads(1)
    env = rl_environment.Environment(game := game_of("small"))
    env.seed(0)
    sizes = env.observation_spec()["info_state"][0], env.action_spec()["num_actions"]
    settings = {"optimizer_str": "adam", "rl_learning_rate": 1e-3, "sl_learning_rate": 1e-3}
    settings |= {"reservoir_buffer_capacity": 50_000, "anticipatory_param": 0.1}
    agents = [
        nfsp.NFSP(seat, *sizes, [128], epsilon_decay_duration=10_000, **settings) for seat in (0, 1)
    ]
    games, stop = 0, time.process_time() + seconds
    while time.process_time() < stop:
        step, games = env.reset(), games + 1
        while not step.last():
            step = env.step([agents[step.current_player()].step(step).action])
        for agent in agents:
            agent.step(step)
    theirs = open_spiel.as_agent(lambda _, seat: AveragePolicyBot(agents[seat], env), game, "NFSP")
    print(f"after {games:,} games:", lc.evaluate(theirs, deals=deals, rules="small"))
    with tempfile.TemporaryDirectory() as out:
        run = train("quick", out, QUIET | {"env.rules": "small", "budget.minutes": seconds / 60})
        print(
            f"after {run.metrics[-1]['turns']:,} turns:",
            lc.evaluate(run, deals=4000, rules="small"),
        )


@app.command()
def respond(agent: str = "random", rules: str = SIX_CARDS):
    """The margin of an exact best response in each seat: ours, and theirs."""
    start = time.process_time()
    ours = lc.exploitability(agent, rules).by_seat
    print(f"ours: {ours[0]:.7f} and {ours[1]:.7f}, in {time.process_time() - start:.1f} s")

    start = time.process_time()
    game = game_of(rules)
    policy = open_spiel.as_policy(agent, game)
    responses = [best_response.BestResponsePolicy(game, seat, policy) for seat in (0, 1)]
    theirs = [response.value(game.new_initial_state()) for response in responses]
    print(f"theirs: {theirs[0]:.7f} and {theirs[1]:.7f}, in {time.process_time() - start:.1f} s")


if __name__ == "__main__":
    app()
