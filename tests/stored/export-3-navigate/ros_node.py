#!/usr/bin/env python3
"""Starts this export's ROS 2 node: python3 ros_node.py [--ros-args ...]"""

import runpy
from pathlib import Path

folder = Path(__file__).parent
if not (folder / "manifest.json").is_file():  # colcon installs this script apart from the rest
    from ament_index_python.packages import get_package_share_directory

    folder = Path(get_package_share_directory("robolearn_controller"))
runpy.run_path(str(folder / "runtime.py"))["run"]("ros.node")
