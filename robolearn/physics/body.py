"""One robot in PyBullet: dead time, acceleration limits, wheel motors and odometry."""

import math
import tempfile
from collections import deque
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from string import Template

from robolearn.config.robot import RobotSettings
from robolearn.physics.bullet import CHASSIS, FLOOR, OBSTACLE, WHEELS, pybullet

MOTORS = (0, 1)
CASTERS = 2
CASTER_GAP = 2e-4
CHASSIS_HEIGHT = 1.4  # in wheel radii
TYRE_FRICTION = 3.0
CONTACT_DISTANCE = 8  # in PyBullet's record of a contact
CONTACT_FORCE = 9
OUR_PAINT = "0.15 0.42 0.86 1"
THEIR_PAINT = "0.88 0.29 0.25 1"


def _prism(polygon: Sequence[Sequence[float]], height: float) -> str:
    """A convex polygon drawn out to a height, in the OBJ format."""
    count = len(polygon)
    points = [f"v {x} {y} {z}" for z in (-height / 2, height / 2) for x, y in polygon]
    sides = [(a, a % count + 1, a % count + 1 + count, a + count) for a in range(1, count + 1)]
    faces = [*sides, range(count, 0, -1), range(count + 1, 2 * count + 1)]
    return "\n".join([*points, *("f " + " ".join(map(str, face)) for face in faces), ""])


def _urdf(robot: RobotSettings, ours: bool) -> str:
    radius = robot.wheel_radius
    length = robot.length or robot.width
    height = CHASSIS_HEIGHT * radius
    if robot.footprint:
        chassis = '<mesh filename="chassis.obj"/>'
    elif robot.length:
        chassis = f'<box size="{length} {robot.width} {height}"/>'
    else:
        chassis = f'<cylinder radius="{robot.width / 2}" length="{height}"/>'
    return Template(files("robolearn.sim").joinpath("robot.urdf").read_text()).substitute(
        chassis=chassis,
        colour=OUR_PAINT if ours else THEIR_PAINT,
        chassis_height=0.3 * radius,
        chassis_mass=0.85 * robot.mass,
        chassis_inertia=0.85 * robot.mass * robot.width**2 / 8,
        mass_height=-0.9 * radius,
        nose_ahead=0.66 * max(x for x, _ in robot.polygon or [[robot.radius, 0]]),
        nose_height=5 * radius / 3,
        nose_radius=0.09 * length,
        part_mass=0.05 * robot.mass,
        part_inertia=0.025 * robot.mass * radius**2,
        wheel_radius=radius,
        wheel_width=0.14 * robot.width,
        half_track=robot.track / 2,
        caster_ahead=0.4 * length,
        caster_radius=radius / 3,
        caster_height=CASTER_GAP - 2 * radius / 3,
    )


class Body:
    """A robot in the world of PyBullet client `client`, started from `motion` (x, y, yaw, v, w).

    `pending` holds the commands sent before the start, oldest first, one for each step of dead time.
    """

    def __init__(
        self,
        client: int,
        robot: RobotSettings,
        motion: Sequence[float],
        pending: Sequence[Sequence[float]],
        ours: bool,
    ) -> None:
        self.client = client
        self.robot = robot
        x, y, self.yaw, v, w = motion
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "robot.urdf")
            path.write_text(_urdf(robot, ours))
            if robot.footprint:
                path.with_name("chassis.obj").write_text(_prism(robot.footprint, CHASSIS_HEIGHT * robot.wheel_radius))
            self.id = pybullet.loadURDF(
                str(path),
                (x, y, robot.wheel_radius),
                pybullet.getQuaternionFromEuler((0, 0, self.yaw)),
                flags=pybullet.URDF_USE_INERTIA_FROM_FILE | pybullet.URDF_USE_IMPLICIT_CYLINDER,
                physicsClientId=client,
            )
        pybullet.changeDynamics(
            self.id, -1, linearDamping=0, angularDamping=0, maxJointVelocity=1e4, physicsClientId=client
        )
        pybullet.setCollisionFilterGroupMask(self.id, -1, CHASSIS, CHASSIS | OBSTACLE, client)
        for link in (*MOTORS, CASTERS):
            friction = 0 if link == CASTERS else TYRE_FRICTION
            pybullet.changeDynamics(self.id, link, lateralFriction=friction, physicsClientId=client)
            pybullet.setCollisionFilterGroupMask(self.id, link, WHEELS, FLOOR, client)
        pybullet.resetBaseVelocity(self.id, (v * math.cos(self.yaw), v * math.sin(self.yaw), 0), (0, 0, w), client)
        for motor, rate in zip(MOTORS, self._wheel_rates(v, w)):
            pybullet.resetJointState(self.id, motor, 0, rate, client)
        self.steps = 0
        self.set_point = [v / robot.gain, w / robot.gain]
        self.waiting = deque(pending[len(pending) - robot.steps(robot.dead_time) :])

    def _wheel_rates(self, v: float, w: float) -> tuple[float, float]:
        spread = w * self.robot.track / 2
        return (v - spread) / self.robot.wheel_radius, (v + spread) / self.robot.wheel_radius

    def command(self, command: Sequence[float]) -> None:
        """Send (v, w). The command whose dead time is over moves the set point, which the motors track."""
        robot = self.robot
        self.waiting.append(command)
        limits = [(robot.top_speed, robot.acceleration), (robot.top_turn_rate, robot.angular_acceleration)]
        for axis, (wanted, (top, acceleration)) in enumerate(zip(self.waiting.popleft(), limits)):
            change = min(max(wanted, -top), top) - self.set_point[axis]
            most = acceleration * robot.period
            self.set_point[axis] += min(max(change, -most), most)
        is_late = self.steps >= robot.steps(robot.late_after)
        gain = robot.late_gain if is_late and robot.late_gain else robot.gain
        self.steps += 1
        left, right = self._wheel_rates(*self.set_point)
        torque = 10 * TYRE_FRICTION * robot.mass * robot.wheel_radius  # more than the tyres can pass on
        pybullet.setJointMotorControlArray(
            self.id,
            MOTORS,
            pybullet.VELOCITY_CONTROL,
            targetVelocities=(left * gain * (1 + robot.wheel_mismatch), right * gain),
            forces=(torque, torque),
            physicsClientId=self.client,
        )

    def motion(self) -> tuple[float, float, float, float, float]:
        """The true pose, with a yaw that never jumps, and the velocities at the wheels."""
        (x, y, _), (qx, qy, qz, qw) = pybullet.getBasePositionAndOrientation(self.id, self.client)
        yaw = math.atan2(2 * (qw * qz + qx * qy), 1 - 2 * (qy * qy + qz * qz))
        self.yaw += math.remainder(yaw - self.yaw, math.tau)
        joints = pybullet.getJointStates(self.id, MOTORS, self.client)
        left, right = (rate * self.robot.wheel_radius for _, rate, _, _ in joints)
        return x, y, self.yaw, (left + right) / 2, (right - left) / self.robot.track

    def touches(self) -> bool:
        """Whether the chassis is in contact with an obstacle or another robot."""
        points = pybullet.getContactPoints(bodyA=self.id, linkIndexA=-1, physicsClientId=self.client)
        return any(point[CONTACT_DISTANCE] <= 0 or point[CONTACT_FORCE] > 0 for point in points)
