"""ros2 launch robolearn_controller controller.launch.py [use_sim_time:=true] [params_file:=FILE]"""

from pathlib import Path

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node


def generate_launch_description() -> LaunchDescription:
    defaults = {"params_file": str(Path(__file__).with_name("params.yaml")), "use_sim_time": "false"}
    parameters = [LaunchConfiguration("params_file"), {"use_sim_time": LaunchConfiguration("use_sim_time")}]
    node = Node(package="robolearn_controller", executable="ros_node.py", parameters=parameters, output="screen")
    return LaunchDescription(
        [*(DeclareLaunchArgument(name, default_value=value) for name, value in defaults.items()), node]
    )
