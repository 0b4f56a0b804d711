"""Lost Cities for reinforcement learning. Importing this registers the environments."""

import gymnasium
import pettingzoo

from . import benchmark
from .agents.base import Agent, BatchAgent
from .agents.batching import batch_actions
from .agents.loading import load_agent
from .agents.mixture import Mixture
from .agents.observation_agent import ObservationAgent
from .agents.policy import Policy
from .agents.search import ActionValue, Effort, Search
from .agents.text_agent import TextAgent
from .datasets.arrays import collect
from .envs.aec import env, raw_env
from .errors import AgentError, IllegalActionError, InputError, LostCitiesError
from .evaluation.evaluating import evaluate
from .evaluation.exploitability import Exploitability, exploitability
from .evaluation.ratings import Ladder, Rating, ladder
from .evaluation.result import Result
from .evaluation.review import Move, Review, review
from .game.cards import Card, Turn
from .game.curriculum import Curriculum
from .game.game import Game, Record
from .game.observing import observation_layout, observe
from .game.prompts import prompt
from .game.rules import Rules
from .game.vector import Finished, VectorGame
from .game.view import View
from .game.words import describe, parse_action
from .pages.replay import Replay, replay
from .version import __version__

__all__ = [
    "ActionValue",
    "Agent",
    "AgentError",
    "BatchAgent",
    "Card",
    "Curriculum",
    "Effort",
    "Exploitability",
    "Finished",
    "Game",
    "IllegalActionError",
    "InputError",
    "Ladder",
    "LostCitiesError",
    "Mixture",
    "Move",
    "ObservationAgent",
    "Policy",
    "Rating",
    "Record",
    "Replay",
    "Result",
    "Review",
    "Rules",
    "Search",
    "TextAgent",
    "Turn",
    "VectorGame",
    "View",
    "__version__",
    "batch_actions",
    "benchmark",
    "collect",
    "describe",
    "env",
    "evaluate",
    "exploitability",
    "ladder",
    "load_agent",
    "observation_layout",
    "observe",
    "parse_action",
    "prompt",
    "raw_env",
    "replay",
    "review",
]

gymnasium.register(
    "LostCities-v0",
    entry_point="lostcities_env.envs.single:LostCitiesEnv",
    vector_entry_point="lostcities_env.envs.vector:LostCitiesVectorEnv",
)
gymnasium.register("LostCitiesText-v0", entry_point="lostcities_env.envs.text:LostCitiesTextEnv")
pettingzoo.register("aec", "lostcities/lost_cities-v0", entry_point="lostcities_env.envs.aec:env")
