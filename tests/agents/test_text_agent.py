"""A language model as an agent: its retries, its overlapping calls, and its log."""

import json
import random
import threading
import time
from pathlib import Path

import gymnasium
import pytest
from text_models import listed_moves, sure, unsure

import lostcities_env as lc

from helpers import POLICY


class Noting:
    """A model that notes its prompts, and raises in one call if it is told to."""

    def __init__(self, model=sure, fails_at=None, error=ConnectionError):
        self.model, self.fails_at, self.error = model, fails_at, error
        self.answered = []
        self.calls = iter(range(10**9))

    def __call__(self, prompt):
        if next(self.calls) == self.fails_at:
            raise self.error("no answer")
        self.answered.append(prompt)
        return self.model(prompt)


def evaluated(agent, against="heuristic", deals=4, **options):
    result = lc.evaluate(agent, against, deals, rules="small", **options)
    return result.margins.tolist(), result.fallbacks, result.text_turns


def test_it_is_asked_once_for_a_turn_however_it_is_driven():
    model = Noting(lambda prompt: listed_moves(prompt)[-1])
    agent = lc.TextAgent(model)
    game = lc.Game(seed=0)
    for turn in range(6):
        view = game.view()
        words = []
        for _phase in ("card", "draw"):
            action = agent.act(game.view())
            words.append(lc.describe(game.view(), action))
            game.step(action)
        assert (len(model.answered), ", ".join(words)) == (
            turn + 1,
            listed_moves(lc.prompt(view))[-1],
        )

    games = lc.VectorGame(3, seed=0)
    for _ in range(8):
        games.step(lc.batch_actions(agent, games))
    env = gymnasium.make("LostCities-v0", opponent=agent, seat=1)
    env.reset(seed=0)
    assert len(model.answered) == 6 + 3 * 4 + 1


def test_a_bot_behind_the_text_plays_the_bots_own_games():
    bot = lc.load_agent("heuristic")
    views = {}

    def remembering(view):
        views[lc.prompt(view)] = view
        return lc.prompt(view)

    def complete(prompt):
        game = lc.Game.from_view(views[prompt], 0)
        card = bot.act(game.view())
        words = lc.describe(game.view(), card)
        game.step(card)
        return f"{words}, {lc.describe(game.view(), bot.act(game.view()))}"

    agent = lc.TextAgent(complete, prompt=remembering)
    through_text, own = (
        lc.evaluate(one, "random", 2, rounds=3, adjust_luck=True) for one in (agent, bot)
    )
    assert through_text.margins.tolist() == own.margins.tolist()
    assert (through_text.adjusted_margin, through_text.fallbacks) == (own.adjusted_margin, 0)


def test_a_bad_reply_is_asked_again_with_the_reason_and_then_falls_back():
    model = Noting(lambda _prompt: "play red 7, draw purple")
    result = lc.evaluate("greedy", lc.TextAgent(model, name="mute"), 1, rules="tiny")
    turns = result.opponent_text_turns
    assert (len(model.answered), result.opponent_fallbacks, result.fallbacks) == (
        3 * turns,
        turns,
        0,
    )
    assert [prompt.count("Your reply was refused: cannot") for prompt in model.answered[:3]] == [
        0,
        1,
        2,
    ]
    for text in (str(result), repr(result), result._repr_html_()):
        assert f"mute: {turns} of {turns} turns (100.0%) had no legal reply" in text

    learns = lc.TextAgent(lambda prompt: sure(prompt) if "refused" in prompt else "", retries=1)
    assert evaluated(learns, deals=1)[1] == 0


@pytest.mark.parametrize("against", ["random", f"{POLICY}[temperature=1]"], ids=["bot", "sampler"])
def test_the_result_does_not_depend_on_the_concurrency_or_the_timing(against):
    def jittery(prompt):
        time.sleep(random.random() / 1000)
        return unsure(prompt)

    alone = evaluated(lc.TextAgent(unsure), against)
    assert 0 < alone[1] < alone[2]
    assert evaluated(lc.TextAgent(jittery, concurrency=5), against) == alone


@pytest.mark.parametrize("in_mixture", [False, True])
def test_as_many_calls_overlap_as_are_allowed_and_no_more(in_mixture):
    """The first calls return only once three are under way."""
    together = threading.Barrier(3, timeout=20)
    places = threading.BoundedSemaphore(3)
    numbers = iter(range(10**9))

    def complete(prompt):
        assert places.acquire(blocking=False)
        if next(numbers) < 12:
            together.wait()
        time.sleep(0.001)
        places.release()
        return sure(prompt)

    agent = lc.TextAgent(complete, concurrency=3)
    result = lc.evaluate(lc.Mixture([agent]) if in_mixture else agent, agent, 2, rules="small")
    assert (result.text_turns, result.opponent_text_turns) == (28, 28)


def test_progress_moves_with_each_turn():
    in_eval, in_ladder = [], []
    turns = evaluated(lc.TextAgent(sure), deals=2, on_progress=in_eval.append)[2]
    assert (len(in_eval), sorted(in_eval), in_eval[-1]) == (turns + 1, in_eval, 2)
    agents = [lc.TextAgent(sure), "greedy", "random"]
    lc.ladder(agents, 1, rules="small", on_progress=lambda done, _total: in_ladder.append(done))
    assert (len(set(in_ladder)) > 20, sorted(in_ladder), in_ladder[-1]) == (True, in_ladder, 3)


