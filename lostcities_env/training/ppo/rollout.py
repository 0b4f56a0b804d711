"""Play games with the network in both seats, and keep what learning needs."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from ..._core.actions import split_turn
from ..._core.state import SLOTS, Array
from ...agents.base import BatchAgent
from ...agents.mixture import Opponent, as_opponent
from ...agents.one_game import require_many_games
from ...agents.policy.architecture import POINTS_PER_UNIT, TABLE, expected_leads, table_block
from ...errors import InputError
from ...game.vector import Finished, VectorGame
from ..network import Network
from ..network.distribution import sample_turns
from ..opponents import Population
from ..tensors import split_like
from .targets import Signal

_NO_TURN = -1

# From a step's number, what the movers see and the opponent's turns, to fields of `Turns`.
Decide = Callable[[int, dict[str, Array], Array], dict[str, Any]]


@dataclass
class Samples:
    """Turns to learn from, one in each row. Values are in units of 40 points."""

    observations: Tensor
    masks: Tensor
    privileged: Tensor  # the hidden cards, for the critic alone
    actions: Tensor  # whole turns
    log_probabilities: Tensor  # of those actions, when they were taken
    margins: Tensor  # [turns, colors]: still to come, as the critic saw them then
    expected_leads: Tensor  # at the round's end, as the critic saw it then
    advantages: Tensor
    margin_returns: Tensor  # [turns, colors]
    win_returns: Tensor
    luck_targets: Tensor  # [turns, colors]

    def __len__(self) -> int:
        return len(self.actions)

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        """The samples of all the parts, which have one number of colours."""
        if len(parts) == 1:
            return parts[0]
        fields = {}
        for name in vars(parts[0]):
            fields[name] = torch.cat([getattr(part, name) for part in parts])
        return cls(**fields)

    def take(self, rows: Tensor) -> "Samples":
        """The samples in these rows."""
        return Samples(**{name: field.index_select(0, rows) for name, field in vars(self).items()})


class Turns(NamedTuple):
    """What the network saw, did and estimated. In a `Rollout`, each is [steps, games, ...]."""

    observations: Tensor
    masks: Tensor
    privileged: Tensor
    players: Tensor
    actions: Tensor
    log_probabilities: Tensor
    margins: Tensor
    luck: Tensor
    expected_leads: Tensor
    own_seats: Tensor  # [..., 2]: the seats of the game that the network plays


class Rollout(NamedTuple):
    """What `collect` returns: the turns of both seats, and their rewards for margin and win."""

    turns: Turns  # with one more step, which gives its values alone
    margin: Signal  # by colour
    win: Signal
    finished: list[Finished]  # the games that ended in each step

    @property
    def own_turns(self) -> Tensor:
        """Which turns the network took, [steps, games]. The others were an opponent's."""
        is_own = self.turns.own_seats.gather(2, self.turns.players[..., None])
        return is_own[:-1, :, 0]


