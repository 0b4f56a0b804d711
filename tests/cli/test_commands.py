import io
import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import lostcities_env as lc

from helpers import DATA, POLICY, TINY

TINY_OVERRIDES = [f"{key}={value}" for key, value in TINY.items()]


def test_eval_prints_what_python_computes(cli):
    code, out, _ = cli("eval", "greedy", "--deals", 20, "--colors", 6, "--seed", 3, "--json")
    expected = lc.evaluate("greedy", "heuristic", 20, colors=6, seed=3).to_dict()
    assert (code, json.loads(out)) == (0, json.loads(json.dumps(expected)))
    assert (expected["games"], expected["opponent"]) == (40, "heuristic-v1")


def test_eval_saves_games_and_never_over_older_ones(cli, tmp_path):
    arguments = ("eval", "greedy", "--deals", 2, "--save-games", "games")
    assert cli(*arguments)[0] == 0
    records = [lc.Record.load(path) for path in sorted(tmp_path.glob("games/*"))]
    assert [record.agents[0] for record in records] == ["greedy-v1", "heuristic-v1"] * 2
    assert cli(*arguments)[0] == 2


def test_ladder(cli):
    arguments = ("ladder", "random", "greedy", "heuristic", "--deals", 30)
    ratings = json.loads(cli(*arguments, "--json")[1])["ratings"]
    assert [rating["agent"] for rating in ratings] == ["heuristic-v1", "greedy-v1", "random-v1"]
    assert f"{ratings[0]['elo']:+.0f}" in cli(*arguments)[1]


def test_check_prints_the_config_and_trains_nothing(cli, tmp_path):
    code, out, _ = cli("train", "quick", "--check", "seed=7")
    assert (code, json.loads(out)["seed"]) == (0, 7)
    assert not list(tmp_path.iterdir())


def test_train_keeps_progress_off_stdout(cli):
    code, out, err = cli("train", "quick", *TINY_OVERRIDES, "workers=1")
    assert (code, out) == (0, "runs/quick/policy.safetensors\n")
    assert "wins" in err


def test_exploit(cli):
    overrides = [text for text in TINY_OVERRIDES if "network" not in text]
    code, out, _ = cli("exploit", POLICY, *overrides, "workers=1", "--deals", 5, "--json")
    assert (code, json.loads(out)["opponent"]) == (0, POLICY)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["eval", "heurstic"], "Did you mean 'heuristic'"),
        (["eval", "greedy", "--deals", "0"], "deals must be from 1"),
        (["eval", "greedy", "--colors", "7"], "from 2 to 6"),
        (["eval", "."], "policy.safetensors: cannot be read"),
        (["ladder", "greedy"], "at least two"),
        (["train", "quik"], "Did you mean 'quick'"),
        (["train", DATA / "configs/refused/tab-indent.yaml"], "line 3"),
        (["train", "quick", "--out", POLICY], "cannot use"),
        (["replay", "greedy"], "--against"),
        (["replay", DATA / "scoring.json"], "not a game record"),
        (["report", "nowhere"], "not a run folder"),
        (["play", "--seat", "2"], "0, 1"),
    ],
)
def test_a_mistake_exits_2_with_a_message(cli, arguments, message):
    code, out, err = cli(*arguments)
    assert (code, out) == (2, "")
    assert message in err


def test_the_plain_install_evaluates_and_names_the_missing_extras(tmp_path):
    code = """
import sys
from pathlib import Path
sys.modules.update(torch=None, pygame=None, matplotlib=None, pyspiel=None)
import lostcities_env as lc
from lostcities_env.cli.app import main
env = lc.env(render_mode="rgb_array")
env.reset()
try:
    env.render()
except ImportError as error:
    print(error)
try:
    from lostcities_env import open_spiel
except ImportError as error:
    print(error)
for args in (["eval", "champion", "--deals", "2"], ["train", "quick"], ["report", "x"]):
    try:
        main(args)
    except SystemExit as stop:
        print("exit", stop.code)
"""
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert [line for line in done.stdout.splitlines() if "exit" in line] == [
        "exit 0",
        "exit 2",
        "exit 2",
    ]
    assert "'render' extra" in done.stdout
    assert "'openspiel' extra" in done.stdout
    assert done.stderr.count("'train' extra") == 2


