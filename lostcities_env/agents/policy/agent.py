"""A saved policy, played through NumPy."""

import functools
import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from ... import checks
from ..._core import choosing, layout, stepping
from ..._core.actions import DRAW_DECK, action_count, by_card
from ..._core.choosing import ILLEGAL
from ..._core.state import Array
from ...errors import AgentError, InputError
from ...game.batch import Batch, Observation
from ...game.observing import observe
from ...game.rules import COLOR_COUNTS
from ...game.sampling import rng_of_view, sample_games
from ...game.view import View
from ..base import BatchAgent, Prior, require_move
from .architecture import POINTS_PER_UNIT, Outputs, expected_leads
from .file import Weights
from .inference import Inference

CHUNK = 256  # games in a forward pass: few enough to stay in the processor's cache


class Policy(BatchAgent):
    """A saved policy. It plays its most likely move, or samples if `temperature` is above 0."""

    _fixed = ("weights", "temperature")

    def __init__(
        self, weights: Weights, name: str, seed: int | None = None, temperature: float = 0.0
    ) -> None:
        super().__init__(name, seed)
        weights.require_present_observations()
        self.weights = weights
        self.trained_on = weights.trained_on
        self.temperature = checks.number("temperature", temperature, low=0)
        self.network = Inference(weights)
        weights.require_same_code(self.network.encode)
        self.has_critic = {"margin", "luck"} <= set(weights.heads)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ = dict(state)
        if not hasattr(self.network, "weights"):  # a pickle from before 0.4.0 holds its own layers
            self.network = Inference(self.weights)

    @functools.cached_property
    def digest(self) -> str:  # type: ignore[override]
        return self.weights.digest()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the policy file."""
        self.weights.save(path)

    def act(self, view: View) -> int:
        """The policy's action for the mover's view, in either phase."""
        return int(self._noisy(self._logits_of(view)).argmax())

    @np.errstate(under="ignore")
    def probabilities(self, view: View) -> Array:
        """The probability of each action in the view's phase, at temperature 1."""
        return np.exp(_log_softmax(self._logits_of(view)))

    def log_probabilities(self, observations: Any, masks: Any) -> Array:
        """The log-probability of each whole turn at temperature 1, [games, 16 * (colors + 1)].

        An illegal turn has a value below -1e4, as does a wager that repeats an earlier slot's.

        Args:
            observations: [games, size], from an environment with `whole_turn=True`.
            masks: [games, 16 * (colors + 1)], from the same.
        """
        observations, masks = _checked_inputs(observations, masks)
        joint = np.empty(masks.shape, np.float32)
        for part in chunks(len(masks)):
            outputs = self.outputs(observations[part], masks[part])
            by_card(joint[part])[:] = _turn_log_probabilities(outputs, masks[part])
        return joint

    def value(self, view: View, deals: int = 64) -> float:
        """The viewer's expected final margin in points, if this policy plays both seats.

        Args:
            view: Either player's, in either phase. The same view always gives the same value.
            deals: How many guesses at the hidden cards the critic's value is averaged over.
        """
        deals = checks.integer("deals", deals, 1, 100_000)
        belief = self._sampling_belief(view)
        games = sample_games(view, deals, rng_of_view(view, seed=0), belief)
        if games.done[0] and view.deck_size:
            raise InputError("that game was forfeited, so it has no final margin to expect")
        # The critic values only positions between turns.
        if view.laid is not None and not games.done[0]:
            draws = self.seeded(0).actions(games, games.rows)
            games.step(games.rows, draws, whole_turn=False)
        seat_0_lead = float(self.expected_leads(games).mean())
        return -seat_0_lead if view.player else seat_0_lead

    def belief(self, view: View) -> Array:
        """How far each unseen card's log-odds of being in the other hand are above chance."""
        return self._outputs_of(view).belief[0]

    def expected_leads(self, batch: Batch) -> Array:
        """The lead that seat 0 can expect in each game, by the critic, which sees both hands.

        No game may be in its draw phase.
        """
        if "margin" not in self.weights.heads:
            raise InputError(f"agent '{self.name}' has no critic that was trained on points")
        leads = batch.leads().astype(float)
        privileged = batch.privileged()
        live = np.flatnonzero(~batch.done)
        for part in chunks(len(live)):
            rows = live[part]
            observations, masks = batch.observe(rows, whole_turn=True).values()
            margins = self.outputs(observations, masks, privileged[rows]).margins
            leads[rows] = seat_0_expects(batch, margins, rows)
        return leads

    def prior(self, view: View) -> Prior:
        outputs = self._outputs_of(view)
        belief = outputs.belief[0] if "belief" in self.weights.heads else None
        logits = _phase_logits(view, outputs.card_logits[0], outputs.draw_logits[0])
        return Prior(_log_softmax(logits), belief)

    def actions(self, batch: Batch, rows: Array) -> Array:
        starts = batch.take(rows)
        actions = np.empty(len(rows), np.int64)
        legal = starts.masks(starts.players.copy(), whole_turn=False)
        stepping.take_back(starts.games)  # the network decides a whole turn, from its start
        for part in chunks(len(rows)):
            observations, masks = starts.observe(starts.rows[part], whole_turn=True).values()
            outputs = self.outputs(observations, masks)
            logits = np.hstack([outputs.card_logits, outputs.draw_logits])
            actions[part] = self._noisy(np.where(legal[part], logits, ILLEGAL)).argmax(axis=1)
        return actions

    def play(self, batch: Batch, rows: Array) -> None:
        for part in chunks(len(rows)):
            observations, masks = batch.observe(rows[part], whole_turn=True).values()
            turns = self.choose(self.outputs(observations, masks), masks)
            batch.step(rows[part], turns, whole_turn=True)

    def play_logged(self, batch: Batch, rows: Array, seen: Observation) -> Array:
        taken = np.zeros(len(rows))
        for part in chunks(len(rows)):
            observations = seen["observation"][part]
            masks = seen["action_mask"][part]
            outputs = self.outputs(observations, masks)
            turns = self.choose(outputs, masks)
            batch.step(rows[part], turns, whole_turn=True)
            if self.temperature:
                joint = _turn_log_probabilities(outputs, masks, self.temperature)
                taken[part] = joint.reshape(masks.shape)[np.arange(len(turns)), turns]
        return taken

    @np.errstate(under="ignore")
    def turn_probabilities(self, batch: Batch) -> Array:
        probabilities = np.zeros((len(batch.rows), batch.rules.action_count(True)), np.float32)
        for part in chunks(len(batch.rows)):
            rows = batch.rows[part]
            observations, masks = batch.observe(rows, whole_turn=True).values()
            outputs = self.outputs(observations, masks)
            if self.temperature:
                joint = _turn_log_probabilities(outputs, masks, self.temperature)
                probabilities[part] = np.exp(joint).reshape(masks.shape)
            else:
                probabilities[rows, self.choose(outputs, masks)] = 1
        return probabilities

    def outputs(
        self, observations: Array, masks: Array, privileged: Array | None = None
    ) -> Outputs[Array]:
        try:
            return self.network.outputs(observations, masks, privileged)
        except FloatingPointError as error:
            raise self._damaged(error) from None

    def choose(self, outputs: Outputs[Array], masks: Array) -> Array:
        """Pick a whole turn in each game: first the card, and then a draw that the card allows."""
        turns = np.empty(len(masks), np.int64)
        cards = self._noisy(outputs.card_logits)
        draws = self._noisy(outputs.draw_logits)
        choosing.best_turns(cards, draws, masks, turns)
        return turns

    def _sampling_belief(self, view: View) -> Array | None:
        return self.belief(view) if "belief" in self.weights.heads else None

    def _damaged(self, error: FloatingPointError) -> AgentError:
        return AgentError(f"agent '{self.name}': {error}; its weights are damaged")

    def _logits_of(self, view: View) -> Array:
        """The logit of each action in the mover's phase."""
        observation, mask = observe(view, whole_turn=True).values()
        require_move(view)
        try:
            cards, draws = self.network.move_logits(observation[None], mask[None])
        except FloatingPointError as error:
            raise self._damaged(error) from None
        return _phase_logits(view, cards[0], draws[0])

    def _outputs_of(self, view: View) -> Outputs[Array]:
        observation, mask = observe(view, whole_turn=True).values()
        return self.outputs(observation[None], mask[None])

    def _noisy(self, logits: Array) -> Array:
        """Add Gumbel noise at the policy's temperature, so that the highest logit is a sample."""
        if self.temperature == 0:
            return logits
        noise = self.temperature * self.rng.gumbel(size=logits.shape)
        return np.where(logits > ILLEGAL, logits + noise, -np.inf)


