import shutil
from pathlib import Path

import pytest
from helpers import NAVIGATOR, QUICK_ARGUMENTS, command, exact_projection, results_of, task_of

from robolearn import Disc
from robolearn.bench import feedback
from robolearn.bench.barn import cylinder_worlds
from robolearn.bench.commands import measured
from robolearn.bench.crossing import cross
from robolearn.config.bench import BenchSettings, SuiteSettings
from robolearn.formats.runs import load_run
from robolearn.jobs import bench
from robolearn.recipes.choice import recipe_for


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


def test_a_suite_that_varies_a_setting_trains_each_row_with_each_value(monkeypatch):
    def pretended(command, overrides, out, threads):
        commands.append((command, *overrides))
        return results_of(NAVIGATOR) | {"process_seconds": 1.0, "memory_mb": 1}

    commands = []
    monkeypatch.setattr(bench, "measured", pretended)
    suite = SuiteSettings(rows={"row": ["task=dribble"]}, vary={"task.speed": [0.4, 0.6]}, seeds=1, episodes=0)
    finished = bench.run_suite(BenchSettings(suite=suite, seed=7))
    assert commands == [("train", "task=dribble", f"task.speed={speed}", "seed=7") for speed in (0.4, 0.6)]
    assert "row-task.speed-0.6" in finished.summary
    assert (finished.folder / "sweep.png").exists()


def test_the_search_for_steering_holds_a_noisy_corridor_if_it_sees_the_turn_rate(monkeypatch):
    monkeypatch.setattr(feedback, "GENERATIONS", 8)
    monkeypatch.setattr(feedback, "RUNS", 8)
    task = task_of(**{"task.action_noise": 1.047, "task.length": 4})
    found = feedback.search_feedback(recipe_for(task).scenario(), exact_projection(task.robot), 8, seed=0)
    assert found["offset, heading"]["successes"] < found["offset, heading, turn rate"]["successes"] == 8
