"""Everything that runs on the robot. An export holds this package unchanged.

It imports nothing else of robolearn, and never torch. It keeps to Python 3.10, numpy 1.21 and scipy 1.8, which ROS 2
Humble has. Only navigation needs scipy.
"""
