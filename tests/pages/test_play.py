"""`lostcities play --browser`, with a real server on the loopback address and a real browser."""

import contextlib
import http.client
import json
import shlex
import signal
import socket
import struct
import subprocess
import threading
import urllib.request

import pytest

import lostcities_env as lc
from lostcities_env.evaluation.human_game import HumanGame
from lostcities_env.evaluation.judges import default_judge
from lostcities_env.game.cards import card_name
from lostcities_env.game.rules import Rules
from lostcities_env.pages.play import BrowserGame
from lostcities_env.pages.play_help import help_text
from lostcities_env.pages.server import GameServer

from helpers import COMMAND, SWEPT, deck_with, in_sight
from running import child, wait_until


@pytest.fixture
def serve(tmp_path):
    with GameServer(0) as server:

        def run(game):
            with contextlib.suppress(lc.AgentError):
                server.serve(game)

        def start(against="heuristic", hints="greedy", seat=0, **rules):
            rules, out = Rules.of(**rules), tmp_path / "game.json"
            human = HumanGame(rules, 1, seat, against, hints, out, default_judge(rules))
            server.game = BrowserGame(human)
            server.game.open()
            threading.Thread(target=run, args=[server.game], daemon=True).start()
            return server, human

        yield start
        server.shutdown()


def ask(server, path, body=None, **headers):
    connection = http.client.HTTPConnection(*server.server_address)
    text = body if isinstance(body, str | None) else json.dumps({"game": server.game.id} | body)
    headers = {"Content-Type": "application/json"} | headers
    connection.request("GET" if body is None else "POST", path, text, headers)
    with contextlib.closing(connection):
        response = connection.getresponse()
        return response.status, json.loads(response.read())


def position(game):
    """What a request names, when its page is up to date."""
    return {key: game.state()[key] for key in ("game", "step", "laid")}


def settled(page):
    page.wait_for_selector("body[aria-busy=false]", state="attached")
    return page


def titles(page):
    return page.locator("#near .card").evaluate_all("cards => cards.map(card => card.title)")


def finish(human, agent="greedy"):
    """Plays the person's moves, behind the back of any page."""
    bot = lc.load_agent(agent)
    while not human.game.done:
        human.play_opponent() if human.awaits_opponent else human.step(bot.act(human.view))


def test_a_variant_has_its_own_table_and_help_and_no_review_without_a_judge(serve, open_page):
    server, human = serve(rules="small,bonus=11")
    page = settled(open_page(server.address))
    counts = [page.locator(part).count() for part in (".lane", "#near .card", "#far .card")]
    assert counts == [3, 5, 5]
    assert "numbers less 10" in page.inner_text("#help")
    assert page.inner_text("#example > span") == "(18 - 10) \u00d7 2 = 16"
    assert page.inner_text(".variant") == "small, bonus=11"
    page.keyboard.press("ArrowLeft")
    assert page.get_attribute(".picked", "id") == "card-4"
    finish(human)
    page.reload()
    assert (settled(page).is_visible("#rematch"), page.is_visible("#review")) == (True, False)
    assert "no player here knows the rules small,bonus=11" in page.inner_text("#no-review")


def test_a_match_by_keyboard_with_a_reload(serve, open_page):
    server, human = serve("own_code:Diarist", hints="own_code:Diarist", rounds=3, seat=1)
    page, bot, sheets = settled(open_page(server.address, 640, 480)), lc.load_agent("greedy"), 0
    page.clock.install(time=0)
    page.clock.pause_at(60)
    while not human.game.done:
        if len(human.round_ends) > sheets:
            sheets += 1
            page.keyboard.press("Enter")  # too soon after the draw to be meant for the result
            assert f"round {sheets}," in page.inner_text("#prompt")
            page.clock.run_for(1000)
            page.keyboard.press("Enter")
        if (action := bot.act(human.view)) < 16:
            page.keyboard.type(f"{action % 8 + 1}{'px'[action // 8]}")
        else:
            page.keyboard.press("d")
        settled(page)
        if human.view.turn == 20:
            page.reload()
            assert titles(settled(page)) == list(map(card_name, human.view.hand))
    first, second = human.game.scores
    assert page.inner_text("#prompt").endswith(f"{second} to {first}")
    assert page.locator(".sheet").count() == 3
    assert lc.Record.load(human.saved).scores == (first, second)


