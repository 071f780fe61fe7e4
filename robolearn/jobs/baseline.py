"""One RBF-CE experiment over several seeds, with its TensorBoard curves and figures."""

import dataclasses
import math
import statistics

from threadpoolctl import threadpool_limits
from tqdm import tqdm

from robolearn.baseline.experiments import Adapted, Trial
from robolearn.baseline.maze import Maze
from robolearn.config.baseline import BaselineSettings
from robolearn.config.schema import Plain
from robolearn.control.cores import own_threads
from robolearn.formats.folders import BOARD, draft
from robolearn.jobs.finished import Finished
from robolearn.report import maze_plots
from robolearn.report.board import Board, png
from robolearn.report.tables import table
from robolearn.runtime.errors import require_extra

COLUMNS = {
    "score": "score",
    "mse": "MSE",
    "worst_mse": "worst MSE",
    "least_score_fall": "least fall of the score",
    "least_mse_fall": "and of the MSE",
    "seconds": "seconds",
}


@own_threads()
def run_experiment(settings: BaselineSettings) -> Finished:
    experiment = settings.experiment
    seeds = range(settings.seed, settings.seed + settings.repeats)
    if "em" in experiment.methods:
        require_extra("baseline", "sklearn")
    maze = Maze(experiment.size)
    found: dict[int, dict[str, list[Adapted]]] = {count: {} for count in experiment.functions}
    with draft(settings.out, "baseline", experiment.name, dataclasses.asdict(settings)) as folder:
        # numpy's BLAS threads spin as torch's do, and it has only small matrices to multiply here.
        with threadpool_limits({"libscipy_openblas": 1}):
            for seed in tqdm(seeds, unit="seed", leave=False, disable=None):
                trial = Trial(maze, experiment, seed)
                with Board(folder.path / BOARD / f"seed-{seed}") as board:
                    for count, methods in found.items():
                        for name, adapted in trial.run(count).items():
                            methods.setdefault(name, []).append(adapted)
                            _log(board, f"{name}_{count}" if len(found) > 1 else name, adapted)
        with Board(folder.path / BOARD) as board:
            for number, figure in maze_plots.figures(experiment.name, maze, found):
                content = png(figure)
                folder.write(f"figure-{number}.png", content)
                board.image(f"figure/{number}", content)
        named = {
            f"{name}_{count}" if len(found) > 1 else name: _figures(runs, methods["uniform"])
            for count, methods in found.items()
            for name, runs in methods.items()
        }
        largest = found[max(found)]
        most = {name: _figures(runs, largest["uniform"]) for name, runs in largest.items()}
        results = {"experiment": experiment.name, "seeds": list(seeds), "methods": most | named}
        folder.finish(results)
    rows = [[name, *(each[key] for key in COLUMNS)] for name, each in named.items()]
    heading = f"{experiment.name}: medians of {len(seeds)} seed{'s' * (len(seeds) > 1)}"
    summary = [
        heading,
        table(["method", *COLUMNS.values()], rows),
        f"Figures and results: {folder.path}",
    ]
    return Finished(folder.path, results, "\n".join(summary))


def _log(board: Board, name: str, adapted: Adapted) -> None:
    for iteration, _, score, error in adapted.curve:
        board.log(f"score/{name}", score, int(iteration))
        board.log(f"mse/{name}", error, int(iteration))


def _figures(runs: list[Adapted], uniform: list[Adapted]) -> Plain:
    """Medians over the seeds, and the worst seed's. A fall is the factor by which a run beats its `uniform` start.

    A singular placement has no finite figures, and JSON no infinity, so those are null.
    """

    def finite(value: float) -> float | None:
        return value if math.isfinite(value) else None

    columns = {name: [getattr(run, name) for run in runs] for name in ("score", "mse", "seconds")}
    medians = {name: finite(statistics.median(values)) for name, values in columns.items()}
    by_seed = {name: [finite(value) for value in values] for name, values in columns.items()}
    worst = {
        "worst_mse": finite(max(columns["mse"])),
        "least_score_fall": finite(min(start.score / run.score for start, run in zip(uniform, runs))),
        "least_mse_fall": finite(min(start.mse / run.mse for start, run in zip(uniform, runs))),
    }
    return medians | worst | {"by_seed": by_seed}
