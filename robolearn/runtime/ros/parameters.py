"""The node's parameters. Each is handed to the pilot as it is set."""

from collections.abc import Sequence

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from ..errors import checked
from ..geometry import Pose
from ..pilot import Pilot
from .relay import Relay
from .transforms import Transform


class Parameters:
    def __init__(self, node: Node, pilot: Pilot, relay: Relay) -> None:
        self._pilot = pilot
        self._relay = relay
        self._lidar: Pose | None = None
        self._upside_down = False
        self.command_type = "auto"

        defaults: dict[str, object] = {
            "command_type": self.command_type,
            "max_age": pilot.max_age,
            "speed_limit": 0.0,
            "clearance": 0.0,
        }
        if (navigation := pilot.spec.navigation) is not None:
            defaults |= {
                "goal_tolerance": navigation.tolerance,
                "use_goal_heading": True,
                "lidar": None,
                "lidar_upside_down": False,
            }
        for name, default in defaults.items():
            self._apply(node.declare_parameter(name, default, ParameterDescriptor(dynamic_typing=True)))
        node.add_on_set_parameters_callback(self._on_changes)

    def set_speed_limit(self, speed: float) -> None:
        """Zero lifts the limit."""
        self._pilot.set_speed_limit(speed or None)

    def _apply(self, parameter: Parameter) -> None:
        value = parameter.value
        match parameter.name:
            case "command_type":
                self.command_type = value
            case "max_age":
                self._pilot.max_age = checked(value, "max_age", 0.01, 2)
            case "speed_limit":
                self.set_speed_limit(value)
            case "clearance":
                self._pilot.set_clearance(value)
            case "goal_tolerance":
                self._pilot.set_tolerance(value)
            case "use_goal_heading":
                self._relay.intake.use_goal_heading = value
            case "lidar":
                self._mount(None if value is None else Pose(*value), self._upside_down)
            case "lidar_upside_down":
                self._mount(self._lidar, bool(value))

    def _mount(self, lidar: Pose | None, upside_down: bool) -> None:
        self._relay.give_mounting(None if lidar is None else Transform(lidar, upside_down))
        self._lidar = lidar
        self._upside_down = upside_down

    def _on_changes(self, changes: Sequence[Parameter]) -> SetParametersResult:
        try:
            for change in changes:
                self._apply(change)
        except (ValueError, TypeError) as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)