def seat_0_expects(batch: Batch, margins: Array, rows: Array | slice = slice(None)) -> Array:
    """Seat 0's lead in points at the round's end, given the critic's `margins` for these rows."""
    signs = 1 - 2 * batch.players[rows]
    return signs * POINTS_PER_UNIT * expected_leads(signs * batch.leads()[rows], margins)


def chunks(count: int, size: int = CHUNK) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, count, size))


def _phase_logits(view: View, cards: Array, draws: Array) -> Array:
    """A logit for each action. Only the legal ones of the view's phase are above `ILLEGAL`."""
    logits = np.full(action_count(view.colors, whole_turn=False), ILLEGAL)
    if view.laid is None:
        logits[:DRAW_DECK] = cards
    else:
        for action in view.legal_actions:
            logits[action] = draws[action - DRAW_DECK]
    return logits


def _turn_log_probabilities(outputs: Outputs[Array], masks: Array, temperature: float = 1) -> Array:
    """[games, cards, draws]: the card is sampled first, and then a draw that it allows."""

    def tempered(logits: Array) -> Array:
        return _log_softmax(np.where(logits > ILLEGAL, logits / temperature, ILLEGAL))

    allowed = by_card(masks)
    draw_logits = np.where(allowed, outputs.draw_logits[:, None], ILLEGAL)
    # NumPy is slow to reduce a short axis whose values are neighbours in memory.
    draws = tempered(np.asfortranarray(draw_logits))
    return np.where(allowed, tempered(outputs.card_logits)[..., None] + draws, ILLEGAL)


@np.errstate(under="ignore")  # an unlikely move's probability is meant to round to 0
def _log_softmax(logits: Array) -> Array:
    shifted = logits - logits.max(axis=-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))


def _checked_inputs(observations: Any, masks: Any) -> tuple[Array, Array]:
    observations = np.asarray(observations)
    masks = np.asarray(masks)
    games = masks.shape[:1]
    shapes = [
        ((*games, layout.observation_size(colors)), (*games, action_count(colors, whole_turn=True)))
        for colors in COLOR_COUNTS
    ]
    if (observations.shape, masks.shape) not in shapes:
        expected = "[games, 150 * colors + 58] and [games, 16 * (colors + 1)]"
        raise InputError(
            f"expected observations and masks from whole_turn=True, of shapes {expected}; "
            f"not {list(observations.shape)} and {list(masks.shape)}"
        )
    whole = observations.astype(np.int8, order="C")
    if observations.dtype != np.int8 and not np.array_equal(whole, observations):
        raise InputError("observations must be as the environment gave them, and not normalised")
    return whole, (masks != 0).astype(np.int8, order="C")
