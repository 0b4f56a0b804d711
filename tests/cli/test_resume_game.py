"""`lostcities play --resume`."""

import io
import shlex
import shutil
import signal
from dataclasses import replace

import pytest

import lostcities_env as lc
from lostcities_env.evaluation.human_game import HumanGame
from lostcities_env.evaluation.paired import play_game
from lostcities_env.game.rules import Rules

from helpers import POLICY


@pytest.fixture
def play(cli, monkeypatch):
    def run(*arguments, typed=()):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in typed)))
        return cli("play", *arguments)

    return run


def moves_of(record, seat):
    game, moves = record.replay(steps=0), []
    for action in record.actions:
        moves += [lc.describe(game.view(), action)] * (game.player == seat)
        game.step(action)
    return moves


def stopped_game(opponent="greedy-v1", steps=6, digests=None):
    record = play_game("greedy", "greedy", Rules(), 0)
    agents, actions = ("you", opponent), record.actions[:steps]
    replace(record, agents=agents, actions=actions, scores=None, digests=digests).save("old.json")


@pytest.mark.parametrize("against", ["champion", "own_code:Diarist"])
def test_the_printed_command_goes_on_as_if_the_game_had_never_stopped(play, tmp_path, against):
    whole = play_game(against, "greedy", Rules(rounds=3), 2)
    moves, flags = moves_of(whole, 1), ("--rounds", 3, "--seed", 2, "--seat", 1)
    _, out, _ = play("--against", against, "--out", "my game.json", *flags, typed=moves[:71])
    command = shlex.split(out.partition("To go on with it: ")[2])
    code, out, err = play(*command[2:], typed=moves[71:])
    assert (code, err, "You go on with the game in my game.json" in out) == (0, "", True)
    (saved,) = tmp_path.glob("*.json")
    expected = replace(whole, agents=(whole.agents[0], "you"))
    assert (lc.Record.load(saved), "To go on" in out) == (expected, False)


def test_sigterm_in_the_terminal_saves_the_game_and_prints_the_command(cli, monkeypatch):
    def typing(_prompt):
        return typed.pop(0) if typed else signal.raise_signal(signal.SIGTERM)

    typed = moves_of(play_game("greedy", "greedy", Rules(), 0), 0)[:2]
    monkeypatch.setattr("builtins.input", typing)
    code, out, _ = cli("play", "--against", "greedy", "--seed", 0)
    assert (code, out.endswith("To go on with it: lostcities play --resume game.json\n")) == (
        0,
        True,
    )
    assert len(lc.Record.load("game.json").actions) == 4


def test_a_record_that_stops_within_the_opponents_turn_goes_on(play):
    stopped_game(steps=3)
    assert play("--resume", "old.json", "--out", "new.json")[0] == 0
    assert [len(lc.Record.load(name).actions) for name in ("old.json", "new.json")] == [3, 4]


@pytest.mark.parametrize(
    ("opponent", "flags", "reason"),
    [
        ("trap:agent", [], "runs code"),
        ("search:trap:agent", ["--trust-code"], "runs code"),
        ("runs/mine[trust_code=true]", [], "runs code"),
        ("runs/gone", [], "name the opponent with --against"),
        ("greedy-v1", ["--seat", 1], "you had seat 0"),
        ("greedy-v1", ["--colors", 6], "was played with 5"),
    ],
)
def test_what_cannot_be_resumed_is_refused(play, tmp_path, opponent, flags, reason):
    (tmp_path / "trap.py").write_text("open('sprung', 'w')")
    stopped_game(opponent)
    before = (tmp_path / "old.json").read_bytes()
    code, _, err = play("--resume", "old.json", *flags)
    assert (code, reason in err, (tmp_path / "sprung").exists()) == (2, True, False)
    assert (tmp_path / "old.json").read_bytes() == before


def test_a_finished_game_is_refused(play):
    play_game("greedy", "greedy", Rules(), 0).save("done.json")
    code, _, err = play("--resume", "done.json")
    assert (code, "is over" in err) == (2, True)


def test_a_record_names_both_opponents_when_one_takes_over(play):
    stopped_game()
    for flags in (["--against", "heuristic"], []):
        assert play("--resume", "old.json", *flags)[0] == 0
        assert lc.Record.load("old.json").agents == ("you", "greedy-v1, then heuristic-v1")

    shutil.copy(POLICY, "mine.safetensors")
    stopped_game("mine.safetensors", digests=("", lc.load_agent("champion").digest))
    assert "not the weights" in play("--resume", "old.json")[2]
    assert lc.Record.load("old.json").digests is None


def test_two_programs_that_resume_one_record_keep_both_games(play, tmp_path):
    stopped_game(steps=4)
    path = tmp_path / "old.json"
    humans = [HumanGame(Rules(), 0, 0, "greedy", "greedy", path) for _ in range(2)]
    for human in humans:
        human.resume(lc.Record.load(path), path)
    for human, action in zip(humans, (8, 9), strict=True):
        human.step(action)
        human.save()
    assert [lc.Record.load(human.saved).actions[-1] for human in humans] == [8, 9]
