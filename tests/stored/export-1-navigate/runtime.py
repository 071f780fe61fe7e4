"""Runs an exported robolearn controller. Needs numpy and onnxruntime, and scipy to navigate.

    controller = Runtime("path/to/export")
    v, w, status = controller.step([x, y, yaw, v, w], age=seconds_since_that_was_measured)  # ten times a second

As a script, it replays a CSV log as a dry run: python runtime.py LOG.csv

Every export holds a copy of this file, so it imports nothing of robolearn.
"""

import argparse
import bisect
import csv
import hashlib
import importlib.util
import itertools
import json
import math
import os
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime

VERSION = 1
STUCK_STEPS = 200


class Command(NamedTuple):
    """Only "driving" and "escaping" come with motion. The others are "at goal", "stale input", "non-finite input",
    "no goal", "unreachable" and "stuck".
    """

    v: float
    w: float
    status: str


class Runtime:
    """A controller with its command history. Call `step` once every `period` seconds, and send what it returns."""

    def __init__(self, folder: str | Path = Path(__file__).parent, max_age: float = 0.3) -> None:
        """A measurement older than `max_age` seconds is stale."""
        self.folder, self.max_age = Path(folder), max_age
        if not (self.folder / "manifest.json").is_file():
            raise ValueError(f"{self.folder} is not a finished export")
        self._manifest = json.loads((self.folder / "manifest.json").read_bytes())
        if self._manifest["command"] != "export" or self._manifest["version"] > VERSION:
            raise ValueError(f"{self.folder} is not an export that this runtime can read")
        self.about = json.loads(self._read("controller.json"))
        self.period: float = self.about["period"]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level, options.enable_mem_reuse = 1, 3, False
        self._session = onnxruntime.InferenceSession(self._read("controller.onnx"), options, ["CPUExecutionProvider"])
        # The graph reads and writes these arrays in place, which saves a tenth of a decision's time.
        self._binding, self._inputs = self._session.io_binding(), dict[str, Any]()
        self._bind(motion=np.zeros((self.about["robots"], 5)), context=[*self.about["context"], 0])
        self._bind(carry=np.zeros(self.about["carry"]), first=[1])
        self._outputs = [np.zeros(size, np.float32) for size in (2, self.about["carry"], 3)]
        for name, array in zip(("command", "next_carry", "flags"), self._outputs):
            self._binding.bind_ortvalue_output(name, onnxruntime.OrtValue.ortvalue_from_numpy(array))
        self._plan: Any = None
        self._goal: Sequence[float] | None = None
        self.reset()
        if self.about["map"]:
            self._read("map.npz")
            with np.load(self.folder / "map.npz", allow_pickle=False) as stored:
                self.set_map(stored["free"], float(stored["resolution"]), stored["origin"].tolist())

    def _bind(self, **inputs: Any) -> None:
        for name, values in inputs.items():
            self._inputs[name] = np.ascontiguousarray(values, np.float32)
            self._binding.bind_ortvalue_input(name, onnxruntime.OrtValue.ortvalue_from_numpy(self._inputs[name]))

    def _read(self, name: str) -> bytes:
        content = (self.folder / name).read_bytes()
        if hashlib.sha256(content).hexdigest() != self._manifest["files"][name]:
            raise ValueError(f"{self.folder / name} is truncated or changed")
        return content

    def reset(self, context: Sequence[float] | None = None) -> None:
        """Begin a new episode, with the task's `context` if that changes."""
        self._inputs["first"][0] = 1
        self._ended: str | None = None
        self._checked = False
        if context is not None:
            if len(context) != len(self.about["context"]) or not np.isfinite(context).all():
                raise ValueError(f"the context must be {len(self.about['context'])} finite numbers")
            self._bind(context=[*context, 0])

    def set_map(self, free: Any, resolution: float, origin: Sequence[float]) -> None:
        """Navigate in another map. `free` [rows, columns] has row 0 at the bottom, as in nav_msgs/OccupancyGrid."""
        if not self.about["navigates"]:
            raise ValueError(f"a {self.about['task']} controller takes no map")
        spec = importlib.util.spec_from_file_location("robolearn_route", self.folder / "route.py")
        assert spec is not None and spec.loader is not None
        route = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(route)
        self._plan = route.FloorPlan(
            route.OccupancyMap(np.asarray(free, bool), resolution, origin), self.about["radius"]
        )
        self._plan.prepare()
        self._goal = None

    def set_goal(self, x: float, y: float) -> None:
        """Head for another goal. One that is refused raises `ValueError` and leaves the old goal in force."""
        if self._plan is None:
            raise ValueError("a goal needs a navigate controller with a map")
        clearance, distance = self._plan.fields((x, y))[:, None, None]
        self._bind(clearance=clearance, distance=distance, to_unit=self._plan.to_unit, context=[x, y, 0, 0, 0])
        self._inputs["carry"][:2] = self.about["fresh_watch"]
        self._goal, self._ended, self._checked = (x, y), None, False

    def step(self, state: Any, age: float = 0.0) -> Command:
        """The command for a measurement that is `age` seconds old.

        `state` is (x, y, yaw, v, w), or one such row for each robot of the task, ours first.
        """
        motion = np.array(state, np.float32, ndmin=2)
        if motion.shape != (self.about["robots"], 5):
            raise ValueError(f"the state must be (x, y, yaw, v, w) for each of {self.about['robots']} robots")
        if not math.isfinite(sum(motion.ravel().tolist(), age)):
            return self._stop("non-finite input")
        if abs(age) > self.max_age:
            return self._stop("stale input")
        if self.about["navigates"] and not self._checked:
            if self._goal is None:
                return self._stop("no goal")
            if not self._plan.leads_to(motion[0], self._goal):
                return self._stop("unreachable")
            self._checked = True
        if self._ended:
            return self._stop(self._ended)
        self._inputs["motion"][:] = motion
        self._session.run_with_iobinding(self._binding)
        command, carry, flags = self._outputs
        arrived, escaping, waited = flags.tolist()
        if not math.isfinite(sum(carry.tolist())):
            return self._stop("non-finite input")
        self._inputs["carry"][:], self._inputs["first"][0] = carry, 0
        if arrived or waited > STUCK_STEPS:
            self._ended = "at goal" if arrived else "stuck"
            return self._stop(self._ended)
        (v, w), limits = command.tolist(), self.about["limits"]
        v = min(max(v, limits["least_speed"]), limits["most_speed"])
        w = min(max(w, limits["least_turn_rate"]), limits["most_turn_rate"])
        return Command(v, w, "escaping" if escaping else "driving")

    def _stop(self, status: str) -> Command:
        """Command zero, and note that in the history, which ends the carry."""
        if history := 2 * self.about["history"]:
            carry = self._inputs["carry"]
            carry[-history:] = np.append(carry[-history:][2:], (0, 0))
        return Command(0.0, 0.0, status)


