import shutil

from helpers import DATA
from running import logged_run


def test_it_compares_runs_even_one_half_way_through_a_row(cli, tmp_path, open_page):
    first, second = (
        shutil.copytree(DATA / "run-v1", tmp_path / name) for name in ("a", "<img src=x>")
    )
    with (second / "metrics.jsonl").open("a") as file:
        file.write('{"turns": 99')
    assert cli("report", first, second)[0] == 0
    page = open_page(tmp_path / "report.html", 360)
    assert page.locator("figure svg").count() == page.locator("figure .legend").count() == 11
    assert "<img src=x>" in page.inner_text("body")
    assert page.locator("img").count() == 0


def test_other_rules_and_baselines_get_a_win_rate_plot_of_their_own(cli, tmp_path, open_page):
    for name, config in enumerate([{}, {"env.colors": 6}, {"evaluation.against": "greedy"}]):
        logged_run(tmp_path / "all" / str(name), config)
    assert cli("report", "all")[0] == 0
    assert sorted(
        open_page(tmp_path / "report.html").locator(".win_rate h2").all_inner_texts()
    ) == [
        "Win rate against greedy, 5 colours, 1 round",
        "Win rate against heuristic, 5 colours, 1 round",
        "Win rate against heuristic, 6 colours, 1 round",
    ]
