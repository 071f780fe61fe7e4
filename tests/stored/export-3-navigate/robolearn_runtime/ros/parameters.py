"""The node's parameters. Each is handed to the pilot as it is set."""

from collections.abc import Sequence

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from ..errors import checked
from ..pilot import Pilot


class Parameters:
    def __init__(self, node: Node, pilot: Pilot) -> None:
        self._pilot = pilot
        self.command_type = "auto"
        self.use_goal_heading = True
        self.has_mounting = False
        """Whether the lidar's mounting was given, in place of tf2's."""

        defaults: dict[str, object] = {
            "command_type": self.command_type,
            "max_age": pilot.max_age,
            "speed_limit": 0.0,
            "clearance": 0.0,
        }
        if (navigation := pilot.spec.navigation) is not None:
            defaults |= {"goal_tolerance": navigation.tolerance, "use_goal_heading": True, "lidar": None}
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
                self.use_goal_heading = value
            case "lidar":
                if value is not None:
                    self._pilot.set_lidar(*value)
                self.has_mounting = value is not None

    def _on_changes(self, changes: Sequence[Parameter]) -> SetParametersResult:
        try:
            for change in changes:
                self._apply(change)
        except (ValueError, TypeError) as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)
