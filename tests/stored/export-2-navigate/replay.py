"""A dry run: what the controller would command along a log or a bag. Nothing is sent."""

import argparse
import bisect
import csv
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .errors import RobolearnError
from .bags import is_bag, scanned_poses
from .loop import Command, ControlLoop

COLUMNS = ("x", "y", "yaw", "v", "w")
PIXEL = 0.025  # metres


class Episode(NamedTuple):
    times: Sequence[float]
    states: Sequence[Any]
    scans: Sequence[tuple[float, Any]] = ()


def read_log(log: Path) -> list[Episode]:
    """The episodes of a table laid out like trajectories.csv."""
    with log.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.DictReader(file)
        episodes: dict[str | None, dict[float, list[list[float]]]] = {}
        try:
            for row in reader:
                moments = episodes.setdefault(row.get("episode"), {})
                moments.setdefault(float(row["t"]), []).append([float(row[name]) for name in COLUMNS])
        except (KeyError, TypeError, ValueError):
            raise RobolearnError(
                f"{log}, line {reader.line_num}: expected numbers under t,x,y,yaw,v,w; "
                "robolearn.fit turns any log into such a driving.csv"
            ) from None
    return [Episode(list(moments), list(moments.values())) for moments in episodes.values()]


def replay(loop: ControlLoop, episode: Episode) -> Iterator[tuple[float, Command]]:
    """The command at each control step, from the latest measurement and any new scan."""
    (times, states, scans), given = episode, -1
    loop.reset()
    for now in np.arange(times[0], times[-1] + 1e-6, loop.period).tolist():
        latest, newest = bisect.bisect(times, now + 1e-6) - 1, bisect.bisect(scans, now, key=itemgetter(0)) - 1
        taken, scan = scans[newest] if newest > given else (now, None)
        given = newest
        yield (
            now - times[0] * bool(scans),
            loop.step(states[latest][: loop.about["robots"]], now - times[latest], scan, now - taken),
        )


def draw(obstacles: Any, path: Any, movers: Any, file: Path) -> None:
    """The live map in black, the robot's path in blue, and where movers were in red. Each is points [N, 2]."""
    from PIL import Image, ImageDraw

    everything = np.concatenate([obstacles, path, movers])
    low, high = everything.min(0) - 0.5, everything.max(0) + 0.5
    pixel = max(PIXEL / 2, float((high - low).max()) / 2000)
    image = Image.new("RGB", tuple(((high - low) / pixel).astype(int).tolist()), "white")
    for points, colour, size in ((movers, "#e04a40", 1), (path, "#266bdb", 1), (obstacles, "black", PIXEL / pixel)):
        for x, y in (np.abs(points - [low[0], high[1]]) / pixel).tolist():
            ImageDraw.Draw(image).rectangle((x - size, y - size, x + size, y + size), fill=colour)
    image.save(file)


def main(loop: Any) -> None:
    parser = argparse.ArgumentParser(description="Replay a log through the controller, as a dry run.")
    parser.add_argument(
        "log", type=Path, help="a CSV file with the columns t,x,y,yaw,v,w, or a ROS bag (needs rosbags)"
    )
    parser.add_argument("--goal", type=float, nargs=2, metavar=("X", "Y"), help="for a navigate controller")
    parser.add_argument(
        "--lidar", type=float, nargs=3, metavar=("X", "Y", "YAW"), help="its mounting, for a bag's scans"
    )
    parser.add_argument("--picture", type=Path, help="an image file for the map that the scans give (needs Pillow)")
    arguments, navigates = parser.parse_args(), hasattr(loop, "set_lidar")
    if arguments.goal:
        loop.set_goal(*arguments.goal)
    if arguments.lidar and navigates:
        loop.set_lidar(*arguments.lidar)
    episodes = [Episode(*scanned_poses(arguments.log, navigates))] if is_bag(arguments.log) else read_log(arguments.log)
    if arguments.picture and not (episodes and episodes[0].scans):
        raise RobolearnError("--picture needs a navigate controller and a bag with scans")
    loop.about = {**loop.about, "adapts": False}  # the log's robot never obeyed these commands
    started, counts, movers = time.perf_counter(), Counter[str](), [np.zeros((0, 2))]
    print("t,cmd_v,cmd_w,status")
    for episode in episodes:
        for now, (v, w, status) in replay(loop, episode):
            print(f"{now:.3f},{v:.4f},{w:.4f},{status}")
            counts[status] += 1
            movers += [loop.movers()[:, :2]] if arguments.picture else []
    tally = ", ".join(f"{count} {status}" for status, count in counts.items())
    tally += f"; {loop.tracker.begun} movers tracked" if episodes and episodes[0].scans else ""
    print(f"{counts.total()} steps in {time.perf_counter() - started:.2f} s: {tally}", file=sys.stderr)
    if arguments.picture:
        path = np.array(episodes[0].states)[:, 0, :2]
        draw(loop.view().get("obstacles", path[:0]), path, np.concatenate(movers), arguments.picture)
