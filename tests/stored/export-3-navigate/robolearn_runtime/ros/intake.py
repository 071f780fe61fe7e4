"""Maps and goals on their way to the pilot.

A worker prepares them, in order, and the tick that finds them ready takes them in.
"""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..geometry import Pose
from ..pilot import Pilot
from .frames import Frames
from .messages import Message, frame_of, pose_of, stamp_of

if TYPE_CHECKING:  # navigation needs scipy, which other exports do without
    from ..routing.floor import RoutedFloor

REFUSED = "refused"

HandOver = Callable[[], None]


class Waypoint(NamedTuple):
    pose: Pose
    frame: str = ""  # by default the one that the pilot works in


class Order(NamedTuple):
    """Waypoints, of which the last is the goal."""

    waypoints: Sequence[Waypoint]
    has_heading: bool = False
    stamp: float = 0.0

    @classmethod
    def of(cls, path: Message) -> "Order":
        waypoints = [Waypoint(pose_of(each.pose), frame_of(each) or frame_of(path)) for each in path.poses]
        has_heading = any(goal.pose.orientation.z or goal.pose.orientation.w for goal in path.poses[-1:])
        return cls(waypoints, has_heading, stamp_of(path))


class Intake:
    def __init__(self, pilot: Pilot, frames: Frames, worker: Executor) -> None:
        self._pilot = pilot
        self._frames = frames
        self._worker = worker
        self._prepared: deque[Future[HandOver]] = deque()
        self._newest_map: RoutedFloor | None = None
        self._map_frame = "map" if pilot.spec.has_map else ""
        self._goal: Order | None = None
        self._goal_is_new = False
        self.use_goal_heading = True
        self.frame = ""
        """The frame that the pilot works in."""
        self.refusal = ""
        """Why the latest map or goal was refused, if it was."""

    def close(self) -> None:
        self._worker.shutdown(cancel_futures=True)

    def add_map(self, message: Message) -> None:
        """Take in an OccupancyGrid."""

        def prepare() -> HandOver:
            info = message.info
            grid = np.asarray(message.data, np.int8).reshape(info.height, info.width)
            given = self._pilot.prepare_map(grid, info.resolution, pose_of(info.origin))
            self._newest_map = given

            def hand_over() -> None:
                self._map_frame = frame_of(message) or self._map_frame
                self._pilot.use_map(given)

            return hand_over

        self._prepared.append(self._worker.submit(prepare))

    def add_goal(self, order: Order, under_way: bool) -> None:
        """An order without waypoints cancels. The same one again changes nothing while the robot is `under_way`."""
        if not order.waypoints:
            self.cancel()
        elif order != self._goal or not under_way:
            self._goal = order
            self._goal_is_new = True
            self.refusal = ""

    def cancel(self, refusal: str = "") -> None:
        self._drop_pilots_goal()
        self._goal = None
        self._goal_is_new = False
        self.refusal = refusal

    def _drop_pilots_goal(self) -> None:
        if self._pilot.navigator is not None:
            self._pilot.cancel()

    def take_in(self, odometry_frame: str) -> None:
        """Hand the pilot whatever has been prepared. If it refuses a map or a goal, the robot stops.

        Raises `LookupError` while the goal's frame is unknown.
        """
        self._hand_over_what_is_ready()
        frame = self._map_frame or self._frames.localised_frame or odometry_frame
        if frame != self.frame:
            self.frame = frame
            self._goal_is_new = True
            self._pilot.reset()
            self._drop_pilots_goal()
        if self._goal is not None and self._goal_is_new:
            self._submit(self._goal)
            self._hand_over_what_is_ready()

    def _hand_over_what_is_ready(self) -> None:
        while self._prepared and self._prepared[0].done():
            try:
                hand_over = self._prepared.popleft().result()
                hand_over()
            except ValueError as error:
                self.cancel(f"{REFUSED}: {error}")

    def _submit(self, goal: Order) -> None:
        frame = self.frame
        poses = [self._frames.pose_in(frame, each.frame, each.pose) for each in goal.waypoints]
        yaw = poses[-1].yaw if self.use_goal_heading and goal.has_heading else None

        def hand_over() -> None:
            if self._goal == goal and self.frame == frame:
                self._pilot.set_waypoints(poses, yaw)

        def prepare() -> HandOver:
            self._pilot.prepare_goal(*poses[0].position, self._newest_map)
            return hand_over

        self._prepared.append(self._worker.submit(prepare))
        self._goal_is_new = False
