"""A data set in Minari's format, written a batch of games at a time."""

import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gymnasium
import h5py  # noqa: F401  Minari imports it late, and then does not name our extra.
import minari
import numpy as np
from gymnasium.spaces import Box, Dict
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_dataset import parse_dataset_id
from minari.dataset.minari_storage import MinariStorage
from minari.namespace import create_namespace, list_local_namespaces
from minari.storage import get_dataset_path

from ..agents.loading import AgentLike
from ..errors import InputError
from ..evaluation.judges import default_opponent
from ..evaluation.paired import play_pairs
from ..files import partial_beside
from ..game.rules import Rules
from ..progress import progress_bar
from ..version import __version__
from .episodes import Data, Episodes

_OPPONENT = "heuristic-v1"  # in the environment that Minari recovers, and of the reference scores
_REFERENCE_DEALS = 1000
# TorchRL's reader knows no int8. This is the narrowest integer type that it knows and holds one.
_MASK_TYPE = np.int32
_MOST_BOOKKEEPING_BYTES = 2**15  # that HDF5 adds to an episode


def write_minari(episodes: Episodes, dataset_id: str) -> None:
    """Write under a hidden name and then rename, so that an interrupted set is never listed."""
    try:
        namespace, _, _ = parse_dataset_id(dataset_id)
    except (ValueError, TypeError):  # the second is Minari's answer to a missing version
        raise InputError(f"a Minari id is like lostcities/mix-v0, not {dataset_id!r}") from None
    target = get_dataset_path(dataset_id)
    if os.path.lexists(target):
        raise InputError(
            f"the data set {dataset_id} exists already, in {target}; name a new version"
        )
    # Minari cannot measure a relative folder.
    with partial_beside(get_dataset_path().absolute() / target.name) as partial:
        try:
            partial.mkdir()
            _write(episodes, dataset_id, partial / "data")
            if namespace and namespace not in list_local_namespaces():
                create_namespace(namespace)
            partial.rename(target)  # it fails if another data set has appeared there meanwhile
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno else error
            raise InputError(f"cannot write {dataset_id} in {target.parent}: {cause}") from None


def _write(episodes: Episodes, dataset_id: str, folder: Path) -> None:
    env = gymnasium.make(
        "LostCities-v0",
        opponent=_OPPONENT,
        rules=str(episodes.rules),
        whole_turn=True,
        reward="score",
    )
    spaces: Any = env.observation_space
    masks = Box(0, 1, spaces["action_mask"].shape, _MASK_TYPE)
    observation_space = Dict({"observation": spaces["observation"], "action_mask": masks})
    # Minari's Arrow formats measure the whole folder after each episode, so HDF5 is faster.
    storage = MinariStorage.new(folder, observation_space, env.action_space, env.spec, "hdf5")
    with progress_bar("turns") as show_progress:
        for part in episodes:
            _require_room(folder / "main_data.hdf5", part)
            storage.update_episodes(_buffers(part))
            show_progress(storage.total_steps, episodes.turns)
    storage.update_metadata(_about(episodes, dataset_id) | _reference_scores(episodes.rules))


def _require_room(hdf5_file: Path, data: Data) -> None:
    """Grow the file by more than these episodes will take, and then cut it back.

    A full disk thus raises here. Inside HDF5 it would crash the process.
    """
    episodes = len(data["final_observations"])
    values_in_a_row = data["observations"].shape[1] + data["action_masks"].shape[1]
    array_bytes = 4 * values_in_a_row * (len(data["actions"]) + episodes)
    most_bytes = 2 * array_bytes + _MOST_BOOKKEEPING_BYTES * episodes  # chunks are part empty
    block = bytes(2**20)
    with hdf5_file.open("ab") as file:
        size = file.tell()
        for _ in range(math.ceil(most_bytes / len(block))):
            file.write(block)
        file.truncate(size)


def _buffers(data: Data) -> Iterator[EpisodeBuffer]:
    """Minari's observations and infos have one more entry than its actions, for the game's end."""
    ends = np.flatnonzero(data["terminations"]) + 1
    for start, end, final in zip([0, *ends], ends, data["final_observations"], strict=False):
        own: Any = {name: rows[start:end] for name, rows in data.items()}
        yield EpisodeBuffer(
            observations={
                "observation": np.vstack([own["observations"], final]).astype(np.float32),
                "action_mask": np.pad(own["action_masks"], ((0, 1), (0, 0))).astype(_MASK_TYPE),
            },
            actions=own["actions"].astype(np.int64),
            rewards=own["rewards"],
            terminations=own["terminations"],
            truncations=np.zeros_like(own["terminations"]),
            infos={
                "log_probabilities": np.append(own["log_probabilities"], np.float32("nan")),
                "agents": np.append(own["agents"], own["agents"][0]),
            },
        )


def _about(episodes: Episodes, dataset_id: str) -> dict[str, Any]:
    return {
        "dataset_id": dataset_id,
        "minari_version": minari.__version__,
        "algorithm_name": ", ".join(episodes.names),
        "description": f"Lost Cities, {episodes.rules.in_words()}: seed {episodes.seed} of "
        f"lostcities-env {__version__}. Each episode is one seat of one game.",
        "agents": episodes.names,
        "requirements": ["lostcities-env"],
    }


def _reference_scores(rules: Rules) -> dict[str, Any]:
    """The mean margins of `random`, and of our best player, in the recovered environment."""

    def margin_of(agent: AgentLike) -> float:
        return play_pairs(agent, _OPPONENT, _REFERENCE_DEALS, rules, 0, "reference scores").margin

    return {
        "ref_min_score": margin_of("random-v1"),
        "ref_max_score": margin_of(default_opponent(rules)),
        "num_episodes_average_score": 2 * _REFERENCE_DEALS,
    }
