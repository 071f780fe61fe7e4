"""The dry run, on bags of a robot in an empty room."""

import csv
import io
import math
import re
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from helpers import STORED
from recorded import Base, Lidar, Recorder, driven, streamed

from robolearn import RobolearnError
from robolearn.runtime import exported
from robolearn.runtime.dry_run import command
from robolearn.runtime.dry_run.metronome import Metronome
from robolearn.runtime.pilot import Pilot

ROOM = (3.1, 2.6)
TURNED = Lidar(mounting=(-0.08, 0.05, math.pi / 2))


@cache
def motions():
    keys = np.array([(0, 0.5, 0.9), (2, 0.4, -0.9), (4, 0.5, 0.6), (6, 0, 0)])
    return driven(Base(gains=(1, 1), pose_rate=10), streamed(keys)).motions - (0, 0.7, 0.8, 0, 0, 0)


def record(*lidars, name="bag", mounted=True, odometry=None, **options):
    with Recorder(name) as recorder:
        recorder.odometry(motions(), **odometry or {})
        for lidar in lidars:
            if mounted:
                recorder.mounting(lidar)
            recorder.scans(lidar, motions(), ROOM, **options)
    return name


class Outcome(NamedTuple):
    exit_status: int
    statuses: list
    report: str
    obstacles: np.ndarray

    @property
    def verdict(self):
        return self.report.splitlines()[-1]

    def assert_drew_the_room(self, shift=(0, 0)):
        off_the_walls = np.abs(np.abs(self.obstacles - shift) - ROOM).min(1)
        assert len(self.obstacles) > 200
        assert off_the_walls.max() < 0.08, self.report
        assert "; 0 movers tracked" in self.report
        assert (self.exit_status, self.verdict) == (0, "Verdict   The robot could have driven.")

    def assert_could_not_drive(self, cause):
        assert self.exit_status == 3
        assert re.search(f"could not have driven: .*{cause}", self.verdict), self.report


@pytest.fixture
def dry_run(monkeypatch, capsys):
    """The working tree's runtime, with the graphs of a stored export, which are loaded only once."""
    pilots = []

    def open_export(folder, **options):
        pilots.append(exported.open_export(folder, **options))
        return pilots[-1]

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["runtime.py", *map(str, arguments)])
        try:
            command.main(STORED / "export-3-navigate")
            exit_status = 0
        except SystemExit as ending:
            exit_status = ending.code
        out, report = capsys.readouterr()
        statuses = [row["status"] for row in csv.DictReader(io.StringIO(out))]
        return Outcome(exit_status, statuses, report, pilots[-1].view().get("obstacles"))

    monkeypatch.setattr(exported, "Graph", graph_of)
    monkeypatch.setattr(command, "open_export", open_export)
    return run


graph_of = cache(exported.Graph)


@pytest.mark.parametrize(
    ("lidar", "words"),
    [
        (Lidar(), "x 0.00 m, y 0.00 m, yaw 0°, upright"),
        (TURNED, "x -0.08 m, y 0.05 m, yaw 90°, upright"),
        (Lidar(mounting=(0.12, 0, -2.0), upside_down=True), "x 0.12 m, y 0.00 m, yaw -115°, upside down"),
    ],
)
def test_the_mounting_comes_from_the_bags_transforms(dry_run, lidar, words):
    outcome = dry_run(record(lidar), "--picture", "map.png")
    outcome.assert_drew_the_room()
    assert words in outcome.report
    assert Path("map.png").exists()


def test_a_ros1_bag_whose_mounting_is_a_chain_on_tf(dry_run):
    """The chain comes late, so the first scan is older than the first pose, and the robot is already moving."""
    with Recorder("a.bag") as recorder:
        recorder.odometry(motions())
        recorder.scans(TURNED, motions(), ROOM)
        for time in np.arange(0.25, 6, 0.5):
            recorder.transform("/tf", time, "/plate", "base_link", (0, 0.08, -math.pi / 2))
            recorder.transform("/tf", time, "plate", TURNED.frame, (0.05, 0.16, 0))
    dry_run("a.bag").assert_drew_the_room()


def test_an_unknown_mounting_stops_the_robot_as_it_does_the_node(dry_run):
    bag = record(TURNED._replace(upside_down=True), mounted=False)
    dry_run(bag).assert_could_not_drive("no transform from frame 'scan_link' to 'base_link'")
    dry_run(bag, "--lidar", *TURNED.mounting, "--upside-down").assert_drew_the_room()
    dry_run(bag, "--lidar", 0, 0, 0).assert_could_not_drive("yaw 90°, upside down")


def test_of_two_lidars_the_foremost_is_read_unless_another_is_asked_for(dry_run):
    bag = record(Lidar("/a/scan", (-0.2, 0, 3.0)), Lidar("/b/scan", (0.2, 0, 0)))
    for options, topic in (((), "/b/scan"), (("--scan-topic", "a/scan"), "/a/scan")):
        outcome = dry_run(bag, *options)
        outcome.assert_drew_the_room()
        assert f"Scans     {topic}" in outcome.report


