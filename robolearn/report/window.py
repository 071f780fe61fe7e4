"""The PyBullet window: an episode in real time, with the trail and the candidate successors."""

import math
import os
import subprocess
import sys
import time

import numpy as np
from PIL import ImageColor

from robolearn.evaluation.driver import Glimpse
from robolearn.physics.bullet import lent, pybullet
from robolearn.physics.simulator import Simulator
from robolearn.report import palette
from robolearn.report.candidates import Fan, fan_of
from robolearn.robot.scenery import Box, Shape
from robolearn.robot.state import State

ABOVE_FLOOR = 0.03
DOTS = 3  # drawn for each step of a path, so that dots merge into a line
LONGEST_TRAIL = 2000  # steps


def has_display() -> bool:
    """Whether PyBullet can open a window. Where it cannot, it ends the process, so another process tries first."""
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        return False
    probe = "import os, pybullet; os._exit(pybullet.connect(pybullet.GUI, options='--width=1 --height=1') + 7)"
    return subprocess.run([sys.executable, "-c", probe], capture_output=True).returncode == 7


class Window:
    """A spectator for one episode. Closing the window ends the command as Ctrl-C does."""

    def __init__(self, simulator: Simulator) -> None:
        self._simulator = simulator
        self._task = simulator.task
        self._trail: list[tuple[float, float]] = []
        self._trail_colours: list[tuple[int, ...]] = []
        self._dots = -1  # PyBullet's number of those on show
        self._due = 0.0  # the time of the next step

    def __enter__(self) -> "Window":
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: object) -> None:
        if isinstance(error, pybullet.error):
            raise KeyboardInterrupt from None
        time.sleep(0.5 if error is None else 0)

    @property
    def _client(self) -> int:
        (world,) = self._simulator.worlds
        return world.client

    def __call__(self, glimpse: Glimpse) -> None:
        if (fan := fan_of(glimpse)) is None:
            return
        state = glimpse.measured
        if not self._trail:
            self._dress(state)
        here = (float(state.robot.x), float(state.robot.y))
        self._trail.append(here)
        self._trail_colours.append(ImageColor.getrgb(palette.ESCAPE if fan.escaping else palette.OURS))
        self._draw(fan)

        middle = np.mean([(float(robot.x), float(robot.y)) for robot in state.robots], 0)
        distance = 7 * self._task.robot.radius + 0.8 + 0.8 * math.dist(middle, here)
        pybullet.resetDebugVisualizerCamera(distance, -25, -62, (*middle, 0), self._client)
        period = self._task.robot.period
        time.sleep(max(0, self._due - time.perf_counter()))
        self._due = max(self._due, time.perf_counter() - period) + period

    def _dress(self, state: State) -> None:
        pybullet.removeAllUserDebugItems(self._client)
        for feature in (pybullet.COV_ENABLE_GUI, pybullet.COV_ENABLE_MOUSE_PICKING, pybullet.COV_ENABLE_SHADOWS):
            pybullet.configureDebugVisualizer(feature, 0, physicsClientId=self._client)
        self._paint(Box(float(state.robot.x), float(state.robot.y), 400, 400), palette.FLOOR, 0.001)
        for marking in [] if state.others else self._task.markings(state):
            self._paint(marking, palette.SUCCESS, 0.004)

    def _paint(self, shape: Shape, colour: str, height: float) -> None:
        """A flat shape on the floor, for the eye alone."""
        rgba = [*np.array(ImageColor.getrgb(colour)) / 255, 1]
        look = {"rgbaColor": rgba, "specularColor": (0, 0, 0), "physicsClientId": self._client}
        if isinstance(shape, Box):
            size = (shape.length / 2, shape.width / 2, height)
            visual = pybullet.createVisualShape(pybullet.GEOM_BOX, halfExtents=size, **look)
        else:
            visual = pybullet.createVisualShape(pybullet.GEOM_CYLINDER, radius=shape.radius, length=2 * height, **look)
        pybullet.createMultiBody(0, -1, visual, (shape.x, shape.y, 0), physicsClientId=self._client)

    def _draw(self, fan: Fan) -> None:
        """The fan, with the chosen path on top, and the trail."""
        paths = fan.paths[::-1]
        dotted = np.linspace(paths[:, :-1], paths[:, 1:], DOTS, endpoint=False, axis=1).reshape(-1, 2)
        fan_colours = fan.colours[::-1].repeat(len(dotted) // len(paths), 0)
        points = np.concatenate([dotted, self._trail[-LONGEST_TRAIL:]])
        colours = np.concatenate([fan_colours, self._trail_colours[-LONGEST_TRAIL:]]) / 255
        raised = np.pad(points, ((0, 0), (0, 1)), constant_values=ABOVE_FLOOR)
        earlier = self._dots
        with lent(raised) as places, lent(colours) as paints:
            self._dots = pybullet.addUserDebugPoints(places, paints, 5, physicsClientId=self._client)
        pybullet.removeUserDebugItem(earlier, self._client)
