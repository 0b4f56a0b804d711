import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st

import lostcities_env as lc
from lostcities_env.agents.policy.file import MAX_BYTES
from lostcities_env.errors import PolicyFileError
from lostcities_env.training import Weights

from helpers import DATA, POLICY

WHOLE = Path(POLICY).read_bytes()


def altered(about=(), **tensors):
    with safetensors.safe_open(POLICY, "np") as file:
        header = json.loads(file.metadata()["lostcities"]) | dict(about)
    merged = safetensors.numpy.load(WHOLE) | {k.replace("_", "."): v for k, v in tensors.items()}
    kept = {name: tensor for name, tensor in merged.items() if tensor is not None}
    return safetensors.numpy.save(kept, {"lostcities": json.dumps(header)})


def test_version_1_makes_the_moves_that_it_always_made():
    record, agent = lc.Record.load(DATA / "record-v1.json"), lc.load_agent(POLICY)
    game = record.replay(steps=0)
    for action in record.actions:
        assert agent.act(game.view()) == action
        game.step(action)


def test_saving_gives_the_same_bytes(tmp_path):
    lc.load_agent(POLICY).save(tmp_path / "policy.safetensors")
    assert (tmp_path / "policy.safetensors").read_bytes() == WHOLE
    assert lc.load_agent(tmp_path).name == str(tmp_path)


DAMAGE = {
    "empty": (b"", "empty"),
    "text": (b"seed: 3\nenv: {}", "not a policy file"),
    "cut-header": (WHOLE[:100], "truncated"),
    "cut-data": (WHOLE[:-4], "truncated"),
    "foreign": (safetensors.numpy.save({"w": np.zeros(2)}), "not a Lost Cities policy"),
    "newer": (altered({"version": 4}), "upgrade"),
    "newer-observation": (altered({"observation_version": 1}), "observation_version 1"),
    "huge": (altered({"width": 10**9}), "width: .* less than or equal to 1024"),
    "shape": (altered(head_bias=np.zeros(3, np.float32)), "'head.bias' should be float32 of shape"),
    "type": (altered(head_bias=np.zeros(22, np.int64)), "not int64"),
    "missing": (altered(head_bias=None), "'head.bias' is missing"),
    "nan": (altered(head_bias=np.full(22, np.nan, np.float32)), "not finite"),
}


@pytest.mark.parametrize("name", DAMAGE)
def test_damaged_files_are_refused_by_name(tmp_path, name):
    content, message = DAMAGE[name]
    (tmp_path / "bad.safetensors").write_bytes(content)
    with pytest.raises(PolicyFileError, match=f"bad.safetensors: .*{message}"):
        lc.load_agent(tmp_path / "bad.safetensors")


def test_a_zip_gets_advice_and_a_huge_file_is_not_read(tmp_path):
    with zipfile.ZipFile(tmp_path / "model.zip", "w") as archive:
        archive.writestr("data", "{}")
    with pytest.raises(PolicyFileError, match="to_agent"):
        lc.load_agent(tmp_path / "model.zip")
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(PolicyFileError, match="larger than the limit"):
        lc.load_agent(tmp_path / "huge")


@given(st.integers(0, 1500), st.integers(0, 255))
def test_a_changed_byte_gives_an_agent_or_our_error(tmp_path_factory, place, byte):
    path = tmp_path_factory.getbasetemp() / "fuzzed.safetensors"
    path.write_bytes(WHOLE[:place] + bytes([byte]) + WHOLE[place + 1 :])
    try:
        agent = lc.load_agent(path)
    except PolicyFileError:
        return
    assert agent.act(lc.Game(seed=0).view()) < 16


def test_a_policy_carries_the_version_of_its_observations():
    other = lc.load_agent("champion").weights._replace()
    other.observation_version = 1
    other = other._replace(heads=())
    assert b'observation_version\\": 1' in other.to_bytes()
    with pytest.raises(lc.InputError, match="reads observations of version 1"):
        lc.Policy(other, "other")


@pytest.mark.parametrize(
    "laid_out",
    [
        np.asfortranarray,
        lambda array: array[::-1].copy()[::-1],
        lambda array: array.repeat(2, 1)[:, ::2],
    ],
    ids=["in Fortran order", "backwards", "with gaps"],
)
def test_an_array_is_saved_by_its_values_however_it_lies(tmp_path, laid_out):
    weights = Weights.load(POLICY)
    head = weights.tensors["head.weight"]
    changed = weights._replace(tensors=weights.tensors | {"head.weight": laid_out(head)})
    changed.save(tmp_path / "same")
    assert np.array_equal(Weights.load(tmp_path / "same").tensors["head.weight"], head)
    assert changed.digest() == weights.digest()


def test_weights_that_would_not_load_are_not_saved(tmp_path):
    weights = Weights.load(POLICY)
    weights.tensors["head.bias"] = weights.tensors["head.bias"].astype(np.float64)
    with pytest.raises(lc.InputError, match="should be float32"):
        weights.save(tmp_path / "wide")
    assert list(tmp_path.iterdir()) == []
