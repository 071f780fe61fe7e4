import math

import pytest
import torch
from helpers import exact_projection, settings_of, task_of
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from robolearn import Box, Chance, Robot, State, Task
from robolearn.config.task import TaskSettings
from robolearn.control.controller import Controller
from robolearn.control.evaluation import imagine
from robolearn.control.forecast import Forecast
from robolearn.control.rollout import Outcome, Rollout


class Given(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, features):
        return self.function(features)[None]


def test_the_action_with_the_best_successor_is_chosen():
    task = task_of()
    controller = Controller(task, exact_projection(task.robot), Given(lambda f: -(f[4] - math.radians(10)).abs()), 1)
    assert controller.decide(controller.begin(task.starts(1, Chance()))).command[1] == pytest.approx(math.radians(10))


@given(st.integers(0, 10**6), st.booleans())
def test_a_predicted_collision_never_wins_over_a_safe_action(seed, escaping):
    task, chance = task_of("passage"), Chance(seed)
    projection, reckless = exact_projection(task.robot), Given(lambda features: -20 * features[6])  # loves walls
    controller = Controller(task, projection, reckless, 6, reckless)
    state = State.of(
        Robot.at(chance.uniform(1.3, 2.8, 200), chance.uniform(-2.8, 2.8, 200), 4 * chance.normal(200), 0.4)
    )
    belief = controller.begin(state)._replace(watch=torch.tensor([[0.0], [35.0 * escaping]]).expand(2, 200))
    task.stalling = task.stalling._replace(rise=1e9)

    def collides(command):
        robot, least = projection(belief.state.robot, command), torch.ones(200)
        for _ in range(6):
            robot = projection(robot, command)
            least = least.minimum(task.clearance(State.of(robot)))
        return least

    avoidable = torch.stack([collides(command[:, None].expand(2, 200)) for command in task.commands.T]).amax(0) > 1e-4
    assert (collides(controller.decide(belief).command)[avoidable] >= -1e-4).all()


def test_the_forecast_of_two_robots_is_their_rollout():
    task = task_of("dribble")
    projection = exact_projection(task.robot)
    start = task.begin(task.scattered(6, Chance(3)).with_history(1))
    others = task.opponent_commands(start)
    rollout = Rollout(
        task, projection, start.repeated(3), Chance(), margin=-9, opponents=lambda _: [others[0].repeat(1, 3)]
    )
    task.succeeded = lambda state: torch.zeros(state.size, dtype=torch.bool)
    rollout.run(lambda *_: task.commands.repeat_interleave(6, 1), steps=4)
    final = Forecast(task, projection, start, others, 4).final()
    torch.testing.assert_close(task.observe(final), task.observe(rollout.state), atol=1e-4, rtol=0)


class Gateway(Task):
    """A wall with a gap, between the start and the target."""

    def actions(self):
        return [(0.4, rate) for rate in (-2, -1, 0, 1, 2)]

    def starts(self, count, chance):
        return State.of(Robot.at(-2.0, chance.uniform(-0.3, 0.3, count), 0))

    def features(self, state):
        return [state.robot.x, state.robot.y]

    def succeeded(self, state):
        return state.robot.x > 2.5

    def obstacles(self):
        return [Box(0.5, side * 3.5, 0.1, 4) for side in (-1, 1)]


def test_v_alone_is_trapped_at_a_local_maximum_and_v_plus_gets_out():
    """V has a dent across the gap, as where failed runs surround the target (the paper's figure 4). V+ has none."""
    task, chance = Gateway(TaskSettings(speed=0.4, time_limit=40), settings_of().robot), Chance(0)
    positive = Given(lambda f: 0.85 ** torch.hypot(f[0] - 3, f[1]))
    dented = Given(lambda f: positive(f)[0] - 0.35 * torch.exp(-((f[0] - 0.5) ** 2) / 0.1))

    def driven(positive_value):
        return imagine(
            Controller(task, exact_projection(task.robot), dented, 5, positive_value),
            task.starts(8, Chance(1)),
            chance,
            0,
        )

    assert (driven(None).outcome == Outcome.TIMEOUT).all()
    assert (driven(positive).outcome == Outcome.SUCCESS).sum() >= 7


def test_under_noise_the_controller_prefers_commands_that_noise_cannot_undo():
    task = task_of()
    turn_left = Given(lambda features: features[4])
    sure = Controller(task, exact_projection(task.robot), turn_left, 1, noise=1.047)
    assert sure.decide(sure.begin(task.starts(1, Chance()))).command[1] == pytest.approx(math.pi)


def test_a_navigating_robot_backs_up_once_an_escape_has_failed():
    task = task_of("navigate", robot="jackal", **{"task.worlds": 1})
    controller = Controller(task, exact_projection(task.robot), Given(lambda features: 0 * features[0]), 3)
    held = task.exploration_starts(1, Chance())  # it never moves, whatever it commands
    belief, speeds = controller.begin(held), []
    for _ in range(90):
        decision = controller.decide(controller.perceive(belief, held))
        belief = decision.belief
        speeds += [float(decision.command[0])] * bool(decision.escaping)
    assert [index for index, speed in enumerate(speeds) if speed < 0] == [45, 46, 47, 48, 49]
