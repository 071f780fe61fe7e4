"""The two things that a navigating robot must never do, judged from the true states of one episode."""

import math
from collections.abc import Sequence

import numpy as np

from robolearn.evaluation.courses import Courses
from robolearn.robot.state import State
from robolearn.runtime.arrays import Array
from robolearn.runtime.geometry import Pose, mounted
from robolearn.runtime.status import Status
from robolearn.worlds.boxes import plan_with
from robolearn.worlds.traffic import Thing

NOTICING = 0.5  # seconds in view that a mover needs, for its velocity to show
CLOSING = 0.02  # m/s of the robot's outline towards a thing, from which it drove into it
STILL = 0.05  # metres within which a thing or the robot stands
UNTURNED = 0.3  # radians, likewise
MOMENTS = 40
UNNAMED = (Status.DRIVING, Status.ESCAPING)  # the statuses that give no cause for standing


def avoidable_contact(scenario: Courses, states: Sequence[State]) -> bool:
    """Whether the contact that ended an episode was with a thing that stood, or that the robot could have stopped for.

    It could have if, when there was still time to notice it and to come to rest, the thing was in the lidar's view
    and would have been hit had it kept its velocity.
    """
    task = scenario.task
    last = states[-1]
    gaps = [thing.nearest(pose, _pose(last), task.body)[0] for thing, pose in task.traffic_poses(last)]
    if min(gaps, default=math.inf) >= 0:
        return True  # it was a wall
    number = int(np.argmin(gaps))
    thing, _ = task.traffic_poses(last)[number]
    window = states[-1 - _warning_steps(scenario, states) :]
    poses = [task.traffic_poses(state)[number][1] for state in window]

    before, _ = thing.nearest(poses[-1], _pose(states[-2]), task.body)
    if before - gaps[number] < CLOSING * task.robot.period:
        return False
    if all(math.dist(pose.position, poses[-1].position) < STILL for pose in poses):
        return True
    return _is_in_view(scenario, window[0], thing, poses[0]) and _was_on_course(scenario, window, thing, poses)


def _warning_steps(scenario: Courses, states: Sequence[State]) -> int:
    """How long before the end the robot would have had to see a mover, to stop for it."""
    robot = scenario.task.robot
    lidar = robot.lidar
    reaction = NOTICING + 1 / lidar.rate + lidar.late + lidar.sweep_seconds / 2 + robot.dead_time + robot.period
    for steps in range(1, len(states)):
        speed = max(abs(float(state.robot.v)) for state in states[-1 - steps :])
        if steps * robot.period >= reaction + speed / (robot.gain * robot.acceleration):
            return steps
    return len(states) - 1


def _is_in_view(scenario: Courses, state: State, thing: Thing, pose: Pose) -> bool:
    lidar = scenario.task.robot.lidar
    origin = mounted(_pose(state), (lidar.x, lidar.y, lidar.yaw))
    _, point = thing.nearest(pose, _pose(state), scenario.task.body)
    dx, dy = point - origin.position
    bearing = math.remainder(math.atan2(dy, dx) - origin.yaw, math.tau)
    is_covered = (
        abs(bearing) < lidar.span / 2 and not lidar.masks(np.array(bearing)) and math.hypot(dx, dy) < lidar.reach
    )
    line: Array = np.linspace(origin.position, point, 200)
    return is_covered and bool((scenario.course_of(state).plan.clearance_at(line) > 0).all())


def _was_on_course(scenario: Courses, window: Sequence[State], thing: Thing, poses: Sequence[Pose]) -> bool:
    first, second, *_ = np.array(poses)
    foreseen = (Pose(*first + step * (second - first) * (1, 1, 0)) for step in range(len(window)))
    return any(thing.nearest(pose, _pose(state), scenario.task.body)[0] < 0 for pose, state in zip(foreseen, window))


def had_a_way(scenario: Courses, states: Sequence[State]) -> bool:
    """Whether the traffic left a way to the goal at any of several moments in an episode's second half."""
    for state in states[len(states) // 2 :: max(len(states) // 2 // MOMENTS, 1)]:
        course = scenario.course_of(state)
        traffic = [thing.outline(pose) for thing, pose in scenario.task.traffic_poses(state)]
        plan = plan_with(course.plan, [*course.boxes, *traffic])
        here = plan.region[plan.roomy_cell_near(_pose(state))]
        if not here or here == plan.region[plan.frame.cell_of(course.goal)]:
            return True
    return False


def longest_silent_stand(states: Sequence[State], statuses: Sequence[str], period: float) -> float:
    """The most seconds, while the robot stood in one place, for which its status gave no cause."""
    anchor = _pose(states[0])
    silent = 0.0
    longest = 0.0
    for state, status in zip(states, statuses):
        pose = _pose(state)
        if math.dist(pose.position, anchor.position) > STILL or abs(pose.yaw - anchor.yaw) > UNTURNED:
            anchor = pose
            silent = 0.0
        silent += period * (status in UNNAMED)
        longest = max(longest, silent)
    return round(longest, 1)


def _pose(state: State) -> Pose:
    return Pose(*state.robot.pose.flatten().tolist())
