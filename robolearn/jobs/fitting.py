"""Fitting a robot model to driving logs, and judging it beside two simple models."""

import dataclasses
import math
import time
from collections.abc import Mapping

from torch import Tensor

from robolearn.config.commands import FitSettings
from robolearn.config.schema import Plain
from robolearn.control.cores import own_threads
from robolearn.formats.folders import BOARD, draft
from robolearn.formats.models import save_model
from robolearn.formats.trajectories import driving_table
from robolearn.jobs.finished import NOT_LEARNED, Finished
from robolearn.jobs.fit_data import JUDGED, Data, read_data
from robolearn.learning.fitting import Fitter
from robolearn.learning.identification.coverage import covered
from robolearn.learning.identification.inverse import fit_inverse
from robolearn.learning.identification.residuals import Residuals
from robolearn.learning.identification.response import OBEDIENT, UNLIMITED
from robolearn.learning.identification.selection import select_projection
from robolearn.learning.identification.verdict import Evidence, objection
from robolearn.models.projection import Projection
from robolearn.models.robot_model import RobotModel
from robolearn.report.board import Board, png
from robolearn.report.fit_plots import fit_figures, residuals_figure
from robolearn.report.fit_summary import MODEL_NAMES, fit_summary
from robolearn.robot.chance import Chance
from robolearn.robot.driving import Windows
from robolearn.runtime.motion import SPEED


@own_threads()
def fit(settings: FitSettings) -> Finished:
    started = time.perf_counter()
    chance = Chance(settings.seed, "fit")
    data = read_data(settings)
    judged = data.judged_windows()

    with draft(settings.out, "fit", "", dataclasses.asdict(settings)) as folder, Board(folder.path / BOARD) as board:
        fitter = Fitter(log=board.log)
        projection, chosen, simple = select_projection(data.fitted, fitter, chance)
        inverse = fit_inverse(data.fitted, projection, fitter, chance)
        limits = covered(data.fitted, projection.response)
        models = {"learned": projection, "delay_lag": simple, "obedient": Projection(0, OBEDIENT, settings.period)}
        named = {MODEL_NAMES[key]: model for key, model in models.items()}
        residuals = Residuals(projection, data.fitted, data.held_out)
        figures = dict(fit_figures(named, data.fitted, data.held_out, judged, limits))
        figures["residuals"] = residuals_figure(residuals)
        for name, figure in figures.items():
            board.image(f"fit/{name}", folder.write(f"{name}.png", png(figure)).read_bytes())
        folder.write("driving.csv", driving_table(data.log.driving))

        results = _figures(models, judged) | {
            "unexplained": _rounded(residuals.unexplained),
            "command_timeout": data.log.timeout if math.isfinite(data.log.timeout) else None,
            "covered": dataclasses.asdict(limits),
            "fitted_seconds": round(len(data.fitted.run) * settings.period, 1),
            "held_out_seconds": round(len(data.held_out.run) * settings.period, 1),
            "model": chosen,
            "notes": data.notes,
            "seconds": round(time.perf_counter() - started, 2),
        }
        fault = objection(_evidence(results, data, judged, residuals))
        results["objection"] = fault
        save_model(folder, RobotModel(projection, inverse, limits, fault))
        folder.finish(results)
    return Finished(folder.path, results, fit_summary(results, folder.path), NOT_LEARNED if fault else 0)


def _figures(models: Mapping[str, Projection], judged: Windows) -> Plain:
    """What the learned model says of the robot, and every model's errors."""
    learned = models["learned"]
    response = learned.response
    errors = {name: model.errors(judged) for name, model in models.items()}
    return {
        "dead_time": round(learned.dead_time, 3),
        "error_2s": {name: round(float(position[-1]), 5) for name, (position, _) in errors.items()},
        "heading_error_2s": {name: round(float(heading[-1]), 5) for name, (_, heading) in errors.items()},
        "gain": _rounded(response.gain.diagonal()),
        "lag": _rounded(-learned.period / (1 - response.rate).clamp_min(1e-9).log()),
        "top": _rounded(response.top),
        "acceleration": _rounded(response.ramp / learned.period),
    }


def _rounded(pair: Tensor) -> dict[str, float | None]:
    """None stands for a limit that the log never reaches."""
    return {axis: round(value, 3) if value < UNLIMITED else None for axis, value in zip("vw", pair.flatten().tolist())}


def _evidence(results: Plain, data: Data, judged: Windows, residuals: Residuals) -> Evidence:
    return Evidence(
        dead_time=results["dead_time"],
        gain=results["gain"],
        lag=results["lag"],
        error=results["error_2s"]["learned"],
        heading_error=results["heading_error_2s"]["learned"],
        obedient_error=results["error_2s"]["obedient"],
        driven=float(judged.velocities[:, SPEED].abs().mean()) * JUDGED,
        lapsed=data.log.lapsed_share,
        timeout=data.measured_timeout,
        fitted=data.fitted,
        residuals=residuals,
    )
