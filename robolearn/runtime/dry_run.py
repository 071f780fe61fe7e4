"""A dry run: what the controller would command along a log or a bag. Nothing is sent."""

import argparse
import bisect
import sys
import time
from collections import Counter
from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path

import numpy as np

from .arrays import Array
from .errors import RobolearnError
from .exported import open_export
from .motion import OURS, POSITION
from .pilot import Pilot
from .recordings import Recording, read_recordings
from .status import Command

OBSTACLE_RADIUS = 0.025  # metres, in the picture
MARGIN = 0.5  # metres around what it shows
MOST_PIXELS = 2000  # along a side


def replay(pilot: Pilot, recording: Recording) -> Iterator[tuple[float, Command]]:
    """The time and the command of each control step, from the latest measurement and any new scan."""
    measurements, scans = recording
    start = measurements[0].time
    shown_from = start if scans else 0.0
    scans_given = 0
    pilot.reset()
    for now in np.arange(start, measurements[-1].time + 1e-6, pilot.period).tolist():
        latest = measurements[bisect.bisect(measurements, now + 1e-6, key=attrgetter("time")) - 1]
        scans_taken = bisect.bisect(scans, now, key=attrgetter("time"))
        scanned_at, scan = scans[scans_taken - 1] if scans_taken > scans_given else (now, None)
        scans_given = scans_taken
        motions = latest.motions[: pilot.spec.robots]
        yield now - shown_from, pilot.step(motions, now - latest.time, scan, now - scanned_at)


def draw(obstacles: Array, path: Array, movers: Array, file: Path) -> None:
    """The live map in black, the robot's path in blue, and where movers were in red. Each is points [N, 2]."""
    from PIL import Image, ImageDraw

    everything = np.concatenate([obstacles, path, movers])
    left, bottom = everything.min(0) - MARGIN
    right, top = everything.max(0) + MARGIN
    pixel = max(OBSTACLE_RADIUS / 2, max(right - left, top - bottom) / MOST_PIXELS)
    image = Image.new("RGB", (int((right - left) / pixel), int((top - bottom) / pixel)), "white")
    pen = ImageDraw.Draw(image)
    layers = ((movers, "#e04a40", 1), (path, "#266bdb", 1), (obstacles, "black", OBSTACLE_RADIUS / pixel))
    for points, colour, radius in layers:
        for x, y in (np.abs(points - [left, top]) / pixel).tolist():
            pen.rectangle((x - radius, y - radius, x + radius, y + radius), fill=colour)
    image.save(file)


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Replay a log through the controller, as a dry run.")
    add = parser.add_argument
    add("log", type=Path, help="a CSV file with the columns t,x,y,yaw,v,w, or a ROS bag (needs rosbags)")
    add("--goal", type=float, nargs=2, metavar=("X", "Y"), help="for a navigate controller")
    add("--lidar", type=float, nargs=3, metavar=("X", "Y", "YAW"), help="its mounting, for a bag's scans")
    add("--picture", type=Path, help="an image file for the map that the scans give (needs Pillow)")
    return parser.parse_args()


def main(folder: Path) -> None:
    arguments = _arguments()
    pilot = open_export(folder, adapts=False)  # the log's robot never obeyed these commands
    navigator = pilot.navigator
    if arguments.goal:
        pilot.set_goal(*arguments.goal)
    if arguments.lidar and navigator:
        pilot.set_lidar(*arguments.lidar)
    recordings = read_recordings(arguments.log, with_scans=navigator is not None)
    has_scans = any(recording.scans for recording in recordings)
    if arguments.picture and not has_scans:
        raise RobolearnError("--picture needs a navigate controller and a bag with scans")

    started = time.perf_counter()
    statuses: Counter[str] = Counter()
    movers = []
    print("t,cmd_v,cmd_w,status")
    for recording in recordings:
        for now, (v, w, status) in replay(pilot, recording):
            print(f"{now:.3f},{v:.4f},{w:.4f},{status}")
            statuses[status] += 1
            if arguments.picture:
                movers.append(pilot.movers()[:, POSITION])

    tally = ", ".join(f"{count} {status}" for status, count in statuses.items())
    if navigator and has_scans:
        tally += f"; {navigator.senses.tracker.begun} movers tracked"
    print(f"{statuses.total()} steps in {time.perf_counter() - started:.2f} s: {tally}", file=sys.stderr)
    if arguments.picture:
        path = np.array([each.motions[OURS][POSITION] for recording in recordings for each in recording.measurements])
        draw(pilot.view().get("obstacles", np.zeros((0, 2))), path, np.concatenate(movers), arguments.picture)
