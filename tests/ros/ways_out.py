"""Runs under ROS: starts an export's node, gets it driving, ends it in some way, and prints the commands heard."""

import json
import signal
import subprocess
import sys
import time

import rclpy
from geometry_msgs.msg import PoseStamped, Twist
from nav_msgs.msg import Odometry
from rclpy.qos import qos_profile_sensor_data
from std_msgs.msg import Empty, String

FAULTY = """
import runpy, sys
runtime = runpy.run_path(sys.argv.pop(1) + "/runtime.py")
loop = runtime["Runtime"]()
step, moving = loop.step, []
def faulty(*arguments):
    moving.append((command := step(*arguments)).v > 0)
    return command if sum(moving) < 8 else 1 / 0
loop.step = faulty
__import__(type(loop).__module__.rpartition(".")[0] + ".ros.node", fromlist=["spin"]).spin(loop)
"""

folder, results = sys.argv[1], {}
rclpy.init()
node, heard, statuses, skew = rclpy.create_node("base"), [], [], [0]
node.create_subscription(
    Twist, "cmd_vel", lambda message: heard.append(abs(message.linear.x) + abs(message.angular.z)), 10
)
node.create_subscription(
    String, "robolearn/status", lambda message: statuses.append(json.loads(message.data)["status"]), 10
)
odometry, goals = (
    node.create_publisher(Odometry, "odom", qos_profile_sensor_data),
    node.create_publisher(PoseStamped, "goal_pose", 1),
)
cancels = node.create_publisher(Empty, "robolearn/cancel", 1)


def publish_odometry():
    message = Odometry()
    message.header.frame_id, message.header.stamp = "map", node.get_clock().now().to_msg()
    message.header.stamp.sec -= skew[0]
    message.pose.pose.position.y = 1.0
    odometry.publish(message)


def send_goal(x, y, frame="map"):
    goal = PoseStamped()
    goal.header.frame_id, goal.pose.position.x, goal.pose.position.y = frame, x, y
    goals.publish(goal)


def wait(done, seconds=30):
    deadline = time.monotonic() + seconds
    while not done() and time.monotonic() < deadline:
        rclpy.spin_once(node, timeout_sec=0.02)


def started(*arguments):
    statuses.clear()
    process = subprocess.Popen([sys.executable, *arguments], stderr=subprocess.DEVNULL)
    wait(lambda: statuses[-1:] == ["no goal"] and goals.get_subscription_count() >= 2)
    return process


def note(name, end):
    heard.clear()
    send_goal(10.0, 0.0)
    wait(lambda: any(heard))
    end()
    wait(lambda: False, 1.2)
    results[name] = {"moved": any(heard), "last": heard[-1], "status": statuses[-1]}


node.create_timer(0.04, publish_odometry)
process = started(f"{folder}/ros_node.py")
note("refused", lambda: send_goal(5.0, 2.0))
note("cancel", lambda: cancels.publish(Empty()))
note("frame", lambda: send_goal(1.0, 1.0, "elsewhere"))
note("skew", lambda: skew.__setitem__(0, 7))
skew[0] = 0
note("SIGINT", lambda: process.send_signal(signal.SIGINT))
process.wait(10)
process = started(f"{folder}/ros_node.py")
note("SIGTERM", process.terminate)
process.wait(10)
process = started("-c", FAULTY, folder)
note("exception", lambda: wait(lambda: process.poll() is not None))
results["exception"]["exit"] = process.wait(10)
print(json.dumps(results))
