import json
import shlex

import jsonschema
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from lostcities_env.errors import ConfigError
from lostcities_env.training import Config, load_config
from lostcities_env.training.config import dump_config, packaged_configs
from lostcities_env.training.config.model import KEYS
from lostcities_env.training.experiments.grid import combinations
from lostcities_env.training.scheduler import Scheduler

from helpers import DATA, ROOT

CASES = DATA / "configs"
CLEAN = (CASES / "clean.yaml").read_text()


@pytest.fixture
def load(tmp_path):
    def write_and_load(content):
        path = tmp_path / "typed.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_config(path)

    return write_and_load


def test_the_clean_file():
    config = load_config(CASES / "clean.yaml")
    assert (config.seed, config.env.colors, config.budget.turns) == (10, 6, 2_000_000)
    assert config.ppo.learning_rate == 0.0003


@pytest.mark.parametrize("path", sorted((CASES / "same").iterdir()), ids=lambda path: path.stem)
def test_files_that_mean_the_same(path):
    assert load_config(path) == load_config(CASES / "clean.yaml")


@pytest.mark.parametrize(
    "content",
    [
        f"\ufeff{CLEAN}".encode("utf-16-be"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(": ", ":\t").replace("10\n", "10\t# ten\n"),
        CLEAN.replace("2000000", "2.0E+6").replace("0.0003", ".0003").replace("10", "+10"),
        f"---\n{CLEAN}...\n---\n",
        f"{CLEAN}network:\n",
        json.dumps(yaml.safe_load(CLEAN), indent="\t"),
        "seed: 10\nenv.colors: 6\nbudget: {turns: 2e6}\n"
        "ppo: {<<: {learning_rate: 1}, learning_rate: 3e-4}",
    ],
    ids=range(8),
)
def test_other_ways_to_save_and_type_it(load, content):
    assert load(content) == load(CLEAN)


REFUSED = {
    "decimal-comma": "ppo.learning_rate is '0,0003': write a decimal point",
    "misspelt-key": "unknown key 'ppo.learning_rte'. Did you mean 'ppo.learning_rate'",
    "negative-budget": "budget.turns is '-5': it should be greater than or equal to 1",
    "not-a-number": "ppo.learning_rate is '.nan': expected a finite number",
    "python-tag": "line 1: the tag .* is not allowed",
    "repeated-key": "line 8: seed is repeated",
    "seven-colors": "env.colors is '7': it should be 2, 3, 4, 5 or 6",
    "tab-indent": "line 3: .*indent with spaces",
    "wrong-indent": "unknown key 'colors'. Did you mean 'env.colors'",
}


@pytest.mark.parametrize("path", sorted((CASES / "refused").iterdir()), ids=lambda path: path.stem)
def test_files_that_are_refused(path):
    with pytest.raises(ConfigError, match=f"{path.name}[,:] {REFUSED[path.stem]}"):
        load_config(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no settings"),
        ("seed:3", "space after the colon"),
        ("env:\n  colors:6", "env is a section"),
        ("seed: 1\n---\nseed: 2", "a second document"),
        ("seed: yes", "expected a finite number"),
        ("seed: 1.5", "whole number"),
        ("seed: 1:30", "expected a finite number"),
        ("seed:", "seed is empty"),
        ("budget: {turns: 2.000}", "thousands or a decimal"),
        ("budget:\n  turns: 2,000,000", "group digits only with _"),
        ("budget:\n  turns:", "budget.turns is empty"),
        ("budget: {minutes: 1e999}", "finite"),
        ("env: {colors: [5, 6]}", "expected a finite number"),
        ("env.colors: 5\nenv: {colors: 6}", "repeated"),
        (b"init_from: caf\xe9", "not in UTF-8"),
        (b"# caf\xe9\nseed: 1", "not in UTF-8"),
        (CLEAN.encode("utf-32"), "not in UTF-8"),
        (CLEAN.replace("  ", "\u00a0\u00a0"), "Did you mean 'env.colors'"),
        ("env: {num_envs: 1e9}", "less than or equal to 65536"),
        ("env: {num_envs: 65536}\nppo: {horizon: 4096}", "the limit is"),
        ("network: {width: 100000}", "less than or equal to 1024"),
        (
            "trainer: sb3\nenv: {num_envs: 5}\nppo: {horizon: 5, minibatch: 4}",
            "last minibatch of one",
        ),
        ("#" * 70_000, "larger than the limit"),
        ("a: " + "[" * 30_000, "nested deeper"),
        ("- " * 30_000, "nested deeper"),
        (
            "a0: &a0 {x: 1}\n"
            + "".join(f"a{i + 1}: &a{i + 1} {{<<: [*a{i}, *a{i}]}}\n" for i in range(40)),
            "aliases expanded",
        ),
        ("a: &a {b: *a}", "aliases expanded"),
        (
            "a0: &a0 {x: 1}\n"
            + "".join(f"a{i + 1}: &a{i + 1} {{p: *a{i}, q: *a{i}}}\n" for i in range(40)),
            "aliases expanded",
        ),
    ],
    ids=lambda value: str(value)[:24],
)
def test_other_faults(load, content, message):
    with pytest.raises(ConfigError, match=f"typed.yaml.*{message}"):
        load(content)


