"""A dry run: what the controller would command along a log."""

import argparse
import bisect
import csv
import itertools
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from robolearn.errors import RobolearnError
from robolearn.runtime.loop import Command, ControlLoop


def replay(runtime: ControlLoop, log: Path) -> Iterator[tuple[float, Command]]:
    """What the controller would command at each time in a log laid out like trajectories.csv. Nothing is sent."""
    with log.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.DictReader(file)
        moments: dict[tuple[str | None, float], list[list[float]]] = {}
        try:
            for row in reader:
                key = row.get("episode"), float(row["t"])
                moments.setdefault(key, []).append([float(row[name]) for name in ("x", "y", "yaw", "v", "w")])
        except (KeyError, TypeError, ValueError):
            raise RobolearnError(
                f"{log}, line {reader.line_num}: expected numbers under t,x,y,yaw,v,w; "
                "robolearn.fit turns any log into such a driving.csv"
            ) from None
    for _, episode in itertools.groupby(moments.items(), lambda item: item[0][0]):
        times, states = zip(*((moment, state) for (_, moment), state in episode))
        runtime.reset()
        for now in np.arange(times[0], times[-1] + 1e-6, runtime.period):
            latest = bisect.bisect(times, now + 1e-6) - 1
            yield float(now), runtime.step(states[latest][: runtime.about["robots"]], now - times[latest])


def main(runtime: ControlLoop) -> None:
    parser = argparse.ArgumentParser(description="Replay a log through the controller, as a dry run.")
    parser.add_argument("log", type=Path, help="a CSV file with the columns t,x,y,yaw,v,w")
    parser.add_argument("--goal", type=float, nargs=2, metavar=("X", "Y"), help="for a navigate controller")
    arguments = parser.parse_args()
    if arguments.goal:
        runtime.set_goal(*arguments.goal)
    started, commands = time.perf_counter(), list(replay(runtime, arguments.log))
    print(
        "t,cmd_v,cmd_w,status", *(f"{now:.3f},{v:.4f},{w:.4f},{status}" for now, (v, w, status) in commands), sep="\n"
    )
    counts = ", ".join(f"{count} {status}" for status, count in Counter(each.status for _, each in commands).items())
    print(f"{len(commands)} steps in {time.perf_counter() - started:.2f} s: {counts}", file=sys.stderr)
