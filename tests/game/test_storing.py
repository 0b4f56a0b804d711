import numpy as np
import pytest

import lostcities_env as lc
from lostcities_env._core import bots
from lostcities_env._core.state import STATE
from lostcities_env.game import storing


def test_the_newest_version_holds_every_field():
    assert storing.LAST_FIELDS[storing.VERSION] == STATE.names[-1]


def test_a_field_that_a_version_lacks_is_never_read_from_its_padding():
    """Version 1 stands in for today's, once a rule has been added in the padding."""
    batch = lc.Game(seed=0, cost=15).batch
    stored = batch.stored() | {"version": 1}
    stored["rows"][:, STATE.fields["max_value"][1] :] = 0
    assert storing.restored(stored, batch.rules) == batch.games


def test_games_of_a_later_version_are_refused():
    batch = lc.Game(seed=0).batch
    with pytest.raises(lc.InputError, match="upgrade lostcities-env"):
        batch.restore(batch.stored() | {"version": storing.VERSION + 1})


def test_an_unknown_bot_raises():
    batch = lc.Game(seed=0).batch
    _, styles = lc.load_agent("heuristic").in_core
    with pytest.raises(ValueError, match="no bot"):
        bots.choose(batch.games, batch.rows, bots.HEURISTIC + 1, styles, np.empty(1, np.int64))
