<?xml version="1.0"?>
<package format="3">
  <name>robolearn_controller</name>
  <version>0.3.0</version>
  <description>A controller learned with robolearn. It also needs onnxruntime, from pip.</description>
  <maintainer email="maintainer@example.invalid">The robot's owner</maintainer>
  <license>Proprietary</license>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>
  <exec_depend>tf2_ros_py</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <export><build_type>ament_python</build_type></export>
</package>
