"""The calls that Python makes. Each works on the given `rows` of an array of games."""

from .actions import split_turn
from .cards import NO_CARD
from .jit import helper, kernel
from .observation import write_mask, write_observation, write_privileged
from .rewards import settle
from .rules import draw, is_legal, is_legal_turn, lay, shuffle_decks, start_game, unlay
from .state import NOBODY, Array, State

PASS = -2  # with this action, `step_one` reports and changes nothing


@helper
def finish_turn(s: State, log: Array, draw_action: int) -> None:
    draw(s, draw_action)
    if s.turns <= len(log):
        log[s.turns - 1] = s.last_action


@helper
def _allowed(s: State, action: int, whole_turn: bool) -> bool:
    return is_legal_turn(s, action) if whole_turn else is_legal(s, action)


@helper
def _apply(s: State, log: Array, action: int, whole_turn: bool) -> None:
    card_action, draw_action = split_turn(action, s.colors) if whole_turn else (action, action)
    lays = s.laid == NO_CARD
    if lays:
        lay(s, card_action)
    if whole_turn or not lays:
        finish_turn(s, log, draw_action)


@helper
def reward_of(s: State, seat: int, scheme: Array) -> float:
    return settle(s, scheme) * (1 - 2 * seat) + 0.0  # adding 0.0 turns -0.0 into 0.0


@kernel
def deal(games: Array, rows: Array, shuffle: bool) -> None:
    for row in rows:
        if shuffle:
            shuffle_decks(games[row])
        start_game(games[row])


@kernel
def first_illegal(games: Array, rows: Array, actions: Array, whole_turn: bool) -> int:
    """The first position in `actions` that is illegal, or -1."""
    for i in range(len(rows)):
        if not _allowed(games[rows[i]], actions[i], whole_turn):
            return i
    return -1


@kernel
def step(games: Array, logs: Array, rows: Array, actions: Array, whole_turn: bool) -> None:
    """Apply one action to each game. An illegal one forfeits."""
    for i in range(len(rows)):
        s = games[rows[i]]
        if _allowed(s, actions[i], whole_turn):
            _apply(s, logs[rows[i]], actions[i], whole_turn)
        elif not s.done:
            s.done = True
            s.forfeiter = s.player


@kernel
def step_one(
    games: Array, logs: Array, action: int, whole_turn: bool, scheme: Array
) -> tuple[bool, int, bool, int, int, float]:
    """Step a lone game if the action is legal, and report all that an environment needs."""
    s = games[0]
    legal = _allowed(s, action, whole_turn)
    reward = 0.0
    if legal:
        _apply(s, logs[0], action, whole_turn)
    if legal or action == PASS:
        reward = settle(s, scheme)
    return legal, s.player, s.done, s.scores[0], s.scores[1], reward


@kernel
def take_back(games: Array) -> None:
    """Return each game in its draw phase to the start of that turn, as the mover observes it."""
    for s in games:
        if s.laid != NO_CARD:
            unlay(s)


@kernel
def waiting_on(games: Array, rows: Array, seats: Array, out: Array) -> int:
    """List in `out` the live games whose mover is in that game's entry of `seats`."""
    count = 0
    for row in rows:
        out[count] = row
        count += (games[row].player == seats[row]) & (not games[row].done)
    return count


@kernel
def collect(
    games: Array,
    seats: Array,
    scheme: Array,
    rewards: Array,
    done: Array,
    scores: Array,
    illegal: Array,
) -> None:
    """Write each game's results into the arrays. Its reward is for its entry of `seats`."""
    for row in range(len(games)):
        s = games[row]
        rewards[row] = reward_of(s, seats[row], scheme)
        done[row] = s.done
        illegal[row] = s.forfeiter != NOBODY
        scores[row, 0], scores[row, 1] = s.scores[0], s.scores[1]


@kernel
def observe(
    games: Array,
    rows: Array,
    seats: Array,
    observations: Array,
    floats: Array,
    masks: Array,
    whole_turn: bool,
) -> None:
    """Observe each game from its entry of `seats`, or from the mover's where that is negative.

    If `floats` has rows, they get the observations, by way of the first row of `observations`.
    """
    for i in range(len(rows)):
        s = games[rows[i]]
        seat = seats[rows[i]]
        seat = s.player if seat < 0 else seat
        observation = observations[0 if len(floats) else i]
        write_observation(s, seat, observation)
        if len(floats):
            for place in range(len(observation)):
                floats[i, place] = observation[place]
        write_mask(s, seat, whole_turn, masks[i])


@kernel
def observe_one(games: Array, seat: int, observation: Array, mask: Array, whole_turn: bool) -> None:
    write_observation(games[0], seat, observation)
    write_mask(games[0], seat, whole_turn, mask)


@kernel
def mask(games: Array, seats: Array, masks: Array, whole_turn: bool) -> None:
    for row in range(len(games)):
        write_mask(games[row], seats[row], whole_turn, masks[row])


@kernel
def privileged(games: Array, seats: Array, out: Array) -> None:
    for row in range(len(games)):
        write_privileged(games[row], seats[row], out[row])
