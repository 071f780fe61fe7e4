from pathlib import Path

import pytest
from helpers import NAVIGATOR, QUICK_ARGUMENTS, command, results_of

from robolearn import Disc
from robolearn.bench.barn import cylinder_worlds
from robolearn.bench.crossing import cross
from robolearn.formats.runs import load_run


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
