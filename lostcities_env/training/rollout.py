"""Play games with the network in both seats, and turn them into training samples."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from .._core import layout
from .._core.rules import DRAW_DECK
from .._core.state import HAND_SIZE, Array
from ..agents.architecture import CRITIC_INPUTS, OUTPUTS, POINTS_PER_UNIT, card_choices
from ..agents.base import BatchAgent
from ..game.vector import Finished, VectorGame
from .advantages import lambda_returns
from .config import Ppo
from .network import Network, color_blocks, log_policy, split_observations

_HIDDEN = layout.spans(layout.HIDDEN_PARTS)
_UNSEEN = layout.spans(layout.COLOR_PARTS)["unseen"]


class Inputs(NamedTuple):
    """What the network reads of a batch of turns."""

    colors: Tensor  # [colors, turns, inputs]
    hidden: Tensor  # [colors, turns, inputs], for the critic
    laid: Tensor  # [colors, turns, outputs]: 1 at the card action that was taken
    surprise: Tensor  # [colors, turns, 10]: the card drawn, less each card's chance of that
    unseen: Tensor  # [colors, turns, 10]
    deck: Tensor  # [colors, turns, 10]: those of them that are in the deck
    prior: Tensor  # [turns, 1]: the log-odds that a random unseen card is not
    table: Tensor  # [turns, inputs]
    places: Tensor  # [turns, 16]
    card_mask: Tensor  # [turns, 16]
    draw_mask: Tensor  # [turns, colors + 1], given the card that was laid
    cards: Tensor  # [turns, 1]
    draws: Tensor  # [turns, 1]


class Targets(NamedTuple):
    log_p: Tensor  # [turns]
    advantage: Tensor  # [turns]
    returns: Tensor  # [turns, colors + 1]: the margin to come in each colour, then the result
    luck: Tensor  # [turns, colors]: how far each colour's value moved in this turn
    expected_lead: Tensor  # [turns]


class Samples(NamedTuple):
    inputs: Inputs
    targets: Targets

    def take(self, rows: Tensor) -> "Samples":
        return Samples(
            Inputs(*(t.index_select(_turn_axis(t), rows) for t in self.inputs)),
            Targets(*(t.index_select(0, rows) for t in self.targets)),
        )


class _Step(NamedTuple):
    inputs: Inputs
    log_p: Tensor
    expected_lead: Tensor
    values: Array  # [games, colors + 1]
    luck: Array  # [games, colors + 1]
    players: Array
    actions: Array


def _turn_axis(tensor: Tensor) -> int:
    return int(tensor.ndim == 3)


class Collector:
    """With an `opponent`, the network has seat 0 of the even games and seat 1 of the odd."""

    def __init__(
        self,
        games: VectorGame,
        network: Network,
        rng: np.random.Generator,
        opponent: BatchAgent | None,
    ) -> None:
        self.games, self.network, self.rng, self.opponent = games, network, rng, opponent
        self.device = network.head.weight.device
        self._rows = np.arange(games.num_envs)

    @torch.no_grad()
    def collect(self, ppo: Ppo, for_win: bool = False) -> tuple[Samples, list[Finished]]:
        steps, outcomes, finished = [], [], []
        for _ in range(ppo.horizon):
            steps.append(self._decide())
            outcomes.append(self._play(steps[-1]))
            finished.append(self.games.finished)
        last = self._decide()  # for its values alone

        rewards, goes_on = map(np.stack, zip(*outcomes, strict=True))
        values = np.stack([step.values for step in (*steps, last)])
        players = np.stack([step.players for step in (*steps, last)])
        luck = np.stack([step.luck for step in steps]) * ppo.subtract_luck
        returns, next_values = (
            lambda_returns(rewards - luck, values, players, goes_on, gae_lambda)
            for gae_lambda in (ppo.gae_lambda, 0.0)
        )
        gains = returns - values[:-1]
        advantage = gains[..., -1] if for_win else gains[..., :-1].sum(-1)

        def flat(array: Array) -> Tensor:
            return self._tensor(array).flatten(0, 1)

        columns = zip(*(step.inputs for step in steps), strict=True)
        samples = Samples(
            Inputs(*(torch.cat(column, _turn_axis(column[0])) for column in columns)),
            Targets(
                log_p=torch.cat([step.log_p for step in steps]),
                advantage=flat(advantage),
                returns=flat(returns),
                luck=flat((next_values - values[:-1] + luck)[..., :-1]),
                expected_lead=torch.cat([step.expected_lead for step in steps]),
            ),
        )
        if self.opponent:
            samples = samples.take(self._tensor(np.flatnonzero(players[:-1] == self._rows % 2)))
        return samples, finished

    def _decide(self) -> _Step:
        observations, masks = self.games.observe().values()
        players, scores, rows = self.games.player, self.games.scores, self._rows
        places, card_mask = map(self._tensor, card_choices(observations, masks))
        seen = self._tensor(observations)
        colors, table = split_observations(seen)
        h = self.network.trunk(colors, table)
        card_logits, draw_logits = self.network.logits(h, places)

        card_log_p = log_policy(card_logits, card_mask)
        theirs, their_cards, their_draws = self._opponent_turns(players)
        cards = self._sample(card_log_p)
        cards[theirs] = their_cards
        draw_mask = self._tensor(masks.reshape(len(rows), DRAW_DECK, -1)[rows, cards] != 0)
        draw_log_p = log_policy(draw_logits, draw_mask)
        draws = self._sample(draw_log_p)
        draws[theirs] = their_draws

        card_column, draw_column = self._tensor(cards[:, None]), self._tensor(draws[:, None])
        laid = torch.zeros((len(rows), len(h) * OUTPUTS), dtype=torch.int8, device=self.device)
        laid.scatter_(1, places.gather(1, card_column), 1)
        inputs = Inputs(
            colors=colors,
            laid=laid.unflatten(1, (len(h), OUTPUTS)).transpose(0, 1).contiguous(),
            table=table,
            places=places,
            card_mask=card_mask,
            draw_mask=draw_mask,
            cards=card_column,
            draws=draw_column,
            **self._secrets(seen, from_deck=draw_column == 0),
        )
        judged = self.network.judge(h, inputs.hidden)
        margins = self.network.margins(judged)
        luck = self.network.draw_luck(judged, inputs.laid, inputs.surprise)
        lead = (scores[rows, players] - scores[rows, 1 - players]).astype(np.float32)
        expected_lead = self._tensor(lead / POINTS_PER_UNIT) + margins.sum(1)
        result, slope = self.network.win_value(table, expected_lead)
        return _Step(
            inputs,
            log_p=(card_log_p.gather(1, card_column) + draw_log_p.gather(1, draw_column))[:, 0],
            expected_lead=expected_lead,
            values=torch.column_stack([margins, result]).cpu().numpy(),
            luck=torch.column_stack([luck, slope * luck.sum(1)]).cpu().numpy(),
            players=players,
            actions=cards * draw_logits.shape[1] + draws,
        )

    def _opponent_turns(self, players: Array) -> tuple[Array, Array, Array]:
        """The games in which a fixed opponent moves, and its cards and draws there."""
        if self.opponent is None:
            return self._rows[:0], self._rows[:0], self._rows[:0]
        batch, rows = self.games.batch, np.flatnonzero(players != self._rows % 2)
        cards, draws = np.divmod(self.opponent.turns(batch, rows), batch.rules.colors + 1)
        return rows, cards, draws

    def _secrets(self, seen: Tensor, from_deck: Tensor) -> dict[str, Tensor]:
        """The inputs that come from hidden cards. They shape the losses, and never a move."""
        batch = self.games.batch
        hidden = self._tensor(batch.hidden()).unflatten(1, (batch.rules.colors, -1)).transpose(0, 1)
        deck, top = hidden[..., _HIDDEN["deck"]], hidden[..., _HIDDEN["deck_top"]]
        deck_size = self._tensor(batch.games["deck_size"].astype(np.float32)[:, None])
        unseen = color_blocks(seen)[..., _UNSEEN]
        in_hand = unseen.sum((0, 2))[:, None] - deck_size
        return {
            "hidden": hidden[..., :CRITIC_INPUTS].contiguous(),
            "surprise": (top - deck / deck_size) * from_deck,
            "unseen": unseen,
            "deck": deck,
            "prior": (in_hand.clamp(min=0.5) / deck_size).log(),
        }

    def _play(self, step: _Step) -> tuple[Array, Array]:
        """The movers' rewards, and whether each value goes on, both [games, colors + 1]."""
        rows, games = self._rows, self.games.batch.games
        slots = step.actions // step.values.shape[1] % HAND_SIZE
        colors = step.inputs.places.cpu().numpy()[rows, slots] // OUTPUTS
        by_seat, done = self.games.step(step.actions)

        rewards = np.zeros_like(step.values)
        rewards[rows, colors] = by_seat[rows, step.players] / POINTS_PER_UNIT
        ended = self.games.finished
        first_seat_result = np.sign(ended.scores[:, 0] - ended.scores[:, 1])
        rewards[ended.rows, -1] = first_seat_result * (1 - 2 * step.players[ended.rows])

        # A colour's margin ends with the round, and the result with the game.
        goes_on = np.empty_like(rewards)
        goes_on[:, :-1], goes_on[:, -1] = (games["turn"] > 0)[:, None], ~done
        return rewards, goes_on

    def _sample(self, log_p: Tensor) -> Array:
        cumulative = log_p.exp().cpu().numpy().cumsum(axis=1)
        threshold = self.rng.random((len(cumulative), 1)) * cumulative[:, -1:]
        return (cumulative > threshold).argmax(axis=1)

    def _tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.device)
