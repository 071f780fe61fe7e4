"""Records the commands.jsonl.gz of a stored run: python tests/record_commands.py tests/stored/NAME

Each line is one documented call of the runtime, with its arguments and what it returned. Run this with the release
whose commands are to be frozen, from a folder that holds the task's class file if it has one.
"""

import gzip
import json
import math
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from helpers import Kinematic, scan_of

from robolearn import Area, Box, Disc, api

RECORDING = "commands.jsonl.gz"
ROOM = Area(0, 10, 0, 5).walls()
DOOR = [Box(5.05, 1.0, 0.1, 2.0), Box(5.05, 4.0, 0.1, 2.0)]


def replayed(runtime, call, arguments):
    """Make one recorded call. Returns what a `step` returns, and None for any other."""
    if arguments.get("scan"):
        arguments = arguments | {"scan": SimpleNamespace(**arguments["scan"])}
    result = getattr(runtime, call)(**arguments)
    return list(result) if call == "step" else None


def recorded_calls(folder):
    return [json.loads(line) for line in gzip.decompress((folder / RECORDING).read_bytes()).splitlines()]


class Recorder:
    def __init__(self, runtime):
        self.runtime = runtime
        self.lines = []

    def call(self, call, **arguments):
        result = replayed(self.runtime, call, arguments)
        self.lines.append({"call": call, "arguments": arguments, "result": result})
        return result

    def drive(self, robot, steps, world=None, age=0):
        """Until the goal. `world` gives the shapes that the lidar sees at a time."""
        for _ in range(steps):
            state = robot.measured(age).round(5).tolist()
            arguments = {"state": state, "age": 0.1 * min(age, len(robot.past) - 1)}
            if world:
                scan = scan_of(world(0.1 * len(robot.past)), robot.measured(), beams=240, nothing=0.0)
                arguments["scan"] = scan._asdict() | {"ranges": scan.ranges.astype(float).round(3).tolist()}
            *command, status = self.call("step", **arguments)
            if world:
                self.lines[-1]["movers"] = len(self.runtime.movers())
            robot.step(command)
            if status == "at goal":
                return


def two_rooms(door):
    free = np.ones((50, 100), bool)
    free[:, 50] = np.abs(np.arange(50) - 24.5) < 5 * door
    return {"grid": free.tolist(), "resolution": 0.1, "origin": [0, 0, 0]}


def crossed_by_two(time):
    walkers = [Disc(3.5, min(0.5 + 0.8 * time, 4.5), 0.25), Disc(max(9 - 0.7 * time, 5.8), 3.4, 0.25)]
    return [*ROOM, Box(6, 1.6, 0.5, 1.2), *walkers]


def walker_by_the_goal(time):
    return [*ROOM, *DOOR, Disc(9.2, 2.5 + 1.8 * math.sin(0.5 * time), 0.25)]


def record_navigation(recorder):
    # By the map alone, through waypoints to a heading, on a weak robot whose pose comes late.
    recorder.call("set_map", **two_rooms(door=1.0))
    recorder.call("set_waypoints", points=[[3, 4], [7, 2.5], [9, 1]], yaw=2.5)
    recorder.drive(Kinematic([1, 1, 0.7], delay=2, gain=0.8), 250, age=2)

    # With scans, past two walkers and a box that the map lacks.
    recorder.call("reset")
    recorder.call("set_map", **two_rooms(door=5.0))
    recorder.call("set_goal", x=9, y=2)
    recorder.drive(Kinematic([1, 2, 0]), 150, crossed_by_two)

    # With limits, an outage of the lidar and a new map on the way, to a heading beside a walker.
    recorder.call("reset")
    recorder.call("set_map", **two_rooms(door=1.0))
    recorder.call("set_speed_limit", speed=1.2)
    recorder.call("set_goal", x=8, y=2.5, yaw=-2)
    robot = Kinematic([1, 4, -1])
    recorder.drive(robot, 15, walker_by_the_goal)
    recorder.drive(robot, 10)
    recorder.call("set_map", **two_rooms(door=1.2))
    recorder.drive(robot, 10, walker_by_the_goal)
    recorder.call("set_clearance", metres=0.05)
    recorder.drive(robot, 200, walker_by_the_goal)


def record_errands(recorder):
    for start, desk in (([-1.3, -0.5, 0.5], [1.3, -0.8]), ([-1.2, 0.6, 2.5], [1.3, 0.7])):
        recorder.call("reset", context=desk)
        recorder.drive(Kinematic(start), 250)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    recorder = Recorder(api.load(folder))
    (record_navigation if "navigate" in folder.name else record_errands)(recorder)
    text = "".join(f"{json.dumps(line)}\n" for line in recorder.lines)
    (folder / RECORDING).write_bytes(gzip.compress(text.encode(), mtime=0))
