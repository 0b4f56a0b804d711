import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lostcities_env as lc
from lostcities_env.agents.specs import Spec, options_in
from lostcities_env.pages.advisers import Adviser

from helpers import DATA, POLICY


def test_options_arrive_with_their_types_and_the_result_names_the_spec():
    spec = "own_code:with_options[path='a,b]c[.pt', depth=3e-4]"
    assert lc.load_agent(spec).options == ("a,b]c[.pt", 0.0003)
    assert lc.evaluate(spec, deals=1).agent == spec
    assert lc.load_agent("champion[temperature=1]").temperature == 1
    assert lc.load_agent("search[deals=4]:champion[temperature=0.5]").base.temperature == 0.5


def test_a_file_whose_name_ends_in_brackets_is_that_file(tmp_path):
    path = shutil.copy(POLICY, tmp_path / "best[temperature=1]")
    assert lc.load_agent(str(path)).temperature == 0
    assert lc.load_agent(f"{path}[temperature=2]").temperature == 2


@pytest.mark.parametrize("name", ["greedy", "champion", "champion-v2"])
def test_a_name_that_is_both_built_in_and_a_file_is_refused(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).mkdir()
    built_in = lc.load_agent(name).name  # a folder without a policy is no agent
    shutil.copy(POLICY, tmp_path / name / "policy.safetensors")
    for spec in (name, f"search:{name}"):
        with pytest.raises(lc.InputError, match=f"Write ./{name} for yours"):
            lc.load_agent(spec)
    assert lc.load_agent(f"./{name}").digest == lc.load_agent(POLICY).digest
    assert built_in.startswith(name)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("champion[temprature=1]", "Did you mean 'temperature'"),
        ("champion[temperature]", "as key=value"),
        ("champion[temperature=hot]", "finite number"),
        ("champion[temperature=1", "between"),
        ("greedy[depth=1]", "takes no options"),
        ("own_code:with_options[width=1]", "It takes path, depth"),
        (str(max(DATA.glob("run-v1/checkpoints/*.ckpt"))), r"its policy is .*\.safetensors"),
    ],
)
def test_a_bad_spec_is_refused_with_the_choices(spec, message):
    with pytest.raises(lc.InputError, match=message):
        lc.load_agent(spec)


@given(st.text("ab=,[]'\" 1.e", max_size=12))
def test_any_options_are_read_or_refused(text):
    try:
        options = options_in(Spec.parse(f"name[{text}]").brackets)
    except lc.InputError:
        return
    assert all(key.isidentifier() for key in options)


def test_a_stored_name_runs_no_code_and_grants_no_trust(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "trap.py").write_text("open('sprung', 'w')")
    weights = lc.load_agent(POLICY).weights
    shape = weights.shape._replace(encoder=lc.agents.policy.architecture.Encoder("trap:Net", {}, 5))
    tensors = {name: weights.tensors[name] for name in shape.tensors()}
    weights._replace(shape=shape, tensors=tensors).save("own")
    for name in ("trap:agent", "search:trap:agent", "own", "own[trust_code=true]"):
        assert Adviser.from_record(lc.Game().record((name, "you")), seat=0).policy is None
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    ("spec", "options", "name"),
    [
        ("champion", {"temperature": 1}, "champion-v1[temperature=1]"),
        ("champion[temperature=1]", {"temperature": 0.5}, "champion-v1[temperature=0.5]"),
        ("search:greedy", {"deals": 2}, "search[deals=2]:greedy-v1"),
        (
            "own_code:with_options[depth=2]",
            {"path": "1"},
            "own_code:with_options[depth=2,path='1']",
        ),
        ("own_code:Numbered", {"number": None}, "own_code:Numbered[number=null]"),
        ("own_code:Numbered[number=3]", {}, "own_code:Numbered[number=3]"),
    ],
)
def test_a_result_names_every_option_however_it_was_given(spec, options, name):
    assert lc.evaluate(lc.load_agent(spec, **options), "greedy", 1).agent == name
    assert lc.evaluate(name, "greedy", 1).agent == name
