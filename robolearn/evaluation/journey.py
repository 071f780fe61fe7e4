"""The rules by which navigate's episodes are judged. They know the true people, and a benchmark's own finish."""

from typing import NamedTuple

import torch
from torch import Tensor

from robolearn.config.robot import RobotSettings
from robolearn.navigation.mission import Mission
from robolearn.navigation.task import Navigate
from robolearn.robot.state import Robot, State
from robolearn.runtime.body import Body
from robolearn.runtime.geometry import Pose
from robolearn.worlds.course import Course
from robolearn.worlds.people import at_time
from robolearn.worlds.terrain import terrain_of
from robolearn.worlds.traffic import Progress, Thing, advanced

NOBODY = 100.0  # metres to the nearest person, where there is none


class Race(NamedTuple):
    """A benchmark's rules, in place of coming to rest at the goal."""

    arrival: float  # metres from the goal at which the clock stops, at whatever speed
    seconds: float  # the time limit


def course_of(state: State) -> Course:
    """Of a single state."""
    return terrain_of(state).courses[int(Mission.of(state).sheet)]


def progress_of(state: State) -> Progress:
    """Of a single state's traffic."""
    return Progress(state.memory.double().numpy().reshape(Progress.size, len(state.memory) // Progress.size))


class Journey(Navigate):
    """A `task` as it is judged, perhaps as a `race` or with another `robot`."""

    def __init__(self, task: Navigate, race: Race | None = None, robot: RobotSettings | None = None) -> None:
        super().__init__(task.settings, robot or task.robot, task.limits)
        self.race = race
        self.body = Body(self.robot.polygon or [], self.robot.radius)

    def succeeded(self, state: State) -> Tensor:
        if self.race is None:
            return super().succeeded(state)
        return Mission.of(state).distance_from(state.robot) < self.race.arrival

    def time_is_up(self, state: State, steps: int) -> Tensor | bool:
        if self.race is None:
            return super().time_is_up(state, steps)
        return steps >= self.robot.steps(self.race.seconds)

    def clearance(self, state: State) -> Tensor:
        clearance = torch.minimum(super().clearance(state), self.from_people(state))
        for run in range(state.size if len(state.memory) else 0):
            single = state.single(run)
            pose = Pose(*single.robot.pose.flatten().tolist())
            gaps = [thing.nearest(at, pose, self.body)[0] for thing, at in self.traffic_poses(single)]
            clearance[run] = min([float(clearance[run]), *gaps])
        return clearance

    def remember(self, state: State) -> Tensor:
        """The memory is the `Progress` of the courses' traffic."""
        memory = state.memory.clone()
        for run in range(state.size if len(memory) else 0):
            single = state.single(run)
            pose = Pose(*single.robot.pose.flatten().tolist())
            later = advanced(
                course_of(single).traffic,
                progress_of(single),
                self.robot.period,
                pose,
                float(single.robot.v),
                self.body,
            )
            memory[:, run] = torch.from_numpy(later.rows.ravel())
        return memory

    def traffic_poses(self, state: State) -> list[tuple[Thing, Pose]]:
        """Each thing of a single state's traffic, and where it is."""
        return [(thing, thing.pose(time)) for thing, time in zip(course_of(state).traffic, progress_of(state).time)]

    def from_people(self, state: State) -> Tensor:
        """The true distance [B] to the nearest person who counts for contacts."""
        courses = terrain_of(state).courses
        motion = state.robot.motion
        gaps = torch.full_like(state.time, NOBODY)
        for run, (sheet, time) in enumerate(zip(Mission.of(state).sheet.tolist(), state.time.tolist())):
            paths = courses[int(sheet)].people
            if paths is not None and paths.numel():
                people = at_time(paths, time)
                gap = self.hull.gap(*Robot.of(motion[:, run, None]).sees(people.x, people.y))
                gaps[run] = torch.where(people.counts > 0.5, gap, NOBODY).min()
        return gaps
