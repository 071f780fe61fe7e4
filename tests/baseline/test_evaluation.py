import numpy as np
import pytest
import scipy.sparse
import torch
from hypothesis import given
from hypothesis import strategies as st

from robolearn import RobolearnError
from robolearn.baseline.adaptation import PLAIN, Search, cross_entropy, gradient_descent, score_gradient
from robolearn.baseline.basis import Basis, uniform_basis
from robolearn.baseline.experience import Experience
from robolearn.baseline.maze import Maze
from robolearn.baseline.problem import PlanarProblem, Problem
from robolearn.baseline.scores import bellman_score, monte_carlo_score, temporal_difference_score
from robolearn.baseline.temporal import lstd, lstd_system, reduced_system, td


def chain(seed, length=700, count=6, ending=0.05):
    """A random walk over a few states in three dimensions, with episodes that end and others that are cut off."""
    generator = np.random.default_rng(seed)
    places, walk = generator.random((count, 3)), generator.integers(count, size=length + 1)
    after = np.where(generator.random(length) < 0.01, generator.integers(count, size=length), walk[1:])
    return Experience.of(
        places[walk[:-1]], generator.normal(size=length), places[after], generator.random(length) < ending, 0.9
    )


def maze_problem(kind=Problem, size=25):
    maze = Maze(size)
    experience = maze.experience(5000, 0, maze.free)
    return kind(experience, bellman_score(experience), 0.9)


@given(st.integers(0, 999), st.integers(1, 1200), st.sampled_from([0, 0.5, 0.9, 1]), st.sampled_from([0, 0.05, 0.7]))
def test_the_fast_lstd_is_the_per_step_definition(seed, length, trace_decay, ending):
    experience = chain(seed, length, ending=ending)
    features = np.random.default_rng(seed).random((len(experience.states), 4))
    matrix, vector, trace, expected = np.zeros((4, 4)), np.zeros(4), np.zeros(4), None
    for here, there, reward, terminal in zip(
        *(each.tolist() for each in (experience.visited, experience.successor, experience.rewards, experience.terminal))
    ):
        trace = 0.9 * trace_decay * trace * (here == expected) + features[here]
        matrix += np.outer(trace, features[here] - 0.9 * features[there] * (not terminal))
        vector += trace * reward
        expected = None if terminal else there
    for fast in (
        lstd_system(torch.tensor(features.T), experience, trace_decay),
        reduced_system(scipy.sparse.csr_array(features), experience, trace_decay),
    ):
        assert fast[0].numpy() == pytest.approx(matrix, abs=1e-8)
        assert fast[1].numpy() == pytest.approx(vector, abs=1e-8)


def test_lstd_with_indicators_is_the_value_of_the_empirical_chain_and_td_approaches_it():
    experience, indicators = chain(0), torch.eye(6, dtype=torch.float64)
    moves, rewards = np.zeros((6, 6)), np.bincount(experience.visited, experience.rewards)
    np.add.at(moves, (experience.visited, experience.successor), experience.future.numpy())
    value = np.linalg.solve(np.diag(np.bincount(experience.visited)) - moves, rewards)
    assert lstd(indicators, experience, 0).numpy() == pytest.approx(value)
    assert bellman_score(experience)(torch.tensor(value)[None]) < 1e-20
    assert td(indicators, experience, 0.5, 1e-3, 100).numpy() == pytest.approx(
        lstd(indicators, experience, 0.5).numpy(), abs=0.02
    )


def test_the_scores_worked_out_by_hand():
    """Two episodes: 0 → 1 → end, paying 1 and 2; then 0 → end, paying 4."""
    experience = Experience.of([0, 1, 0], [1, 2, 4], [1, 2, 2], [False, True, True], 0.5)
    values, only_first = torch.tensor([[1.0, 1, 99]], dtype=torch.float64), torch.tensor([True, False, False])
    assert bellman_score(experience)(values) == pytest.approx((1.75**2 + 1) / 2)
    assert bellman_score(experience, only_first, torch.tensor([2.0, 0, 0]))(values) == pytest.approx(2 * 1.75**2)
    assert temporal_difference_score(experience)(values) == pytest.approx((0.25 + 1 + 9) / 3)
    assert monte_carlo_score(experience)(values[:, :2]) == pytest.approx((4 + 1) / 2)


@pytest.mark.parametrize("through", [True, False])
def test_the_gradient_matches_finite_differences(through):
    problem, parameters = maze_problem(), PLAIN.distribution(uniform_basis(4))[0]
    held = None if through else problem.weights(PLAIN.decoded(parameters[None]))
    nudges = 1e-6 * torch.eye(16, dtype=torch.float64).reshape(16, 2, 4, 2)
    above, below = (
        problem.score(PLAIN.decoded(parameters + sign * nudges), None if through else held.expand(16, -1))
        for sign in (1, -1)
    )
    torch.testing.assert_close(
        score_gradient(problem, parameters, PLAIN.decoded, through)[1].flatten(),
        (above - below) / 2e-6,
        atol=1e-5,
        rtol=1e-4,
    )


def test_a_singular_candidate_ranks_last_and_breaks_nothing():
    problem, good = maze_problem(), uniform_basis(4)
    twins = Basis(good.centres[[0, 0, 2, 3]], good.variances)
    scores = problem.score(
        Basis(*(torch.stack(parts) for parts in zip(twins, good, good._replace(variances=0 * good.variances))))
    )
    assert scores[[0, 2]].tolist() == [torch.inf] * 2
    assert scores[1] == pytest.approx(float(problem.score(good.at(None))))
    assert cross_entropy(problem, twins, Search(iterations=3), 0)[-1].score < scores[1]
    assert gradient_descent(problem, twins, True)[-1].score == torch.inf


def test_the_spline_shortcut_is_close_to_exact():
    basis = uniform_basis(11).at(None)
    assert maze_problem(PlanarProblem, 60).score(basis) == pytest.approx(
        maze_problem(Problem, 60).score(basis), rel=1e-3
    )


def test_the_mazes_exact_value_is_its_mean_return():
    maze = Maze(25)
    assert (maze.wall.sum(), maze.goal.sum()) == (29, 2)
    score = monte_carlo_score(maze.experience(300_000, 0, maze.free))
    assert np.abs(score.targets.numpy() - maze.value[maze.cells(score.states)]).mean() < 0.15


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([], [], [], [], 0.9), "empty"),
        (([np.nan], [0], [0], [1], 0.9), "NaN"),
        (([0], [np.nan], [0], [1], 0.9), "NaN"),
        (([0], [0], [0], [1], 1), "between 0 and 1"),
        (([0, 1], [0], [0], [1], 0.9), "must be"),
    ],
)
def test_a_bad_trace_is_named(arguments, message):
    with pytest.raises(RobolearnError, match=message):
        Experience.of(*arguments)
