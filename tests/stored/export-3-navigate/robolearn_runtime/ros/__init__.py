"""ROS: the node, which needs rclpy, and the messages and bags, which need no ROS."""
