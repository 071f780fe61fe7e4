"""What an export holds beside the runtime package, and a simulated robot to try its ROS 2 node with."""
