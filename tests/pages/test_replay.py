import os
import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import sync_playwright

import lostcities_env as lc
from lostcities_env.evaluation.paired import play_game
from lostcities_env.game.options import Rules
from lostcities_env.pages.replay import replay_page

from helpers import DATA

HOSTILE = "</script><img src=x onerror=alert(1)><!--&amp;/*data*/"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.fixture
def open_page(browser):
    page, trouble = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("request", lambda request: request.url.startswith("file:") or trouble.append(request))

    def open_(path, width=1280):
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(path.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        return page

    yield open_
    page.close()
    assert trouble == []


def hand(page, side):
    return page.locator(f"#{side} .card").evaluate_all("cards => cards.map(card => card.title)")


def names(cards):
    return [f"{lc.game.cards.COLOR_NAMES[color]} {value or 'wager'}" for color, value in cards]


@pytest.mark.parametrize("width", [1280, 360])
def test_the_replay_steps_through_the_states_that_python_computed(cli, tmp_path, open_page, width):
    assert cli("replay", "champion", "--against", "greedy", "--seed", 4, "--colors", 6)[0] == 0
    record, page = (
        play_game("champion", "greedy", Rules(6), 4),
        open_page(tmp_path / "replay.html", width),
    )
    start = record.replay(steps=0).view()
    assert f"{lc.load_agent('champion').probabilities(start).max():.1%}" in page.inner_text(
        ".chosen"
    )

    page.locator("#slider").fill("40")
    page.keyboard.press("ArrowRight")
    game = record.replay(steps=41)
    assert (hand(page, "near"), hand(page, "far")) == (
        names(game.view(0).hand),
        names(game.view(1).hand),
    )
    page.select_option("#viewer", "1")
    assert hand(page, "near") == names(game.view(1).hand)
    assert [title for title in hand(page, "far") if title] == names(game.view(1).opponent_known)
    assert page.locator(".chance").count() == 0  # they would give seat 0's cards away

    page.keyboard.press("End")
    assert page.locator(".total").all_inner_texts() == [str(score) for score in record.scores]
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_names_stay_text_and_a_record_imports_nothing(tmp_path, open_page, monkeypatch):
    (tmp_path / "trap.py").write_text("open('sprung', 'w')")
    monkeypatch.chdir(tmp_path)
    record = replace(lc.Record.load(DATA / "record-v1.json"), agents=(HOSTILE, "trap:agent"))
    (tmp_path / "page.html").write_text(replay_page(record))
    page = open_page(tmp_path / "page.html", 360)
    assert page.text_content("#near .name") == HOSTILE
    assert page.locator("img").count() == 0
    assert not (tmp_path / "sprung").exists()


def test_the_report_compares_runs_even_one_half_way_through_a_row(cli, tmp_path, open_page):
    first, second = (
        shutil.copytree(DATA / "run-v1", tmp_path / name) for name in ("a", "<img src=x>")
    )
    with (second / "metrics.jsonl").open("a") as file:
        file.write('{"turns": 99')
    assert cli("report", first, second)[0] == 0
    page = open_page(tmp_path / "report.html", 360)
    assert page.locator("figure svg").count() == 10
    assert "<img src=x>" in page.inner_text("body")
    assert "against heuristic" in page.inner_text("body")
    assert page.locator("img").count() == 0
