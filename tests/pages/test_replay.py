import shutil
from dataclasses import replace

import pytest

import lostcities_env as lc
from lostcities_env.evaluation.luck import course_of
from lostcities_env.evaluation.paired import play_game
from lostcities_env.game.rules import Rules
from lostcities_env.pages.advisers import Adviser
from lostcities_env.pages.labels import labels
from lostcities_env.pages.replay import replay_page

from helpers import DATA, POLICY, SWEPT, in_sight

HOSTILE = "</script><img src=x onerror=alert(1)><!--&amp;/*data*/"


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
    assert page.locator("#players .name").first.text_content() == HOSTILE
    assert page.locator("img").count() == 0
    assert not (tmp_path / "sprung").exists()


def saved(tmp_path, record, **options):
    (tmp_path / "page.html").write_text(replay_page(record, **options))
    return tmp_path / "page.html"


def test_one_players_view_never_names_a_card_that_is_face_down(tmp_path, open_page):
    record = play_game("champion", "champion", Rules(), 0)
    page = open_page(saved(tmp_path, record))
    assert page.inner_text("#move").startswith("champion-v1 (seat 0) will ")
    page.select_option("#viewer", "1")
    assert page.inner_text("#move") == "champion-v1 (seat 0) is to lay a card"


def test_the_controls_agree_with_the_table_after_back(tmp_path, open_page):
    record = play_game("greedy", "random", Rules(), 0)
    page = open_page(saved(tmp_path, record))
    page.evaluate("for (let step = 0; step < 300; step++) show(step % 31)")  # fast scrubbing
    page.locator("#slider").fill("30")
    page.select_option("#viewer", "0")
    page.goto("about:blank")
    page.go_back()
    assert (page.input_value("#viewer"), page.input_value("#slider")) == ("0", "30")
    assert hand(page, "near") == names(record.replay(30).view(0).hand)
    assert page.locator("#far .back").count() > 0


def test_space_presses_the_focused_button_and_else_plays(tmp_path, open_page):
    page = open_page(saved(tmp_path, play_game("greedy", "greedy", Rules(), 0)))
    page.focus("#forward")
    page.keyboard.press("Space")
    assert (page.input_value("#slider"), page.inner_text("#play")) == ("1", "Play")
    page.locator("#forward").blur()
    page.keyboard.press("Space")
    assert page.inner_text("#play") == "Pause"


def test_a_match_states_each_rounds_result_and_the_chart_leads_there(tmp_path, open_page):
    record = play_game("heuristic", "greedy", Rules(rounds=3), 1)
    page = open_page(saved(tmp_path, record))
    assert page.locator("#chart .round").count() == 3
    end = next(n for n in range(len(record.actions)) if record.replay(n).view().round)
    page.locator("#slider").fill(str(end))
    high, low = sorted(record.replay(end).scores, reverse=True)
    assert f"wins round 1, {high} to {low}" in page.inner_text("#move")

    box = page.locator("#chart").bounding_box()
    page.locator("#chart").click(position={"x": box["width"] - 2, "y": 50})
    assert "wins the match" in page.inner_text("#move")
    *_, third, second, first, total = (
        [int(cell) for cell in row.locator("b").all_inner_texts()]
        for row in page.locator(".sheet tr").all()
    )
    assert total == list(record.scores) == [sum(x) for x in zip(first, second, third, strict=True)]


CLIPPED = """() => [...document.querySelectorAll("#table .card b")].filter((number) => {
    const range = document.createRange();
    range.selectNodeContents(number);
    const text = range.getBoundingClientRect();
    const middle = text.top + text.height / 2;
    return [text.left + 1, text.right - 1].some(
        (x) => document.elementFromPoint(x, middle)?.closest(".card") !== number.parentNode);
}).length"""