def test_a_game_by_taps_on_a_phone_leads_to_its_review_and_to_another(serve, open_page, tmp_path):
    server, human = serve(hints="champion", seat=1)
    page = settled(open_page(server.address, 360, 640))
    page.click("#hint")
    assert "The judge would" in settled(page).inner_text("#message")
    while not human.game.done:
        view, action = human.view, human.hint()
        if action < 16:
            page.click(f"#card-{action % 8}")
            assert page.locator("button.place").count() == 1 + (action % 8 in view.legal_actions)
        page.get_by_label(lc.describe(view, action), exact=True).click()
        settled(page)
    margin = human.game.scores[1] - human.game.scores[0]
    page.click("#review")
    page.wait_for_url("**/review?*", timeout=120_000)
    assert page.locator(".share > :last-child").last.inner_text() == f"{margin:+}"
    assert page.inner_text("#weighed").startswith("the judge weighs")

    page.click("#way-back")
    with settled(page).expect_navigation():
        page.click("#rematch")
    tally = f"Games: {int(margin > 0)} won, {int(margin < 0)} lost; {margin:+} points"
    assert (settled(page).inner_text("#tally"), page.inner_text("#message")) == (tally, "")
    page.keyboard.type("1x")
    settled(page)
    first, second = (lc.Record.load(tmp_path / name) for name in ("game.json", "game-2.json"))
    assert (first.scores, second.agents) == (human.game.scores, first.agents[::-1])
    assert second.decks != first.decks


def test_an_old_tab_makes_no_move_in_a_new_game_and_loads_afresh(serve, open_page, tmp_path):
    server, _ = serve()
    page = settled(open_page(server.address))
    human = HumanGame(Rules(), 2, 0, "random", "greedy", tmp_path / "new.json")
    server.game = BrowserGame(human)  # as a restart on the same port would
    with page.expect_navigation():
        page.keyboard.type("1x")
    assert "out of date" in settled(page).inner_text("#message")
    assert (human.record.actions, page.inner_text("#far .name")) == ((), "random-v1")
    assert titles(page) == list(map(card_name, human.view.hand))


def test_a_hint_in_a_tab_that_is_behind_marks_no_card(serve, open_page):
    server, human = serve()
    page = settled(open_page(server.address))
    for action in (8, 16):
        server.game.move(position(server.game) | {"action": action})
    page.click("#hint")
    assert "another tab" in settled(page).inner_text("#message")
    assert page.locator(".picked").count() == 0
    assert titles(page) == list(map(card_name, human.view.hand))


def test_keys_typed_ahead_all_count_and_a_second_p_draws_nothing(serve, open_page):
    server, human = serve("greedy", colors=6)
    own = [(0, 2), (0, 3), (0, 4), *((5, value) for value in range(2, 7))]
    human.game = lc.Game(colors=6, decks=[deck_with(own, [(1, 2), (1, 3)], colors=6)])
    page = settled(open_page(server.address))
    with server.game._moving:  # no answer comes until all the keys are typed
        page.keyboard.type("8xd1pp")
    wait_until(lambda: page.evaluate("!busy && state.step === 5"))
    assert human.record.actions[:2] + human.record.actions[4:] == (15, 16, 0)
    assert human.view.piles[5] == (6,)
    assert page.evaluate("document.activeElement.id") == "deck"
    page.keyboard.press("u")
    new = settled(page).locator(".card:has(.badge)")
    assert new.get_attribute("title") == "purple 6"
    assert page.locator(".card:focus, .picked").count() == 0


def test_a_blocked_pile_says_why(serve, open_page):
    server, human = serve()
    page, (color, _) = settled(open_page(server.address)), human.view.hand[0]
    page.keyboard.type("1x")
    settled(page).click(f"#pile-{color}")
    assert "cannot be taken straight back" in page.inner_text("#message")
    assert len(human.record.actions) == 1


