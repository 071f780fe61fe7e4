import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from robolearn import api
from robolearn.jobs.bench import OWN_TASKS


@pytest.mark.filterwarnings("error:.*WARN.*")
@pytest.mark.parametrize("name", ["Corridor", "Dribble", "Passage", "Navigate"])
def test_gymnasiums_checker_passes(name):
    with gymnasium.make(
        f"robolearn.envs:{name}-v0", render_mode=None, overrides={"task.worlds": 1} if name == "Navigate" else None
    ) as env:
        check_env(env.unwrapped)


def test_the_environment_and_drive_agree_step_for_step(dribble_run):
    table = np.genfromtxt(
        api.drive(dribble_run, episodes=3, seed=4).folder / "trajectories.csv", delimiter=",", names=True
    )
    with gymnasium.make("robolearn.envs:Dribble-v0") as env:
        for episode in range(3):
            forward, defender = (table[(table["episode"] == episode) & (table["robot"] == robot)] for robot in (0, 1))
            env.reset(seed=None if episode else 4)
            steps = [env.step(int(np.sign(rate)) + 1) for rate in forward["cmd_w"][:-1]]
            observations, rewards, ended = (np.array(each) for each in list(zip(*steps))[:3])
            assert observations[:, 0] == pytest.approx((defender["x"] - forward["x"])[1:], abs=1e-4)
            assert observations[:, -2] == pytest.approx(forward["w"][1:], abs=1e-4)
            assert rewards.tolist() == ended.tolist() == [0] * (len(steps) - 1) + [1]


def test_a_users_task_is_an_environment():
    with gymnasium.make("robolearn.envs:Task-v0", task=OWN_TASKS / "task/intercept.yaml", robot="jackal") as env:
        check_env(env.unwrapped)