@pytest.mark.parametrize("size", [(390, 720), (360, 640), (1280, 800)])
def test_every_number_and_the_move_line_are_in_sight(tmp_path, open_page, size):
    discarding = lc.ObservationAgent(lambda _observation, mask: 8 if mask[8] else 16)
    page = open_page(saved(tmp_path, play_game(discarding, "greedy", Rules(6), 2)), *size)
    page.keyboard.press("End")
    assert page.locator(".pile .fan.long").count() > 0
    assert page.evaluate(CLIPPED) == 0
    move, controls = (page.locator(part).bounding_box() for part in ("#move", "nav"))
    assert 0 < move["y"] + move["height"] <= controls["y"]


def test_a_review_marks_the_mistakes_and_keys_jump_between_them(tmp_path, open_page):
    record = play_game("greedy", "heuristic", Rules(), 0)
    review = lc.review(record, seats=[0])
    first, second, *_ = (mistake for mistake in review.mistakes if mistake.step)
    page = open_page(saved(tmp_path, record, review=review))
    assert page.locator("#chart circle").count() == len(review.mistakes)
    page.keyboard.press("Home")
    for key, mistake in (("n", first), ("n", second), ("p", first)):
        page.keyboard.press(key)
        assert f"costs {mistake.cost:.1f}" in page.inner_text("#move")
        assert f"Better: {mistake.better}" in page.inner_text("#move")
    *parts, margin = map(int, page.locator(".share > :last-child").all_inner_texts())
    assert sum(parts) == margin == record.scores[0] - record.scores[1]
    page.select_option("#viewer", "1")
    assert page.locator(".mistake").count() == 0
    assert page.locator("#mistakes .keys").all_inner_texts()[:2] == [
        "heuristic-v1's moves were not judged.",
        "greedy-v1's moves are hidden in this view.",
    ]


@pytest.fixture(scope="module")
def reviewed():
    """A person's game from seat 1, against a run of a sweep."""
    record = play_game("heuristic", "greedy", Rules(colors=6), 5)
    return lc.review(replace(record, agents=(SWEPT[0], "you")))


@pytest.mark.parametrize("size", [(1280, 720), (360, 640), (640, 360)])
def test_a_review_opens_at_your_worst_mistake_with_all_in_sight(
    tmp_path, open_page, reviewed, size
):
    record, own = reviewed.record, [move for move in reviewed.mistakes if move.seat == 1]
    worst = max(own, key=lambda move: move.cost)
    with pytest.warns(UserWarning, match="No probabilities"):
        page = open_page(saved(tmp_path, record, review=reviewed), *size)
    assert page.inner_text("#move").startswith(f"You will {worst.played}, which costs")
    assert hand(page, "near") == names(record.replay(worst.step).view(1).hand)
    assert page.inner_text(".better").startswith(worst.better)
    for part in ("#move", ".better", ".chosen", "#viewer", "#near .hand"):
        assert in_sight(page, part), part
    shares = dict(text.split("\n") for text in page.locator(".share").all_inner_texts())
    assert int(shares["the margin"]) == record.scores[1] - record.scores[0]
    assert int(shares["your mistakes"]) == -round(sum(move.cost for move in own))

    assert set(page.locator(".mistake .name").all_inner_texts()) == {
        "You",
        labels(record.agents)[0],
    }
    page.locator(".mistake").last.click()
    assert page.input_value("#slider") == str(reviewed.mistakes[-1].step)
    assert in_sight(page, "#far .hand")