@pytest.mark.parametrize("size", [(360, 640), (640, 360)])
def test_a_phone_shows_the_hand_and_scores_that_can_be_read(serve, open_page, size):
    server, _ = serve(lc.load_agent("greedy").named(SWEPT[0]), colors=6, seat=1)
    page = settled(open_page(server.address, *size))
    assert all(in_sight(page, part) for part in ("#near .hand", "#far .hand", "#prompt", "#hint"))
    points = page.locator(".points").first
    assert points.evaluate("points => parseFloat(getComputedStyle(points).fontSize)") >= 13


def test_a_link_from_another_page_opens_the_game(serve, open_page, tmp_path):
    server, human = serve()
    (tmp_path / "link.html").write_text(f"<a href='{server.address}'>play</a>")
    page = open_page(tmp_path / "link.html")
    page.click("a")
    settled(page).keyboard.type("1x")
    settled(page)
    assert human.record.actions == (8,)


@pytest.mark.filterwarnings("ignore:.*champion-v1")
def test_a_tab_that_leaves_during_the_review_prints_nothing(serve, capfd):
    server, human = serve(rules="small,cost=30")
    finish(human)
    threads = threading.active_count()
    body = json.dumps({"game": server.game.id, "step": len(human.record.actions)})
    with contextlib.closing(http.client.HTTPConnection(*server.server_address)) as connection:
        connection.request("POST", "/review", body, {"Content-Type": "application/json"})
        connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        wait_until(lambda: server.game.state()["reviewed"])
    wait_until(lambda: server.game.review_pages and threading.active_count() <= threads)
    assert capfd.readouterr().err == ""


def test_the_game_is_served_while_the_opener_waits_for_its_browser(cli, monkeypatch):
    def text_browser(address):
        try:
            with urllib.request.urlopen(address, timeout=10) as response:
                pages.append(response.read().decode())
        finally:
            has_left.set()

    def serve_until_it_leaves(server, _poll_interval=0.5):
        server.timeout = 0.05
        while not has_left.is_set():
            server.handle_request()

    pages, has_left = [], threading.Event()
    monkeypatch.setattr(GameServer, "serve_forever", serve_until_it_leaves)
    monkeypatch.setattr("typer.launch", text_browser)
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    assert cli("play", "--browser", "--against", "greedy")[0] == 0
    assert "How to play" in pages[0]


def test_the_page_is_told_nothing_that_is_hidden(tmp_path):
    own = [(0, value) for value in range(2, 10)]
    told = []
    for other in ([(1, 2), (1, 3)], [(2, 2), (2, 3)]):
        human = HumanGame(Rules(), 0, 0, "greedy", "champion", tmp_path / "game.json")
        human.game = lc.Game(decks=[deck_with(own, other)])
        game = BrowserGame(human)
        told.append([game.page(), game.state(), game.hint({"game": game.id, "step": 0})])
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
        ("/move", {"action": 8, "step": 0, "game": "another"}, "stale"),
        ("/review", {"step": 0}, "the game's end"),
        ("/rematch", {"step": 0}, "the game's end"),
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


def test_not_even_the_page_is_sent_to_a_site_that_points_its_name_here(serve):
    assert ask(serve()[0], "/", Host="other.example")[0] == 403


def test_an_opponent_that_raises_is_named_and_the_game_is_saved(cli, monkeypatch, tmp_path):
    def play_two_turns(server):
        for action in (8, 16, 8, 16):
            answers.append(ask(server, "/move", position(server.game) | {"action": action}))

    def serve_with_a_player(server, game, serve=GameServer.serve):
        server.game = game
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
    assert "'own_code:Fragile' at turn 4" in answers[-1][1]["error"]
    assert len(lc.Record.load(tmp_path / "game.json").actions) == 6


def test_a_port_in_use_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        code, _, err = cli("play", "--browser", "--port", port := taken.getsockname()[1])
    assert (code, f"cannot listen on port {port}" in err) == (2, True)


