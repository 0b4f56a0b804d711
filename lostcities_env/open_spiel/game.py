"""The game and its states, in the form that OpenSpiel asks of a game in Python."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import numpy as np
import pyspiel

from .. import checks
from .._core.cards import card_count, widest_margin
from ..errors import InputError
from ..game.batch import MAX_LOGGED_TURNS
from ..game.cards import card_name
from ..game.rules import Rules
from ..game.view import View
from .history import History, filled_in, numbering, seen_by
from .observer import Observer
from .position import Position

_GAME_TYPE = pyspiel.GameType(
    short_name="python_lost_cities",
    long_name="Python Lost Cities",
    dynamics=pyspiel.GameType.Dynamics.SEQUENTIAL,
    chance_mode=pyspiel.GameType.ChanceMode.EXPLICIT_STOCHASTIC,
    information=pyspiel.GameType.Information.IMPERFECT_INFORMATION,
    utility=pyspiel.GameType.Utility.ZERO_SUM,
    reward_model=pyspiel.GameType.RewardModel.TERMINAL,
    max_num_players=2,
    min_num_players=2,
    provides_information_state_string=True,
    provides_information_state_tensor=True,
    provides_observation_string=True,
    provides_observation_tensor=True,
    parameter_specification=asdict(Rules()) | {"reward": "win"},
)


class LostCitiesGame(pyspiel.Game):  # type: ignore[misc]
    """What `pyspiel.load_game("python_lost_cities")` returns. `rules` holds its `lc.Rules`.

    Args:
        params: Any key of `lc.Rules`, and `reward`: "win", or "score" for the margin in points.
    """

    def __init__(self, params: dict[str, Any] | None = None) -> None:
        keys = dict(params or {})
        self.reward = checks.one_of("reward", keys.pop("reward", "win"), ("win", "score"))
        rules = Rules.of(keys)
        self.rules = rules
        if rules.longest_game > MAX_LOGGED_TURNS:
            raise InputError(
                f"a game could last {rules.longest_game:,} turns, and an information state holds "
                f"at most {MAX_LOGGED_TURNS:,}; lower piles_close_after"
            )
        most = float(widest_margin(rules)) if self.reward == "score" else 1.0
        info = pyspiel.GameInfo(
            num_distinct_actions=len(numbering(rules).names),
            max_chance_outcomes=len(numbering(rules).cards),
            num_players=2,
            min_utility=-most,
            max_utility=most,
            utility_sum=0.0,
            max_game_length=2 * rules.longest_game,
        )
        super().__init__(_GAME_TYPE, info, params or {})
        self._params = dict(params or {})
        self._first = Position.first(rules)

    def __reduce__(self) -> tuple[Any, ...]:
        """OpenSpiel's own pickle would leave out all that is held in Python."""
        return type(self), (self._params,)

    def __deepcopy__(self, memo: Any) -> "LostCitiesGame":
        return self  # it never changes

    def new_initial_state(self) -> "LostCitiesState":
        """The state before any card is dealt."""
        return LostCitiesState(self)

    def max_chance_nodes_in_history(self) -> int:
        return self.rules.rounds * card_count(self.rules)

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> Any:
        """Our observation, or with perfect recall the information state; None for other kinds."""
        if not isinstance(iig_obs_type, pyspiel.IIGObservationType):
            # Without a type, OpenSpiel's C++ side passes the parameters first.
            params = params or iig_obs_type
            iig_obs_type = pyspiel.IIGObservationType(perfect_recall=False)
        is_own_hand = iig_obs_type.private_info == pyspiel.PrivateInfoType.SINGLE_PLAYER
        if not (iig_obs_type.public_info and is_own_hand):
            return None
        return Observer(self.rules, iig_obs_type, params)

    def state_after(self, history: History) -> "LostCitiesState":
        state = self.new_initial_state()
        numbers = numbering(self.rules)
        for event in history:
            state.apply_action(numbers.action_of(event))
        return state


class LostCitiesState(pyspiel.State):  # type: ignore[misc]
    """A state of `LostCitiesGame`. A turn is two decisions by one player: a card, then a draw."""

    def __init__(self, game: LostCitiesGame) -> None:
        super().__init__(game)
        self.position: Position = game._first

    def view(self, player: int | None = None) -> View:
        """What `player` may see, as our agents take it; by default the mover."""
        if not self.position.is_dealt:
            raise InputError("there is no view until the first hands are dealt")
        return self.position.view if player is None else self.position.game.view(player)

    def current_player(self) -> int:
        if self.position.awaited:
            return pyspiel.PlayerId.CHANCE
        return pyspiel.PlayerId.TERMINAL if self.is_terminal() else self.position.view.player

    def is_terminal(self) -> bool:
        return not self.position.awaited and self.position.view.deck_size == 0

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return list(self.position.chances.items())

    def returns(self) -> list[float]:
        first, second = self.position.game.scores if self.is_terminal() else (0, 0)
        lead = first - second if self.get_game().reward == "score" else np.sign(first - second)
        return [float(lead), float(-lead)]

    def resample_from_infostate(
        self, player_id: int, probability_sampler: Callable[[], float]
    ) -> "LostCitiesState":
        """A state with a whole history of its own, which that player cannot tell from this one."""
        game = self.get_game()
        seen = seen_by(player_id, self.position.history)
        return game.state_after(filled_in(seen, game.rules, probability_sampler))

    def _legal_actions(self, player: int) -> list[int]:
        return sorted(self.position.moves)

    def _apply_action(self, action: int) -> None:
        self.position = self.position.after(action)

    def _action_to_string(self, player: int, action: int) -> str:
        numbers = numbering(self.position.game.rules)
        is_chance = player == pyspiel.PlayerId.CHANCE
        return f"deal {card_name(numbers.cards[action])}" if is_chance else numbers.names[action]

    def __str__(self) -> str:
        return ", ".join(map(str, self.position.history))


def checked_game(game: Any) -> LostCitiesGame:
    if not isinstance(game, LostCitiesGame):
        raise InputError(f"expected pyspiel.load_game('python_lost_cities'), and not {game!r}")
    return game


pyspiel.register_game(_GAME_TYPE, LostCitiesGame)
