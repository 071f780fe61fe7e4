"""Run a simulated robot as a ROS 2 node, with an export's node driving it. Needs a ROS 2 environment."""

from functools import partial

from robolearn import cli
from robolearn.config.commands import RosSettings
from robolearn.config.schema import build

if __name__ == "__main__":
    cli.main("ros", __doc__, partial(build, RosSettings), "robolearn.jobs.ros_loop:run_loop")
