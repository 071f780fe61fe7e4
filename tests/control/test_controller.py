import math

import pytest
import torch
from helpers import Given, controller_of, decision_of, settings_of, task_of
from hypothesis import given
from hypothesis import strategies as st

from robolearn import Box, Chance, Robot, State, Task
from robolearn.config.task import TaskSettings
from robolearn.control.candidates import Candidates
from robolearn.control.recovery import fresh_timer
from robolearn.control.rollout import Rollout
from robolearn.control.trace import Outcome
from robolearn.recipes.choice import recipe_for


def command_of(controller, state, timer=None):
    return decision_of(controller, state, timer).commands[0]


def test_the_action_with_the_best_successor_is_chosen():
    task = task_of(**{"task.spread": 0, "task.smoothness": 0})
    controller = controller_of(task, Given(lambda f: -(f[4] - math.radians(10)).abs()), 1)
    assert command_of(controller, task.starts(1, Chance()))[1] == pytest.approx(math.radians(10))


@given(st.integers(0, 10**6), st.booleans())
def test_a_predicted_collision_never_wins_over_a_safe_action(seed, escaping):
    task, chance = task_of("passage"), Chance(seed)
    reckless = Given(lambda features: -20 * features[6])  # loves walls
    controller = controller_of(task, reckless, 6, positive_value=reckless)
    projection = controller.setup.projection
    state = State.of(
        Robot.at(chance.uniform(1.3, 2.8, 200), chance.uniform(-2.8, 2.8, 200), 4 * chance.normal(200), 0.4)
    )
    timer = torch.tensor([[0.0], [35.0 * escaping]]).expand(2, 200)
    controller.recovery.timing = controller.recovery.timing._replace(rise=1e9)

    def collides(command):
        robot, least = projection(state.robot.with_history(1), command), torch.ones(200)
        for _ in range(6):
            robot = projection(robot, command)
            least = least.minimum(task.clearance(State.of(robot)))
        return least

    avoidable = torch.stack([collides(command[:, None].expand(2, 200)) for command in task.commands.T]).amax(0) > 1e-4
    assert (collides(command_of(controller, state, timer))[avoidable] >= -1e-4).all()


def test_the_forecast_of_two_robots_is_their_rollout():
    task = task_of("dribble")
    setup = controller_of(task).setup
    projection = setup.projection
    start = task.begin(task.scattered(6, Chance(3)).with_history(1))
    others = task.opponent_commands(start)
    rollout = Rollout(
        task, projection, start.repeated(3), Chance(), margin=-9, opponents=lambda _: [others[0].repeat(1, 3)]
    )
    task.succeeded = lambda state: torch.zeros(state.size, dtype=torch.bool)
    rollout.run(lambda *_: task.commands.repeat_interleave(6, 1), steps=4)
    final = Candidates(setup, start, task.commands).final
    torch.testing.assert_close(setup.observer.observe(final), setup.observer.observe(rollout.state), atol=1e-4, rtol=0)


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
        controller = controller_of(task, dented, 5, positive_value=positive_value)
        return controller.rollout(task.starts(8, Chance(1)), chance, 0).run(controller.driver(8))

    assert (driven(None).outcome == Outcome.TIMEOUT).all()
    assert (driven(positive).outcome == Outcome.SUCCESS).sum() >= 7


def test_under_noise_the_controller_prefers_commands_that_noise_cannot_undo():
    task = task_of(**{"task.spread": 0})
    turn_left = Given(lambda features: features[4])
    sure = controller_of(task, turn_left, 1, noise=1.047)
    assert command_of(sure, task.starts(1, Chance()))[1] == pytest.approx(math.pi)


def test_a_navigating_robot_backs_up_once_an_escape_has_failed():
    task = task_of("navigate", robot="jackal", **{"task.worlds": 1})
    controller = controller_of(task)
    held = recipe_for(task).exploration_starts(1, Chance())  # it never moves, whatever it commands
    timer, speeds = fresh_timer(1), []
    for _ in range(90):
        decision = controller.decide(held.with_history(1), timer)
        timer = decision.timer
        speeds += [float(decision.commands[0, 0])] * bool(decision.escaping)
    assert [index for index, speed in enumerate(speeds) if speed < 0] == [45, 46, 47, 48, 49]
