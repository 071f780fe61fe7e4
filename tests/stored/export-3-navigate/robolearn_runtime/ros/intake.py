"""Maps and goals on their way to the pilot.

They are prepared on another thread, in order, and taken in by the tick that finds them ready.
"""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING

import numpy as np
from nav_msgs.msg import OccupancyGrid
from nav_msgs.msg import Path as PathMessage

from ..pilot import Pilot
from .frames import Frames
from .messages import frame_of, pose_of

if TYPE_CHECKING:  # navigation needs scipy, which other exports do without
    from ..routing.floor import RoutedFloor

HandOver = Callable[[], None]


class Intake:
    def __init__(self, pilot: Pilot, frames: Frames) -> None:
        self._pilot = pilot
        self._frames = frames
        self._worker = ThreadPoolExecutor(1)
        self._prepared: deque[Future[HandOver]] = deque()
        self._newest_map: RoutedFloor | None = None
        self._map_frame = "map" if pilot.spec.has_map else ""
        self._goal: PathMessage | None = None
        self._goal_is_new = False
        self.frame = ""
        """The frame that the pilot works in."""
        self.refusal = ""
        """Why the latest map or goal was refused, if it was."""

    def close(self) -> None:
        self._worker.shutdown(cancel_futures=True)

    def add_map(self, message: OccupancyGrid) -> None:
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

    def add_goal(self, path: PathMessage, under_way: bool) -> None:
        """A path without poses cancels. The same goal again changes nothing while the robot is `under_way`."""
        if not len(path.poses):
            self.cancel()
        elif path != self._goal or not under_way:
            self._goal = path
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

    def take_in(self, odometry_frame: str, use_goal_heading: bool) -> None:
        """Hand the pilot whatever has been prepared. If it refuses a map or a goal, the robot stops.

        Raises `LookupError` while the goal's frame is unknown.
        """
        while self._prepared and self._prepared[0].done():
            try:
                hand_over = self._prepared.popleft().result()
                hand_over()
            except ValueError as error:
                self.cancel(f"refused: {error}")
        frame = self._map_frame or self._frames.localised_frame or odometry_frame
        if frame != self.frame:
            self.frame = frame
            self._goal_is_new = True
            self._pilot.reset()
            self._drop_pilots_goal()
        if self._goal is not None and self._goal_is_new:
            self._submit(self._goal, use_goal_heading)

    def _submit(self, goal: PathMessage, use_heading: bool) -> None:
        frame = self.frame
        poses = [
            self._frames.pose_in(frame, frame_of(each) or frame_of(goal), pose_of(each.pose)) for each in goal.poses
        ]
        turn = goal.poses[-1].pose.orientation
        yaw = poses[-1].yaw if use_heading and (turn.z or turn.w) else None

        def hand_over() -> None:
            if self._goal == goal and self.frame == frame:
                self._pilot.set_waypoints(poses, yaw)

        def prepare() -> HandOver:
            self._pilot.prepare_goal(*poses[0].position, self._newest_map)
            return hand_over

        self._prepared.append(self._worker.submit(prepare))
        self._goal_is_new = False