def test_advice_names_options_that_the_dry_run_has(dry_run):
    bag = record(Lidar("/a/scan"), Lidar("/b/scan"), mounted=False)
    with pytest.raises(RobolearnError, match="give --scan-topic= one of /a/scan, /b/scan"):
        dry_run(bag)
    dry_run(bag, "--scan-topic=/b/scan", "--lidar", 0, 0, 0).assert_drew_the_room()


@pytest.mark.parametrize(
    ("base", "lidar", "cause"),
    [
        (-3e6, 0, "odometry's stamps are 3000000.0 s behind"),
        (0.7, 0, "odometry's stamps are 0.7 s ahead"),
        (0, -40, "the scans' stamps are 40.0 s behind"),
        (-500, -495, "the scans' stamps are 5.0 s ahead"),
    ],
)
def test_sensors_on_different_clocks_are_named_with_the_offset(dry_run, base, lidar, cause):
    bag = record(Lidar(clock_offset=lidar), odometry={"clock_offset": base})
    dry_run(bag, "--goal", 1, 1).assert_could_not_drive(cause)


def test_a_recorder_on_another_clock_does_not_matter(dry_run):
    outcome = dry_run(record(Lidar(clock_offset=-1e9), odometry={"clock_offset": -1e9, "pace": 0.5}, pace=0.5))
    outcome.assert_drew_the_room()
    assert "runs at 0.50 times its pace" in outcome.report


def test_a_localiser_and_its_map_give_the_frame(dry_run):
    with Recorder("bag") as recorder:
        recorder.odometry(motions())
        recorder.mounting(TURNED)
        recorder.scans(TURNED, motions(), ROOM)
        recorder.transform("/tf", 0, "map", "odom", (20, 10, 0))
        recorder.empty_map(origin=(15, 5), cells=200, resolution=0.05)
    dry_run("bag").assert_drew_the_room(shift=(20, 10))
    assert set(dry_run("bag", "--goal", 22, 11).statuses) == {"driving"}


def blanked(where, written):
    return lambda time, ranges: np.where(where(time, Lidar().bearings), written, ranges)


@pytest.mark.parametrize(
    ("altered", "cause", "words"),
    [
        (blanked(lambda time, bearings: time > 1, 0), "blind", "% zero"),
        (
            blanked(lambda time, bearings: np.abs(bearings) < 1, np.nan),
            "no view",
            "never a return from -5\\d° to 5\\d°",
        ),
        (
            blanked(lambda time, bearings: np.abs(bearings - 1.6) < 0.1, 0.4),
            "part of the robot",
            "seen from 8\\d° to 9",
        ),
    ],
)
def test_a_lidar_that_cannot_be_driven_by_is_named_even_without_a_goal(dry_run, altered, cause, words):
    outcome = dry_run(record(Lidar(), altered=altered))
    outcome.assert_could_not_drive(cause)
    assert re.search(words, outcome.report), outcome.report


def test_a_short_outage_is_reported_and_is_no_fault(dry_run):
    outcome = dry_run(record(Lidar(), altered=blanked(lambda time, bearings: 3 < time < 3.9, 0)))
    assert outcome.exit_status == 0
    assert re.search(r"Stopped   blind, for 800 ms \(14%\), from 3.2 s", outcome.report), outcome.report
    assert "would have been stopped for 13.6%" in outcome.verdict


def test_judging_a_step_changes_no_later_one(dry_run, monkeypatch):
    bag = record(TURNED)
    judged = dry_run(bag, "--goal", 2, 1)
    monkeypatch.setattr(Pilot, "hindrance", lambda pilot: None)
    np.testing.assert_array_equal(dry_run(bag, "--goal", 2, 1).obstacles, judged.obstacles)


def test_a_table_is_read_as_fit_reads_it(dry_run):
    table = motions()[:, :4] * (1000, 1, 1, 180 / math.pi)
    np.savetxt("log.csv", table, "%.4f", ";", header="Run 2\nTime;X;Y;Heading\n;m;m;deg", comments="")
    with pytest.raises(RobolearnError, match="give --time-unit=ms"):
        dry_run("log.csv")
    outcome = dry_run("log.csv", "--time-unit=ms", "--goal", 1, 1)
    assert outcome.statuses == ["no map"] * len(table)
    outcome.assert_could_not_drive("no map")


def test_steps_follow_a_clock_that_jumps():
    metronome = Metronome(10.0)
    beats = [beat for time in (0, 25, 1e9, 1e9 + 15, 5, 16) for beat in metronome.before(time)]
    assert [*beats, *metronome.through(25)] == [*range(0, 90, 10), 1e9, 1e9 + 10, 5, 15, 25]