def replay(runtime: Runtime, log: Path) -> Iterator[tuple[float, Command]]:
    """What the controller would command at each time in a log laid out like trajectories.csv. Nothing is sent."""
    with log.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.DictReader(file)
        moments: dict[tuple[str | None, float], list[list[float]]] = {}
        try:
            for row in reader:
                key = row.get("episode"), float(row["t"])
                moments.setdefault(key, []).append([float(row[name]) for name in ("x", "y", "yaw", "v", "w")])
        except (KeyError, TypeError, ValueError):
            raise ValueError(
                f"{log}, line {reader.line_num}: expected numbers under t,x,y,yaw,v,w; "
                "robolearn.fit turns any log into such a driving.csv"
            ) from None
    for _, episode in itertools.groupby(moments.items(), lambda item: item[0][0]):
        times, states = zip(*((moment, state) for (_, moment), state in episode))
        runtime.reset()
        for now in np.arange(times[0], times[-1] + 1e-6, runtime.period):
            latest = bisect.bisect(times, now + 1e-6) - 1
            yield float(now), runtime.step(states[latest][: runtime.about["robots"]], now - times[latest])


def main() -> None:
    parser = argparse.ArgumentParser(description="Replay a log through the controller, as a dry run.")
    parser.add_argument("log", type=Path, help="a CSV file with the columns t,x,y,yaw,v,w")
    parser.add_argument("--goal", type=float, nargs=2, metavar=("X", "Y"), help="for a navigate controller")
    arguments = parser.parse_args()
    try:
        runtime = Runtime()
        if arguments.goal:
            runtime.set_goal(*arguments.goal)
        started, commands = time.perf_counter(), list(replay(runtime, arguments.log))
    except (ValueError, OSError) as error:
        sys.exit(f"error: {error}")
    print(
        "t,cmd_v,cmd_w,status", *(f"{now:.1f},{v:.4f},{w:.4f},{status}" for now, (v, w, status) in commands), sep="\n"
    )
    counts = ", ".join(f"{count} {status}" for status, count in Counter(each.status for _, each in commands).items())
    print(f"{len(commands)} steps in {time.perf_counter() - started:.2f} s: {counts}", file=sys.stderr)


if __name__ == "__main__":
    main()
