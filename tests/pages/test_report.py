import shutil

from lostcities_env.pages.plots import Line, draw
from lostcities_env.training import compare

from helpers import DATA, in_sight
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


def test_the_top_table_shows_ill_health_and_each_verdict(cli, tmp_path, open_page):
    rates = {0.01: (0.60, 0.61), 0.02: (0.57, 0.59), 0.03: (0.10, 0.11)}
    for rate, win_rates in rates.items():
        for seed, win_rate in enumerate(win_rates):
            config, wagers = {"ppo.learning_rate": rate, "seed": seed}, 3 * (win_rate > 0.1)
            logged_run(tmp_path / f"all/{rate}-{seed}", config, win_rate=win_rate, wagers=wagers)
    assert cli("report", "all", "--baseline", "ppo.learning_rate=0.01")[0] == 0
    table = open_page(tmp_path / "report.html").locator("table").first
    verdicts = table.locator("[data-name=verdict]").all_inner_texts()
    assert verdicts == ["the baseline", "no clear difference", "worse"]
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


def test_the_results_come_first_however_many_keys_differ(cli, tmp_path, open_page):
    keys = ["clip", "entropy", "barrier", "warmup", "gae_lambda", "value_weight", "belief_weight"]
    keys += ["max_grad_norm", "learning_rate"]
    for value in (0.1, 0.2):
        for seed in range(2):
            config = {f"ppo.{key}": value for key in keys} | {"seed": seed}
            logged_run(tmp_path / f"all/{value}-{seed}", config)
    assert cli("report", "all")[0] == 0
    page = open_page(tmp_path / "report.html", 844, 340)
    assert page.inner_text("td >> nth=0") == "0.1-0 and 1 more"
    assert in_sight(page, "td[data-name^=win] >> nth=1")


def test_it_plots_a_users_own_metrics_and_scores_by_the_runs_rules(cli, tmp_path, open_page):
    logged_run(tmp_path / "run", {"env.rules": "small"}, **{"<i>pull": 0.5, "luck_loss": 1})
    assert cli("report", "run")[0] == 0
    page = open_page(tmp_path / "report.html")
    assert page.locator(".own h2").all_inner_texts() == ["<i>pull"]
    assert "the heuristic has 8." in page.inner_text(".score")
