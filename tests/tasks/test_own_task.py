import re
from pathlib import Path

import pytest
from helpers import QUICK, ROOT, code_blocks, command, results_of

from robolearn import RobolearnError, api
from robolearn.deploy.runtime import Runtime

PAGE = "docs/own-task.md"


def write_tutorial(old="", new=""):
    """The manual's task, or to be spoilt the first release's, which has features and actions too."""
    Path("mine/task").mkdir(parents=True)
    source = (ROOT / "tests/stored/train-1-parking/parking.py").read_text() if old else code_blocks(PAGE, "python")[0]
    assert old in source
    Path("mine/parking.py").write_text(source.replace(old, new))
    Path("mine/task/parking.yaml").write_text(code_blocks(PAGE, "yaml")[0] + "  angle: 0.2\n" * bool(old))


@pytest.mark.training
def test_the_tutorial_trains_drives_and_exports():
    write_tutorial()
    for line in code_blocks(PAGE, "sh")[0].splitlines():
        name, *arguments = line.removeprefix("robolearn ").split()
        done = command(name, *arguments)
        assert done.returncode == 0, done.stderr
    (drive,), (export,) = Path("outputs").glob("drive-*"), Path("outputs").glob("export-*")
    assert results_of(drive)["successes"] >= 0.95 * results_of(drive)["episodes"]
    assert Runtime(export).step([-1.5, 0, 0, 0, 0]).v > 0
    assert Runtime(export).step([0, 0, 0, 0, 0]) == (0, 0, "at goal")


@pytest.mark.training
def test_a_run_says_that_its_class_is_gone_and_accepts_a_new_place():
    write_tutorial()
    run = api.train("mine/task/parking.yaml", **QUICK).folder
    Path("mine/parking.py").rename("moved.py")
    with pytest.raises(RobolearnError, match=r"parking\.py is gone"):
        api.drive(run)
    assert api.drive(run, episodes=1, task={"source": "moved.py:Parking"}).results["episodes"] == 1


UNCHANGING = """
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.made = id(self)  # which a copy does not share

    def __setattr__(self, name, value):
        assert getattr(self, "made", None) != id(self), f"{name} was set"
        super().__setattr__(name, value)

    def succeeded("""


@pytest.mark.training
def test_training_and_driving_never_change_a_task():
    write_tutorial("\n    def succeeded(", UNCHANGING)
    run = api.train("mine/task/parking.yaml", **QUICK).folder
    assert api.drive(run, episodes=1).results["episodes"] == 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("return [ahead, left,", "return [ahead[:, None], left,", "features() gave shape [101, 1]"),
        ("return [ahead, left,", "return [ahead.log(), left,", "features() gave NaN"),
        ("return [ahead, left,", "return [ahaed, left,", "features() raised NameError at parking.py:"),
        ("chance.uniform(-2.0, -1.0, count)", "chance.uniform(-2.6, -2.4, count)", "already in collision"),
        ("return near & (", "return ~near | (", "already in the target"),
        ("return near & (", "return 1.0 * near + 0 * (", "succeeded() raised"),
        ("def succeeded", "def succeeds", "must define succeeded"),
        ("class Parking", "class Parked", "no subclass of robolearn.Task called 'Parking'"),
        ("[(v * self.speed, w) for", "[v for", "pairs (v, w)"),
    ],
)
def test_the_checker_names_the_fault(old, new, message):
    write_tutorial(old, new)
    with pytest.raises(RobolearnError, match=re.escape(message)):
        api.check("mine/task/parking.yaml")
