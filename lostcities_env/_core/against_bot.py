"""A whole step of the vector environment against a built-in bot, in one call."""

from . import stepping
from .bots import play_turns
from .jit import kernel
from .state import NOBODY, Array


@kernel
def step(
    games: Array,
    logs: Array,
    rows: Array,
    seats: Array,
    actions: Array,
    restarts: Array,
    whole_turn: bool,
    bot: int,
    styles: Array,
    scheme: Array,
    report: tuple[Array, ...],
    seen: tuple[Array, ...],
) -> None:
    """Step each game, or deal it again if it `restarts`. Let the bot reply, report and observe."""
    rewards, done, scores, illegal = report
    for row in rows:
        own = slice(row, row + 1)
        if restarts[row]:
            stepping.deal(games, rows[own], True)
        else:
            stepping.step(games, logs, rows[own], actions[own], whole_turn)
        s = games[row]
        while s.player != seats[row] and not s.done:
            play_turns(games, logs, rows[own], bot, styles)
        # The bot's first move of a new game is rewarded with the learner's first.
        rewards[row] = 0 if restarts[row] else stepping.reward_of(s, seats[row], scheme)
        done[row] = s.done
        illegal[row] = s.forfeiter != NOBODY
        scores[row, 0], scores[row, 1] = s.scores[0], s.scores[1]
    observations, floats, masks = seen
    stepping.observe(games, rows, seats, observations, floats, masks, whole_turn)
