import threading

import pytest
import torch
from helpers import QUICK, Given, controller_of, decision_of, task_of
from hypothesis import given
from hypothesis import strategies as st

from robolearn import api
from robolearn.control import controller
from robolearn.control.cores import cores, own_threads, shards, shared
from robolearn.control.processes import spread
from robolearn.robot.chance import Chance


@pytest.fixture
def two_cores():
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(1)


@given(st.integers(1, 500), st.integers(1, 100))
def test_shards_cover_everything_once_and_evenly(count, most):
    parts = [range(count)[part] for part in shards(count, most)]
    assert [index for part in parts for index in part] == list(range(count))
    sizes = {len(part) for part in parts}
    assert max(1, max(sizes) - 1) <= min(sizes) <= max(sizes) <= most


def test_items_too_large_for_a_shard_go_one_by_one():
    assert shards(3, 0) == [slice(0, 1), slice(1, 2), slice(2, 3)]


def test_threads_keep_the_order_and_the_autograd_mode_and_give_torch_its_own_back(two_cores):
    def job(item):
        return item, torch.is_grad_enabled(), torch.get_num_threads(), threading.get_ident()

    with own_threads(), torch.no_grad():
        assert cores() == 2
        items, gradients, threads, workers = zip(*shared(job, range(7)))
    assert (items, set(gradients), set(threads), len(set(workers))) == (tuple(range(7)), {False}, {1}, 2)
    assert torch.get_num_threads() == 2


def test_workers_return_results_in_order(two_cores):
    assert [int(each) for each in spread(lambda index: torch.tensor(index) ** 2, range(7))] == [0, 1, 4, 9, 16, 25, 36]


@pytest.mark.parametrize("name", ["dribble", "navigate"])
def test_a_decision_in_shards_is_the_whole_one(name, monkeypatch):
    task = task_of(name, **({"task.worlds": 2} if name == "navigate" else {}))
    driver = controller_of(task, Given(lambda features: features[0]))
    state = task.starts(23, Chance())
    whole = decision_of(driver, state).scores
    monkeypatch.setattr(controller, "SHARD", 5 * task.commands.shape[1])
    torch.testing.assert_close(decision_of(driver, state).scores, whole, atol=1e-4, rtol=1e-4)


@pytest.mark.training
def test_the_weights_do_not_depend_on_the_number_of_cores(two_cores):
    settings = QUICK | {"method.runs": 600}
    two = api.train(**settings).folder
    torch.set_num_threads(1)
    one = api.train(**settings).folder
    assert (one / "weights.safetensors").read_bytes() == (two / "weights.safetensors").read_bytes()
