"""Each critic by itself, and how their verdicts combine."""

import math

import pytest
import torch
from helpers import Given, controller_of, decision_of, keep_right, ready, settings_of, task_of
from hypothesis import given
from hypothesis import strategies as st

from robolearn import Area, Box, Chance, RobolearnError, Robot, State, Task
from robolearn.config.task import TaskSettings
from robolearn.control.candidates import Candidates
from robolearn.control.controller import Controller
from robolearn.control.critics.base import Critic, Verdict
from robolearn.control.critics.braking import BrakingCritic
from robolearn.control.recovery import fresh_timer
from robolearn.control.scores import Scores
from robolearn.recipes.choice import recipe_for
from robolearn.robot.state import nominal_condition

KeepRight = keep_right()
WALL = 2.0  # where its near face is
RADIUS = settings_of().robot.radius


class Yard(Task):
    """A target to the left of the x axis, and a wall across it."""

    area = Area(-3, 3, -3, 3)

    def actions(self):
        return [(v, w) for v in (0.1, 0.4, 0.8) for w in (-2, 0, 2)]

    def starts(self, count, chance):
        x, y, yaw = (chance.uniform(-most, most, count) for most in (1.7, 0.1, math.pi))
        return State.of(Robot.at(x, y, yaw, chance.uniform(0, 0.8, count)))

    def features(self, state):
        return [state.robot.x, state.robot.y]

    def succeeded(self, state):
        return (state.robot.y > 0.02) & (state.robot.x < 0)

    def obstacles(self):
        return [Box(WALL + 0.5, 0, 1, 6)]


class KeepingYard(Yard):
    critics = (*Task.critics, KeepRight)


def yard(kind=Yard, **settings):
    return kind(TaskSettings(**{"smoothness": 0.0, **settings}), settings_of().robot)


def at(x, y, yaw=0.0, v=0.0):
    return State.of(Robot.at(torch.tensor([float(x)]), y, yaw, v))


def command_of(controller, state):
    return decision_of(controller, state).commands[0, :, 0].tolist()


def towards(x=0.0, y=0.0):
    """A V that rises in this direction."""
    return Given(lambda features: x * features[0] + y * features[1])


# One by one


@pytest.mark.parametrize(("slope", "turn_rate"), [(0.3, 2), (-0.3, -2)])
def test_the_value_critic_follows_v(slope, turn_rate):
    assert command_of(controller_of(yard(), towards(y=slope)), at(0.5, -1, v=0.8)) == pytest.approx([0.8, turn_rate])


def test_the_value_critic_adds_the_rise_of_progress():
    class Leading(Yard):
        def progress(self, state):
            return state.robot.y

    assert command_of(controller_of(yard(Leading)), at(0.5, -1, v=0.8)) == pytest.approx([0.8, 2])


def test_the_goal_critic_takes_a_success_whatever_v_promises_elsewhere():
    promising = Given(lambda features: 5 - features[1])
    assert command_of(controller_of(yard(), promising, 5), at(-1, 0, v=0.8))[1] == 2


def test_the_collision_critic_takes_a_safe_action_however_bad_v_calls_it():
    gloomy = Given(lambda features: features[0] - 9)
    controller = controller_of(yard(braking=False), gloomy, 8)
    state = at(WALL - RADIUS - 0.55, -1, v=0.6)
    candidates = Candidates(controller.setup, ready(controller, state), controller.task.commands)
    assert candidates.fails.any()
    assert not candidates.fails[controller.judge(candidates).total.argmax()]


def test_where_every_action_collides_the_collision_critic_takes_the_least_deep():
    controller = controller_of(yard(braking=False), towards(x=0.1), 8)
    speed, turn_rate = command_of(controller, at(WALL - RADIUS - 0.15, -1, yaw=-0.3, v=0.8))
    assert (speed, turn_rate) == pytest.approx((0.1, -2))


def test_the_smoothness_critic_passes_over_a_ripple_of_v_but_not_a_slope():
    state = at(0.5, -1, v=0.8)
    assert command_of(controller_of(yard(smoothness=0.1), towards(y=0.001)), state) == pytest.approx([0.8, 0])
    assert command_of(controller_of(yard(smoothness=0.1), towards(y=3)), state) == pytest.approx([0.8, 2])


def test_the_braking_critic_stops_a_robot_that_v_drives_at_a_wall():
    class Straight(Yard):
        def actions(self):
            return [(0.4, 0), (0.8, 0)]

    chance = Chance(0)
    start = State.of(
        Robot.at(chance.uniform(0, 0.8, 200), -1, chance.uniform(-0.4, 0.4, 200), chance.uniform(0, 0.8, 200))
    )
    controller = controller_of(yard(Straight), towards(x=0.3), 1)
    rollout = controller.rollout(start, chance, 0).run(controller.driver(200), steps=45)
    assert len(rollout.runs) == 200
    gaps = WALL - RADIUS - rollout.state.robot.x
    assert 0 < gaps.min() <= gaps.max() < 0.15