@pytest.mark.parametrize("concurrency", [1, 4])
@pytest.mark.parametrize("error", [ConnectionError, KeyboardInterrupt])
def test_a_stopped_evaluation_goes_on_from_its_log_and_asks_nothing_twice(
    tmp_path, error, concurrency
):
    whole = Noting(unsure)
    expected = evaluated(lc.TextAgent(whole))
    options = {"concurrency": concurrency, "log": tmp_path / "new" / "calls.jsonl", "name": "model"}
    first, second = Noting(unsure, fails_at=30, error=error), Noting(unsure)
    with pytest.raises((lc.AgentError, KeyboardInterrupt), match="no answer"):
        evaluated(lc.TextAgent(first, **options))
    assert len(first.answered) < len(whole.answered)
    assert evaluated(lc.TextAgent(second, **options)) == expected
    assert sorted(first.answered + second.answered) == sorted(whole.answered)


def test_a_log_repeats_a_sampling_model_even_where_games_share_a_prompt(tmp_path):
    model = Noting(lambda prompt: random.choice(listed_moves(prompt)))
    agent = lc.TextAgent(model, concurrency=4, log=tmp_path / "calls.jsonl", name="model")
    first = lc.evaluate(agent, deals=25, rules="tiny")
    assert len(set(model.answered)) < len(model.answered) == first.text_turns
    again = lc.evaluate(agent, deals=25, rules="tiny")
    assert (again.margins.tolist(), len(model.answered)) == (
        first.margins.tolist(),
        first.text_turns,
    )


@pytest.mark.parametrize(
    ("saved_as", "asked_again"),
    [
        (lambda data: data[:-40], 1),
        (lambda data: data[:-1], 0),
        (lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n") + b"\r\n", 0),
    ],
    ids=["torn", "without its last line break", "from Notepad"],
)
def test_only_a_torn_last_line_is_dropped(tmp_path, saved_as, asked_again):
    log = tmp_path / "calls.jsonl"
    evaluated(lc.TextAgent(sure, log=log, name="model"), deals=1)
    log.write_bytes(saved_as(log.read_bytes()))
    for deals, expected in [(1, asked_again), (2, None), (2, 0)]:
        model = Noting()
        evaluated(lc.TextAgent(model, log=log, name="model"), deals=deals)
        assert expected in (None, len(model.answered))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            '{"format": "lostcities-calls", "version": 1, "model": "b"}\n{"tu',
            "the log of 'b', and not of 'a'",
        ),
        (
            '{"format": "lostcities-calls", "version": 1, "model": "a"}\noops\n{"tu',
            "line 2 is not a call",
        ),
        ('{"format": "lostcities-calls", "version": 2, "model": "a"}\n', "its version"),
        ("my notes", "it is not a log"),
    ],
)
def test_another_file_is_refused_and_left_as_it_is(tmp_path, content, message):
    (log := tmp_path / "calls.jsonl").write_text(content)
    with pytest.raises(lc.InputError, match=message):
        lc.TextAgent(sure, log=log, name="a")
    assert log.read_text() == content


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda: lc.TextAgent("gpt"), "complete must be a function"),
        (lambda: lc.TextAgent(sure, concurrency=0), "concurrency must be"),
        (lambda: lc.TextAgent(sure, log="calls.jsonl"), "a log needs the model's name"),
        (lambda: lc.TextAgent(sure, log=".", name="a"), "cannot use . as a log"),
        (lambda: lc.Search(lc.TextAgent(sure), lc.Effort()), "thousands of calls"),
        (lambda: lc.exploitability(lc.TextAgent(sure), rules="tiny"), "at every view"),
        (
            lambda: evaluated(lc.TextAgent(lambda _: None, name="a")),
            "'a' at turn 1.*must be text, not NoneType",
        ),
        (
            lambda: lc.TextAgent(str.encode, name="a").act(lc.Game().view()),
            "'a' .*must be text, not bytes",
        ),
    ],
)
def test_bad_input_is_refused(use, message):
    with pytest.raises(lc.LostCitiesError, match=message):
        use()


def test_every_command_says_how_often_a_model_fell_back(cli):
    game = ["--rules", "small"]
    commands = {
        "eval": (["--deals", 1], lambda result: result),
        "ladder": (["greedy", "--deals", 1], lambda result: result["pairings"][0]),
        "review": (["--against", "greedy", "--deals", 1], lambda result: result["agents"][0]),
    }
    for command, (arguments, part_of) in commands.items():
        line = [command, "text_models:mute", *arguments, *game]
        part = part_of(json.loads(cli(*line, "--json")[1]))
        assert part["fallbacks"] == part["text_turns"] > 0
        assert f"{part['fallbacks']} of {part['fallbacks']} turns (100.0%)" in cli(*line)[1]
    _, _, err = cli("replay", "greedy", "--against", "text_models:mute", *game)
    page = Path("replay.html").read_text("utf-8")
    assert ("(100.0%) had no legal reply" in err, "(100.0%) had no legal reply" in page) == (
        True,
        True,
    )
    assert "<img src=x>" not in page
