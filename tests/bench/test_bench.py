import shutil
from pathlib import Path

import pytest
from helpers import NAVIGATOR, QUICK_ARGUMENTS, command, results_of

from robolearn import Disc
from robolearn.bench.barn import cylinder_worlds
from robolearn.bench.commands import measured
from robolearn.bench.crossing import cross
from robolearn.config.bench import BenchSettings, SuiteSettings
from robolearn.formats.runs import load_run
from robolearn.jobs import bench


@pytest.mark.training
def test_a_race_has_a_row_for_each_runner_and_a_plot():
    Path("mine/suite").mkdir(parents=True)
    rows = f"rows: {{quick: [task=dribble, {', '.join(QUICK_ARGUMENTS)}]}}"
    Path("mine/suite/tiny.yaml").write_text(
        f"{rows}\nseeds: 1\nepisodes: 3\npeer_steps: 300\npeers: {{dqn: 1, ppo: 1, dqn_in_p: 1}}"
    )
    done = command("bench", "--config-dir", "mine", "suite=tiny", "out=out")
    assert done.returncode == 0, done.stderr
    results = results_of("out")
    (ours,) = results["rows"]["quick"]
    assert ours["train"]["process_seconds"] > ours["train"]["seconds"]
    assert results["peers"]["dqn"][0]["curve"][-1]["steps"] == pytest.approx(300, abs=4)
    assert results["peers"]["dqn_in_p"][0]["curve"][-1]["steps"] == ours["train"]["physics_steps"]
    assert Path("out/race.png").exists()


def test_we_and_mppi_get_round_a_row_of_cylinders():
    run, worlds = load_run(NAVIGATOR), [[Disc(-2.25 + 0.15 * step, 7, 0.075) for step in range(-6, 5)]]
    for driver in ("eager", "MPPI", "MPPI with ideal kinematics"):
        crossing = cross(run, cylinder_worlds(run.controller.task, worlds), 1, driver)
        assert crossing["successes"] == 1
        assert 5 < crossing["mean_time"] < 14


def test_results_that_the_benchmark_did_not_make_are_never_removed():
    shutil.copytree(NAVIGATOR, "mine")
    with pytest.raises(OSError, match="did not make"):
        measured("train", [], Path("mine"), threads=1)
    assert results_of("mine") == results_of(NAVIGATOR)


def test_a_run_that_no_suite_has_timed_is_left_alone(monkeypatch):
    shutil.copytree(NAVIGATOR, "mine/row-0")
    folders = []
    monkeypatch.setattr(bench, "measured", lambda command, overrides, out, threads: folders.append(out))
    settings = BenchSettings(suite=SuiteSettings(rows={"row": []}, seeds=1), trained="mine", seed=0)
    bench.Bench(settings, Path("out")).our_rows()
    assert {folder.parts[0] for folder in folders} == {"out"}