def test_the_braking_critic_keeps_to_the_speed_and_the_margin_of_the_robots_condition():
    controller = controller_of(yard())

    def allowed_speeds(state, **rows):
        condition = nominal_condition()
        for name, value in rows.items():
            setattr(condition, name, value)
        state = ready(controller, state)
        state = state.with_robot(state.robot.with_condition(condition))
        candidates = Candidates(controller.setup, state, controller.task.commands)
        allowed = BrakingCritic(controller.setup)(candidates, Verdict()).allowed
        return {round(speed, 1) for speed in candidates.speeds[allowed].tolist()}

    assert allowed_speeds(at(0, -1)) == {0.1, 0.4, 0.8}
    assert allowed_speeds(at(0, -1), top_speed=0.5) == {0.1, 0.4}
    assert allowed_speeds(at(0, -1), top_speed=0.0) == {0.1}
    approaching = at(WALL - RADIUS - 0.5, -1, v=0.4)
    assert 0.8 in allowed_speeds(approaching)
    assert 0.8 not in allowed_speeds(approaching, margin=0.4)


# Together


def test_a_task_adds_a_critic_with_one_line():
    for kind, turn_rate in ((Yard, 2), (KeepingYard, 0)):
        assert command_of(controller_of(yard(kind), towards(y=0.3), 5), at(0.5, -0.002, v=0.8))[1] == turn_rate


def test_what_is_no_critic_is_refused():
    class Mistaken(Yard):
        critics = KeepRight

    with pytest.raises(RobolearnError, match="tuple of subclasses of Critic"):
        recipe_for(yard(Mistaken))


def navigating():
    task = task_of("navigate", robot="jackal", **{"task.worlds": 1})
    task.critics = (KeepRight,)
    return task


@pytest.mark.parametrize("make_task", [lambda: yard(KeepingYard, smoothness=0.1), navigating], ids=["own", "navigate"])
def test_any_order_of_the_critics_gives_the_same_command_and_a_veto_always_holds(make_task):
    task = make_task()
    recipe = recipe_for(task)
    critics = recipe.critics()
    value = Given(lambda features: features.sum(0).sin())
    setup = controller_of(task, value, positive_value=value).setup

    def states(chance):
        """Navigate's lie all to the left of the x axis, so they are moved to it, with their goals near."""
        state = task.starts(60, chance)
        if isinstance(task, Yard):
            return state
        robot = Robot.at(state.robot.x, chance.uniform(-0.1, 0.1, 60), state.robot.yaw, chance.uniform(0, 0.5, 60))
        state.context[:2] = robot.position + 0.3 * chance.normal(2, 60)
        return state.with_robot(robot)

    @given(st.permutations(critics), st.integers(0, 10**6), st.booleans())
    def check(order, seed, escaping):
        listed, shuffled = (Controller(setup, each, recipe.recovery()) for each in (critics, order))
        shuffled.critics = [make(setup) for make in order]  # the controller would sort them
        state = ready(listed, states(Chance(seed)))
        candidates = Candidates(setup, state, task.commands)
        timer = listed.decide(state, fresh_timer(state.size)).timer
        timer[1] = listed.recovery.wait * escaping
        decision = shuffled.decide(state, timer)
        assert decision.escaping.all() == escaping
        as_given = Controller(setup, order, recipe.recovery()).decide(state, timer)
        assert torch.equal(as_given.commands, listed.decide(state, timer).commands)
        torch.testing.assert_close(decision.scores, as_given.scores)

        vetoes = [critic(candidates, Verdict()).allowed for critic in listed.critics]
        allowed = torch.stack([veto.expand(candidates.shape) for veto in vetoes if veto is not None]).all(0)
        has_a_way = allowed.any(0)
        assert 0 < has_a_way.sum() < state.size
        for command in (decision.commands[0], as_given.commands[0]):
            chosen = (task.commands[:, :, None] == command[:, None]).all(0)
            assert (chosen & allowed).any(0)[has_a_way].all()
            assert not command[:, ~has_a_way].any()

    check()


def test_a_veto_holds_against_a_success():
    controller = controller_of(yard(KeepingYard), lookahead=5)
    state = at(-1, -0.002, v=0.8)
    assert Candidates(controller.setup, ready(controller, state), controller.task.commands).succeeded.any()
    assert command_of(controller, state)[1] <= 0


def test_a_veto_holds_against_any_value_and_rank():
    forbidding = Verdict(allowed=torch.tensor([[False], [True]]))
    tempting = Verdict(value=torch.tensor([[1e6], [-1e6]]), rank=torch.tensor([[1e6], [-1e6]]))
    scores = Scores.of([forbidding, tempting], (2, 1))
    assert scores.best(scores.total) == 1


def test_with_every_candidate_forbidden_the_status_is_blocked():
    task = yard(KeepingYard)
    pilot = recipe_for(task).policy(controller_of(task)).pilot()
    assert pilot.step([0.5, 1, 0, 0, 0]) == (0, 0, "blocked")
    assert pilot.step([0.5, -1, 0, 0, 0]).status == "driving"


def test_a_critic_sees_no_other_critics_verdict():
    seen = []

    class Nosy(Critic):
        def __call__(self, candidates, blank):
            seen.append(blank)
            return blank

    class Watched(Yard):
        critics = (KeepRight, Nosy)

    decision_of(controller_of(yard(Watched)), at(0.5, 1))
    assert seen == [Verdict()]
