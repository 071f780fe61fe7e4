import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from helpers import QUICK_ARGUMENTS, ROOT, command, fresh_command, results_of

from robolearn.formats.folders import newest


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train task.scater=true", "unknown setting 'task.scater'; did you mean 'scatter'?"),
        ("train tsak=dribble", "unknown setting 'tsak'"),
        ("train value.width=-3", "value.width must be at least 1, not -3"),
        ("train robot.width=-1", "robot.width must be at least"),
        ("train task.width=nan", "task.width must be a finite number"),
        ("train task=maze", "unknown task 'maze'; choose from corridor, dribble, navigate, passage"),
        ("train seed=abc", "seed: Value 'abc'"),
        ("train seed=0,1", "Ambiguous"),
        ("train task=dribble task.defender_speed=[1,0.5]", "range [low,high]"),
        ("train device=abacus", "device=abacus cannot be used"),
        ("drive run=2027_01_02,ü=(x)", "no training run at 2027_01_02,ü=(x)"),
        (f"drive run={ROOT}/tests/stored/train-1 robot.deadtime=1", "did you mean 'dead_time'?"),
        ("drive view=gui", "needs a display"),
        ("train model=mine", "name your robot too"),
        ("fit", "log must be given"),
        ("export", "no finished run"),
        ("baseline experiment.size=2", "experiment.size must be at least"),
        ("bench suite=barn", "needs cylinders="),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(arguments, message):
    done = command(*arguments.split())
    assert done.returncode == 1
    assert message in done.stderr
    assert len(done.stderr.splitlines()) == 1
    assert not list(Path().iterdir())


def test_help_and_config_errors_do_not_wait_for_torch():
    for name, argument in (("train", "--help"), ("train", "seed=-1"), ("baseline", "--help")):
        done = subprocess.run(
            [sys.executable, "-X", "importtime", "-m", f"robolearn.{name}", argument], capture_output=True, text=True
        )
        assert "seed" in done.stdout + done.stderr
        assert " torch\n" not in done.stderr


@pytest.mark.training
def test_an_unlearned_task_exits_with_three_and_can_still_be_driven():
    Path("mine/robot").mkdir(parents=True)
    Path("mine/robot/tub.yaml").write_text((ROOT / "conf/robot/pioneer.yaml").read_text().replace("pioneer", "tub"))
    done = command("train", "--config-dir", "mine", "robot=tub", "task=dribble", *QUICK_ARGUMENTS)
    assert done.returncode == 3
    assert "was not learned" in done.stdout
    assert "How it fails: it " in done.stdout
    assert command("drive", "episodes=2", "out=driven").returncode == 0
    assert results_of("driven")["episodes"] == 2
    assert Path("driven/drive.gif").exists()


@pytest.mark.training
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_training_is_never_taken_for_finished(ending):
    process = subprocess.Popen(
        [sys.executable, "-m", "robolearn.train"],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    while not list(Path().glob("outputs/*/checkpoint.safetensors")):
        assert process.poll() is None
        time.sleep(0.05)
    process.send_signal(ending)
    message = process.communicate()[1]
    assert newest("train") is None
    assert "Traceback" not in message
    assert ending == signal.SIGKILL or (process.returncode == 130 and "to resume" in message)


@pytest.mark.training
@pytest.mark.parametrize(
    "arguments", [["train", *QUICK_ARGUMENTS], ["drive", f"run={ROOT}/tests/stored/train-1", "view=none", "episodes=2"]]
)
def test_a_failed_write_gets_one_line_and_the_command_can_be_repeated(arguments):
    done = fresh_command(
        *arguments, "out=full", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (6000, 6000))
    )
    assert (done.returncode, done.stderr) == (1, "error: [Errno 27] File too large\n")
    assert not Path("full/manifest.json").exists()
    command(*arguments, "out=full")
    assert Path("full/manifest.json").exists()


@pytest.mark.training
@pytest.mark.parametrize(
    ("launcher", "seeds", "finished"), [("parallel", "0,-1,1", ["0", "2"]), ("submitit_local", "0,-1", ["0"])]
)
def test_a_sweep_outlives_a_failure_and_ends_with_a_table(launcher, seeds, finished):
    done = fresh_command("train", "-m", f"hydra/launcher={launcher}", f"seed={seeds}", *QUICK_ARGUMENTS)
    assert done.returncode == 1
    assert "job 1 (seed=-1" in done.stderr
    assert f"({len(finished)} finished)" in done.stdout
    assert "median" in done.stdout
    assert [path.name for path in Path().iterdir()] == ["outputs"]
    assert sorted(path.parent.name for path in Path().glob("outputs/sweep-*/*/manifest.json")) == finished


@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="needs Xvfb")
def test_the_window_drives_as_the_gif_does():
    arguments = [
        sys.executable,
        "-m",
        "robolearn.drive",
        f"run={ROOT}/tests/stored/train-1",
        "episodes=1",
        "task.length=1",
    ]
    subprocess.run(["xvfb-run", "-a", *arguments, "out=seen"], check=True, env=os.environ, capture_output=True)
    subprocess.run([*arguments, "out=unseen"], check=True, capture_output=True)
    assert not Path("seen/drive.gif").exists()
    assert Path("seen/trajectories.csv").read_text() == Path("unseen/trajectories.csv").read_text()
