import shutil

from lostcities_env.pages.plots import Line, draw
from lostcities_env.training import compare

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
        "Win rate against greedy, 5 colours, 1 round, rules standard",
        "Win rate against heuristic, 5 colours, 1 round, rules standard",
        "Win rate against heuristic, 6 colours, 1 round, rules colors=6",
    ]


def test_the_top_table_shows_ill_health_and_intervals_that_overlap(cli, tmp_path, open_page):
    rates = {0.01: (0.60, 0.61), 0.02: (0.57, 0.59), 0.03: (0.10, 0.11)}
    for rate, win_rates in rates.items():
        for seed, win_rate in enumerate(win_rates):
            config, wagers = {"ppo.learning_rate": rate, "seed": seed}, 3 * (win_rate > 0.1)
            logged_run(tmp_path / f"all/{rate}-{seed}", config, win_rate=win_rate, wagers=wagers)
    assert cli("report", "all")[0] == 0
    table = open_page(tmp_path / "report.html").locator("table").first
    assert table.locator("[data-name=standing]").all_inner_texts() == [
        "highest, but overlaps 1 more",
        "overlaps the highest",
        "clearly lower",
    ]
    health = table.locator("[data-name=health]").all_inner_texts()
    assert health == ["healthy", "healthy", "never wagering: 1 of 2 runs"]


def test_bands_stay_within_what_a_metric_can_be(tmp_path):
    for seed, (win_rate, expeditions, kl) in enumerate([(0.1, 1, 0.001), (0.9, 5, 0.05)]):
        values = {"win_rate": win_rate, "expeditions": expeditions, "kl": kl}
        logged_run(tmp_path / str(seed), {"seed": seed}, **values)
    lines = [Line.numbered(0, *compare(tmp_path).groups)]
    drawn = {m: draw(m, lines, (4, 3)).axes[0] for m in ("win_rate", "expeditions", "kl")}
    assert list(drawn["win_rate"].dataLim.intervaly) == [0, 1]
    assert list(drawn["expeditions"].dataLim.intervaly) == [0, 5]
    assert drawn["kl"].dataLim.y0 == 0
    bottom, top = drawn["win_rate"].get_ylim()
    assert bottom <= 0 < 1 <= top


def test_a_long_legend_is_shown_whole(cli, tmp_path, open_page):
    for index in range(16):
        logged_run(tmp_path / "all" / str(index), {"ppo.learning_rate": 0.001 * (index + 1)}, 3)
    assert cli("report", "all")[0] == 0
    legend = open_page(tmp_path / "report.html", 360).locator(".legend").first
    assert legend.locator("li").count() == 16
    assert legend.evaluate("legend => legend.scrollHeight <= legend.clientHeight")
