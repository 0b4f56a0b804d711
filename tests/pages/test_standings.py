"""`report` on the folders of benchmarks, whose results are written here by hand."""

import csv
import json
import re
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from lostcities_env.benchmark import TASKS
from lostcities_env.evaluation.statistics import interquartile_mean
from lostcities_env.training import compare

from running import logged_run

TASK = "small-300k-v1"
STRONG = [0.70, 0.72, 0.71]
WEAK = [0.01, 0.03, 0.02]


def benchmark_at(folder, win_rates, tasks=(TASK,), **changes):
    seeds = range(len(win_rates))
    entry = {
        "win_rates": win_rates,
        "margins": [300 * rate - 200 for rate in win_rates],
        "seeds": list(seeds),
        "turns": [300_000 for _ in seeds],
        "seconds": [7.0 for _ in seeds],
        "curve": {"turns": [1, 2], "win_rates": [[0, rate] for rate in win_rates], "deals": "mine"},
        "command": "",
        "version": "0.5.0",
        "provenance": {},
        "config": {},
    }
    folder = Path(folder)
    for task in tasks:
        (folder / task).mkdir(parents=True)
    (folder / "results.json").write_text(json.dumps(dict.fromkeys(tasks, entry | changes)))
    return folder


def rows_of(*folders, task=TASK, **options):
    rows = compare(*folders, **options).to_list()
    return {row["name"]: row for row in rows if row["task"] == task}


def test_a_row_has_the_numbers_of_the_results_and_the_references_are_rows_too(tmp_path):
    rows = rows_of(benchmark_at(tmp_path / "idea", STRONG))
    references = TASKS[TASK].references
    assert list(rows) == ["idea", *references, "greedy-v1", "heuristic-v1", "champion-small-v1"]
    for name, rates in [("idea", STRONG), ("quick", references["quick"]["win_rates"])]:
        interval = stats.t.interval(0.95, len(rates) - 1, np.mean(rates), stats.sem(rates))
        assert rows[name]["win_rate"] == pytest.approx(np.mean(rates))
        assert rows[name]["win_rate_ci"] == pytest.approx(interval)
    assert rows["idea"]["margin"] == pytest.approx(13)


def test_a_verdict_speaks_of_the_users_method_and_players_are_not_tested(tmp_path):
    quick = TASKS[TASK].references["quick"]["win_rates"]
    folders = [
        benchmark_at(tmp_path / name, rates)
        for name, rates in {"idea": STRONG, "less": WEAK, "same": quick, "lone": [0.9]}.items()
    ]
    rows = rows_of(*folders)
    verdicts = [rows[name]["verdict"] for name in ("idea", "less", "lone", "quick", "greedy-v1")]
    assert verdicts == ["the baseline", "less is worse", "needs more seeds", "idea is better", None]
    assert rows["less"]["difference"] == pytest.approx(-0.69)
    assert rows_of(folders[1])["quick"]["verdict"] == "less is worse"
    assert rows_of(*folders, baseline=folders[1])["idea"]["verdict"] == "idea is better"

    rows = rows_of(*folders, baseline="quick")
    verdicts = [rows[name]["verdict"] for name in ("idea", "same", "quick", "plain")]
    assert verdicts == ["idea is better", "not told apart", "the baseline", None]
    welch = stats.ttest_ind(STRONG, quick, equal_var=False)
    assert rows["idea"]["p"] == pytest.approx(3 * welch.pvalue)


def test_every_output_has_the_same_digits(cli, open_page):
    benchmark_at("idea", [0.5149, 0.5263, 0.5256], TASKS)
    files = ["--csv=table.csv", "--latex=table.tex", "--out=page.html"]
    rows = json.loads(cli("report", "idea", "--json")[1])
    text = cli("report", "idea", *files)[1]
    page = open_page(Path("page.html").absolute())
    notebook = re.sub("<tr>", "\n", compare("idea")._repr_html_())
    outputs = [text, Path("table.tex").read_text().replace("$", ""), notebook]
    outputs.append("\n".join(page.locator("tbody tr").all_text_contents()))
    for row in rows:
        low, high = (100 * end for end in row["win_rate_ci"])
        cells = [row["name"], f"{100 * row['win_rate']:.1f} ({low:.1f} to {high:.1f})"]
        if row["margin"] is not None:
            cells.append("{:+z.1f} ({:+z.1f} to {:+z.1f})".format(row["margin"], *row["margin_ci"]))
        line = ".*".join(map(re.escape, [*cells, row["verdict"] or ""]))
        for output in outputs:
            assert re.search(line, re.sub("<[^>]*>", "", output)), (row, output)
    with open("table.csv", newline="") as file:
        for row, record in zip(rows, csv.DictReader(file), strict=True):
            columns = ("win_rate", "win_rate_low", "win_rate_high")
            assert [float(record[key]) for key in columns] == [row["win_rate"], *row["win_rate_ci"]]
            assert float(record["margin"] or "inf") == (
                row["margin"] if record["margin"] else np.inf
            )
    assert page.locator("figure svg").count() == len(TASKS)


