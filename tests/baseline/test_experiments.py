from pathlib import Path

import pytest
from helpers import command, results_of

pytestmark = pytest.mark.training


def run(*arguments):
    done = command("baseline", *arguments, "out=out")
    assert done.returncode == 0, done.stderr
    return results_of("out")["methods"], sorted(int(path.stem[7:]) for path in Path("out").glob("figure-*.png"))


def test_cross_entropy_beats_uniform_placement_and_random_search():
    methods, figures = run("experiment=small", "experiment.methods=[random_search,gradient,polished]")
    assert figures == [1, 2, 3, 4, 5, 6, 7]
    assert methods["uniform"]["mse"] == pytest.approx(3, abs=0.3)
    assert methods["cross_entropy"]["mse"] < 0.9 < methods["random_search"]["mse"]
    assert methods["polished"]["score"] < methods["cross_entropy"]["score"] < methods["gradient"]["score"]


def test_a_larger_maze_through_the_splines():
    methods, figures = run(
        "experiment=large",
        "experiment.size=100",
        "experiment.steps=40000",
        "experiment.spacing=2",
        "experiment.iterations=15",
        "experiment.polish=40",
    )
    assert figures == [8, 9, 10]
    assert methods["polished"]["least_mse_fall"] == methods["uniform"]["mse"] / methods["polished"]["mse"] > 4


def test_placements_are_compared_by_count():
    methods, figures = run(
        "experiment=basis_count", "experiment.functions=[4,9]", "experiment.iterations=15", "repeats=2"
    )
    assert figures == [11]
    assert methods["cross_entropy_9"]["mse"] < min(methods["uniform_9"]["mse"], methods["em_9"]["mse"])
    assert len(methods["em_4"]["by_seed"]["mse"]) == 2
