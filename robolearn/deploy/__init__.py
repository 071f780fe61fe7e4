"""What an export holds beside the control loop: its entry points, the dry run and the ROS 2 node."""
