import pytest
import torch
from helpers import exact_projection, scripted, task_of
from hypothesis import given
from hypothesis import strategies as st

from robolearn import Chance, Robot, State
from robolearn.config.training import OptimizerSettings, ValueSettings
from robolearn.learning.fitting import Fitter, held_out_runs
from robolearn.learning.value.labels import Patterns, discounted_labels, known_states, lambda_returns
from robolearn.learning.value.values import Values, detours
from robolearn.models.networks import Mlp


def two_runs():
    """At 0.08 m a step, one run reaches the finish in three steps and one hits the wall in two."""
    task = task_of()
    start = State.of(Robot.at(torch.tensor([7.8, 1]), torch.tensor([0, 0.05]), torch.tensor([0, 1.5708]), 0.8))
    return scripted(task, start, [(0.8, 0.01), (0.8, 0.02), (0.8, 0.03)], exact_projection(task.robot))


def test_equation_one():
    assert discounted_labels(two_runs(), 0.5).tolist() == [0.125, 0.25, 0.5, 1, -0.25, -0.5, -1]


def test_the_time_limit_is_a_failure():
    task = task_of(**{"task.time_limit": 0.5})
    trace = scripted(task, task.starts(1, Chance()), [(0, 0)] * 9, exact_projection(task.robot))
    assert discounted_labels(trace, 0.5).tolist() == [-1 / 32, -1 / 16, -1 / 8, -1 / 4, -1 / 2, -1]


def test_progress_is_added_and_discounted():
    level = torch.tensor([0.0, 1, 3, 4, 10, 12, 12])
    assert discounted_labels(two_runs(), 0.5, level).tolist() == [2.375, 2.75, 1.5, 1, 1.75, -0.5, -1]


def test_pending_commands_never_cross_between_runs():
    pending = known_states(two_runs(), 1).robot.pending[0, 1]
    assert pending.tolist() == pytest.approx([0, 0.01, 0.02, 0.03, 0, 0.01, 0.02])


@pytest.mark.parametrize(
    ("trace_decay", "override", "expected"),
    [(1, None, [0.25, 0.5, 1]), (0, None, [0.1, 0.2, 1]), (0.5, None, [0.1375, 0.35, 1]), (1, -0.6, [-0.3, -0.6, 1])],
)
def test_lambda_returns(trace_decay, override, expected):
    tables = [[0, 0, 1], [0.5, 0.5, 0], [9, 0.2, 0.4, 9], [torch.nan, override or torch.nan, torch.nan]]
    reward, discount, value, overrides = (torch.tensor(table, dtype=torch.float32)[:, None] for table in tables)
    assert lambda_returns(reward, discount, value, trace_decay, overrides)[:, 0].tolist() == pytest.approx(expected)


@given(st.lists(st.integers(0, 30), min_size=1, max_size=200), st.integers(0, 99))
def test_the_validation_split_keeps_runs_whole(runs, seed):
    run = torch.tensor(runs)
    held = held_out_runs(run, Chance(seed))
    assert not set(run[held].tolist()) & set(run[~held].tolist())
    assert not held.all()
    assert held.any() == (len(set(runs)) > 1)


def test_a_detour_is_found_and_does_not_dent_the_value_function():
    chance = Chance(0)
    x, run = chance.uniform(0, 1, 1, 2000), torch.arange(2000) // 20
    detoured = (run % 12 == 0) & (x[0] < 0.5)
    patterns = Patterns(x, x[0] - 0.6 * detoured + 0.01 * chance.normal(2000), run)
    values = Values(ValueSettings(width=16, epochs=200), Fitter(), 0.9)
    value = values.new(x, chance)
    values.fit("value", value, patterns, chance, 200)
    assert detours(patterns.label, value(x)[0])[detoured].all()
    assert (value(x) - x).abs().mean() < 0.01  # the labels' noise


def test_the_value_function_rises_to_the_best_labels_where_most_are_detours():
    chance = Chance(0)
    x, run = chance.uniform(0, 1, 1, 2000), torch.arange(2000) // 20
    patterns = Patterns(x, x[0] - chance.uniform(0, 1, 100)[run], run)
    values = Values(ValueSettings(width=8, epochs=100), Fitter(), 0.9)
    value = values.new(x, chance)
    assert values.fit("value", value, patterns, chance, 100) == pytest.approx(12**-0.5, abs=0.05)
    assert -0.2 < (value(x) - x).mean() < 0  # the labels' mean is at -0.5


@pytest.mark.parametrize("name", ["rprop", "adam"])
def test_the_fit_loop_takes_the_steps_of_torchs_own_optimizer(name):
    ours, theirs = torch.tensor([1.0, -2.0]), torch.tensor([1.0, -2.0], requires_grad=True)
    Fitter(OptimizerSettings(name, 0.05, 0.3)).fit(None, [ours], lambda _: (ours**4).sum(), [None], [], 12)
    optimizer = (
        torch.optim.Adam([theirs], 0.05)
        if name == "adam"
        else torch.optim.Rprop([theirs], 0.05, step_sizes=(1e-6, 0.3))
    )
    for _ in range(12):
        optimizer.zero_grad()
        (theirs**4).sum().backward()
        optimizer.step()
    torch.testing.assert_close(ours, theirs.detach())


def test_early_stopping_returns_to_the_best_held_out_weights():
    weight = torch.zeros(1)
    Fitter().fit(None, [weight], lambda aim: (weight - aim).square().sum(), [50.0], [1.0], 10_000)
    assert weight == pytest.approx(1, abs=0.3)


def test_folding_the_scalers_keeps_the_function():
    chance = Chance(0)
    inputs = 3 + 5 * chance.normal(4, 50)
    network = Mlp([4, 8, 2], chance).scaled_for(inputs, torch.tensor([[2.0], [0.5]]))
    network.weights[-1].data += 1
    before = network(inputs)
    network.fold_scalers()
    torch.testing.assert_close(network(inputs), before)
