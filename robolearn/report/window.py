"""The PyBullet window: an episode in real time, with the trail and the candidate successors."""

import math
import os
import subprocess
import sys
import time

import numpy as np
from PIL import ImageColor

from robolearn.control.controller import Controller, Decision
from robolearn.physics.bullet import lent, pybullet
from robolearn.physics.simulator import Simulator
from robolearn.report import palette
from robolearn.report.candidates import fan_of
from robolearn.robot.scenery import Box
from robolearn.robot.state import State
from robolearn.runtime.loop import ControlLoop

ABOVE_FLOOR = 0.03
DOTS = 3  # drawn for each step of a path, so that dots merge into a line


def has_display() -> bool:
    """Whether PyBullet can open a window. Where it cannot, it ends the process, so another process tries first."""
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        return False
    probe = "import os, pybullet; os._exit(pybullet.connect(pybullet.GUI, options='--width=1 --height=1') + 7)"
    return subprocess.run([sys.executable, "-c", probe], capture_output=True).returncode == 7


class Window:
    """A spectator for one episode. Closing the window ends the command as Ctrl-C does."""

    def __init__(self, simulator: Simulator) -> None:
        self.simulator = simulator
        self.trail: list[tuple[float, float]] = []
        self.trail_colours: list[tuple[int, ...]] = []
        self.dots = -1
        self.due = 0.0

    def __enter__(self) -> "Window":
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: object) -> None:
        if isinstance(error, pybullet.error):
            raise KeyboardInterrupt from None
        time.sleep(0.5 if error is None else 0)

    def _dress(self, state: State, client: int) -> None:
        pybullet.removeAllUserDebugItems(client)
        for feature in (pybullet.COV_ENABLE_GUI, pybullet.COV_ENABLE_MOUSE_PICKING, pybullet.COV_ENABLE_SHADOWS):
            pybullet.configureDebugVisualizer(feature, 0, physicsClientId=client)
        task = self.simulator.task
        floor = Box(float(state.robot.x), float(state.robot.y), 400, 400)
        markings = task.markings(state) if len(state.robots) == 1 else []
        for shape, colour, top in [
            (floor, palette.FLOOR, 0.001),
            *((each, palette.SUCCESS, 0.004) for each in markings),
        ]:
            size = (
                {"halfExtents": (shape.length / 2, shape.width / 2, top)}
                if isinstance(shape, Box)
                else {"radius": shape.radius, "length": 2 * top}
            )
            kind = pybullet.GEOM_BOX if isinstance(shape, Box) else pybullet.GEOM_CYLINDER
            rgba = [*np.array(ImageColor.getrgb(colour)) / 255, 1]
            visual = pybullet.createVisualShape(
                kind, rgbaColor=rgba, specularColor=(0, 0, 0), physicsClientId=client, **size
            )
            pybullet.createMultiBody(0, -1, visual, (shape.x, shape.y, 0), physicsClientId=client)

    def __call__(
        self, loop: ControlLoop, controller: Controller, state: State, decided: tuple[State, Decision] | None
    ) -> None:
        if decided is None:
            return
        client, shown = self.simulator.worlds[0].client, fan_of(controller, state, *decided)
        if not self.trail:
            self._dress(state, client)
        x, y = float(state.robot.x), float(state.robot.y)
        self.trail.append((x, y))
        self.trail_colours.append(ImageColor.getrgb(palette.ESCAPE if shown.escaping else palette.OURS))
        between = np.linspace(shown.paths[:, :-1], shown.paths[:, 1:], DOTS, endpoint=False, axis=1).reshape(
            len(shown.paths), -1, 2
        )
        points = np.concatenate([between[::-1].reshape(-1, 2), self.trail[-2000:]])
        colours = np.concatenate([shown.colours[::-1].repeat(between.shape[1], 0), self.trail_colours[-2000:]]) / 255
        raised = np.pad(points, ((0, 0), (0, 1)), constant_values=ABOVE_FLOOR)
        with lent(raised) as places, lent(colours) as paints:
            earlier, self.dots = self.dots, pybullet.addUserDebugPoints(places, paints, 5, physicsClientId=client)
        pybullet.removeUserDebugItem(earlier, client)
        others = np.mean([(float(robot.x), float(robot.y)) for robot in state.robots], 0)
        distance = 7 * self.simulator.task.robot.radius + 0.8 + 0.8 * math.dist(others, (x, y))
        pybullet.resetDebugVisualizerCamera(distance, -25, -62, (*others, 0), client)
        time.sleep(max(0, self.due - time.perf_counter()))
        self.due = max(self.due, time.perf_counter() - (period := controller.projection.period)) + period