def test_play_explains_mistakes_and_leaves_cleanly(cli, monkeypatch, tmp_path):
    view = lc.Game(seed=1).view()
    absent = next(value for value in range(2, 11) if (4, value) not in view.hand)
    typed = ["fly", f"p r{absent}", "draw deck", "hint", lc.describe(view, 8), "blue", "deck"]
    monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(typed) + "\n"))
    code, out, _ = cli("play", "--seed", 1)
    assert code == 0
    for expected in (
        "cannot read 'fly'",
        "do not hold",
        "laid first",
        "The judge would",
        "unfinished",
    ):
        assert expected in out
    assert len(lc.Record.load(tmp_path / "game.json").actions) == 4


def test_a_whole_match_ends_with_a_score_sheet_for_each_round(cli, monkeypatch, tmp_path):
    game, bot, typed = lc.Game(rounds=3, seed=2), lc.load_agent("heuristic"), []
    while not game.done:
        action = bot.act(game.view())
        typed += [lc.describe(game.view(), action)] * (game.player == 1)
        game.step(action)
    monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(typed) + "\n"))
    _, out, _ = cli("play", "--against", "heuristic", "--rounds", 3, "--seed", 2, "--seat", 1)
    totals = [line.split()[1:] for line in out.splitlines() if line.startswith("total")]
    assert (len(totals), totals[-1]) == (3, [str(score) for score in game.scores[::-1]])
    assert "(seat 0)" not in out
    assert lc.Record.load(tmp_path / "game.json").actions == game.record().actions


def test_a_stray_byte_at_the_prompt_asks_again(cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"\xe9\nmoves\n"), "utf-8"))
    code, out, _ = cli("play", "--seed", 1)
    assert (code, "cannot read" in out, "You can" in out) == (0, True, True)


def test_what_an_agent_prints_stays_out_of_the_json_and_its_exit_is_a_failure(cli, tmp_path):
    (tmp_path / "talks.py").write_text(
        "print('hello')\n"
        "class Talks:\n def act(self, view): print('hm'); return 8 + 8 * (view.phase == 'draw')\n"
        "class Quits:\n def act(self, view): raise SystemExit\n"
    )
    for command in (["eval", "talks:Talks"], ["ladder", "talks:Talks", "greedy"]):
        _, out, err = cli(*command, "--deals", 1, "--json")
        assert ("rules" in json.loads(out), "hm" in err) == (True, True)
    for agent in ("talks:Quits", "search:talks:Quits", "sys:exit"):
        assert cli("eval", agent)[0] == 2


@pytest.mark.parametrize(
    ("command", "name"),
    [(["replay", DATA / "record-v1.json"], "replay"), (["report", DATA / "run-v1"], "report")],
)
def test_a_default_name_replaces_no_file_and_a_suffix_is_true(cli, tmp_path, command, name):
    (tmp_path / f"{name}.html").write_text("my work")
    assert cli(*command)[1].endswith(f"{name}-2.html\n")
    assert (tmp_path / f"{name}.html").read_text() == "my work"
    code, _, err = cli(*command, "--out", "figure.docx")
    assert (code, "end it in .html" in err) == (2, True)


def test_the_command_that_a_review_prints_runs_for_a_file_with_a_dash(cli):
    lc.load_agent(POLICY).save("-a")
    flags = "--against", "greedy", "--deals", 1, "--rules", "small,cost=30", "--json"
    worst = json.loads(cli("review", *flags, "--", "-a")[1])["agents"][0]["worst"]
    commands = [shlex.split(move["command"]) for move in worst]
    assert cli(*next(words for words in commands if "-a" in words[2])[1:])[0] == 0


def test_a_page_that_appears_meanwhile_is_not_replaced(cli, monkeypatch):
    def slow_page(*_arguments, **_options):
        Path("replay.html").write_text("the other")
        return "ours"

    monkeypatch.setattr("lostcities_env.cli.watching.replay_page", slow_page)
    assert cli("replay", "greedy", "--against", "greedy")[1] == "replay-2.html\n"
    assert Path("replay.html").read_text() == "the other"


@pytest.mark.parametrize(
    "arguments", [["replay", "--out", "file/page.html"], ["eval", "--save-games", "file/games"]]
)
def test_an_output_that_cannot_be_written_is_refused_before_the_work(cli, arguments):
    Path("file").touch()
    code, _, err = cli(*arguments, "greedy", "--against", "greedy")
    assert (code, "file is not a folder" in err) == (2, True)


def test_a_ladders_name_may_hold_any_marks(cli):
    entrants = ["v1.2=heuristic", "ppo+soap (new)=greedy", "champion[temperature=1]"]
    out = json.loads(cli("ladder", *entrants, "--deals", 1, "--json")[1])
    assert not out["left_out"]
    assert "ppo+soap (new)" in json.dumps(out["pairings"])
