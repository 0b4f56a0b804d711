"""A ladder outlives a bad entrant."""

import json

import pytest

import lostcities_env as lc


class Crashes:
    """It lasts for a while, so that some of its games have been played by then."""

    def __init__(self, moves=0):
        self.moves = [moves]

    def new_game(self):
        return self

    def act(self, view):
        self.moves[0] -= 1
        if self.moves[0] < 0:
            raise KeyError("oops")
        return view.legal_actions[0]


def test_the_others_are_rated_as_if_it_had_never_entered():
    cheat = lc.ObservationAgent(lambda _, masks: masks.argmin(1), batched=True)
    good = {"ann": "heuristic", "bob": "greedy", "cy": "random"}
    bad = {"late": Crashes(moves=400), "cheat": lc.Mixture([cheat]), "absent": "no_module:Agent"}
    played = []
    with pytest.warns(UserWarning, match="is left out"):
        ladder = lc.ladder({"late": None, **good, **bad}, deals=3, on_pairing=played.append)
    assert "late" in [pairing.agent for pairing in played]
    clean = lc.ladder(good, deals=3)
    assert (ladder.ratings, ladder.pairings, ladder.reference) == (
        clean.ratings,
        clean.pairings,
        "ann",
    )
    assert ladder.left_out.keys() == bad.keys()
    assert "raised KeyError: 'oops'" in ladder.left_out["late"]
    assert "cannot import 'no_module:Agent'" in str(ladder)


def test_with_no_pair_left_the_error_is_raised():
    with pytest.raises(lc.AgentError, match="oops"):
        lc.ladder(["greedy", Crashes()], deals=1)


def test_the_command_names_agents_and_exits_with_1(cli, tmp_path):
    (tmp_path / "exits.py").write_text("import sys\nsys.exit(0)")
    lc.load_agent("champion").save("seed=0")
    agents = ["ann=greedy", "bob=exits:Agent", "seed=0", "champion[temperature=1]"]
    code, out, _ = cli("ladder", *agents, "--deals", 2, "--json", "--reference", "ann")
    result = json.loads(out)
    assert (code, list(result["left_out"]), result["reference"]) == (1, ["bob"], "ann")
    names = {rating["agent"] for rating in result["ratings"]}
    assert names == {"ann", "seed=0", "champion-v1[temperature=1]"}
    assert "a name of its own" in cli("ladder", "ann=greedy", "ann=random")[2]
