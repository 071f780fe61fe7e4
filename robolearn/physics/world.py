"""One PyBullet world, which holds one episode at a time."""

import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from robolearn.config.robot import RobotSettings, steps_in
from robolearn.physics.body import Body
from robolearn.physics.bullet import CHASSIS, FLOOR, OBSTACLE, WHEELS, lent, pybullet, silenced
from robolearn.robot.scenery import Box, Shape, corners
from robolearn.runtime.motion import OURS

LONGEST_SUBSTEP = 0.02  # physics runs at 50 Hz or more
WALL_HEIGHT = 0.4
WALL_COLOUR = (0.42, 0.46, 0.53, 1)
MOST_SOLIDS = 32  # more shapes than this become meshes, which PyBullet builds and steps far faster
MESH_EDGES = 8000  # PyBullet limits the size of one mesh


class Start(NamedTuple):
    """How a robot begins."""

    motion: Sequence[float]
    pending: Sequence[Sequence[float]]  # the commands sent before, oldest first


class World:
    """A PyBullet client with a floor, obstacles and robots."""

    def __init__(self, window: bool = False) -> None:
        self.window = window
        with silenced(1):
            self.client = pybullet.connect(pybullet.GUI if window else pybullet.DIRECT)
        self.bodies: list[Body] = []
        self.touched = False

    def close(self) -> None:
        if pybullet.isConnected(self.client):
            with silenced(1):
                pybullet.disconnect(self.client)

    def build(self, shapes: Sequence[Shape], robot: RobotSettings, starts: Sequence[Start]) -> None:
        """Build everything anew, which alone is reproducible."""
        client = self.client
        self.substeps = steps_in(robot.period, LONGEST_SUBSTEP)
        pybullet.resetSimulation(physicsClientId=client)
        pybullet.setGravity(0, 0, -9.81, client)
        pybullet.setPhysicsEngineParameter(
            fixedTimeStep=robot.period / self.substeps,
            enableFileCaching=0,
            deterministicOverlappingPairs=1,
            enableConeFriction=0,  # the solver then converges, in little more than half the time
            physicsClientId=client,
        )
        plane = pybullet.createCollisionShape(pybullet.GEOM_PLANE, physicsClientId=client)
        floor = pybullet.createMultiBody(0, plane, useMaximalCoordinates=True, physicsClientId=client)
        pybullet.changeDynamics(floor, -1, lateralFriction=1, physicsClientId=client)
        pybullet.setCollisionFilterGroupMask(floor, -1, FLOOR, WHEELS, client)
        if len(shapes) <= MOST_SOLIDS:
            for shape in shapes:
                self._add_solid(shape)
        else:
            self._add_meshes(shapes)
            if self.window:
                self._add_roofs(shapes)
        self.bodies = [Body(client, robot, *start, ours=index == OURS) for index, start in enumerate(starts)]
        self.touched = False

    def _add_solid(self, shape: Shape) -> None:
        if isinstance(shape, Box):
            size = (shape.length / 2, shape.width / 2, WALL_HEIGHT / 2)
            solid = pybullet.createCollisionShape(pybullet.GEOM_BOX, halfExtents=size, physicsClientId=self.client)
        else:
            solid = pybullet.createCollisionShape(
                pybullet.GEOM_CYLINDER, radius=shape.radius, height=WALL_HEIGHT, physicsClientId=self.client
            )
        self._place(solid, (shape.x, shape.y, WALL_HEIGHT / 2), shape.yaw if isinstance(shape, Box) else 0)

    def _add_meshes(self, shapes: Sequence[Shape]) -> None:
        edges = np.array([edge for shape in shapes for edge in itertools.pairwise(corners(shape))])  # [E, 2, 2]
        for first in range(0, len(edges), MESH_EDGES):
            ends = edges[first : first + MESH_EDGES]
            heights = np.broadcast_to([[0], [0], [WALL_HEIGHT], [WALL_HEIGHT]], (len(ends), 4, 1))
            vertices = np.concatenate([ends[:, [0, 1, 1, 0]], heights], 2).reshape(-1, 3)
            indices = (4 * np.arange(len(ends))[:, None] + [0, 1, 2, 0, 2, 3]).ravel()
            self._place(self._mesh(pybullet.createCollisionShape, vertices, indices), (0, 0, 0), 0)

    def _mesh(self, create: Callable[..., int], vertices: np.ndarray, indices: np.ndarray, **more: object) -> int:
        with lent(vertices) as points, lent(indices) as order:
            return create(pybullet.GEOM_MESH, vertices=points, indices=order, physicsClientId=self.client, **more)

    def _add_roofs(self, shapes: Sequence[Shape]) -> None:
        """Close the meshes from above, for the eye alone."""
        outlines = (corners(shape)[:-1] for shape in shapes)
        points = [
            (*point, WALL_HEIGHT)
            for first, *rest in outlines
            for edge in itertools.pairwise(rest)
            for point in (first, *edge)
        ]
        for first in range(0, len(points), 3 * MESH_EDGES):
            some = np.array(points[first : first + 3 * MESH_EDGES])
            roof = self._mesh(pybullet.createVisualShape, some, np.arange(len(some)), rgbaColor=WALL_COLOUR)
            pybullet.createMultiBody(0, -1, roof, physicsClientId=self.client)

    def _place(self, solid: int, position: tuple[float, float, float], yaw: float) -> None:
        turn = pybullet.getQuaternionFromEuler((0, 0, yaw))
        body = pybullet.createMultiBody(
            0, solid, -1, position, turn, useMaximalCoordinates=True, physicsClientId=self.client
        )
        pybullet.setCollisionFilterGroupMask(body, -1, OBSTACLE, CHASSIS | FLOOR, self.client)  # rays are in group 1
        if self.window:
            pybullet.changeVisualShape(body, -1, rgbaColor=WALL_COLOUR, physicsClientId=self.client)

    def step(self, commands: Sequence[Sequence[float]]) -> list[tuple[float, ...]]:
        """Send each robot its command, run one control step, and return each robot's motion."""
        for body, command in zip(self.bodies, commands):
            body.command(command)
        self.touched = False
        for _ in range(self.substeps):
            pybullet.stepSimulation(self.client)
            self.touched |= self.bodies[OURS].touches()
        return [body.motion() for body in self.bodies]