def test_the_printed_command_revives_the_old_tab_with_its_tally(open_page, tmp_path):
    options = {"cwd": tmp_path, "stdout": subprocess.PIPE, "text": True}
    with child(
        [*COMMAND, "play", "--browser", "--against=greedy", "--tally=12,-5"], **options
    ) as first:
        page = settled(open_page(first.stdout.readline().strip()))
        page.keyboard.type("1xd")
        wait_until(lambda: page.evaluate("!busy && state.step === 4"))
        first.send_signal(signal.SIGTERM)
        printed = first.stdout.read().partition("To go on with it: ")[2].strip()
    page.keyboard.type("1x")
    assert settled(page).inner_text("#message").endswith(f"run: {printed}")

    with child([*COMMAND, *shlex.split(printed)[1:]], **options):
        page.wait_for_selector("#message:has-text('You go on with the game')", timeout=60_000)
        assert page.inner_text("#tally") == "Games: 1 won, 1 lost; +7 points"
        page.keyboard.type("1x")
        settled(page)
        twice = subprocess.run(
            [*COMMAND, *shlex.split(printed)[1:]], stderr=subprocess.PIPE, **options
        )
        assert "being served already" in twice.stderr
    (saved,) = tmp_path.glob("*.json")
    assert len(lc.Record.load(saved).actions) == 5


def test_a_stop_between_games_prints_the_next_one_with_the_tally(cli, monkeypatch):
    def play_a_game(server, game):
        games.append(game)
        if len(games) == 1:
            finish(game.human)
        signal.raise_signal(signal.SIGHUP)

    games = []
    monkeypatch.setattr(GameServer, "serve", play_a_game)
    ignored = signal.signal(signal.SIGHUP, lambda *_: pytest.fail("the hang-up was not taken"))
    try:
        command = ["play", "--browser", "--against=greedy", "--rules=small", "--tally=7"]
        for _ in range(3):
            code, out, _ = cli(*command)
            assert code == 0
            command = shlex.split(out.partition("To go on with it: ")[2])[1:]
    finally:
        signal.signal(signal.SIGHUP, ignored)
    first, *later = games
    for game in later:
        assert game.state()["margins"] == [7, first.human.margin]
        assert (game.human.seat, game.human.opponent.name) == (1, "greedy-v1")
        assert game.human.game.rules == Rules.of("small")


def test_a_game_with_no_move_yet_keeps_its_seat_and_the_tally(serve):
    server, human = serve(seat=1)
    finish(human)
    server.game.rematch(position(server.game))
    command = server.game.state()["resume"].split()
    assert {"--seat=0", "--against=heuristic-v1", f"--tally={human.margin}"} <= set(command)


def resumed(human):
    """The game as a new process would serve it."""
    human.save()
    again = HumanGame(human.game.rules, 9, human.seat, "heuristic", "greedy", human.saved)
    again.judge = human.judge
    again.resume(lc.Record.load(human.saved), human.saved)
    return BrowserGame(again)


def test_the_first_move_in_the_old_tab_counts_after_a_resume(serve, open_page):
    server, human = serve()
    page = settled(open_page(server.address))
    page.keyboard.type("2xz1x")
    wait_until(lambda: page.evaluate("!busy && state.laid === 8"))
    server.game = resumed(human)
    page.keyboard.press("d")
    assert settled(page).inner_text("#message") == ""
    assert server.game.human.record.actions[:2] == (8, 16)
    page.goto("about:blank")
    assert settled(open_page(server.address)).inner_text("#message") == ""


def test_a_resume_brings_back_no_sheet_that_was_put_away(serve, open_page):
    server, human = serve(rules="small,rounds=3")
    bot = lc.load_agent("greedy")
    while not human.round_ends or human.awaits_opponent:
        human.play_opponent() if human.awaits_opponent else human.step(bot.act(human.view))
    page = settled(open_page(server.address))
    page.click("#next")
    server.game = resumed(human)
    page.reload()
    assert not settled(page).is_visible("#next")
    page.goto("about:blank")
    assert not settled(open_page(server.address)).is_visible("#next")