class Collector:
    """Plays a `VectorGame` with a network.

    Against an opponent, the network has seat 0 of the even games and seat 1 of the odd.
    """

    def __init__(self, games: VectorGame, network: Network, rng: np.random.Generator) -> None:
        if not games.whole_turn or games.observation_dtype is not np.int8:
            raise InputError("a Collector needs games with whole_turn=True and int8 observations")
        self.games = games
        self.network = network
        self.rng = rng
        self.device = network.head.weight.device
        self._rows = np.arange(games.num_envs)
        self.seats = self._rows % 2

    @torch.no_grad()
    def collect(
        self, horizon: int, subtract_luck: bool = True, opponent: Opponent | None = None
    ) -> Rollout:
        """Play `horizon` turns of each game. Without an opponent, the network takes them all."""
        if opponent is not None:
            opponent = as_opponent(opponent)
            require_many_games(opponent, "a Collector")
        steps, finished = self._play(horizon, opponent)
        needed = {name: steps[name] for name in Turns._fields if name in steps}
        needed |= _for_the_movers(steps, finished, self.games.rules.colors)
        # Arrays go to the device only now, since each transfer waits.
        stacked = {name: self._tensor(array) for name, array in needed.items()}
        stacked["expected_leads"] = expected_leads(stacked["leads"], stacked["margins"])
        turns = Turns(**{name: stacked[name] for name in Turns._fields})

        win_values, slopes = self.network.win_value(turns.observations, turns.expected_leads)
        luck = turns.luck[:-1] * subtract_luck
        margin = Signal(
            rewards=stacked["points"],
            luck=luck,
            discounts=stacked["round_goes_on"][..., None],
            values=turns.margins,
        )
        win = Signal(
            rewards=stacked["results"][..., None],
            luck=(slopes[:-1] * luck.sum(2))[..., None],
            discounts=stacked["game_goes_on"][..., None],
            values=win_values[..., None],
        )
        return Rollout(turns, margin, win, finished)

    def _play(
        self, horizon: int, opponent: BatchAgent | None
    ) -> tuple[dict[str, Any], list[Finished]]:
        """What happened in the steps, each field as [steps, games, ...], and the ended games."""
        games = self.games
        uniforms = self.rng.random((horizon + 1, 2, games.num_envs), np.float32)
        decide = self._decider(uniforms)
        steps = defaultdict(list)
        finished = []
        for step in range(horizon + 1):
            is_played = step < horizon  # the last step gives only its values
            own_seats = self._own_seats(opponent if is_played else None)
            observations, masks = games.observe().values()
            row = {
                "observations": observations,
                "masks": masks,
                "privileged": games.privileged(),
                "players": games.player,
                "own_seats": own_seats,
                "scores": games.scores,
                "slot_colors": table_block(observations)[:, TABLE["slot_colors"]],
            }
            row |= decide(step, row, self._opponents_turns(opponent, own_seats))
            if is_played:
                row["rewards"], row["done"] = games.step(row["actions"])
                row["turn"] = games.turn
                finished.append(games.finished)
            for name, value in row.items():
                steps[name].append(value)
        return {name: _stacked(values) for name, values in steps.items()}, finished

    def _decider(self, uniforms: Array) -> Decide:
        """What runs the network in each step of a rollout. `uniforms` is [steps, 2, games]."""
        on_device = self._tensor(uniforms[..., None])
        return lambda step, seen, theirs: self._decide(seen, on_device[step], theirs)

    def _own_seats(self, opponent: BatchAgent | None) -> Array:
        """Which seats of each game the network plays, [games, 2]."""
        own = np.ones((len(self.seats), 2), np.bool_)
        others = 1 - self.seats
        if isinstance(opponent, Population):
            own[self._rows, others] = opponent.is_self(self.games.batch, others)
        elif opponent:
            own[self._rows, others] = False
        return own

    def _opponents_turns(self, opponent: BatchAgent | None, own_seats: Array) -> Array:
        """The opponent's turn in each game where it moves, and -1 in the others."""
        turns = np.full(len(own_seats), _NO_TURN)
        if opponent is None:
            return turns
        is_own_turn = own_seats[self._rows, self.games.player]
        rows = np.flatnonzero(~is_own_turn)
        if len(rows):
            turns[rows] = opponent.turns(self.games.batch, rows)
        return turns

    def _decide(
        self, seen: dict[str, Array], uniforms: Tensor, opponents_turns: Array
    ) -> dict[str, Any]:
        """Run the torch network once. Returns its fields of `Turns`, with the actions in NumPy."""
        network = self.network
        observations = self._tensor(seen["observations"])
        masks, privileged = self._tensors(seen["masks"], seen["privileged"])
        outputs = network.outputs(observations, masks, privileged)
        actions, log_probabilities = sample_turns(outputs, masks, uniforms)
        if opponents_turns.max() != _NO_TURN:
            theirs = self._tensor(opponents_turns)
            actions = actions.where(theirs == _NO_TURN, theirs)
        luck = network.draw_luck(outputs.critic_features, observations, privileged, actions)
        # The check rides along with the actions, since each transfer from a GPU waits.
        is_finite = outputs.draw_logits.sum().isfinite()
        to_play = actions.where(is_finite, _NO_TURN).cpu().numpy()
        if to_play[0] == _NO_TURN:
            raise FloatingPointError("the network's outputs are not finite")
        return {
            "observations": observations,
            "masks": masks,
            "privileged": privileged,
            "actions": to_play,
            "log_probabilities": log_probabilities,
            "margins": outputs.margins,
            "luck": luck,
        }

    def _tensors(self, *arrays: Array) -> list[Tensor]:
        """Send small arrays of one type to the device together, since each transfer waits."""
        return split_like(self._tensor(np.concatenate(arrays, axis=None)), arrays)

    def _tensor(self, array: Array | Tensor) -> Tensor:
        return array if isinstance(array, Tensor) else torch.from_numpy(array).to(self.device)


def _stacked(values: list[Any]) -> Any:
    return torch.stack(values) if isinstance(values[0], Tensor) else np.stack(values)


def _for_the_movers(
    steps: dict[str, Any], finished: list[Finished], colors: int
) -> dict[str, Array]:
    """Each mover's lead, their points by colour and their result, and whether play goes on."""
    signs = 1 - 2 * steps["players"]  # 1 where seat 0 moves, and -1 where seat 1 does
    done = steps["done"]

    # A turn changes the score only in the colour of the card that it lays.
    card_actions, _ = split_turn(steps["actions"][:-1], colors)
    slots = card_actions % SLOTS
    laid_colors = np.take_along_axis(steps["slot_colors"][:-1], slots[..., None], axis=2)
    earned = steps["rewards"][..., 0] * signs[:-1].astype(np.float32) / POINTS_PER_UNIT
    points = np.zeros((*done.shape, colors), np.float32)
    np.put_along_axis(points, laid_colors, earned[..., None], axis=2)

    final_scores = np.concatenate([games.scores for games in finished])
    final_leads = final_scores[:, 0] - final_scores[:, 1]
    results = np.zeros(done.shape, np.float32)
    results[done] = np.sign(final_leads) * signs[:-1][done]

    seat_0_leads = steps["scores"][..., 0] - steps["scores"][..., 1]
    return {
        "leads": (seat_0_leads * signs).astype(np.float32),
        "points": points,
        "results": results,
        "round_goes_on": steps["turn"] > 0,
        "game_goes_on": ~done,
    }
