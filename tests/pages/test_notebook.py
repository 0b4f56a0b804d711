import base64
import re

import nbclient
import nbformat
import pytest
from matplotlib.figure import Figure

import lostcities_env as lc
from lostcities_env.evaluation.paired import play_game
from lostcities_env.training import Run, compare, train

from helpers import ROOT, TINY, deck_with
from running import logged_run

HOSTILE = "<img src=x onerror=alert(1)>"


def test_the_tour_runs_and_each_thing_shows_itself(tmp_path, open_page):
    notebook = nbformat.read(ROOT / "docs" / "tour.ipynb", 4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in cells)
    for cell in cells:
        cell.source = cell.source.replace("2_000_000", "30_000").replace("250_000", "10_000")
        cell.source = re.sub(r"deals=\d+", "deals=10", cell.source)
        cell.source = cell.source.replace("lc.review(record)", "lc.review(record, seats=[0])")
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()

    printed = "".join(output.get("text", "") for cell in cells for output in cell.outputs)
    assert [line for line in printed.splitlines() if "compiling the game core" not in line] == []
    shown = [[output.data for output in cell.outputs if "data" in output] for cell in cells]
    _, (game,), _, (bar, run), (_, comparison), (result,), (ladder,), (review,), (replay,) = shown
    assert "100%: wins" in bar["text/plain"]
    assert "<img" in run["text/html"]
    for one in (game, comparison, result, ladder, review, replay):
        assert len(one["text/plain"]) < 200
    assert all("<table" in one["text/html"] for one in (comparison, result, ladder, review))

    (tmp_path / "cells.html").write_text(game["text/html"] + replay["text/html"])
    table, page = open_page(tmp_path / "cells.html").frames[1:]
    assert table.locator("#near .card").count() == 8
    assert table.inner_text("#status").startswith("Turn 21")
    assert page.locator("#chart polyline").count() == 1


def test_a_game_and_a_view_show_no_hidden_card():
    own = [(0, value) for value in range(2, 10)]
    games = [lc.Game(decks=[deck_with(own, [(color, 2)])]) for color in (1, 2)]
    assert games[0]._repr_html_() == games[1]._repr_html_() == games[1].view()._repr_html_()
    assert games[0].view(1)._repr_html_() != games[1].view(1)._repr_html_()


def test_names_stay_text(tmp_path):
    agent = lc.load_agent("greedy").named(HOSTILE)
    logged_run(tmp_path / HOSTILE, {})
    things = [lc.evaluate(agent, deals=1), lc.ladder([agent, "random"], 1), compare(tmp_path)]
    for html in (thing._repr_html_() for thing in things):
        assert ("&lt;img src=x" in html, "<img src=x" in html) == (True, False)


def test_a_run_and_a_comparison_plot_any_metric(tmp_path):
    run = logged_run(tmp_path / "a", {})
    assert isinstance(figure := run.plot(), Figure)
    assert [axes.get_ylabel() for axes in figure.axes] == ["win rate", "score", "wagers"]
    assert list(compare(run).plot("kl").axes[0].lines[0].get_ydata()) == [0.01] * 40
    assert base64.b64encode(figure._repr_png_())[:20].decode() in run._repr_html_()
    with pytest.raises(lc.InputError, match="Did you mean 'score'"):
        run.plot("scores")
    assert Run(tmp_path / "none")._repr_html_() is None


def test_a_replay_refuses_what_is_not_its_own(tmp_path):
    record, other = (play_game("greedy", "greedy", lc.Rules.of("small"), seed) for seed in (0, 1))
    assert '"judge":"champion-small-v1"' in lc.replay(record, review=True).html
    with pytest.raises(lc.InputError, match="its own record"):
        lc.replay(record, lc.review(other, seats=[]))
    with pytest.raises(lc.InputError, match=r"game\.record\(\)"):
        lc.replay(lc.Game())
    with pytest.raises(lc.InputError, match=r"end it in \.html"):
        lc.replay(record).save(tmp_path / "game.json")


def test_train_shows_one_bar_or_nothing(tmp_path, capfd, monkeypatch):
    train(TINY, tmp_path / "piped")
    assert capfd.readouterr() == ("", "")
    monkeypatch.setenv("FORCE_COLOR", "1")  # as a notebook's kernel does
    train(TINY, tmp_path / "forced")
    assert capfd.readouterr() == ("", "")
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    train(TINY, tmp_path / "silent", progress=False)
    assert capfd.readouterr() == ("", "")
    train(TINY, tmp_path / "bar")
    err = capfd.readouterr().err
    assert ("wins" in err, err.count("\n")) == (True, 1)


def test_messages_name_arguments_in_python_and_flags_in_a_command(cli, tmp_path):
    train(TINY, "run")
    with pytest.raises(lc.InputError, match="Pass resume=True") as refusal:
        train(TINY, "run")
    assert "--" not in str(refusal.value)
    assert "Pass --resume" in cli("train", "quick", "--out", "run")[2]
    with pytest.raises(lc.InputError) as refusal:
        train(TINY, "run", {"seed": 1}, resume=True)
    assert eval(str(refusal.value).partition("To go on: ")[2]).stopped == "budget spent"