def test_the_terminals_table_fits_100_columns_whatever_the_names(cli):
    long = "an idea with a name that is far too long for a table of this width"
    benchmark_at(long, WEAK, TASKS)
    benchmark_at("other", [0.0, 1.0], TASKS)
    lines = cli("report", long, "other", "--csv=table.csv")[1].splitlines()
    assert max(map(len, lines)) <= 100
    assert f"#1 is {long}" in lines
    assert any(line.startswith("quick ") and line.endswith("#1 is worse") for line in lines)


def test_names_stay_text_and_never_pass_for_a_reference(cli, open_page):
    names = ["=1+$a_b$<img src=x>", "quick", "a/idea", "b/idea"]
    for name in names:
        benchmark_at(name, STRONG)
    assert list(rows_of(*names))[:4] == [names[0], "./quick", "a/idea", "b/idea"]
    assert rows_of(*names, baseline="quick")["quick"]["verdict"] == "the baseline"
    assert rows_of(*names, baseline="./quick")["./quick"]["verdict"] == "the baseline"
    assert cli("report", *names, "--csv=t.csv", "--latex=t.tex", "--out=page.html")[0] == 0
    assert f",'{names[0]}," in Path("t.csv").read_text()
    assert r"=1+\$a\_b\$\textless{}img" in Path("t.tex").read_text()
    assert open_page(Path("page.html").absolute(), 360).locator("img").count() == 0


def test_the_interquartile_mean_is_rliables():
    """rliable 1.2.0 gave these values, by `get_interval_estimates` with 20,000 samples."""
    scores = [
        [0.303, 0.308, 0.303, 0.287, 0.309],
        [0.363, 0.335, 0.366, 0.36, 0.358],
        [0.401, 0.426, 0.366, 0.392, 0.378],
        [0.489, 0.453, 0.431, 0.399, 0.433],
        [0.501, 0.477, 0.608, 0.584, 0.274],
        [0.358, 0.532, 0.507, 0.572, 0.572],
        [0.854, 0.467, 0.555, 0.845, 0.678],
    ]
    mean, interval = interquartile_mean(np.array(scores))
    assert mean == pytest.approx(0.42626316)
    assert interval == pytest.approx((0.40184211, 0.45210526), abs=0.001)


def test_one_line_sums_up_a_method_only_if_it_ran_every_task(tmp_path):
    whole = benchmark_at(tmp_path / "whole", [0.1, 0.5, 0.5, 0.6], TASKS)
    part = benchmark_at(tmp_path / "part", STRONG, list(TASKS)[1:])
    assert rows_of(part, task="all tasks") == {}
    overall = rows_of(whole, part, task="all tasks")
    assert (overall["whole"]["win_rate"], "part" in overall, "sb3" in overall) == (
        0.5,
        False,
        False,
    )


def test_the_figure_has_curves_and_players_and_no_type_3_font(tmp_path):
    figure = compare(benchmark_at(tmp_path / "idea", STRONG)).plot()
    (axes,) = figure.axes
    assert list(axes.lines[0].get_ydata()) == pytest.approx([0, 0.71])
    levels = {text.get_text(): text.xy[1] for text in axes.texts}
    assert levels == {name: score["win_rate"] for name, score in TASKS[TASK].players.items()}
    assert "Curves: mine" in figure.get_suptitle()
    figure.savefig(tmp_path / "figure.pdf")
    fonts = set(re.findall(rb"/Subtype /(Type\d)", (tmp_path / "figure.pdf").read_bytes()))
    assert fonts == {b"Type0"}


def test_any_path_to_a_benchmark_gives_its_score_and_its_runs_say_that_they_do_not(cli):
    benchmark_at("all/idea", STRONG, [TASK, "standard-50k-v1"])
    runs = [logged_run(Path(f"all/idea/{TASK}/seed={seed}"), {"seed": seed}) for seed in (0, 1)]
    for path in ("all", "all/idea/results.json", f"all/idea/{TASK}"):
        assert rows_of(path)["idea"]["win_rate"] == pytest.approx(0.71)
    assert list(compare(f"all/idea/{TASK}").by_task) == [TASK]
    assert compare(*runs).groups[0].name == f"{TASK} (not the task's score)"


def test_a_task_without_scores_is_named_and_a_sweeps_own_results_file_is_no_benchmark(cli):
    benchmark_at("idea", STRONG)
    logged_run(Path("idea/standard-4m-v1/seed=0"), {})
    assert "idea/standard-4m-v1 is left out: it has no scores" in cli("report", "idea", "--json")[2]
    logged_run(Path("sweep/seed=0"), {})
    Path("sweep/results.json").write_text(cli("report", "sweep", "--json")[1])
    assert len(compare("sweep").groups) == 1


@pytest.mark.parametrize(
    ("arguments", "changes", "message"),
    [
        (["--deals=5"], {}, "scored on its tasks' own deals"),
        (["--baseline=greedy-v1"], {}, "Give one of these: idea; "),
        (["run"], {}, "report them apart"),
        ([], {"margins": [1]}, "each seed needs a win rate, a margin"),
        ([], {"win_rates": [70, 72, 71]}, "small-300k-v1.win_rates.0: Input should be less"),
    ],
)
def test_bad_input_is_refused(cli, arguments, changes, message):
    benchmark_at("idea", **{"win_rates": STRONG} | changes)
    logged_run(Path("run"), {})
    code, _, err = cli("report", "idea", *arguments)
    assert (code, message in err, Path("report.html").exists()) == (2, True, False)