def test_white_space_inside_a_value_stays(load):
    assert load('init_from:\t"a:\tb\t#\u00a0c"').init_from == "a:\tb\t#\u00a0c"


def test_overrides_follow_the_same_rules():
    typed = ["seed=010", "env.colors='6'", "budget.turns=2e6", "ppo.learning_rate=3e-4"]
    mapped = {"seed": 10, "env": {"colors": 6}, "budget.turns": 2e6, "ppo.learning_rate": "3e-4"}
    assert load_config({}, typed) == load_config({}, mapped) == load_config(CASES / "clean.yaml")
    assert load_config("quick", ["budget.minutes=null"]).budget.minutes is None
    assert load_config({}, ["init_from=C:\\my runs #2"]).init_from == "C:\\my runs #2"
    for bad in ("seed", "seed=", "sed=1", "seed=0,5", "seed=!!python/none", "env=5", "seed=true"):
        with pytest.raises(ConfigError, match="override"):
            load_config({}, [bad])
    with pytest.raises(ConfigError, match="repeated"):
        load_config({}, ["seed=1", "seed=2"])


@given(
    st.lists(
        st.sampled_from([*KEYS, *":\n\t -[]{}&*!'\"#,|>?%\\", "1e9", "env", "  ", "<<"])
        | st.text(max_size=2)
    )
)
def test_any_text_is_a_config_or_our_error(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "fuzzed.yaml"
    path.write_text("".join(pieces), encoding="utf-8")
    try:
        config = load_config(path)
    except ConfigError:
        return
    assert isinstance(config, Config)


@pytest.mark.parametrize("name", packaged_configs())
def test_packaged_configs_fit_the_published_schema_and_survive_saving(load, name):
    schema = json.loads((ROOT / "configs" / "schema.json").read_text())
    jsonschema.validate(yaml.safe_load(packaged_configs()[name].read_text()), schema)
    assert load(dump_config(load_config(name))) == load_config(name)
    for wrong in ({"env": {"colors": 7}}, {"budget": {"turns": -5}}, {"sed": 1}):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(wrong, schema)


def test_budgets_and_schedules():
    assert load_config({}).budget.share_spent(10_000_000, 0) == 1
    assert load_config({"budget": {"minutes": 2}}).budget.share_spent(10**12, 60) == 0.5
    assert load_config({"budget": {"minutes": 2, "turns": 10}}).budget.share_spent(8, 60) == 0.8
    start, overshot = (Scheduler(Config()).at(progress) for progress in (0, 7))
    assert (start.expedition_cost, overshot.expedition_cost, overshot.wager_bonus) == (0, 20, 0)
    assert overshot.learning_rate > 0
    assert Scheduler(Config(init_from="champion")).at(0).expedition_cost == 20


@pytest.mark.parametrize(
    ("listed", "games"),
    [
        ("[standard,small]", ["standard", "small"]),
        ("[standard,cost=10]", ["standard", "cost=10"]),
        ("[cost=10,cost=15]", ["cost=10", "cost=15"]),
        ("[small, cost=10]", ["small", "cost=10"]),
        ("[standard,'small,cost=5']", ["standard", "small,cost=5"]),
        ("[small,{cost: 5, hand_size: 4}]", ["small", "hand_size=4,cost=5"]),
        ("[small,cost=5]", None),
        ("[standard, cost=10,max_value=8]", None),
        ("[small,standard,rounds=3]", None),
    ],
)
def test_a_list_of_rules_means_what_it_says_or_is_refused(listed, games):
    if games is None:
        with pytest.raises(ConfigError, match="may be one game or two"):
            load_config({}, [f"evaluation.rules={listed}"])
    else:
        assert list(map(str, load_config({}, [f"env.rules={listed}"]).env.real_rules)) == games


def test_the_forms_that_a_refusal_shows_survive_the_shell():
    with pytest.raises(ConfigError) as refusal:
        load_config({}, ["env.rules=[small,cost=5]"])
    (setting,) = shlex.split(
        str(refusal.value).partition("quotes: ")[2].replace("KEY", "env.rules")
    )
    assert str(load_config({}, [setting]).env.real_rules[1]) == "small,cost=5"

    with pytest.raises(ConfigError, match="may be one game or two") as refusal:
        combinations([{}], ["env.rules=small,cost=5"])
    one, _, two = shlex.split(str(refusal.value).partition("quotes: ")[2])
    assert [len(combinations([{}], [setting])) for setting in (one, two)] == [1, 2]


def test_every_number_of_yaml_reaches_a_learner_as_one_or_is_refused():
    def option(text):
        return load_config({"trainer": "a:b"}, [f"trainer_options.x={text}"]).trainer_options["x"]

    assert [option(text) for text in ("0x10", "0o10", "'.inf'")] == [16, 8, ".inf"]
    for text in (".inf", "-.Inf", "[.nan]"):
        with pytest.raises(ConfigError, match=r"trainer_options\.x is .* finite number"):
            option(text)
