"""`lostcities play --browser`, with a real server on the loopback address and a real browser."""

import contextlib
import http.client
import json
import socket
import threading

import pytest

import lostcities_env as lc
from lostcities_env.game.cards import card_name
from lostcities_env.game.rules import Rules
from lostcities_env.pages.human_game import HumanGame
from lostcities_env.pages.play import BrowserGame
from lostcities_env.pages.server import GameServer

from helpers import deck_with


@pytest.fixture
def serve(tmp_path):
    with GameServer(0) as server:

        def run(game):
            with contextlib.suppress(lc.AgentError):
                server.serve(game)

        def start(against="heuristic", hints="greedy", seat=0, **rules):
            human = HumanGame(Rules.of(**rules), 1, seat, against, hints, tmp_path / "game.json")
            threading.Thread(target=run, args=[BrowserGame(human)], daemon=True).start()
            return server, human

        yield start
        server.shutdown()


def ask(server, path, body=None, **headers):
    connection = http.client.HTTPConnection(*server.server_address)
    text = body if isinstance(body, str | None) else json.dumps(body)
    headers = {"Content-Type": "application/json"} | headers
    connection.request("GET" if body is None else "POST", path, text, headers)
    with contextlib.closing(connection):
        response = connection.getresponse()
        return response.status, json.loads(response.read())


def settled(page):
    page.wait_for_selector("body[aria-busy=false]", state="attached")
    return page


@pytest.mark.filterwarnings("ignore:.*was trained on the rules")
def test_a_variant_has_its_own_table_help_and_hint(serve, open_page):
    server, _ = serve(hints="champion", rules="small")
    page = settled(open_page(server.address))
    assert [page.locator(part).count() for part in (".lane", "#near .card", "#far .card")] == [
        3,
        5,
        5,
    ]
    assert "less 10, times one more than its wagers, and 10 more for 5 cards" in page.inner_text(
        "aside"
    )
    assert page.inner_text(".variant") == "small"
    page.keyboard.press("ArrowLeft")
    assert page.get_attribute(".picked", "id") == "card-4"
    page.click("#hint")
    assert "was trained on the rules standard, and not on small" in settled(page).inner_text(
        "#message"
    )


def test_a_match_by_keyboard_with_a_reload(serve, open_page):
    server, human = serve("own_code:Diarist", hints="own_code:Diarist", rounds=3, seat=1)
    page, bot, sheets = settled(open_page(server.address, 640, 480)), lc.load_agent("greedy"), 0
    while not human.game.done:
        if len(human.round_ends) > sheets:
            sheets += 1
            assert f"round {sheets}," in page.inner_text("#prompt")
            page.keyboard.press("Enter")
        if (action := bot.act(human.view)) < 16:
            page.keyboard.type(f"{action % 8 + 1}{'px'[action // 8]}")
        else:
            page.keyboard.press("d")
        settled(page)
        if human.view.turn == 20:
            page.reload()
            cards = settled(page).locator("#near .card")
            titles = cards.evaluate_all("cards => cards.map(card => card.title)")
            assert titles == list(map(card_name, human.view.hand))
    first, second = human.game.scores
    assert page.inner_text("#prompt").endswith(f"{second} to {first}")
    assert page.locator(".sheet").count() == 3
    assert lc.Record.load(human.saved).scores == (first, second)


def test_a_game_by_taps_on_a_phone_ends_with_its_review(serve, open_page):
    server, human = serve(hints="champion")
    page = settled(open_page(server.address, 360, 640))
    page.click("#hint")
    assert "champion-v1 would" in settled(page).inner_text("#message")
    while not human.game.done:
        view, action = human.view, human.hint()
        if action < 16:
            page.click(f"#card-{action % 8}")
            assert page.locator("button.place").count() == 1 + (action % 8 in view.legal_actions)
        page.get_by_label(lc.describe(view, action), exact=True).click()
        settled(page)
    page.click("#review")
    page.wait_for_url("**/review", timeout=120_000)
    assert "the luck of the draws" in page.inner_text("#split")


def test_the_page_is_told_nothing_that_is_hidden(tmp_path):
    own = [(0, value) for value in range(2, 10)]
    told = []
    for other in ([(1, 2), (1, 3)], [(2, 2), (2, 3)]):
        human = HumanGame(Rules(), 0, 0, "greedy", "champion", tmp_path / "game.json")
        human.game = lc.Game(decks=[deck_with(own, other)])
        game = BrowserGame(human)
        told.append([game.page(), game.state(), game.hint({})])
    assert told[0] == told[1]


@pytest.mark.parametrize(
    ("path", "body", "reason"),
    [
        ("/move", {"action": 16, "step": 0}, "laid first"),
        ("/move", {"action": 8, "step": 2}, "stale"),
        ("/move", {"action": "8", "step": 0}, "must be an integer"),
        ("/move", {"action": 8}, "step must be"),
        ("/move", "{oops", "application/json"),
        ("/move", "[" * 2000, "at most 1024 bytes"),
        ("/review", {}, "the game's end"),
    ],
)
def test_a_bad_request_gets_a_reason_and_changes_nothing(serve, path, body, reason):
    server, _ = serve()
    before = ask(server, "/state")
    status, answer = ask(server, path, body)
    assert (status, reason in answer["error"]) == (400, True)
    assert ask(server, "/state") == before


@pytest.mark.parametrize(
    "header",
    [
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Host": "other.example"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_requests_from_another_site_are_refused(serve, header):
    server, human = serve()
    assert server.server_address[0] == "127.0.0.1"
    assert ask(server, "/state", **header)[0] == 403
    assert ask(server, "/move", {"action": 8, "step": 0}, **header)[0] == 403
    assert human.record.actions == ()


def test_an_opponent_that_raises_is_named_and_the_game_is_saved(cli, monkeypatch, tmp_path):
    def play_two_turns(server):
        for step, action in ((0, 8), (1, 16), (4, 8), (5, 16)):
            answers.append(ask(server, "/move", {"action": action, "step": step}))

    def serve_with_a_player(server, game, serve=GameServer.serve):
        (player := threading.Thread(target=play_two_turns, args=[server])).start()
        try:
            serve(server, game)
        finally:
            player.join()

    answers = []
    monkeypatch.setattr(GameServer, "serve", serve_with_a_player)
    code, out, err = cli("play", "--browser", "--port", 0, "--against", "own_code:Fragile")
    assert (code, out.startswith("http://127.0.0.1:"), "ZeroDivisionError" in err) == (
        2,
        True,
        True,
    )
    assert "'own_code:Fragile' at turn 3" in answers[-1][1]["error"]
    assert len(lc.Record.load(tmp_path / "game.json").actions) == 6


def test_a_port_in_use_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        code, _, err = cli("play", "--browser", "--port", port := taken.getsockname()[1])
    assert (code, f"cannot listen on port {port}" in err) == (2, True)
