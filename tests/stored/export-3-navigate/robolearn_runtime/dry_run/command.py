"""The dry run's command line. Commands go to standard output, and the report to standard error. Nothing is sent."""

import argparse
import contextlib
import sys
import textwrap
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..errors import RobolearnError
from ..exported import open_export
from ..geometry import Pose
from ..pilot import Pilot
from ..recordings.bag_files import is_bag
from ..recordings.bags import opened
from ..recordings.choices import Choices, as_flag
from ..recordings.units import ANGLE_UNITS, TIME_UNITS
from ..ros.intake import Order, Waypoint
from ..ros.transforms import Transform
from .bag_replay import BagReplay
from .findings import Finding
from .picture import Picture
from .stops import Stops
from .table_replay import TableReplay

COULD_NOT_DRIVE = 3  # the exit status; bad input gives 1
SUBJECT_WIDTH = 10
REPORT_WIDTH = 120


def main(folder: Path) -> None:
    arguments = _arguments()
    pilot = open_export(folder, adapts=False)  # the log's robot never obeyed these commands
    picture = Picture(arguments.picture, pilot) if arguments.picture else None
    stops = Stops(pilot)
    with _replay_of(arguments, pilot) as replay:
        started = time.perf_counter()
        print("t,cmd_v,cmd_w,status")
        for step in replay.steps():
            v, w, status = step.command
            print(f"{step.time:.3f},{v:.4f},{w:.4f},{_as_cell(status)}")
            stops.add(step)
            if picture is not None:
                picture.note_step()
        findings = [*replay.findings(), _tally(stops, pilot, time.perf_counter() - started), *stops.findings()]
    if picture is not None and not picture.save():
        findings.append(Finding("Picture", "not drawn, as no pose was taken in"))
    sys.stdout.flush()
    print(_report(findings, stops), file=sys.stderr)
    if any(finding.fault for finding in findings):
        sys.exit(COULD_NOT_DRIVE)


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description="Replay a log through the controller, and say whether the robot could have driven. Nothing is sent."
    )
    add = parser.add_argument
    add("log", type=Path, help="a table with the columns t,x,y,yaw, or a ROS bag (needs rosbags)")
    add("--goal", type=float, nargs=2, metavar=("X", "Y"), help="for a navigate controller")
    add(
        "--lidar", type=float, nargs=3, metavar=("X", "Y", "YAW"), help="its mounting, in place of the bag's transforms"
    )
    add("--upside-down", action="store_true", help="with --lidar, for a lidar that hangs so")
    add("--picture", type=Path, help="an image file for the map that the scans give (needs Pillow)")
    add("--pose-topic", help="the odometry's, if there are several")
    add("--scan-topic", help="the lidar's, if there are several")
    add("--columns", help="the names of a table's columns, such as t,x,y,yaw")
    add("--time-unit", choices=TIME_UNITS, metavar="s|ms|us|ns", help="of a table that does not state it")
    add("--angle-unit", choices=ANGLE_UNITS, metavar="rad|deg", help="likewise")
    arguments = parser.parse_args()
    if arguments.upside_down and not arguments.lidar:
        parser.error("--upside-down needs --lidar")
    return arguments


@contextlib.contextmanager
def _replay_of(arguments: argparse.Namespace, pilot: Pilot) -> Iterator[BagReplay | TableReplay]:
    log = arguments.log
    choices = Choices(
        pose_topic=arguments.pose_topic,
        scan_topic=arguments.scan_topic,
        columns=arguments.columns and arguments.columns.strip("[]").split(","),
        time_unit=arguments.time_unit,
        angle_unit=arguments.angle_unit,
        spelled=as_flag,
    )
    needs_scans = RobolearnError("--picture needs a navigate controller and a bag with scans")
    if arguments.goal and (pilot.navigator is None or not is_bag(log)):
        pilot.set_goal(*arguments.goal)
    if log.is_dir() and not is_bag(log):
        raise RobolearnError(f"{log} is a folder and no ROS 2 bag; give one bag or one table")
    if not is_bag(log):
        if arguments.picture:
            raise needs_scans
        yield TableReplay(log, choices, pilot)
        return

    if pilot.spec.robots > 1:
        raise RobolearnError(f"{pilot.spec.task} needs the states of other robots, which only a table can give")
    with opened(log) as bag:
        replay = BagReplay(bag, choices, pilot)
        if arguments.picture and replay.topics.scan is None:
            raise needs_scans
        if arguments.lidar and pilot.navigator is not None:
            replay.relay.give_mounting(Transform(Pose(*arguments.lidar), arguments.upside_down))
        if arguments.goal:
            x, y = arguments.goal
            replay.relay.intake.add_goal(Order([Waypoint(Pose(x, y, 0.0))]), under_way=False)
        yield replay


def _as_cell(status: str) -> str:
    """Some statuses hold a frame's name or a refusal's text."""
    return '"{}"'.format(status.replace('"', '""')) if any(mark in status for mark in ',"\n') else status


def _tally(stops: Stops, pilot: Pilot, seconds: float) -> Finding:
    steps = stops.statuses.total()
    shares = ", ".join(f"{count} {status} ({count / steps:.0%})" for status, count in stops.statuses.most_common())
    text = f"{steps} steps in {seconds:.2f} s: {shares}"
    if pilot.navigator is not None and pilot.navigator.senses.lidar.in_use:
        text += f"; {pilot.navigator.senses.tracker.begun} movers tracked"
    return Finding("Statuses", text)


def _report(findings: Sequence[Finding], stops: Stops) -> str:
    if faults := [finding.fault for finding in findings if finding.fault]:
        verdict = f"The robot could not have driven: {'. Also, '.join(faults)}."
    elif stops.stopped_share:
        verdict = f"The robot could have driven, but would have been stopped for {stops.stopped_share:.1%} of the time."
    else:
        verdict = "The robot could have driven."
    return "\n".join(_entry(subject, text) for subject, text, _ in [*findings, Finding("Verdict", verdict)])


def _entry(subject: str, text: str) -> str:
    """Long ones are wrapped on a terminal, and stay one line in a file."""
    lines = textwrap.wrap(text, REPORT_WIDTH - SUBJECT_WIDTH, break_on_hyphens=False) if sys.stderr.isatty() else [text]
    return subject.ljust(SUBJECT_WIDTH) + f"\n{' ' * SUBJECT_WIDTH}".join(lines)