def test_a_click_beside_a_marks_centre_opens_that_mark(tmp_path, open_page, reviewed):
    page = open_page(
        saved(
            tmp_path,
            reviewed.record,
            advisers=[Adviser(lc.load_agent("champion"))] * 2,
            review=reviewed,
        )
    )
    luck = course_of(reviewed.record, lc.load_agent("champion")).draws
    lucky_steps = [2 * turns + 1 for turns, points in enumerate(luck) if abs(points) >= 8]
    steps = [*(mistake.step for mistake in reviewed.mistakes), *lucky_steps]
    assert min(len(lucky_steps), len(reviewed.mistakes)) > 1
    for mark, step in zip(page.locator("#chart :is(circle, .luck)").all(), steps, strict=True):
        box = mark.bounding_box()
        for offset in (-2, 2):
            page.mouse.click(box["x"] + box["width"] / 2 + offset, box["y"] + box["height"] / 2)
            assert page.input_value("#slider") == str(step)
    was_good = (luck[step // 2] > 0) == (reviewed.record.replay(step).player == 0)
    assert ("A lucky" if was_good else "An unlucky") in page.inner_text("#move")

    page.select_option("#viewer", str(1 - reviewed.record.replay(step).player))
    assert "lucky" not in page.inner_text("#move")
    assert not any(map(page.is_visible, ("#chart", "#expected", "#split")))


def test_a_reload_keeps_the_place_unless_a_turn_was_asked_for(tmp_path, open_page):
    record = play_game("greedy", "greedy", Rules(), 0)
    page = open_page(saved(tmp_path, record))
    for turn, expected in ((None, "7"), (20, "38"), (20, "38")):
        page.locator("#slider").fill("7")
        saved(tmp_path, record, turn=turn)
        page.reload()
        assert page.input_value("#slider") == expected


def test_the_result_of_a_match_between_long_names_is_not_cut_off(tmp_path, open_page):
    record = replace(play_game("greedy", "heuristic", Rules(rounds=3), 0), agents=SWEPT)
    page = open_page(
        saved(tmp_path, record, advisers=[Adviser(lc.load_agent("champion"))] * 2), 360, 640
    )
    page.keyboard.press("End")
    assert "wins the match" in page.inner_text("#move")
    assert in_sight(page, "#move")


@pytest.mark.parametrize(
    ("long", "short"),
    [
        (SWEPT, ["learning_rate=0.01", "learning_rate=0.003"]),
        ((SWEPT[0], SWEPT[0].replace("seed=0", "seed=1")), ["seed=0", "seed=1"]),
        (("you", f"{SWEPT[0]}/policy.safetensors"), ["you", "…learning_rate=0.01,seed=0"]),
        (("a" + "x" * 40, "b" + "x" * 40), ["a" + "x" * 25 + "…", "b" + "x" * 25 + "…"]),
        (("search:champion-v1", "champion-v1"), ["search:champion-v1", "champion-v1"]),
        (("greedy-v1", "greedy-v1"), ["greedy-v1 (seat 0)", "greedy-v1 (seat 1)"]),
    ],
)
def test_short_labels_keep_what_differs(long, short):
    assert labels(long) == short


def test_probabilities_are_those_of_the_weights_that_played(cli, tmp_path):
    lc.load_agent("champion").save("mine.safetensors")
    cli("eval", "mine.safetensors", "--deals", 1, "--save-games", ".")

    def replayed():
        code, _, err = cli("replay", "deal-00000-seat-0.json", "--out", "replay.html")
        return code, '"weighed":' in (tmp_path / "replay.html").read_text(), err

    assert replayed() == (0, True, "")
    shutil.copy(POLICY, "mine.safetensors")
    assert replayed()[:2] == (0, False)
    assert "weights have changed" in replayed()[2]
    (tmp_path / "mine.safetensors").unlink()
    assert "not a policy file in this folder" in replayed()[2]


def test_rules_that_disagree_with_a_record_are_refused(cli):
    record = lc.Record.load(DATA / "record-v1.json")
    assert cli("replay", DATA / "record-v1.json", "--colors", record.colors)[0] == 0
    code, _, err = cli("replay", DATA / "record-v1.json", "--rounds", 4 - record.rounds)
    assert (code, "--rounds is" in err) == (2, True)


def test_without_a_judge_of_its_rules_a_replay_has_no_chart(tmp_path, open_page):
    page = open_page(saved(tmp_path, play_game("greedy", "heuristic", Rules(cost=30), 0)))
    page.keyboard.press("End")
    assert (page.is_visible("#chart"), page.is_visible("#sheet")) == (False, True)


def test_the_page_names_its_judge_as_text(tmp_path, open_page):
    record = play_game("greedy", "heuristic", Rules.of("small"), 0)
    page = open_page(saved(tmp_path, record))
    assert page.inner_text("#legend .judge") == "the judge is champion-small-v1"
    judge = lc.load_agent("champion-small").named("<b>mine</b>")
    (tmp_path / "r.html").write_text(replay_page(record, review=lc.review(record, judge=judge)))
    page = open_page((tmp_path / "r.html").as_uri())
    assert page.inner_text("#mistakes .judge") == "The judge is <b>mine</b>."


def test_in_self_play_each_seats_probabilities_are_its_own(tmp_path, open_page):
    lc.replay(play_game("champion", "champion", Rules(), 0)).save(tmp_path / "page.html")
    page = open_page(tmp_path / "page.html")
    page.locator("#slider").fill("2")
    assert page.inner_text("#weighed").startswith("champion-v1 (seat 1) weighs")


def test_a_match_lists_its_rounds_and_counts_its_turns_as_a_review_does(tmp_path, open_page):
    page = open_page(saved(tmp_path, play_game("greedy", "greedy", Rules(rounds=3), 0), turn=70))
    assert page.inner_text("#stage") == "Round 2 of 3, turn 70 of the match"
    page.locator("#chart .turn", has_text="100").click(force=True)
    assert page.inner_text("#stage") == "Round 3 of 3, turn 100 of the match"
    assert page.locator(".round-result").count() == 3
    page.locator(".round-result").first.click()
    assert "round 1" in page.inner_text("#move")


@pytest.mark.parametrize("size", [(360, 640), (844, 340)])
def test_no_name_breaks_inside_a_number(tmp_path, open_page, size):
    agents = ("runs/some/long/path/rate=0.000312345", "runs/other/place/turns=123456789,a")
    record = replace(play_game("greedy", "greedy", Rules(), 0), agents=agents)
    lc.replay(record).save(tmp_path / "page.html")
    page = open_page(tmp_path / "page.html", *size)
    page.keyboard.press("End")
    numbers = page.locator(".name .number")
    assert set(numbers.all_text_contents()) == {"0.000312345", "123456789"}
    assert max(numbers.evaluate_all("all => all.map(one => one.getClientRects().length)")) == 1
    is_cut = "all => all.some(one => one.scrollWidth > one.clientWidth + 1)"
    assert not page.locator(".who .name").evaluate_all(is_cut)


@pytest.mark.parametrize("size", [(360, 640), (844, 340)])
def test_on_a_phone_the_table_stays_still_and_each_card_can_be_read(
    tmp_path, open_page, reviewed, size
):
    with pytest.warns(UserWarning, match="No probabilities"):
        page = open_page(saved(tmp_path, reviewed.record, review=reviewed), *size)
    heights = "frames.map((_, at) => (show(at), document.querySelector('footer').offsetHeight))"
    assert len(set(page.evaluate(heights))) == 1
    assert all(mark.is_visible() for mark in page.locator("#far .card svg").all())
    number_is_largest = """all => all.every((card) => {
        const size = parseFloat(getComputedStyle(card.querySelector("b")).fontSize);
        return size > card.querySelector("svg").getBoundingClientRect().height;
    })"""
    assert page.locator(".lane .card").evaluate_all(number_is_largest)


def test_a_tie_is_called_one_and_only_wagers_multiply(tmp_path, open_page):
    rules = Rules.of("tiny")
    games = (play_game("random", "random", rules, seed) for seed in range(200))
    tie = next(game for game in games if game.scores[0] == game.scores[1] != 0)
    page = open_page(saved(tmp_path, tie))
    page.keyboard.press("End")
    assert page.inner_text("#move") == f"A tie, {tie.scores[0]} to {tie.scores[1]}"
    assert " - 5" in page.inner_text("#sheet")
    assert "\u00d7" not in page.inner_text("#sheet")