def test_after_a_failed_save_the_page_does_not_say_that_it_saves(serve, open_page):
    server, human = serve()
    page = settled(open_page(server.address))
    page.keyboard.type("1x")
    assert "Each move is saved" in settled(page).inner_text("#saving")
    human.saved.unlink()
    human.saved.mkdir()
    page.keyboard.press("d")
    text = settled(page).inner_text("body")
    assert ("could not be saved" in text, "Each move is saved" in text) == (True, False)


def test_the_keys_act_on_the_card_that_has_the_focus_and_z_takes_it_back(serve, open_page):
    server, human = serve()
    page, before = settled(open_page(server.address)), human.view
    for key in ("Tab", "ArrowRight", "Shift+Tab", "Tab", "3", "Tab", "Shift+Tab"):
        page.keyboard.press(key)
        assert page.locator(".card:focus:not(.picked)").count() == 0
    assert page.get_attribute(".card:focus", "id") == "card-2"
    page.keyboard.press("p")
    assert (settled(page).is_visible("#take-back"), human.view.laid) == (True, before.hand[2])
    page.keyboard.press("z")
    assert (settled(page).is_visible("#take-back"), human.view) == (False, before)
    assert lc.Record.load(human.saved).actions == ()
    assert "just laid" in ask(server, "/take_back", {"step": 0})[1]["error"]
    ask(server, "/move", {"action": 8, "step": 0})
    assert "stale" in ask(server, "/move", {"action": 16, "step": 1, "laid": 2})[1]["error"]


def test_a_card_that_is_taken_back_leaves_no_trace(tmp_path):
    human, bot = (
        HumanGame(Rules(rounds=3), 0, 0, "random", "greedy", tmp_path),
        lc.load_agent("random", 0),
    )
    while not human.game.done:
        if human.awaits_opponent:
            human.play_opponent()
            continue
        before = human.game.view(0), human.game.view(1), human.record
        if before[0].phase == "card":
            human.step(bot.act(before[0]))
            human.take_back()
            assert (human.game.view(0), human.game.view(1), human.record) == before
        human.step(bot.act(before[0]))
    assert human.record.replay().scores == human.game.scores


@pytest.mark.parametrize("size", [(1280, 800), (360, 640), (844, 340)])
def test_no_button_comes_up_where_hint_was_and_each_total_is_on_its_side(serve, open_page, size):
    server, human = serve(rules="small,bonus=11")
    page = settled(open_page(server.address, *size))
    own, other = (page.locator(f"#{side} .total").bounding_box()["x"] for side in ("near", "far"))
    assert own < page.locator(".deck").bounding_box()["x"] < other
    assert all(in_sight(page, f"#{side} .name") for side in ("near", "far"))
    assert in_sight(page, "#help h2")
    box = page.locator("#hint").bounding_box()
    finish(human)
    page.reload()
    assert (settled(page).locator("#hint").bounding_box(), in_sight(page, "#rematch")) == (
        box,
        True,
    )
    assert page.evaluate("document.activeElement.id") != "rematch"
    assert in_sight(page, ".sheet .sum")


def test_the_page_says_when_the_opponent_is_thinking(serve, open_page):
    server, _ = serve()
    page = settled(open_page(server.address))
    page.keyboard.type("1x")
    settled(page)
    with server.game._moving:
        page.keyboard.press("d")
        assert page.inner_text("#prompt") == "Your opponent is thinking"
    assert "choose a card" in settled(page).inner_text("#prompt")


@pytest.mark.parametrize(
    ("rules", "said", "unsaid"),
    [
        ("standard", ["2 to 10, and three wagers", "four times", "wagers included", "face up"], []),
        ("small", ["2 to 7, and two wagers", "two triple it.", "5 or more"], ["four"]),
        ("wager_cards=0", ["2 to 10."], ["wager", "multiplied"]),
        ("max_value=5,piles_close_after=0", ["from the deck."], ["extra", "face up"]),
    ],
)
def test_the_rules_text_follows_the_rules(rules, said, unsaid):
    text = " ".join(" ".join(paragraph) for paragraph in help_text(Rules.of(rules)))
    assert [words for words in said + unsaid if words in text] == said
