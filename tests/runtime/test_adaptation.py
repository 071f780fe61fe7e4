import numpy as np
import pytest
from helpers import Kinematic, spec_of_task, task_of
from hypothesis import given
from hypothesis import strategies as st

from robolearn.runtime.estimation.pose import PoseFilter
from robolearn.runtime.estimation.robot import RobotEstimate

JACKAL = spec_of_task(task_of("navigate", robot="jackal"))


def drive_and_estimate(delay, gain, acceleration, age, seed, steps=40):
    """Random commands to a robot that differs from its model, and the estimate of it."""
    estimate = RobotEstimate(JACKAL, np.zeros(2))
    robot, draw = Kinematic([0, 0, 0], delay, gain, acceleration), np.random.default_rng(seed)
    for step in range(steps):
        estimate.observe(robot.measured(age)[3:], min(age, step))
        if step % 8 == 0:
            command = draw.uniform(0.4, 1.0, 2) * (1, (-1) ** (step // 8)) * (1 + step // 8 % 2)
        estimate.sent(command)
        robot.step(command)
    return estimate, robot


@given(
    st.integers(0, 4),
    st.sampled_from([0.7, 1, 1.2]),
    st.sampled_from([0.5, 1, 10]),
    st.integers(0, 3),
    st.integers(0, 99),
)
def test_delay_gain_and_acceleration_are_found_within_seconds(delay, gain, acceleration, age, seed):
    estimate, robot = drive_and_estimate(delay, gain, acceleration, age, seed)
    assert estimate.delay == pytest.approx(delay, abs=0.5)
    assert estimate.gain == pytest.approx([gain, gain], abs=0.07)
    assert np.minimum(estimate.acceleration, 3) == pytest.approx([min(acceleration, 3)] * 2, rel=0.35)
    assert estimate.moved(robot.measured(age), age, 0)[:2] == pytest.approx(robot.measured(0)[:2], abs=0.04)


def test_caution_goes_as_predictions_hold_and_returns_when_they_fail():
    assert drive_and_estimate(1, 1, 1, 0, 0, steps=1)[0].caution == 1
    estimate, robot = drive_and_estimate(1, 1, 1, 0, 0)
    assert estimate.caution == 0
    estimate.observe(0.5 * robot.measured(0)[3:], 0)
    assert estimate.caution == 1


def filtered(noise, speed_reported=1.0, jump=0.0):
    draw, truth = (
        np.random.default_rng(0),
        np.array([[0.1 * step + jump * (step > 50), 0, 0, 1, 0] for step in range(100)]),
    )
    measured = truth * [1, 1, 1, speed_reported, 1] + noise * draw.normal(size=truth.shape) * [1, 1, 1, 0, 0]
    poses, misses = PoseFilter(measured[0]), []
    for motion, true in zip(measured[1:], truth[1:]):
        poses.update(motion, 0.1)
        misses.append(np.hypot(*(poses.motion - true)[:2]))
    return np.array(misses)


def test_noise_is_filtered_and_a_clean_pose_or_a_jump_passes():
    assert filtered(0.03)[20:].mean() < 0.02  # unfiltered, 0.038
    assert filtered(0).max() == 0
    assert filtered(0, jump=1).max() == 0


def test_wrong_odometry_is_not_taken_for_noise():
    assert filtered(0, speed_reported=0)[6:].max() < 0.01
