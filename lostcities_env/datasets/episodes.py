"""Play games a batch at a time, and give each seat's turns as an episode."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np

from .. import checks
from .._core.actions import join_turn, split_turn
from .._core.state import SLOTS, Array
from ..agents.base import BatchAgent
from ..agents.loading import AgentLike, batch_agent, rules_for
from ..agents.one_game import kept_apart, played_together
from ..errors import InputError
from ..game import seeds
from ..game.batch import Batch
from ..game.observing import slots_like
from ..game.rules import Rules, RulesLike

Data: TypeAlias = dict[str, Array]

MAX_TURNS = 10**9
_BATCH_ROUNDS = 512  # in play at once, which keeps memory flat


class Episodes:
    """The games of a data set. Making it checks its settings, and plays nothing."""

    def __init__(
        self, agents: Sequence[AgentLike], turns: Any, rules: RulesLike, seed: int, trust_code: bool
    ) -> None:
        listed: Any = agents if isinstance(agents, list | tuple) else [agents]
        if not listed:
            raise InputError("a data set needs at least one agent")
        is_whole = isinstance(turns, float) and turns.is_integer()  # as in 1e6
        self.turns = checks.integer("turns", int(turns) if is_whole else turns, 1, MAX_TURNS)
        self.seed = seeds.resolve(seed)
        # Each seat has its own agents, so that none can carry one hand's cards to the other.
        in_seat_0 = self._loaded(listed, 0, trust_code)
        in_seat_1 = [kept_apart(agent, in_seat_0) for agent in self._loaded(listed, 1, trust_code)]
        self._players = {
            (seat, place): player
            for seat, players in enumerate([in_seat_0, in_seat_1])
            for place, player in enumerate(players)
        }
        self.names = [player.name for player in in_seat_0]
        self.rules = rules_for(in_seat_0, rules)

    def _loaded(self, agents: Sequence[AgentLike], seat: int, trust_code: bool) -> list[BatchAgent]:
        return [
            batch_agent(agent, seeds.derive(self.seed, f"agent {place} in seat {seat}"), trust_code)
            for place, agent in enumerate(agents)
        ]

    def __iter__(self) -> Iterator[Data]:
        """Yield the episodes of whole games, a batch at a time, until there are enough turns."""
        rules = self.rules
        games = 0
        episodes = 0
        wanted = self.turns
        while wanted > 0:
            shortest_game = rules.deck_size * rules.rounds
            enough = math.ceil(wanted / shortest_game)
            count = min(enough, _BATCH_ROUNDS // rules.rounds)
            deal_seeds = seeds.series(self.seed, "data set", count, games)
            batch = Batch.dealt(rules, deal_seeds)
            batch.deal_seeds = deal_seeds
            words = seeds.series(self.seed, "agents of a data set", 2 * count, 2 * games)
            places = (words % len(self.names)).astype(np.int32).reshape(count, 2)
            turns = self._play(batch, places)
            needed = int(np.searchsorted(batch.turns.cumsum(), wanted)) + 1
            data = _as_episodes(turns, batch, places, needed)
            data["episodes"] += episodes
            games += count
            episodes += len(data["final_observations"])
            wanted -= len(data["actions"])
            yield data

    def _play(self, batch: Batch, places: Array) -> dict[str, list[Array]]:
        """Play the games out, and return what each mover saw and did, in the order of play."""
        seats = [np.full(len(places), seat, np.int8) for seat in (0, 1)]
        turns: dict[str, list[Array]] = defaultdict(list)
        for games in played_together(batch, self._players.values()):
            while not batch.done[games].all():
                for (seat, place), player in self._players.items():
                    its_games = games[places[games, seat] == place]
                    rows = batch.waiting_on(seats[seat], its_games)
                    if not len(rows):
                        continue
                    seen = batch.observe(rows, whole_turn=True)
                    turns["observations"].append(seen["observation"])
                    turns["action_masks"].append(seen["action_mask"])
                    turns["sides"].append(2 * rows + seat)
                    turns["leads"].append(batch.leads(seat)[rows])
                    turns["log_probabilities"].append(player.play_logged(batch, rows, seen))
                    taken = batch.last_actions[rows]
                    turns["actions"].append(_as_offered(taken, seen["observation"], self.rules))
            batch.forget(games)
        return turns


def _as_offered(turns: Array, observations: Array, rules: Rules) -> Array:
    """The same turns, each made with the first of any identical wagers, as our network has it."""
    card_actions, draw_actions = split_turn(turns.astype(np.int64), rules.colors)
    first_slots = slots_like(observations, card_actions).argmax(axis=1)
    offered = card_actions - card_actions % SLOTS + first_slots
    return join_turn(offered, draw_actions, rules.colors).astype(turns.dtype)


def _as_episodes(turns: dict[str, list[Array]], batch: Batch, places: Array, games: int) -> Data:
    """Sort the turns of the first so many games by their side, which is 2 * game + seat."""
    sides = np.concatenate(turns.pop("sides"))
    kept = np.count_nonzero(sides < 2 * games)
    order = np.argsort(sides, kind="stable")[:kept]
    data = {name: np.concatenate(turns.pop(name))[order] for name in list(turns)}
    sides = sides[order]
    is_last = np.append(sides[1:] != sides[:-1], True)
    is_first = np.roll(is_last, 1)
    rows, seats = np.divmod(sides[is_last], 2)

    # A turn earns the change in its seat's lead until that seat's next turn, or the end. The first
    # also earns what came before it, so that an episode's rewards add up to its final margin.
    leads = data["leads"]
    later = np.roll(leads, -1)
    ended = batch.take(rows)
    later[is_last] = ended.leads(seats)
    return {
        "observations": data["observations"],
        "action_masks": data["action_masks"],
        "actions": data["actions"],
        "rewards": (later - np.where(is_first, 0, leads)).astype(np.float32),
        "terminations": is_last,
        "episodes": is_first.cumsum(dtype=np.int32) - 1,
        "agents": places.ravel()[sides],
        "log_probabilities": data["log_probabilities"].astype(np.float32),
        "final_observations": ended.observe(ended.rows, True, seats.astype(np.int8))["observation"],
    }
